from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import lognormal_images, result_of

from nanometrologia.metrology import Limit, compare
from nanometrologia.micrograph.model import Area, Scale


def verdicts(images, **method):
    found = result_of(images, segmentation=0.02, **method).summary.verdicts
    return {verdict.criterion: [reason.code for reason in verdict.reasons] or verdict.outcome for verdict in found}


def sample(median, count=100, **options):
    return lognormal_images(0, 6, count, median, log_sd=0.2, **options)


def rescaled(images, pixel_nm, source="test"):
    return [replace(image, scale=Scale(pixel_nm, pixel_nm, source)) for image in images]


def test_the_three_criteria():
    spans = ["interval_spans_limit"]
    assert list(verdicts(sample(160)).values()) == ["fails", "meets", "meets"]
    assert list(verdicts(sample(101)).values()) == [spans, spans, "meets"]
    assert list(verdicts(sample(60)).values()) == ["meets", "fails", "meets"]
    assert list(verdicts(rescaled(sample(80), 0.5)).values()) == ["meets", "fails", "fails"]
    assert result_of(sample(60)).headline.verdict.conclusion.text == "Nanomaterial"


def test_long_rods_fail_the_cosmetics_criterion_even_when_their_width_is_in_doubt():
    images = rescaled(sample(120), 0.5)
    for image in images:
        image.table.sizes[:, 6] = 6
    assert verdicts(images)["eu_cosmetics"] == "fails"


@pytest.mark.parametrize(
    ("images", "method", "reasons"),
    [
        (sample(160, count=40), {}, ["too_few_particles"]),
        (sample(160, p=0.4), {}, ["too_few_particles"]),
        (sample(22), {}, ["near_resolution_limit"]),
        (rescaled(sample(160), 12), {}, ["limit_unresolved"]),
        (sample(160, has_evidence=np.zeros(100, bool)), {}, ["uncertainty_incomplete"]),
        (sample(95, count=400), {"size_min_nm": 101}, ["size_range_too_narrow"]),
    ],
)
def test_a_clear_interval_is_not_enough(images, method, reasons):
    assert verdicts(images, **method)["eu_nanomaterial"] == reasons


@pytest.mark.parametrize(
    ("limit", "outcome"),
    [
        ({"minimum": 140, "maximum": 180}, "meets"),
        ({"maximum": 140}, "fails"),
        ({"minimum": 160}, ["interval_spans_limit"]),
        ({"statistic": "fraction_below_100nm", "maximum": 0.1}, "meets"),
        ({"measurand": "area_nm2", "statistic": "d90", "maximum": 20_000}, "fails"),
    ],
)
def test_a_users_own_limit(limit, outcome):
    assert verdicts(sample(160), limit=Limit(**limit))["user_limit"] == outcome


def test_an_interval_that_spans_a_limit_is_given_in_the_unit_of_its_figure():
    images = lognormal_images(0, 5, 100, median=100)
    verdicts = result_of(images).summary.verdicts
    fraction, median = (verdict.reasons[0].text for verdict in verdicts[:2])
    assert fraction.endswith(" %, includes the limit of 50 %.") and median.endswith(
        " nm, includes the limit of 100 nm."
    )


def test_each_caveat_appears_with_its_cause():
    def caveats(images, **method):
        return {caveat.code for caveat in result_of(images, **method).summary.caveats} - {
            "top_view",
            "terms_not_entered",
        }

    images = sample(160)
    assert caveats(images) == set()
    assert caveats(images[:2]) == {"few_images"}
    with_copy = [*images, replace(images[0], name="copy", checksum="another format")]
    assert caveats(with_copy) == {"repeated_images"}
    assert result_of(with_copy).headline.median.interval_95 == pytest.approx(
        result_of(images).headline.median.interval_95
    )
    assert caveats([replace(image, checksum="pages of one file") for image in images]) == set()
    assert caveats([*images[1:], *rescaled(images[:1], 4)]) == {"odd_images", "mixed_magnifications"}
    assert caveats(sample(25)) == {"under_10_px"}
    assert caveats(images, size_max_nm=200, counting_rule="all_visible") == {"size_range", "biased_rule"}
    huge = lognormal_images(1, 6, 20, 160, log_sd=0.01, centres=np.full((20, 2), 50))
    assert caveats([replace(image, area=Area(0, 0, 100, 100, "")) for image in huge]) == {"large_for_frame"}


def test_a_shared_calibration_cancels_in_a_comparison():
    def compared(first_reference, second_reference, source="test"):
        first = result_of(
            lognormal_images(1, 20, 500, 150), calibration_u_rel=0.05, calibration_reference=first_reference
        )
        images = rescaled(lognormal_images(2, 20, 500, 156), 2, source)
        return compare(first, result_of(images, calibration_u_rel=0.05, calibration_reference=second_reference))

    shared, apart = compared("A", "A"), compared("A", "B")
    assert (shared.outcome, apart.outcome) == ("different", "not_different")
    assert shared.difference.interval_95[0] < 6 < shared.difference.interval_95[1]
    assert shared.difference.budget["calibration"] == pytest.approx(0.05 * shared.difference.value)
    assert apart.difference.budget["calibration"] == pytest.approx(0.05 * np.hypot(150, 156), rel=0.01)
    assert compared("", "").shared_calibration and not compared("", "", "another instrument").shared_calibration


def test_two_samples_of_one_material_seldom_differ():
    results = [result_of(lognormal_images(seed, 6, 50, field_sd=0.05)) for seed in range(400)]
    outcomes = [compare(first, second).outcome for first, second in zip(results[::2], results[1::2], strict=True)]
    assert 1 <= outcomes.count("different") <= 16  # at most 5 % of 200, and two standard errors
    assert compare(results[0], result_of([])).outcome == "too_few"
