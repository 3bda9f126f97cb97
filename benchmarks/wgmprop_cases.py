"""Problems and scores that the WGMprop benchmarks and tests share."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from nanometrologia.particles import BLUR_WIDTHS_PX
from nanometrologia.propagation import Combinations, Mixture, Samples

INTERVAL = (0.025, 0.975)
SCORE_COLUMNS = "Mean IoU | Worst IoU | Mean SD error (%) | Worst SD error (%)"
Layers = list[tuple[np.ndarray, np.ndarray]]


def interval_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of intervals of shape (2, ...)."""
    ends = np.stack([first, second])
    return (ends[:, 1].min(axis=0) - ends[:, 0].max(axis=0)).clip(0) / (ends[:, 1].max(axis=0) - ends[:, 0].min(axis=0))


def scores(found: Mixture | Combinations | Samples, reference: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Each output's 95 % interval IoU and the size of its SD's error in per cent."""
    iou = interval_iou(found.quantile(INTERVAL), reference.quantile(INTERVAL))
    return iou, 100 * np.abs(found.sd / reference.sd - 1)


def summary(results: list[tuple[np.ndarray, np.ndarray]]) -> str:
    """The cells under `SCORE_COLUMNS`."""
    iou, sd_error = np.hstack(results)
    return f"{iou.mean():.3f} | {iou.min():.3f} | {sd_error.mean():.2f} | {sd_error.max():.2f}"


def relu_network(layers: Layers) -> Callable[[np.ndarray], np.ndarray]:
    """A single-precision perceptron from its (weights, biases)."""
    layers = [(weights.astype(np.float32), biases.astype(np.float32)) for weights, biases in layers]

    def network(x: np.ndarray) -> np.ndarray:
        x = x.astype(np.float32)
        for weights, biases in layers[:-1]:
            x = np.maximum(x @ weights + biases, 0)
        return x @ layers[-1][0] + layers[-1][1]

    return network


def low_rank_case(rng: np.random.Generator, rank: int, noise: float) -> tuple[Callable, np.ndarray, np.ndarray]:
    """A random 40-64-64-64-5 ReLU network, a mean of SD 0.5, and a covariance that gives each input about this SD."""
    layers = [
        (rng.normal(0, np.sqrt(2 / inputs), (inputs, outputs)), rng.normal(0, 0.1, outputs))
        for inputs, outputs in pairwise([40, 64, 64, 64, 5])
    ]
    factor = rng.normal(0, noise / np.sqrt(rank), (rank, 40))
    return relu_network(layers), rng.normal(0, 0.5, 40), factor.T @ factor


def blur_curves(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
    """Made-up curves of size against blur width, (count, knots) for each shape."""
    widths = np.array(BLUR_WIDTHS_PX)
    steps = rng.normal(size=(count, len(widths))) * (widths > 0)
    return {
        "smooth": rng.normal(size=(count, 2)) @ [widths, widths**2],
        "flat start": rng.normal(size=(count, 1)) * (widths - 0.4).clip(0) ** 2,
        "random walk": steps.cumsum(axis=1),
    }


def equally_likely_widths(sd: float, count: int) -> np.ndarray:
    """The middles of `count` equally likely ranges of |N(0, sd²)|: Monte Carlo without its noise."""
    return sd * ndtri(0.5 + (np.arange(count) + 0.5) / (2 * count))


def dense_curves(curves: np.ndarray, sd: float, knots: Sequence[float] = BLUR_WIDTHS_PX) -> Samples:
    widths = equally_likely_widths(sd, 20_000)
    return Samples(np.array([np.interp(widths, knots, curve) for curve in curves]).T)
