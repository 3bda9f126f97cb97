"""The base of every error that a user can act on."""


class NanoMetrologIAError(Exception):
    """Its message says what happened, to what, and what to do next."""
