"""The two methods that WGMprop stands between."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation.black_box import BlackBox, Function
from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.gaussian import Gaussian
from nanometrologia.propagation.marginals import probabilities
from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.sigma_points import moments


@dataclass(frozen=True, eq=False)
class Samples:
    values: np.ndarray
    """(samples, k)"""

    @property
    def mean(self) -> np.ndarray:
        return self.values.mean(axis=0)

    @property
    def sd(self) -> np.ndarray:
        return self.values.std(axis=0, ddof=1)

    @property
    def cov(self) -> np.ndarray:
        return np.atleast_2d(np.cov(self.values, rowvar=False))

    def quantile(self, q: ArrayLike) -> np.ndarray:
        return np.quantile(self.values, probabilities(q), axis=0)


def monte_carlo(
    f: Function, mean: ArrayLike, cov: ArrayLike, *, samples: int = 100_000, seed: int | np.random.Generator = 0
) -> Samples:
    """The function at independent draws of the input."""
    if samples < 2:
        raise PropagationError(f"Monte Carlo needs at least 2 samples, not {samples}.")
    box, rng = BlackBox(f, Gaussian.of(mean, cov)), np.random.default_rng(seed)
    draws = (rng.standard_normal((len(batch), box.gaussian.rank)) for batch in box.batches(samples))
    return Samples(np.concatenate([box(z) for z in draws]))


def unscented(f: Function, mean: ArrayLike, cov: ArrayLike) -> Mixture:
    """One Gaussian from 2 r + 1 points on the rows of the covariance's Cholesky factor, r being its rank.

    kappa is 3 - r, but never negative: a negative centre weight could make a variance negative.
    """
    box = BlackBox(f, Gaussian.of(mean, cov))
    rank = box.gaussian.rank
    spread = max(rank, 3)
    steps = np.sqrt(spread) * np.eye(rank)
    weights = np.r_[1 - rank / spread, np.full(2 * rank, 0.5 / spread)]
    means, deviations = moments(weights, box(np.vstack([np.zeros((1, rank)), steps, -steps])[None]))
    return Mixture.of(np.ones(1), means, deviations * np.sqrt(weights)[:, None])
