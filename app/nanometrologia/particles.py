"""What is known of one particle. Everything is in pixels or is a ratio, so a new scale needs no network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

ParticleClass = Literal["isolated", "complete", "touch_complete", "masked", "unusable", "discard"]
CLASSES: tuple[ParticleClass, ...] = get_args(ParticleClass)
FULLY_IMAGED = CLASSES[:3]

Measurand = Literal[
    "ecd_nm",
    "feret_min_nm",
    "feret_max_nm",
    "area_nm2",
    "perimeter_nm",
    "inscribed_circle_nm",
    "aspect_ratio",
    "circularity",
    "solidity",
]
MEASURANDS: tuple[Measurand, ...] = get_args(Measurand)
"""The order of the last axis of every array of measurands."""

BLUR_WIDTHS_PX = (0.0, 0.3, 0.6, 1.1, 1.5, 1.9, 2.25, 3.0, 4.0)
"""Standard deviations of the Gaussian blurs at which each particle is outlined again.

One lies where the default blur's 95 % interval ends, at 2.24 px.
"""

Unlikeness = Literal["not_particles", "transmission", "defocus"]
"""Why an image is unlike those that the networks learned from."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the uncertainty pass learns about a particle.

    Sizes are natural logarithms of a ratio to the measurand of the particle's own outline, so 0 means "the same".
    """

    members: np.ndarray
    """(UNets, measurands): each member's outline against the first member's. Row 0 is zero."""
    blur: np.ndarray
    """(blur widths, measurands): the outline in the blurred image against the sharp one. Row 0 is zero."""
    blur_fully_imaged: np.ndarray
    """(blur widths,): the change that the blur makes to the probability of being fully imaged. Entry 0 is zero."""
    error_mean: np.ndarray
    """(measurands,): the learned expectation of log(measured / true)."""
    error_sd: np.ndarray
    """(measurands,): the learned standard deviation of log(measured / true) about that expectation."""
    whole_outline: np.ndarray
    """(vertices, 2): the outline with the parts that neighbours hide, in the file's own pixels."""
    whole: np.ndarray
    """(measurands,): the whole outline against the particle's own."""
    whole_error_mean: np.ndarray
    whole_error_sd: np.ndarray
    """(measurands,) each: the learned error of the whole outline's sizes."""


@dataclass(frozen=True, eq=False)
class Particle:
    """A sub-pixel outline, which may overlap others, and what the networks and people say about it."""

    id: int
    """From 1, unique within its image."""
    outline: np.ndarray
    """(vertices, 2): a simple open ring of (x, y) in the file's own pixels; the first pixel's centre is (0.5, 0.5)."""
    score: float
    """The detector's confidence, from 0 to 1."""
    member_probabilities: np.ndarray
    """(classifiers, classes): each ensemble member's probabilities, in the order of `CLASSES`."""
    evidence: Evidence | None = None
    """None until the uncertainty pass has seen this outline."""
    assigned_class: ParticleClass | None = None
    """A class that a person chose. It overrides the classifiers."""
    edited: bool = False
    p_silica: float = 0.0
    """The probability that it is one of a matrix of small silica spheres, and not TiO2."""

    @cached_property
    def probabilities(self) -> np.ndarray:
        if self.assigned_class is not None:
            return np.eye(len(CLASSES))[CLASSES.index(self.assigned_class)]
        return self.member_probabilities.mean(axis=0)

    @property
    def p_fully_imaged(self) -> float:
        return min(1.0, float(self.probabilities[: len(FULLY_IMAGED)].sum()))

    @property
    def particle_class(self) -> ParticleClass:
        return CLASSES[int(class_indices(self.probabilities))]


def class_indices(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest class on the likelier side of "fully imaged or not"; `discard` only if it is likelier than not."""
    fully_imaged = probabilities[..., : len(FULLY_IMAGED)].sum(axis=-1, keepdims=True) >= 0.5
    allowed = (np.arange(len(CLASSES)) < len(FULLY_IMAGED)) == fully_imaged
    allowed[..., CLASSES.index("discard")] &= probabilities[..., CLASSES.index("discard")] >= 0.5
    return np.where(allowed, probabilities, -1).argmax(axis=-1)
