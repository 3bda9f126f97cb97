"""The density and the cumulative curve, with 95 % bands that hold at each point."""

from dataclasses import dataclass

import cv2
import numpy as np

from nanometrologia.metrology.distribution import Z_95, Distribution
from nanometrologia.metrology.sampling import Fields, Shares

_POINTS = 200
_POOLED_POINTS = 25


@dataclass(frozen=True, eq=False)
class Band:
    curve: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Curves:
    """Both curves are sums over narrow bins, so their cost does not grow with particles times points."""

    def __init__(
        self, distribution: Distribution, fields: Fields, possible: tuple[float, float], shift_u_rel: float
    ) -> None:
        """`shift_u_rel` is the uncertainty, besides sampling, of where the whole distribution lies."""
        self._distribution, self._fields, self._possible = distribution, fields, possible
        self._shift = Z_95 * shift_u_rel
        reach = np.exp(np.array([-3, 3]) * max(distribution.bandwidth, 1e-3))
        low, high = np.clip(distribution.quantiles([0.001, 0.999]) * reach, *possible)
        self.x = np.geomspace(low, high, _POINTS)
        bins = np.searchsorted(self.x, distribution.values)  # the first and the last hold what lies beyond
        count, weights = _POINTS + 1, distribution.weights
        by_field = np.bincount(fields.labels * count + bins, weights, len(fields.shares) * count)
        self._by_field = by_field.reshape(-1, count)
        self._masses, self._squares = self._by_field.sum(axis=0), np.bincount(bins, weights**2, count)

    def cumulative(self) -> Band:
        curve = np.minimum(np.cumsum(self._masses[:-1]), 1)
        shares = Shares(curve, self._distribution.effective)
        half_width = self._half_width(np.tri(_POINTS, _POINTS + 1), shares.variance)
        return self._widened(curve, *shares.range(half_width), largest=1)

    def density(self) -> Band:
        """By a Gaussian kernel on the logarithms, folded back where the measurand has a bound."""
        logs = np.log(self.x)
        step = logs[1] - logs[0]
        width = max(self._distribution.bandwidth, step)
        centres = np.append(logs - step / 2, logs[-1] + step / 2)
        folds = [centres, *(2 * np.log(bound) - centres for bound in self._possible if 0 < bound < np.inf)]
        kernel = np.sum([np.exp(-(((logs[:, None] - fold) / width) ** 2) / 2) for fold in folds], axis=0)
        kernel /= width * np.sqrt(2 * np.pi) * self.x[:, None]
        density, half_width = kernel @ self._masses, self._half_width(kernel)
        return self._widened(density, density - half_width, density + half_width, largest=np.inf)

    def _half_width(self, kernel: np.ndarray, least_variance: np.ndarray | float = 0.0) -> np.ndarray:
        """`kernel` is (points, bins): what a unit of weight in each bin adds to the curve."""
        influences = kernel - (kernel @ self._masses)[:, None]
        independent = np.maximum(influences**2 @ self._squares, least_variance)
        at_points = self._fields.scatter_from(independent, influences @ self._by_field.T).half_width
        # A few fields say little about their scatter at one point, so its excess over the particles' is pooled.
        pooled_squares, pooled_variance = cv2.GaussianBlur(
            np.array([at_points**2, independent]), (0, 1), _POOLED_POINTS, borderType=cv2.BORDER_REFLECT
        )
        return np.sqrt(independent * pooled_squares / np.maximum(pooled_variance, np.finfo(float).tiny))

    def _widened(self, curve: np.ndarray, low: np.ndarray, high: np.ndarray, largest: float) -> Band:
        factors = np.exp(self._shift * np.linspace(-1, 1, 5))
        changes = np.interp(factors[:, None] * self.x, self.x, curve) - curve
        low = curve - np.hypot(curve - low, changes.min(axis=0))
        high = curve + np.hypot(high - curve, changes.max(axis=0))
        return Band(curve, np.maximum(low, 0), np.minimum(high, largest))
