"""Measure TiO2 particle sizes in SEM images, with their uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nanometrologia.client import Client
    from nanometrologia.measuring import measure

__version__ = "0.3.0"
__all__ = ["Client", "measure"]

_HOMES = {"Client": "nanometrologia.client", "measure": "nanometrologia.measuring"}


def __getattr__(name: str) -> Any:
    """Imports a name on first use, so that importing the package loads no library."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
