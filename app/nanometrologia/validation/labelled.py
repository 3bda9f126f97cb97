"""An image with the outlines that are taken as right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nanometrologia.micrograph import Micrograph
from nanometrologia.particles import ParticleClass


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """Every particle in the micrograph's analysed area is taken to be outlined. It needs no scale."""

    micrograph: Micrograph
    outlines: Sequence[np.ndarray]
    """Simple rings of (x, y) in the file's own pixels."""
    classes: Sequence[ParticleClass | None]
    """One for each outline, and None where the labels give none. `discard` marks what is not a particle."""
    coarse: bool = False
    """The labels do not tell the three fully imaged classes apart, and `complete` stands for any of them."""
