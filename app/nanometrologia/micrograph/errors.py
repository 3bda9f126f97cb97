"""What can go wrong between a file and a calibrated image."""

from nanometrologia.errors import NanoMetrologIAError


class UnreadableFile(NanoMetrologIAError):
    """The file gives no image."""


class NotCalibrated(NanoMetrologIAError):
    """The image has no pixel size that can be trusted."""


class InvalidLength(NanoMetrologIAError):
    """A typed length cannot be read, or can be read in two ways."""


class InvalidCorrection(NanoMetrologIAError):
    """A scale or an analysed area cannot be right."""


class Refusal(Exception):
    """Why a file gives no image, worded to follow its name. The entry points turn it into `UnreadableFile`."""


TRUNCATED = "is truncated: it ends before its image does. Copy it from the instrument again."
