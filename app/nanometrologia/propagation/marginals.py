"""Many one-dimensional Gaussian mixtures with the same weights.

`means` and `sds` are (mixtures, components). A component of zero SD is a point mass.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from nanometrologia.propagation.errors import PropagationError

_MAX_STEPS = 100
_TOLERANCE = 1e-7


def probabilities(q: ArrayLike) -> np.ndarray:
    q = np.asarray(q, dtype=float)
    if not ((q > 0) & (q < 1)).all():
        raise PropagationError(f"A quantile's probability must lie strictly between 0 and 1, not {q}.")
    return q


def _standardised(means: np.ndarray, sds: np.ndarray, y: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        # 0 / 0 is a point mass at y itself, which the CDF includes; fmin turns that NaN into the upper limit.
        return np.fmax(np.fmin((y[..., None] - means) / sds, 37), -37)


def cdf(weights: np.ndarray, means: np.ndarray, sds: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(y), np.nan, ndtr(_standardised(means, sds, y)) @ weights)


def pdf(weights: np.ndarray, means: np.ndarray, sds: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The density of the continuous part."""
    return np.where(np.isnan(y), np.nan, _density(weights, sds, _standardised(means, sds, y)))


def _density(weights: np.ndarray, sds: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * z * z) / np.where(sds > 0, sds, np.inf) @ weights / np.sqrt(2 * np.pi)


def quantile(weights: np.ndarray, means: np.ndarray, sds: np.ndarray, q: float) -> np.ndarray:
    """Newton's method, which bisects instead when a step leaves the bracket or fails to shrink."""
    own = means + ndtri(q) * sds
    low, high = own.min(axis=1), own.max(axis=1)
    order = own.argsort(axis=1)
    crossing = (weights[order].cumsum(axis=1) < q).sum(axis=1).clip(max=len(weights) - 1)
    live = np.arange(len(own))
    result = own[live, order[live, crossing]]
    y, step = result.copy(), high - low
    smallest = 1e-6 * _TOLERANCE * step
    for _ in range(_MAX_STEPS):
        z = _standardised(means, sds, y)
        excess = ndtr(z) @ weights - q
        # A point mass at y makes the CDF jump over q.
        atom = (sds == 0) & (means == y[:, None])
        found = (excess >= -_TOLERANCE * min(q, 1 - q)) & (excess - atom @ weights <= _TOLERANCE * min(q, 1 - q))
        low, high = np.where(excess < 0, y, low), np.where(excess < 0, high, y)
        result[live] = y
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            newton = y - excess / _density(weights, sds, z)
        safe = (newton > low) & (newton < high) & (np.abs(newton - y) < step / 2)
        following = np.where(safe, newton, (low + high) / 2)
        step = np.abs(following - y)
        keep = ~found & (step > smallest)
        if not keep.any():
            break
        live, means, sds, y, low, high, step, smallest = (
            a[keep] for a in (live, means, sds, following, low, high, step, smallest)
        )
    return result
