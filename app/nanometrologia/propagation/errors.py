from nanometrologia.errors import NanoMetrologIAError


class PropagationError(NanoMetrologIAError, ValueError):
    """The input, an option or the function's output cannot be used."""
