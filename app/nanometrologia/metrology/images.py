"""One image of a sample, as a result takes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from nanometrologia.metrology.method import PackInfo
from nanometrologia.metrology.table import ParticleTable
from nanometrologia.micrograph.model import Area, Scale
from nanometrologia.particles import Unlikeness

UNLIKENESS_LABELS: dict[Unlikeness, str] = {
    "not_particles": "It does not seem to show particles",
    "transmission": "It looks like a transmission image",
    "defocus": "It is far out of focus",
}


@dataclass(frozen=True, eq=False)
class SampleImage:
    name: str
    checksum: str
    area: Area
    scale: Scale
    table: ParticleTable
    key: int | str | None = None
    """The caller's own handle on the image, handed back with its particles. No number depends on it."""
    excluded: bool = False
    excluded_regions: Sequence[np.ndarray] = ()
    """Rings of (x, y) in pixels."""
    unlike: Unlikeness | None = None
    accepted: bool = False
    """Whether a person lets it count although it is unlike the training data."""
    pack: PackInfo | None = None
    """The pack that analysed it. `evaluate` gives its own to an image that names none."""

    @property
    def held_out(self) -> bool:
        """Whether it waits for a person's decision. Excluding it is one."""
        return self.unlike is not None and not self.accepted and not self.excluded

    @property
    def handle(self) -> int | str:
        return self.name if self.key is None else self.key

    @property
    def frame(self) -> tuple[int, int, int, int]:
        return self.area.left, self.area.top, self.area.right, self.area.bottom

    @property
    def coarser_nm(self) -> float:
        """The longer side of a pixel."""
        return max(self.scale.x_nm, self.scale.y_nm)


def packs_of(images: Iterable[SampleImage]) -> list[PackInfo]:
    """Each once, in the order of their checksums."""
    packs = {image.pack.checksum: image.pack for image in images if image.pack}
    return [packs[checksum] for checksum in sorted(packs)]
