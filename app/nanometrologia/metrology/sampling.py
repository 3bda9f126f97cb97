"""How much a statistic would vary with other fields and other particles.

This is the closed form of a bootstrap: a statistic moves by the sum of its particles' influences, so its variance is
the scatter of those influences, taken one particle at a time or one field at a time. The wider of the two intervals
is kept, since a few fields can agree by chance but are never more alike than independent particles.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from nanometrologia.metrology.distribution import effective_count

_LEAST_FIELDS = 1.3  # in effect; below this one image holds nearly all the weight
_TILES_ACROSS = 3


def factor_for_fields(count: ArrayLike) -> np.ndarray:
    """Student's factor for the scatter between this many fields.

    The floor that the particles set is worth half a degree of freedom: with it two fields cover at least 90 %
    however unlike they are, and at most 99 % when they are alike.
    """
    return stdtrit(np.maximum(count, 2) - 0.5, 0.975)


def share_variance(share: np.ndarray) -> np.ndarray:
    """Of one particle's being in or out."""
    return share * (1 - share)


class Shares:
    """Shares of `count` particles, which stay uncertain at 0 and at 1 and whose intervals never pass either."""

    def __init__(self, shares: ArrayLike, count: float) -> None:
        self._shares = np.asarray(shares)
        self._each = share_variance((self._shares * count + 2) / (count + 4))
        self.variance = self._each / (count + 4)
        """Agresti and Coull's, for independent particles."""

    def range(self, half_width: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval, for the number of independent particles that would give this half-width."""
        shares, pull = self._shares, np.square(half_width) / self._each
        centre, reach = shares + pull / 2, np.sqrt(pull * share_variance(shares) + pull**2 / 4)
        return np.clip((centre - reach) / (1 + pull), 0, shares), np.clip((centre + reach) / (1 + pull), shares, 1)


@dataclass(frozen=True)
class Scatter:
    u: np.ndarray
    half_width: np.ndarray
    """Of the 95 % interval."""


class Fields:
    """Groups of particles that were sampled together: the images, or nine equally full tiles of a lone image."""

    def __init__(self, weights: np.ndarray, image_index: np.ndarray, centres_px: np.ndarray) -> None:
        """`weights` sum to 1."""
        lone = effective_count(np.bincount(image_index, weights)) < _LEAST_FIELDS
        self.labels = _tiles(centres_px) if lone else image_index
        self.shares = np.bincount(self.labels, weights)
        self._weights = weights
        self._particle_factor = stdtrit(max(effective_count(weights) - 1, 1), 0.975)
        self._field_factor = factor_for_fields(effective_count(self.shares))

    def scatter(self, influences: np.ndarray, least_variance: float) -> Scatter:
        """Of a statistic that moves by `influences` times the change in each particle's share of the weight."""
        pulls = self._weights * influences
        independent = max((pulls**2 / (1 - self._weights)).sum(), least_variance)
        return self.scatter_from(independent, np.bincount(self.labels, pulls))

    def scatter_from(self, independent: ArrayLike, field_pulls: np.ndarray) -> Scatter:
        """From the variance that independent particles would give, and each field's total pull (..., fields)."""
        # A field drags the statistic towards itself, and so hides its own share of its pull.
        between = np.sqrt((field_pulls**2 / np.maximum(1 - self.shares, 1e-9)).sum(axis=-1))
        within = np.sqrt(independent)
        half_width = np.maximum(self._particle_factor * within, self._field_factor * between)
        return Scatter(np.maximum(within, between), half_width)


def _tiles(centres: np.ndarray) -> np.ndarray:
    count = len(centres)
    strips, tiles = np.empty((2, count), int)
    strips[centres[:, 0].argsort()] = np.arange(count) * _TILES_ACROSS // count
    tiles[np.lexsort((centres[:, 1], strips))] = np.arange(count) * _TILES_ACROSS**2 // count
    return tiles
