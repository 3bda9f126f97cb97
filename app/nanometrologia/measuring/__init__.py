"""Image files to a measured sample, with no server or database: `nanometrologia.measure` and the command."""

from nanometrologia.measuring.errors import InvalidOption, NothingMeasured, NotSaved
from nanometrologia.measuring.measurement import Measurement
from nanometrologia.measuring.run import measure

__all__ = ["InvalidOption", "Measurement", "NotSaved", "NothingMeasured", "measure"]
