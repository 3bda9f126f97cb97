"""A sample's result: a pure function of its particles and the method, each part computed when first asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from math import isnan
from typing import Any

import numpy as np

from nanometrologia import __version__
from nanometrologia.metrology import listing, tally
from nanometrologia.metrology.budget import Budget, Evaluation, is_seen
from nanometrologia.metrology.caveats import caveats
from nanometrologia.metrology.charts import Charts
from nanometrologia.metrology.counting import Census
from nanometrologia.metrology.distribution import has_statistics
from nanometrologia.metrology.fits import fit_families
from nanometrologia.metrology.images import SampleImage, packs_of
from nanometrologia.metrology.measurands import LABELS, Measurand
from nanometrologia.metrology.method import Method, Pack, PackInfo, Statistic, Weighting
from nanometrologia.metrology.precision import precision
from nanometrologia.metrology.review import review
from nanometrologia.metrology.summary import (
    UNKNOWN,
    Chart,
    ChartName,
    Estimate,
    Headline,
    MeasurandStatistics,
    Provenance,
    Review,
    Statistics,
    Summary,
)
from nanometrologia.metrology.verdicts import Judge

_OF_EACH_MEASURAND: tuple[Statistic, ...] = ("d10", "d50", "d90", "mean", "sd")


def evaluate(images: Iterable[SampleImage], method: Method, pack: Pack | None = None) -> "Result":
    """The order of the images does not matter, and there may be none. `pack` analysed those that name no other."""
    usual = [PackInfo(name=pack.name, checksum=pack.checksum, validation=pack.validation)] if pack else []
    images = [image if image.pack else replace(image, pack=usual[0]) for image in images]
    return Result(images, method, PackInfo.joined(packs_of(images) or usual))


class Result:
    def __init__(self, images: Sequence[SampleImage], method: Method, pack: PackInfo) -> None:
        self.images, self.method, self.pack = images, method, pack
        self._evaluations: dict[tuple[Measurand, Statistic, Method], Evaluation] = {}
        # A budget or a set of charts holds several arrays of particles, so only the latest is kept.
        self._latest_budget: dict[Measurand, Budget] = {}
        self._latest_charts: dict[tuple[Measurand, Weighting], Charts] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        """Another process gets the inputs alone."""
        return Result, (self.images, self.method, self.pack)

    @cached_property
    def _census(self) -> Census:
        return Census(self.images, self.method)

    @cached_property
    def _has_statistics(self) -> bool:
        return has_statistics(self._census.weights)

    def _budget(self, measurand: Measurand) -> Budget:
        budget = self._latest_budget.get(measurand) or Budget(self._census, measurand, self.pack.validation)
        self._latest_budget = {measurand: budget}
        return budget

    def _evaluation(self, measurand: Measurand, statistic: Statistic, method: Method) -> Evaluation | None:
        key = measurand, statistic, method
        if self._has_statistics and key not in self._evaluations:
            self._evaluations[key] = self._budget(measurand).evaluate(statistic, method)
        return self._evaluations.get(key)

    def estimate(self, measurand: Measurand, statistic: Statistic, method: Method | None = None) -> Estimate:
        """By number. Another `method` changes the blur and the laboratory's terms, but not the counting."""
        evaluation = self._evaluation(measurand, statistic, method or self.method)
        return evaluation.estimate if evaluation else UNKNOWN

    @cached_property
    def headline(self) -> Headline:
        census, median = self._census, self.estimate("feret_min_nm", "d50")
        return Headline(
            status="ok" if self._has_statistics else "too_few",
            detected=len(census.weights),
            counted=census.counted.size,
            median=median,
            k=median.k,
            fraction_below_100nm=self.estimate("feret_min_nm", "fraction_below_100nm"),
            uncertainty_complete=is_seen(census),
            verdict=Judge(census, self.estimate).regulatory("eu_nanomaterial"),
        )

    @cached_property
    def summary(self) -> Summary:
        census, headline = self._census, self.headline
        median = self._evaluation("feret_min_nm", "d50", self.method)
        fitted = fit_families(self._budget("feret_min_nm").distribution) if median else []
        statistics = {
            str(measurand): MeasurandStatistics(**{name: self.estimate(measurand, name) for name in _OF_EACH_MEASURAND})
            for measurand in LABELS
        }
        return Summary(
            status=headline.status,
            headline=headline,
            statistics=Statistics(**statistics, fraction_below_100nm=headline.fraction_below_100nm),
            counts=tally.counts(census),
            counting_rules=tally.rule_results(census),
            fits=[one.fit for one in fitted],
            precision=precision(census, median) if median else None,
            verdicts=Judge(census, self.estimate).verdicts(),
            caveats=list(caveats(census)),
            provenance=Provenance(
                version=__version__,
                model=self.pack,
                models=packs_of(self.images) or [self.pack],
                method=self.method,
                images=tally.image_records(census),
            ),
        )

    @cached_property
    def particle_columns(self) -> dict[str, np.ndarray]:
        """The columns of `PARTICLE_COLUMNS`, by image name and then id. Unknown is NaN."""
        return listing.particle_columns(self._census, self.pack.validation)

    @cached_property
    def particle_image_keys(self) -> np.ndarray:
        """The key of each row's image."""
        census = self._census
        return census.each(np.array([image.handle for image in census.images], object))[listing.listed_rows(census)]

    def is_repeat(self, key: object) -> bool:
        """Whether the image with this key is a copy of another that counts in its place."""
        census = self._census
        return any(image.handle == key for image in compress(census.images, census.repeated))

    def particle_rows(self, indices: np.ndarray | Sequence[int] | None = None) -> list[dict[str, Any]]:
        """All the rows of `particle_columns`, or the given ones, with "image_key" added. Unknown is None."""
        chosen = slice(None) if indices is None else np.asarray(indices, int)
        arrays = {**self.particle_columns, "image_key": self.particle_image_keys}
        columns = {name: array[chosen].tolist() for name, array in arrays.items()}
        for name in listing.MAYBE_UNKNOWN:
            columns[name] = [None if isnan(value) else value for value in columns[name]]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def chart(self, name: ChartName, measurand: Measurand = "feret_min_nm", weighting: Weighting = "number") -> Chart:
        key = measurand, weighting
        charts = self._latest_charts.get(key) or Charts(self._census, *key, self.estimate(measurand, "d50"))
        self._latest_charts = {key: charts}
        return charts.chart(name)

    def review(self, limit: int = 50) -> Review:
        """With the first `limit` particles of the queue."""
        return review(self._census, self._evaluation("feret_min_nm", "d50", self.method), limit)
