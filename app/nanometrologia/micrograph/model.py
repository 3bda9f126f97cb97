"""A decoded image with its scale and the part of it that shows the sample."""

from dataclasses import dataclass, field

import numpy as np

from nanometrologia.micrograph.errors import NotCalibrated

INSTRUMENT_FIELDS = ("instrument", "detector", "voltage", "working_distance", "magnification", "date")


@dataclass(frozen=True)
class Scale:
    x_nm: float
    y_nm: float
    source: str
    """Where the pixel size came from, in words for the page and the report."""


@dataclass(frozen=True)
class Area:
    """The analysed rectangle, in whole pixels. `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int
    source: str

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


@dataclass(frozen=True, eq=False)
class Micrograph:
    name: str
    checksum: str
    """SHA-256 of the file."""
    pixels: np.ndarray
    """[row, col], data bar included: finite uint8, uint16 or float32, with more signal brighter."""
    area: Area
    scale: Scale | None
    overlay: np.ndarray | None = None
    """True on pixels that show no sample, such as lettering or NaNs. The same shape as `pixels`."""
    instrument: dict[str, str] = field(default_factory=dict)
    """Text to show, under those of `INSTRUMENT_FIELDS` that the file states."""
    page: int = 1
    """Counted from 1. The pages of one file share its checksum."""
    notes: tuple[str, ...] = ()
    """Caveats for the page and the report, in whole sentences."""
    doubt: str | None = None
    """Why the scale that the file states was not used."""

    def require_scale(self, hint: str = "Enter one or measure its scale bar.") -> Scale:
        if self.scale is None:
            problem = f"no pixel size that can be trusted. {self.doubt}" if self.doubt else "no pixel size."
            raise NotCalibrated(f"{self.name} has {problem} {hint}")
        return self.scale
