"""The REST API and the pages: routes that parse, call `lab` and return."""
