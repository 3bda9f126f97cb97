"""Where the folders that ship beside the code are."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def resource_dir(name: Literal["frontend", "migrations", "models"]) -> Path:
    """A wheel carries the folder inside the package; a checkout keeps it at its top level."""
    packaged = _PACKAGE / name
    return packaged if packaged.is_dir() else _PACKAGE.parents[1] / name
