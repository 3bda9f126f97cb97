"""The ways in which the laboratory's records refuse a request."""

from nanometrologia.errors import NanoMetrologIAError


class NotFound(NanoMetrologIAError):
    pass


class Invalid(NanoMetrologIAError):
    pass


class TooLarge(NanoMetrologIAError):
    pass


class Conflict(NanoMetrologIAError):
    """The request was right when it was made, but someone or something came first."""


class NotReady(NanoMetrologIAError):
    """The answer needs an analysis or a scale that is not there yet."""


class Unavailable(NanoMetrologIAError):
    """Nothing is wrong with the request, and it may work later."""


class NothingToUndo(NanoMetrologIAError):
    pass


class NothingToRedo(NanoMetrologIAError):
    pass


class Unauthorized(NanoMetrologIAError):
    pass


class Throttled(NanoMetrologIAError):
    pass


class Forbidden(NanoMetrologIAError):
    pass
