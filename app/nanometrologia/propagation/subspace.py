"""A first look at the function: which directions of the input matter, and whether it is simply linear."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.problem import BlackBox, Gaussian

MAX_SITES = 8
LINEARITY_CHECKS = 64
_LEFT_OUT = 1e-3
# The input's own variance has a small say, for the function may be flat at every site and not elsewhere.
_VARIANCE_SAY = 1e-2


@dataclass(frozen=True, eq=False)
class Survey:
    """The function's slopes over one standard deviation of each principal axis, at a few random sites."""

    sites: np.ndarray
    """(sites, rank)"""
    values: np.ndarray
    """(sites, k)"""
    slopes: np.ndarray
    """(sites, rank, k)"""

    @classmethod
    def of(cls, box: BlackBox, count: int, rng: np.random.Generator) -> "Survey":
        rank = box.gaussian.rank
        sites = rng.standard_normal((count, rank))
        inward = -np.copysign(1, sites)
        steps = np.eye(rank + 1, rank, -1)
        values = np.array([box(site + steps * sign) for site, sign in zip(sites, inward, strict=True)])
        return cls(sites, values[:, 0], (values[:, 1:] - values[:, :1]) * inward[..., None])

    def rounding(self, box: BlackBox) -> np.ndarray:
        """(k,): changes no larger than this are the function's rounding."""
        return 8 * box.precision * np.abs(self.values).max(axis=0)

    def exact_output(self, box: BlackBox, rng: np.random.Generator) -> Mixture | None:
        """The output's one Gaussian if the function is linear at the sites and far out in the tails."""
        slope = self.slopes.mean(axis=0)
        tolerance = 1e-6 * np.linalg.norm(slope, axis=0) + self.rounding(box) * np.sqrt(len(slope))
        if (np.abs(self.slopes - slope) > tolerance).any():
            return None
        mean = self.values[0] - self.sites[0] @ slope
        far = 2 * rng.standard_normal((LINEARITY_CHECKS, len(slope)))
        if (np.abs(box(far) - mean - far @ slope) > tolerance).any():
            return None
        return Mixture.of(np.ones(1), mean[None], slope[None])

    def active_subspace(self, box: BlackBox, max_rank: int) -> tuple[Gaussian, int]:
        """The same Gaussian on axes ordered by their effect on the outputs, and how many of them are active."""
        axes = box.gaussian.axes
        size = np.linalg.norm(self.slopes, axis=(0, 1))
        varies = np.abs(self.slopes).max(axis=(0, 1)) > self.rounding(box)
        slopes = (self.slopes[..., varies] / size[varies]).swapaxes(0, 1).reshape(len(axes), -1)
        variances = (axes**2).sum(axis=1)
        effects, turn = np.linalg.eigh(slopes @ slopes.T + np.diag(_VARIANCE_SAY * variances / variances.sum()))
        negligible = np.count_nonzero(effects.cumsum() < _LEFT_OUT * min(1, effects.sum()))
        return Gaussian(box.gaussian.mean, turn[:, ::-1].T @ axes), min(max_rank, len(axes) - int(negligible))
