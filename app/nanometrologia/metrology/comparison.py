"""The difference between two samples' medians."""

from math import hypot

from nanometrologia.metrology.distribution import Z_95
from nanometrologia.metrology.measurands import UNITS, Measurand
from nanometrologia.metrology.messages import message
from nanometrologia.metrology.result import Result
from nanometrologia.metrology.summary import TERMS, UNKNOWN, Comparison, Difference, Estimate, Term

_OF_THE_INSTRUMENT: dict[Term, str] = {"calibration": "calibration_u_rel", "edge_position": "edge_position_u_nm"}
_MESSAGES = {"different": "medians_differ", "not_different": "medians_agree", "too_few": "too_few_to_compare"}


def compare(first: Result, second: Result, measurand: Measurand = "feret_min_nm") -> Comparison:
    """A shared calibration cancels, and the edge position with it. All other errors are taken as independent."""
    medians = [result.estimate(measurand, "d50") for result in (first, second)]
    shared_calibration = _share_a_calibration(first, second)
    shared = [
        term
        for term, entry in _OF_THE_INSTRUMENT.items()
        if shared_calibration and getattr(first.method, entry) == getattr(second.method, entry)
    ]
    without = dict.fromkeys(_OF_THE_INSTRUMENT[term] for term in shared)
    own = [result.estimate(measurand, "d50", result.method.model_copy(update=without)) for result in (first, second)]
    difference = _difference(medians, own, shared)
    outcome: Difference = "too_few"
    if difference.interval_95:
        outcome = "not_different" if difference.interval_95[0] <= 0 <= difference.interval_95[1] else "different"
    return Comparison(
        measurand=measurand,
        unit=UNITS[measurand],
        first=medians[0],
        second=medians[1],
        difference=difference,
        shared_calibration=shared_calibration,
        outcome=outcome,
        message=message(_MESSAGES[outcome]),
    )


def _share_a_calibration(first: Result, second: Result) -> bool:
    """The same certificate or, when none is named, the same uncertainty on scales from the same kind of source."""
    one, other = first.method, second.method
    if one.calibration_u_rel is None or one.calibration_u_rel != other.calibration_u_rel:
        return False
    if one.calibration_reference or other.calibration_reference:
        return one.calibration_reference == other.calibration_reference
    return {image.scale.source for image in first.images} == {image.scale.source for image in second.images}


def _difference(medians: list[Estimate], own: list[Estimate], shared: list[Term]) -> Estimate:
    """`own` are the medians without the shared terms."""
    first, second = own
    if first.value is None or second.value is None or not first.interval_95 or not second.interval_95:
        return UNKNOWN
    budget: dict[Term, float | None] = dict.fromkeys(TERMS)
    for term in TERMS:
        one, other = (median.budget[term] for median in medians)
        if one is not None or other is not None:
            budget[term] = abs((other or 0) - (one or 0)) if term in shared else hypot(one or 0, other or 0)
    value, left_over = second.value - first.value, Z_95 * hypot(*(budget[term] or 0 for term in shared))
    down = hypot(second.value - second.interval_95[0], first.interval_95[1] - first.value, left_over)
    up = hypot(second.interval_95[1] - second.value, first.value - first.interval_95[0], left_over)
    u = hypot(*(term or 0 for term in budget.values()))
    return Estimate(value=value, u=u, interval_95=(value - down, value + up), budget=budget)
