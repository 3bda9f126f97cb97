"""Each statistic of a distribution, with how it responds to a change in any particle's weight or size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nanometrologia.metrology.distribution import NANO_LIMIT_NM, Z_95, Distribution
from nanometrologia.metrology.method import Statistic
from nanometrologia.metrology.sampling import Shares

QUANTILES: dict[Statistic, float] = {"d10": 0.1, "d50": 0.5, "d90": 0.9}

_SMALLEST_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Response:
    """A statistic's response to one kind of change.

    The change is summed over the particles on a scale where that is sound, such as the cumulative share for a
    quantile. `ends` then carries a step on that scale over to the statistic, which need not follow it linearly.
    """

    of_particles: np.ndarray
    ends: Callable[[float], tuple[float, float]]
    """The statistic after a step down and after a step up."""

    def slope(self, u: float) -> float:
        """The statistic's change for a unit step, averaged over the 95 % interval that `u` spans."""
        step = max(Z_95 * u, _SMALLEST_STEP)
        low, high = self.ends(step)
        return (high - low) / (2 * step)


@dataclass(frozen=True, eq=False)
class Linearised:
    value: float
    to_weights: Response
    """To a change in a particle's share of the weight: the influence function."""
    to_sizes: Response
    """To a change in the logarithm of a particle's measurand."""
    least_variance: float = 0.0
    """From sampling, on the scale of `to_weights`. It holds when no particle happens to lie on one side."""


def linearise(distribution: Distribution, statistic: Statistic) -> Linearised:
    if statistic in QUANTILES:
        return _quantile(distribution, QUANTILES[statistic])
    return _nano_fraction(distribution) if statistic == "fraction_below_100nm" else _moment(distribution, statistic)


def _in_proportion(value: float) -> Callable[[float], tuple[float, float]]:
    return lambda step: (value * (1 - step), value * (1 + step))


def _quantile(distribution: Distribution, share: float) -> Linearised:
    value = distribution.quantile(share)
    above = distribution.values > value
    return Linearised(
        value,
        Response(above - distribution.average(above), lambda step: distribution.quantile_range(share, step)),
        Response(distribution.near(value), _in_proportion(value)),
        least_variance=share * (1 - share) / distribution.effective,
    )


def _nano_fraction(distribution: Distribution) -> Linearised:
    value = distribution.share_up_to(NANO_LIMIT_NM)
    share = Shares(value, distribution.effective)

    def reweighted(step: float) -> tuple[float, float]:
        low, high = share.range(step)
        return float(low), float(high)

    def resized(step: float) -> tuple[float, float]:
        low, middle, high = distribution.smooth_shares(NANO_LIMIT_NM * np.exp([-step, 0, step]))
        return value + low - middle, value + high - middle

    return Linearised(
        value,
        Response((distribution.values <= NANO_LIMIT_NM) - value, reweighted),
        Response(-distribution.near(NANO_LIMIT_NM), resized),
        least_variance=float(share.variance),
    )


def _moment(distribution: Distribution, statistic: Statistic) -> Linearised:
    values, mean = distribution.values, distribution.mean
    if statistic == "mean":
        value, influences, sensitivities, least_variance = mean, values / mean - 1, values / mean, 0.0
    else:
        value, deviations = distribution.sd, values - mean
        variance = max(distribution.average(deviations**2), (1e-9 * mean) ** 2)
        influences, sensitivities = (deviations**2 / variance - 1) / 2, values * deviations / variance
        least_variance = 0.5 / (distribution.effective - 1)  # that of a normal sample; few particles hide their tails
    return Linearised(
        value,
        Response(influences, lambda step: (value * np.exp(-step), value * np.exp(step))),
        Response(distribution.weights * sensitivities, _in_proportion(value)),
        least_variance,
    )
