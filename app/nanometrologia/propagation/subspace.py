"""A first look at the function: which directions of the input matter, and whether it is simply linear."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.propagation.black_box import BlackBox
from nanometrologia.propagation.mixture import Mixture

MAX_SITES = 8
LINEARITY_CHECKS = 64
SUBSPACE_CHECKS = 128
# Shares of an output's variance that may lie outside the active subspace: by the slopes, and then by the checks.
_LEFT_OUT = 1e-3
_LEFT_OUT_SEEN = 1e-2
# Many outputs' slopes are mixed at random into this many for each direction sought.
_SKETCH = 8


@dataclass(frozen=True, eq=False)
class Survey:
    """The function's slopes over one standard deviation of each axis, at a few random sites."""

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
        pairs = [(site, sign, rows) for site, sign in zip(sites, inward, strict=True) for rows in box.batches(rank + 1)]
        found = [box(site + sign * np.eye(len(rows), rank, rows[0] - 1)) for site, sign, rows in pairs]
        values = np.concatenate(found).reshape(count, rank + 1, -1)
        return cls(sites, values[:, 0].copy(), (values[:, 1:] - values[:, :1]) * inward[..., None])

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

    def active_subspace(
        self, box: BlackBox, max_rank: int, checks: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, bool]:
        """The directions to split in, as orthonormal rows, and whether the function is nearly constant across them.

        The slopes propose as few as they can. If `checks` pairs of points do not bear that out, `max_rank` are taken.
        """
        rank, rounding = box.gaussian.rank, self.rounding(box)
        varies = np.abs(self.slopes).max(axis=(0, 1)) > rounding
        slopes = self.slopes[..., varies]
        slopes = (slopes / np.linalg.norm(slopes, axis=(0, 1))).swapaxes(0, 1).reshape(rank, -1)
        if slopes.shape[1] > (columns := _SKETCH * max_rank):
            slopes = slopes @ rng.standard_normal((slopes.shape[1], columns)) / np.sqrt(columns)
        # The zeros make the decomposition supply further directions when the slopes span too few.
        turn, sizes, _ = np.linalg.svd(np.hstack([slopes, np.zeros((rank, min(rank, max_rank)))]), full_matrices=False)
        needed = np.count_nonzero((sizes[::-1] ** 2).cumsum() > _LEFT_OUT)
        if 0 < needed < rank and needed <= max_rank and checks:
            basis = turn.T[:needed]
            along = rng.standard_normal((checks, needed)) @ basis
            first, second = (box(along + draw_across(basis, (checks,), rng)) for _ in range(2))
            # An output that never moved fails too: what would move it is unknown.
            if (np.mean((first - second) ** 2, axis=0) / 2 < _LEFT_OUT_SEEN * first.var(axis=0)).all():
                return basis, True
        return turn.T[:max_rank], rank <= max_rank


def draw_across(basis: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """(*shape, rank) standard normal points with nothing along the rows of `basis`."""
    z = rng.standard_normal((*shape, basis.shape[1]))
    return z - z @ basis.T @ basis
