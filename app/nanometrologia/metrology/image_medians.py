"""Each image's own median, and whether it stands out from the others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import Distribution, has_statistics
from nanometrologia.metrology.images import SampleImage

_FALSE_ALARMS = 0.01  # of samples whose images are all alike
_USUAL_DIFFERENCE = 0.2  # between sound fields, in standard deviations of the particles
_LEAST_IMAGES = 3


@dataclass(frozen=True)
class ImageMedian:
    image: SampleImage
    counted: int
    median: float
    interval_95: tuple[float, float] | None
    """From sampling that image's particles alone."""
    odd: bool


def image_medians(census: Census, index: int) -> list[ImageMedian]:
    """Of the images that have counted particles."""
    images, distributions = [], []
    for image, rows in zip(census.images, census.slices(), strict=True):
        if (counted := census.weights[rows] > 0).any():
            images.append(image)
            distributions.append(Distribution(census.values[rows, index][counted], census.weights[rows][counted]))
    return [
        ImageMedian(image, len(one.values), one.quantile(0.5), _interval(one), bool(odd))
        for image, one, odd in zip(images, distributions, _stand_out(distributions), strict=True)
    ]


def _interval(distribution: Distribution) -> tuple[float, float] | None:
    if not has_statistics(distribution.weights):
        return None
    count = distribution.effective
    return distribution.quantile_range(0.5, stdtrit(count - 1, 0.975) * 0.5 / np.sqrt(count))


def _stand_out(distributions: list[Distribution]) -> np.ndarray:
    if len(distributions) < _LEAST_IMAGES:
        return np.zeros(len(distributions), bool)
    logs, counts, spreads = np.array([(np.log(d.quantile(0.5)), d.effective, d.log_sd) for d in distributions]).T
    variance = np.average(spreads**2, weights=counts)
    own = np.pi / 2 * variance / counts
    gaps = np.abs(logs - np.median(logs))
    between = max((np.median(gaps) / ndtri(0.75)) ** 2 - np.median(own), _USUAL_DIFFERENCE**2 * variance)
    limits = -ndtri(_FALSE_ALARMS / (2 * len(logs))) * np.sqrt(own + between + np.median(own + between) / len(logs))
    return (gaps > limits) & (counts.sum() > 2 * len(logs))
