"""From a file to a `Micrograph`."""
