"""A Gaussian input, checked and factored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from nanometrologia.propagation.errors import PropagationError

# Shares of a variance that may be rounding, from double precision to single. The least that fits is taken.
_ROUNDINGS = (1e-14, 1e-11, 1e-8, 1e-6)
_GROWTH = 100
_NOT_A_COVARIANCE = "The covariance must be symmetric and positive semi-definite, and this one is not."


@dataclass(frozen=True, eq=False)
class Gaussian:
    """`mean + z @ axes` for a standard normal z."""

    mean: np.ndarray
    """(d,)"""
    axes: np.ndarray | sparse.csr_array
    """(rank, d), sparse when the inputs are independent."""

    @classmethod
    def of(cls, mean: ArrayLike, cov: ArrayLike) -> "Gaussian":
        """`cov` is a matrix, singular or not, a variance for each input, or one variance for all."""
        mean, cov = np.atleast_1d(_real(mean, "mean")).astype(float), _real(cov, "covariance")
        d = mean.size
        if mean.ndim != 1 or d == 0:
            raise PropagationError(f"The mean must be a number or a vector, but its shape is {mean.shape}.")
        if cov.shape not in ((), (d,), (d, d)):
            raise PropagationError(f"{d} inputs need a covariance of shape ({d}, {d}) or ({d},), not {cov.shape}.")
        variances = (cov.diagonal() if cov.ndim == 2 else np.broadcast_to(cov, d)).astype(float)
        if cov.ndim == 2 and np.count_nonzero(cov) > np.count_nonzero(variances):
            return cls(mean, _factor(cov, variances.clip(0)))
        if (variances < 0).any():
            raise PropagationError(_NOT_A_COVARIANCE)
        return cls(mean, sparse.diags_array(np.sqrt(variances), format="csr")[np.flatnonzero(variances)])

    @property
    def rank(self) -> int:
        return self.axes.shape[0]

    def at(self, z: np.ndarray) -> np.ndarray:
        return np.add(self.mean, z @ self.axes, order="C")


def _real(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise PropagationError(f"The rows of the {name} differ in length.") from error
    if array.dtype.kind not in "biuf":
        raise PropagationError(f"The {name} must hold real numbers, not {array.dtype}.")
    if not np.isfinite(array).all():
        raise PropagationError(f"The {name} holds NaN or infinity.")
    return array


def _factor(cov: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """`axes.T @ axes == cov` by pivoted Cholesky, whose work is in proportion to the rank."""
    from scipy.linalg.lapack import dpstrf  # slow to import, and independent inputs do without it

    precision = np.finfo(np.float32 if cov.dtype == np.float32 else float).eps
    # Correlations are tried first, so that an input in small units is not taken for rounding. They are meaningless
    # for an input whose whole variance is the rounding of the others', hence the second try.
    for floor in (0, precision * variances.max() / _ROUNDINGS[-1]):
        sd = np.sqrt(variances + floor + np.finfo(float).tiny)
        with np.errstate(over="ignore"):
            correlation = (cov / sd / sd[:, None]).clip(-2, 2)
        for rounding in _ROUNDINGS:
            triangle, pivots, rank, _ = dpstrf(correlation, tol=rounding)
            axes = np.triu(triangle[:rank])[:, pivots.argsort()]
            if np.abs(axes.T @ axes - correlation).max() <= _GROWTH * rounding:
                return axes * sd
    raise PropagationError(_NOT_A_COVARIANCE)
