"""The weighted distribution of one measurand."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

Z_95 = float(ndtri(0.975))
NANO_LIMIT_NM = 100.0

_LEAST_PARTICLES = 3
_LEAST_EFFECTIVE = 2
_LEAST_SPREAD = 1e-6  # relative; keeps identical particles from dividing by zero


def effective_count(weights: np.ndarray) -> float:
    """Kish's number of equal weights that would give as precise a mean."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0.0


def has_statistics(weights: np.ndarray) -> bool:
    return int(np.count_nonzero(weights)) >= _LEAST_PARTICLES and effective_count(weights) >= _LEAST_EFFECTIVE


class Distribution:
    """Of positive values with positive weights, at least one."""

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        self.values, self.weights = values, weights / weights.sum()
        self.effective = effective_count(weights)
        order = values.argsort()
        self.sorted_values, self.sorted_weights = values[order], self.weights[order]
        self.midpoints = np.cumsum(self.sorted_weights) - self.sorted_weights / 2
        """The cumulative share at the middle of each sorted particle's own step."""

    @cached_property
    def logs(self) -> np.ndarray:
        return np.log(self.values)

    @cached_property
    def mean(self) -> float:
        return self.average(self.values)

    @cached_property
    def sd(self) -> float:
        """With Bessel's correction for the effective number of particles."""
        return float(np.sqrt(self.average((self.values - self.mean) ** 2) / max(1 - 1 / self.effective, 1e-9)))

    @cached_property
    def log_mean(self) -> float:
        return self.average(self.logs)

    @cached_property
    def log_sd(self) -> float:
        return max(float(np.sqrt(self.average((self.logs - self.log_mean) ** 2))), _LEAST_SPREAD)

    @cached_property
    def bandwidth(self) -> float:
        """Silverman's width for a Gaussian kernel on the logarithms."""
        lower, upper = np.log(self.quantiles([0.25, 0.75]))
        return 0.9 * (min(self.log_sd, (upper - lower) / 1.349) or self.log_sd) * self.effective**-0.2

    def average(self, of_particles: np.ndarray) -> float:
        return float((self.weights * of_particles).sum())

    def quantiles(self, shares: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(shares), self.midpoints, self.sorted_values)

    def quantile(self, share: float) -> float:
        return float(self.quantiles(share))

    def share_up_to(self, value: float) -> float:
        return min(self.average(self.values <= value), 1.0)

    def smooth_shares(self, values: ArrayLike) -> np.ndarray:
        """The inverse of `quantiles`."""
        return np.interp(np.asarray(values), self.sorted_values, self.midpoints, left=0, right=1)

    def quantile_range(self, share: float, half_width: float) -> tuple[float, float]:
        """The quantiles that lie `half_width` in cumulative share to either side (Woodruff's interval).

        The step is taken in normal scores, and a lognormal tail stands in beyond the most extreme particles.
        """
        score = ndtri(share)
        scores = score + np.array([-1, 1]) * half_width * np.sqrt(2 * np.pi) * np.exp(score**2 / 2)
        seen = np.clip(scores, *ndtri(self.midpoints[[0, -1]]))
        low, high = self.quantiles(ndtr(seen)) * np.exp((scores - seen) * self.log_sd)
        value = self.quantile(share)
        return min(float(low), value), max(float(high), value)

    def near(self, value: float) -> np.ndarray:
        """Weights, summing to 1, of the particles whose sizes decide what the distribution does at `value`."""
        distances = ((self.logs - np.log(value)) / self.bandwidth) ** 2
        weights = self.weights * np.exp(-np.minimum(distances - distances.min(), 100) / 2)
        return weights / weights.sum()
