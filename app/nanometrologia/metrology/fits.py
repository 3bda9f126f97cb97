"""Lognormal, normal and Weibull distributions, fitted by weighted maximum likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from nanometrologia.metrology.distribution import Distribution
from nanometrologia.metrology.summary import Family, Fit

_LEAST_EFFECTIVE = 8
_LEAST_LOG_SD = 1e-4

Curve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    density: Curve
    cumulative: Curve


@dataclass(frozen=True)
class _Model:
    parameters: dict[str, float]
    density: Curve
    cumulative: Curve
    critical: float
    """The Anderson-Darling statistic's 5 % point with both parameters estimated, after Stephens."""


def fit_families(distribution: Distribution) -> list[Fitted]:
    """None for a handful of particles, or for identical ones."""
    if distribution.effective < _LEAST_EFFECTIVE or distribution.log_sd < _LEAST_LOG_SD:
        return []
    models: dict[Family, _Model] = {
        "lognormal": _lognormal(distribution),
        "normal": _normal(distribution),
        "weibull": _weibull(distribution),
    }
    gaps = {family: _gaps(distribution, model.cumulative) for family, model in models.items()}
    best = min(gaps, key=lambda family: gaps[family][1])
    return [
        Fitted(
            Fit(
                family=family,
                parameters=model.parameters,
                ks_distance=gaps[family][0],
                anderson_darling=gaps[family][1],
                acceptable=bool(gaps[family][1] <= model.critical),
                best=family == best,
            ),
            model.density,
            model.cumulative,
        )
        for family, model in models.items()
    ]


def _gaps(distribution: Distribution, cumulative: Curve) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance, and the Anderson-Darling statistic for the effective number of particles."""
    weights, measured = distribution.sorted_weights, distribution.midpoints
    fitted = np.clip(cumulative(distribution.sorted_values), 1e-15, 1 - 1e-15)
    logs = measured * np.log(fitted) + (1 - measured) * np.log1p(-fitted)
    return float((np.abs(fitted - measured) + weights / 2).max()), distribution.effective * (-1 - 2 * weights @ logs)


def _bell(scores: np.ndarray) -> np.ndarray:
    return np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)


def _normal_critical(count: float) -> float:
    return 0.752 / (1 + 0.75 / count + 2.25 / count**2)


def _lognormal(distribution: Distribution) -> _Model:
    mean, sd = distribution.log_mean, distribution.log_sd
    return _Model(
        {"median": float(np.exp(mean)), "geometric_sd": float(np.exp(sd))},
        lambda x: _bell((np.log(x) - mean) / sd) / (sd * x),
        lambda x: ndtr((np.log(x) - mean) / sd),
        _normal_critical(distribution.effective),
    )


def _normal(distribution: Distribution) -> _Model:
    mean, sd = distribution.mean, distribution.sd
    return _Model(
        {"mean": mean, "sd": sd},
        lambda x: _bell((x - mean) / sd) / sd,
        lambda x: ndtr((x - mean) / sd),
        _normal_critical(distribution.effective),
    )


def _weibull(distribution: Distribution) -> _Model:
    largest = distribution.logs.max()
    logs, mean = distribution.logs - largest, distribution.log_mean - largest
    # Newton's method on the profile likelihood. No shape below the start can be the root.
    shape = -1 / mean
    for _ in range(100):
        tilted = distribution.weights * np.exp(shape * logs)
        total = tilted.sum()
        centre = tilted @ logs / total
        step = (1 / shape + mean - centre) / (tilted @ (logs - centre) ** 2 / total + shape**-2)
        if abs(step) < 1e-9 * shape:
            break
        shape = max(shape + step, shape / 2)
    log_scale = largest + np.log(total) / shape

    def power(x: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(shape * (np.log(x) - log_scale), 50))

    return _Model(
        {"scale": float(np.exp(log_scale)), "shape": float(shape)},
        lambda x: shape * power(x) * np.exp(-power(x)) / x,
        lambda x: -np.expm1(-power(x)),
        0.757 / (1 + 0.2 / np.sqrt(distribution.effective)),
    )
