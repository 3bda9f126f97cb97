"""The numbers behind the charts. Each method of `Charts` gives one chart's columns, empty for too few particles."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import floor, hypot, log10
from typing import get_args

import numpy as np

from nanometrologia.metrology.bands import Band, Curves
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import Distribution, has_statistics
from nanometrologia.metrology.fits import Fitted, fit_families
from nanometrologia.metrology.image_medians import image_medians
from nanometrologia.metrology.measurands import FERET_MIN, RANGES, UNITS, Measurand
from nanometrologia.metrology.method import Weighting
from nanometrologia.metrology.sampling import Fields
from nanometrologia.metrology.summary import TERMS, Cell, Chart, ChartName, Estimate, Family
from nanometrologia.particles import CLASSES, MEASURANDS

Columns = dict[str, list[Cell]]

TITLES: dict[ChartName, str] = {
    "classes": "Share of classes",
    "boxes": "By class",
    "histogram": "Histogram",
    "density": "Density",
    "cumulative": "Cumulative curve",
    "fits": "Fitted distributions",
    "budget": "Budget of the median",
    "size_shape": "Size against shape",
    "images": "Median of each image",
}
_BY_NUMBER_ONLY = ("classes", "boxes", "budget", "size_shape", "images")
_MOST_BARS = 80
_MOST_POINTS = 5000


class Charts:
    def __init__(self, census: Census, measurand: Measurand, weighting: Weighting, median: Estimate) -> None:
        self._census, self._measurand, self._weighting, self._median = census, measurand, weighting, median
        self._index = MEASURANDS.index(measurand)

    def chart(self, name: ChartName) -> Chart:
        return Chart(
            name=name,
            title=TITLES[name],
            measurand=self._measurand,
            unit=UNITS[self._measurand],
            weighting="number" if name in _BY_NUMBER_ONLY else self._weighting,
            columns=getattr(self, name)(),
        )

    @cached_property
    def _distribution(self) -> Distribution | None:
        """By volume, a particle weighs as the sphere of its equivalent circular diameter."""
        census = self._census
        values, weights = census.values[census.counted], census.weights[census.counted]
        if self._weighting == "volume":
            weights = weights * values[:, MEASURANDS.index("ecd_nm")] ** 3
        return Distribution(values[:, self._index], weights) if has_statistics(census.weights) else None

    @cached_property
    def _fitted(self) -> list[Fitted]:
        return fit_families(self._distribution) if self._distribution else []

    @cached_property
    def _curves(self) -> Curves | None:
        census, median = self._census, self._median
        if self._distribution is None or median.value is None:
            return None
        rows = census.counted
        fields = Fields(self._distribution.weights, census.image_index[rows], census.centres_px[rows])
        shift = hypot(*(u or 0 for term, u in median.budget.items() if term != "sampling"))
        return Curves(self._distribution, fields, RANGES[self._measurand], shift / median.value)

    def classes(self) -> Columns:
        counts = np.bincount(self._census.classes, minlength=len(CLASSES)).tolist()
        rows = [(name, count, count / sum(counts)) for name, count in zip(CLASSES, counts, strict=True) if any(counts)]
        return _columns(("class", "count", "share"), rows)

    def boxes(self) -> Columns:
        """Of the uncut particles of each class, unweighted. Whiskers end at the last one within 1.5 boxes."""
        census, rows = self._census, []
        for name in CLASSES:
            if (values := census.values[census.eligible & census.has_class(name), self._index]).size:
                q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
                near = values[(values >= q1 - 1.5 * (q3 - q1)) & (values <= q3 + 1.5 * (q3 - q1))].tolist()
                rows.append((name, values.size, min(*near, q1), q1, median, q3, max(*near, q3)))
        return _columns(("class", "count", "low", "q1", "median", "q3", "high"), rows)

    def histogram(self) -> Columns:
        names = ("low", "high", "count", "share", "density")
        if (distribution := self._distribution) is None:
            return _columns(names, [])
        edges = _round_edges(distribution)
        bins = np.searchsorted(edges, distribution.values, side="right") - 1
        shares = np.bincount(bins, distribution.weights)
        arrays = edges[:-1], edges[1:], np.bincount(bins), shares, shares / np.diff(edges)
        return {name: array.tolist() for name, array in zip(names, arrays, strict=True)}

    def density(self) -> Columns:
        return self._with_fits("density", self._curves.density() if self._curves else None)

    def cumulative(self) -> Columns:
        return self._with_fits("share", self._curves.cumulative() if self._curves else None)

    def _with_fits(self, name: str, band: Band | None) -> Columns:
        if self._curves is None or band is None:
            return _columns(("x", name, "low", "high", *get_args(Family)), [])
        x = self._curves.x
        curves = {one.fit.family: (one.density if name == "density" else one.cumulative)(x) for one in self._fitted}
        return {
            "x": x.tolist(),
            name: band.curve.tolist(),
            "low": band.low.tolist(),
            "high": band.high.tolist(),
            **{family: curves[family].tolist() if curves else [None] * len(x) for family in get_args(Family)},
        }

    def fits(self) -> Columns:
        names = ("family", "best", "acceptable", "ks_distance", "anderson_darling")
        rows = (
            [
                *(getattr(one.fit, name) for name in names),
                *(cell for pair in one.fit.parameters.items() for cell in pair),
            ]
            for one in self._fitted
        )
        return _columns((*names, "parameter_1", "value_1", "parameter_2", "value_2"), rows)

    def budget(self) -> Columns:
        median = self._median
        rows = [(term, median.budget[term], median.shares[term]) for term in TERMS if median.value is not None]
        return _columns(("term", "u", "share"), rows)

    def size_shape(self) -> Columns:
        """A size against the aspect ratio, or the minimum Feret diameter against a shape. Thinned evenly if need be."""
        census = self._census
        rows = np.flatnonzero(census.eligible)
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).round().astype(int)]
        axes = (self._index, MEASURANDS.index("aspect_ratio")) if UNITS[self._measurand] else (FERET_MIN, self._index)
        size, shape = census.values[rows][:, axes].T.tolist()
        return {**census.identities(rows), "size": size, "shape": shape}

    def images(self) -> Columns:
        medians = sorted(image_medians(self._census, self._index), key=lambda one: one.image.name.casefold())
        rows = (
            (one.image.name, one.image.handle, one.counted, one.median, *(one.interval_95 or (None, None)), one.odd)
            for one in medians
        )
        return _columns(("image", "image_key", "counted", "median", "low", "high", "odd"), rows)


def _columns(names: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Columns:
    rows = list(rows)
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def _round_edges(distribution: Distribution) -> np.ndarray:
    """Bins of about Freedman and Diaconis's width, on round numbers. Every value lies below the last edge."""
    smallest, largest = distribution.sorted_values[[0, -1]]
    lower, upper = distribution.quantiles([0.25, 0.75])
    wanted = max(1.5 * (upper - lower) / distribution.effective ** (1 / 3), (largest - smallest) / _MOST_BARS)
    wanted = max(wanted, 1e-3 * largest)
    power = floor(log10(wanted))
    width = min((1, 2, 2.5, 5, 10), key=lambda step: abs(log10(step / wanted) + power)) * 10.0**power
    edges = np.round(np.arange(floor(smallest / width) - 1, floor(largest / width) + 3) * width, 2 - power)
    first, last = np.searchsorted(edges, [smallest, largest], side="right")
    return edges[first - 1 : last + 1]
