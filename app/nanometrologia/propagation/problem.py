"""What the caller gives, checked: a Gaussian input and a function of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.errors import NanoMetrologIAError

Function = Callable[[np.ndarray], ArrayLike]

_VALUES_PER_CALL = 1 << 21
# How far a correlation matrix may be from a valid one. Rounding to single precision stays well inside this.
_ROUNDING = 1e-5


class PropagationError(NanoMetrologIAError, ValueError):
    """The input, an option or the function's output cannot be used."""


@dataclass(frozen=True, eq=False)
class Gaussian:
    """`mean + z @ axes` for a standard normal z."""

    mean: np.ndarray
    """(d,)"""
    axes: np.ndarray
    """(rank, d)"""

    @classmethod
    def of(cls, mean: ArrayLike, cov: ArrayLike) -> "Gaussian":
        """`cov` is a matrix, singular or not, a variance for each input, or one variance for all."""
        precision = np.finfo(np.float32 if np.asarray(cov).dtype == np.float32 else float).eps
        mean, cov = np.atleast_1d(np.array(mean, dtype=float)), np.asarray(cov, dtype=float)
        d = mean.size
        if mean.ndim != 1 or d == 0:
            raise PropagationError(f"The mean must be a number or a vector, but its shape is {mean.shape}.")
        if cov.shape not in ((), (d,), (d, d)):
            raise PropagationError(f"{d} inputs need a covariance of shape ({d}, {d}) or ({d},), not {cov.shape}.")
        if not (np.isfinite(mean).all() and np.isfinite(cov).all()):
            raise PropagationError("The mean or the covariance holds NaN or infinity.")
        return cls(mean, _principal_axes(cov if cov.ndim == 2 else np.diag(np.broadcast_to(cov, d)), float(precision)))

    @property
    def rank(self) -> int:
        return len(self.axes)


def _principal_axes(cov: np.ndarray, precision: float) -> np.ndarray:
    """Orthogonal rows, longest first, with `axes.T @ axes == cov`."""
    variances = cov.diagonal().clip(0)
    if np.array_equal(cov, np.diag(variances)):
        return np.diag(np.sqrt(variances))[np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]]
    # Correlations are tried first, so that an input in small units is not taken for rounding. They are meaningless
    # for an input whose whole variance is the rounding of the others', hence the second try.
    for floor in (0, 8 * precision * variances.max() / _ROUNDING):
        sd = np.sqrt(variances + floor + np.finfo(float).tiny)
        with np.errstate(over="ignore"):
            correlation = (cov / sd / sd[:, None]).clip(-2, 2)
        if np.abs(correlation - correlation.T).max() > _ROUNDING:
            continue
        values, vectors = np.linalg.eigh(correlation)
        if values[0] >= -_ROUNDING * values[-1]:
            # Rounding scatters the null eigenvalues to both sides of zero, so the lowest one shows its size.
            real = values > max(-2 * values[0], np.finfo(float).eps * len(sd) * values[-1])
            axes = (vectors[:, real] * np.sqrt(values[real])).T * sd
            return np.linalg.eigh(axes @ axes.T).eigenvectors[:, ::-1].T @ axes
    raise PropagationError("The covariance must be symmetric and positive semi-definite, and this one is not.")


class BlackBox:
    """A function of the standard normal coordinates of a Gaussian, called in batches and counted."""

    def __init__(self, f: Function, gaussian: Gaussian) -> None:
        self.f = f
        self.gaussian = gaussian
        self.evaluations = 0
        self.precision = float(np.finfo(float).eps)
        """The relative rounding of the function's outputs."""
        self.batch = max(1, _VALUES_PER_CALL // gaussian.mean.size)
        self._outputs: int | None = None

    def __call__(self, z: np.ndarray) -> np.ndarray:
        """(..., rank) to (..., k)."""
        rows = z.reshape(int(np.prod(z.shape[:-1])), z.shape[-1])
        y = np.concatenate([self._evaluate(rows[i : i + self.batch]) for i in range(0, len(rows), self.batch)])
        return y.reshape(*z.shape[:-1], -1)

    def _evaluate(self, z: np.ndarray) -> np.ndarray:
        y = np.asarray(self.f(self.gaussian.mean + z @ self.gaussian.axes))
        if y.ndim not in (1, 2) or len(y) != len(z) or y.size == 0 or y.dtype.kind not in "biuf":
            raise PropagationError(
                f"The function must map {len(z)} rows of inputs to {len(z)} rows of real outputs, "
                f"but it returned {y.dtype} of shape {y.shape}."
            )
        if y.dtype.kind == "f":
            self.precision = float(np.finfo(y.dtype).eps)
        y = y.astype(float).reshape(len(z), -1)
        if self._outputs not in (None, y.shape[1]):
            raise PropagationError(f"The function returned {self._outputs} outputs at first, then {y.shape[1]}.")
        if not np.isfinite(y).all():
            row, output = np.argwhere(~np.isfinite(y))[0]
            x = np.array2string(self.gaussian.mean + z[row] @ self.gaussian.axes, precision=4, threshold=8)
            raise PropagationError(
                f"Output {output} of the function is {y[row, output]} at the input {x}. "
                "It must be finite wherever the Gaussian reaches: clip or transform its input."
            )
        self._outputs = y.shape[1]
        self.evaluations += len(z)
        return y
