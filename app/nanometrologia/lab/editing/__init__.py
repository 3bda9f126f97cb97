"""People's edits, as an append-only log over the model's output."""
