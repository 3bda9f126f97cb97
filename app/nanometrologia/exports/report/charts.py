"""The report's charts, as SVG. They hold no text from a user."""

import io
import threading
from collections.abc import Callable

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nanometrologia.exports.report.results import with_unit
from nanometrologia.exports.report.words import Words
from nanometrologia.exports.sample import MeasuredSample
from nanometrologia.metrology import Chart

_INK, _BARS, _FIT, _GREY = "#14507a", "#c5d9e8", "#d55e00", "#555555"
_STYLE = {
    "font.size": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "legend.fontsize": 6.8,
    "svg.fonttype": "none",
}
_STYLE_LOCK = threading.Lock()  # matplotlib's style is global
_WIDTH_IN = 6.85


def distribution_svg(sample: MeasuredSample, words: Words) -> bytes:
    """The histogram with its density and best fit, beside the cumulative curve."""
    result = sample.result
    bars, density, cumulative = (_arrays(result.chart(name)) for name in ("histogram", "density", "cumulative"))
    best = next((fit.family for fit in result.summary.fits if fit.best), None)

    def draw(figure: Figure) -> None:
        left, right = figure.subplots(
            1, 2, gridspec_kw={"left": 0.08, "right": 0.99, "bottom": 0.15, "top": 0.87, "wspace": 0.24}
        )
        edges = np.append(bars["low"], bars["high"][-1])
        left.stairs(100 * bars["density"], edges, fill=True, color=_BARS, label=words("chart.histogram"))
        for axes, curve, column in ((left, density, "density"), (right, cumulative, "share")):
            axes.plot(curve["x"], 100 * curve[column], color=_INK, label=words("chart.measured"))
            low, high = 100 * curve["low"], 100 * curve["high"]
            axes.fill_between(curve["x"], low, high, color=_INK, alpha=0.25, lw=0, label=words("chart.band"))
            if best:
                label = words("chart.fit", family=words(f"families.{best}").lower())
                axes.plot(curve["x"], 100 * curve[best], color=_FIT, ls="--", label=label)
            if curve["x"][0] < 100 < curve["x"][-1]:
                axes.axvline(100, color=_GREY, lw=0.7, ls=":", label="100 nm")
            axes.set_xlabel(with_unit(words("measurands.feret_min_nm"), "nm"))
            axes.set_ylabel(words(f"chart.{column}"))
            axes.set_xlim(curve["x"][0], curve["x"][-1])
            axes.set_ylim(0, 100 if column == "share" else None)
            _localise(axes, words)
        figure.legend(*left.get_legend_handles_labels(), loc="upper center", ncols=5)

    return _svg(draw, height_in=2.75)


def medians_svg(sample: MeasuredSample, words: Words) -> bytes:
    """Each image's median beside the sample's. Images go by their number in the report."""
    chart, median = sample.result.chart("images"), sample.result.summary.statistics.feret_min_nm.d50
    numbers = {image.name: number for number, image in enumerate(sample.images_by_name, 1)}
    x = np.array([numbers[str(name)] for name in chart.columns["image"]])
    middle, low, high, odd = (np.array(chart.columns[name], float) for name in ("median", "low", "high", "odd"))

    def draw(figure: Figure) -> None:
        axes = figure.subplots(gridspec_kw={"left": 0.08, "right": 0.99, "bottom": 0.2, "top": 0.84})
        if median.value is not None and median.interval_95 is not None:
            axes.axhspan(*median.interval_95, color=_BARS, lw=0, label=words("chart.sample"))
            axes.axhline(median.value, color=_GREY, lw=0.7)
        axes.vlines(x, low, high, color=_INK, lw=0.7)
        axes.plot(x[odd == 0], middle[odd == 0], "o", color=_INK, ms=3, label=words("chart.image"))
        if odd.any():
            axes.plot(x[odd == 1], middle[odd == 1], "D", color=_FIT, ms=4, label=words("chart.odd"))
        axes.set(xlabel=words("chart.number"), ylabel="D50 (nm)", xlim=(0.3, len(numbers) + 0.7))
        axes.xaxis.set_major_locator(MaxNLocator(20, integer=True, steps=[1, 2, 5, 10]))
        _localise(axes, words)
        figure.legend(loc="upper center", ncols=3)

    return _svg(draw, height_in=2.0)


def _arrays(chart: Chart) -> dict[str, np.ndarray]:
    return {name: np.array(values, float) for name, values in chart.columns.items()}


def _localise(axes: Axes, words: Words) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: words.number(value, "zg")))


def _svg(draw: Callable[[Figure], None], height_in: float) -> bytes:
    out = io.BytesIO()
    with _STYLE_LOCK, matplotlib.style.context(_STYLE, after_reset=True):
        figure = Figure((_WIDTH_IN, height_in))
        draw(figure)
        figure.savefig(out, format="svg", transparent=True)
    return out.getvalue()
