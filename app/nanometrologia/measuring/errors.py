"""What can go wrong between a list of files and a folder of results."""

from nanometrologia.errors import NanoMetrologIAError


class InvalidOption(NanoMetrologIAError):
    """An argument of `measure` cannot be used. Nothing was measured."""


class NothingMeasured(NanoMetrologIAError):
    """Every file was refused."""


class RefusedFile(NanoMetrologIAError):
    """One file cannot be measured as asked."""


class NotSaved(NanoMetrologIAError):
    """A result could not be written."""
