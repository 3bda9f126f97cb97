"""What the report's charts show. plot.typ draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nanometrologia.exports.report.results import with_unit
from nanometrologia.exports.report.words import Words
from nanometrologia.exports.sample import MeasuredSample
from nanometrologia.metrology import Chart

_INK, _BARS, _BAND, _FIT, _GREY = "#14507a", "#d5d9dd", "#2f86c44d", "#d55e00", "#555555"


@dataclass(frozen=True)
class Layer:
    kind: Literal["area", "solid", "dashed", "dotted", "dots"]
    colour: str
    label: str
    """For the legend; empty to stay out of it."""
    x: Sequence[float]
    y: Sequence[float]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    layers: list[Layer]


def distribution(sample: MeasuredSample, words: Words) -> list[Plot]:
    """The histogram with its density and best fit, and the cumulative curve."""
    result = sample.result
    bars, density, cumulative = (_arrays(result.chart(name)) for name in ("histogram", "density", "cumulative"))
    by_volume = _arrays(result.chart("cumulative", weighting="volume"))
    best = next((fit.family for fit in result.summary.fits if fit.best), None)
    edges = np.append(bars["low"], bars["high"][-1])
    margin = np.ptp(edges) / 8  # the curves' own tails may reach far beyond the particles
    x = axis(with_unit(words("measurands.feret_min_nm"), "nm"), max(0, edges[0] - margin), edges[-1] + margin, words)

    def plot(curve: dict[str, np.ndarray], name: str, behind: Layer, top: float) -> Plot:
        there_and_back = np.r_[curve["x"], curve["x"][::-1]], 100 * np.r_[curve["low"], curve["high"][::-1]]
        layers = [
            behind,
            _layer("area", _BAND, words("chart.band"), *there_and_back),
            _layer("solid", _INK, words("chart.measured"), curve["x"], 100 * curve[name]),
        ]
        if best:
            label = words("chart.fit", family=words(f"families.{best}"))
            layers.append(_layer("dashed", _FIT, label, curve["x"], 100 * curve[best]))
        if x.low < 100 < x.high:
            layers.append(Layer("dotted", _GREY, "100 nm", [100, 100], [0, top]))
        return Plot(x, axis(words(f"chart.{name}"), 0, top, words), layers)

    stairs = _layer(
        "area", _BARS, words("chart.histogram"), edges.repeat(2), np.r_[0, 100 * bars["density"].repeat(2), 0]
    )
    volume = _layer("solid", "#009e73", words("chart.volume"), by_volume["x"], 100 * by_volume["share"])
    highest = 100 * max(bars["density"].max(), density["high"].max())
    return [plot(density, "density", stairs, 1.05 * highest), plot(cumulative, "share", volume, 100)]


def medians(sample: MeasuredSample, words: Words) -> list[Plot]:
    """Each image's median beside the sample's. Images go by their number in the report."""
    chart, median = sample.result.chart("images"), sample.result.summary.statistics.feret_min_nm.d50
    numbers = {image.name: number for number, image in enumerate(sample.images_by_name, 1)}
    x = np.array([numbers[str(name)] for name in chart.columns["image"]])
    middle, low, high, odd = (np.array(chart.columns[name], float) for name in ("median", "low", "high", "odd"))
    if median.value is None or median.interval_95 is None or np.isnan(middle).all():
        return []
    (bottom, top), left, right = median.interval_95, 0.4, len(numbers) + 0.6
    layers = [
        Layer("area", _BAND, words("chart.sample"), [left, right, right, left], [bottom, bottom, top, top]),
        Layer("solid", _GREY, "", [left, right], [median.value] * 2),
        *(_layer("solid", _INK, "", x[[n, n]], np.array([low[n], high[n]])) for n in range(len(x))),
        _layer("dots", _INK, words("chart.image"), x[odd == 0], middle[odd == 0]),
        _layer("dots", _FIT, words("chart.odd"), x[odd == 1], middle[odd == 1]),
    ]
    sizes = np.array([size for layer in layers for size in layer.y])
    margin = 0.06 * np.ptp(sizes) or 1
    x_axis = axis(words("chart.number"), left, right, words, most_steps=20)
    x_axis = replace(x_axis, ticks=[(value, f"{value:.0f}") for value, _ in x_axis.ticks if value % 1 == 0])
    y_axis = axis("D50 (nm)", sizes.min() - margin, sizes.max() + margin, words)
    return [Plot(x_axis, y_axis, [layer for layer in layers if layer.x])]


def _arrays(chart: Chart) -> dict[str, np.ndarray]:
    return {name: np.array(values, float) for name, values in chart.columns.items()}


def _layer(
    kind: Literal["area", "solid", "dashed", "dots"], colour: str, label: str, x: np.ndarray, y: np.ndarray
) -> Layer:
    known = np.isfinite(y)
    return Layer(kind, colour, label, x[known].tolist(), y[known].tolist())


def axis(title: str, low: float, high: float, words: Words, most_steps: int = 7) -> Axis:
    """With ticks every 1, 2 or 5 times a power of ten."""
    least = (high - low) / most_steps
    power = math.floor(math.log10(least))
    step = next(step for step in (size * 10.0**power for size in (1, 2, 5, 10)) if step >= least)
    places = max(0, -math.floor(math.log10(step) + 1e-9))
    values = (round(n * step, places) for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return Axis(title, float(low), float(high), [(value, words.number(value, f".{places}f")) for value in values])
