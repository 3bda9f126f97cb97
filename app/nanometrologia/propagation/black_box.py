"""The caller's function, checked and counted."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.gaussian import Gaussian

Function = Callable[[np.ndarray], ArrayLike]

_VALUES_PER_CALL = 1 << 20


class BlackBox:
    """A function of the standard normal coordinates of a Gaussian, called in batches and counted."""

    def __init__(self, f: Function, gaussian: Gaussian) -> None:
        self.f = f
        self.gaussian = gaussian
        self.evaluations = 0
        self.precision = float(np.finfo(float).eps)
        """The relative rounding of the function's outputs."""
        self._outputs: int | None = None

    def batches(self, count: int, rows_each: int = 1) -> list[np.ndarray]:
        """`range(count)` in runs whose inputs are small enough to hold at once."""
        size = max(1, _VALUES_PER_CALL // (rows_each * self.gaussian.mean.size))
        return np.split(np.arange(count), range(size, count, size))

    def __call__(self, z: np.ndarray) -> np.ndarray:
        """(..., rank) to (..., k)."""
        rows = z.reshape(int(np.prod(z.shape[:-1])), z.shape[-1])
        y = np.concatenate([self._evaluate(rows[batch]) for batch in self.batches(len(rows))])
        return y.reshape(*z.shape[:-1], -1)

    def _evaluate(self, z: np.ndarray) -> np.ndarray:
        y = np.asarray(self.f(self.gaussian.at(z)))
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
            x = np.array2string(self.gaussian.at(z)[row], precision=4, threshold=8)
            raise PropagationError(
                f"Output {output} of the function is {y[row, output]} at the input {x}. "
                "It must be finite wherever the Gaussian reaches: clip or transform its input."
            )
        self._outputs = y.shape[1]
        self.evaluations += len(z)
        return y
