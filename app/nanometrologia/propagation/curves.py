"""Many curves of one half-normal variable, for the price of one propagation."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation.adaptive import wgmprop
from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.mixture import Combinations, Mixture

_THRESHOLD = 2e-4
_POOLS_WITHIN_ONE_SD = 40


def propagate_curves(knots: ArrayLike, curves: ArrayLike, sd: float) -> Combinations:
    """The distribution of each curve at |N(0, sd²)|.

    `curves` (..., knots) holds values at the knots. A curve is straight between them and level outside them, so it
    is a linear combination of hat functions, and only those go through WGMprop.

    >>> propagate_curves([0, 10], [[0, 10], [0, -20]], sd=1).mean.round(1)
    array([ 0.8, -1.6])
    """
    knots = np.asarray(knots, dtype=float)
    if knots.ndim != 1 or knots.size == 0 or not np.isfinite(knots).all() or (np.diff(knots) <= 0).any():
        raise PropagationError(f"The knots must be finite and increasing, not {knots}.")
    if not sd >= 0:
        raise PropagationError(f"A standard deviation must be zero or more, not {sd}.")
    return _hats(tuple(knots), float(sd)).combine(curves)


@lru_cache(maxsize=32)
def _hats(knots: tuple[float, ...], sd: float) -> Mixture:
    def hats(x: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(np.abs(x[:, 0]), knots, hat) for hat in np.eye(len(knots))])

    output = wgmprop(hats, 0, sd**2, threshold=_THRESHOLD, components=15, burn_in=1)
    # A quantile's cost grows with the components, so neighbours between two knots are pooled. The pools are finest
    # near zero, where an interval ends.
    widths = np.abs(output.means @ knots)
    pools = (_POOLS_WITHIN_ONE_SD * np.sqrt(widths / (sd or 1))).astype(int)
    return output.pooled(pools + np.searchsorted(knots, widths))
