"""Whether a sample meets a criterion. It does, or fails, only if the whole 95 % interval says so."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf, nextafter

import numpy as np

from nanometrologia.metrology.budget import is_seen
from nanometrologia.metrology.counting import RESOLUTION_LIMIT_PX, Census
from nanometrologia.metrology.distribution import NANO_LIMIT_NM
from nanometrologia.metrology.measurands import UNITS, Measurand
from nanometrologia.metrology.messages import Message, message
from nanometrologia.metrology.method import Limit, Statistic
from nanometrologia.metrology.summary import Criterion, Estimate, Outcome, Verdict

MOST_UNDER_10_PX = 0.10
"""Of the weight. With more, the distribution may well go on below what the images resolve."""
MOST_OUTSIDE_RANGE = 0.05


@dataclass(frozen=True)
class _Requirement:
    measurand: Measurand
    statistic: Statistic
    minimum: float = -inf
    maximum: float = inf

    def spanned_by(self, low: float, high: float) -> Message:
        factor, unit = (100, "%") if self.statistic == "fraction_below_100nm" else (1, UNITS[self.measurand])
        limit = round(factor * float(self.minimum if low < self.minimum else self.maximum), 9)
        return message("interval_spans_limit", low=factor * low, high=factor * high, limit=limit, unit=unit)


_REQUIREMENTS: dict[Criterion, list[_Requirement]] = {
    "eu_nanomaterial": [_Requirement("feret_min_nm", "fraction_below_100nm", minimum=0.5)],
    "efsa_e171": [_Requirement("feret_min_nm", "d50", minimum=nextafter(NANO_LIMIT_NM, inf))],
    "eu_cosmetics": [_Requirement("feret_min_nm", "d50", minimum=30), _Requirement("aspect_ratio", "d50", maximum=4.5)],
}


class Judge:
    def __init__(self, census: Census, estimate: Callable[[Measurand, Statistic], Estimate]) -> None:
        self._census, self._estimate = census, estimate

    def verdicts(self) -> list[Verdict]:
        limit = self._census.method.limit
        return [*map(self.regulatory, _REQUIREMENTS), *([self._own(limit)] if limit else [])]

    def regulatory(self, criterion: Criterion) -> Verdict:
        doubts = [*self._doubts, *self._regulatory_doubts]
        return self._verdict(criterion, message(f"{criterion}_rule"), _REQUIREMENTS[criterion], doubts)

    def _own(self, limit: Limit) -> Verdict:
        minimum, maximum = limit.minimum or 0.0, inf if limit.maximum is None else limit.maximum
        allowed = f"[{minimum:g}, " + ("∞)" if limit.maximum is None else f"{maximum:g}]")
        rule = message("user_limit_rule", statistic=limit.statistic, measurand=limit.measurand, allowed=allowed)
        requirement = _Requirement(limit.measurand, limit.statistic, minimum, maximum)
        return self._verdict("user_limit", rule, [requirement], self._doubts)

    def _verdict(
        self, criterion: Criterion, rule: Message, requirements: list[_Requirement], doubts: list[Message]
    ) -> Verdict:
        spanned, failed = [], False
        for one in requirements:
            if interval := self._estimate(one.measurand, one.statistic).interval_95:
                low, high = interval
                if high < one.minimum or low > one.maximum:
                    failed = True
                elif low < one.minimum or high > one.maximum:
                    spanned.append(one.spanned_by(low, high))
        reasons = doubts if failed else [*doubts, *spanned]
        outcome: Outcome = "inconclusive" if reasons else "fails" if failed else "meets"
        named = criterion == "eu_nanomaterial" and not reasons
        return Verdict(
            criterion=criterion,
            outcome=outcome,
            title=message(criterion),
            rule=rule,
            conclusion=message(f"{criterion}_{outcome}" if named else outcome),
            reasons=reasons,
        )

    @cached_property
    def _doubts(self) -> list[Message]:
        """Why no interval can be trusted to decide."""
        census, doubts = self._census, []
        found, needed = int(census.p_countable[census.counted].sum() + 1e-6), census.method.minimum_particles
        if found < needed:
            doubts.append(message("too_few_particles", found=found, needed=needed))
        if (share := census.share_of(census.under_10_px)) > MOST_UNDER_10_PX:
            doubts.append(message("near_resolution_limit", percent=100 * share))
        if not is_seen(census):
            doubts.append(message("uncertainty_incomplete", missing=int((~census.has_evidence[census.counted]).sum())))
        if census.method.tio2_only and census.images_blind_to_silica:
            doubts.append(message("silica_unknown", images=census.images_blind_to_silica))
        if not census.has_enough_wholes:
            doubts.append(message("no_whole_outlines", count=int(np.count_nonzero(census.waiting_for_whole))))
        return doubts

    @cached_property
    def _regulatory_doubts(self) -> list[Message]:
        """The regulations are about all the particles, down to the nanoscale."""
        census, doubts = self._census, []
        pixel_nm = max((image.coarser_nm for image in census.used_images), default=0)
        if pixel_nm * RESOLUTION_LIMIT_PX > NANO_LIMIT_NM * (1 + 1e-9):
            doubts.append(message("limit_unresolved", pixel_size_nm=float(pixel_nm)))
        weights = census.worth * census.edge_weights * census.in_view * census.of_material
        if (outside := weights[~census.in_range].sum()) > MOST_OUTSIDE_RANGE * weights.sum():
            doubts.append(message("size_range_too_narrow", percent=float(100 * outside / weights.sum())))
        return doubts
