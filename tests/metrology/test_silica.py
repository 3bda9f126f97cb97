from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import discs, image_of, result_of, square


def in_a_matrix(p_of_silica=0.99, p_of_tio2=0.01):
    """400 particles of TiO2 near 160 nm, among twice as many of silica near 40 nm."""
    rng = np.random.default_rng(0)
    diameters = np.repeat([160, 40], [400, 800]) * rng.lognormal(0, 0.2, 1200)
    p_silica = np.repeat([p_of_tio2, p_of_silica], [400, 800])
    return discs(rng, diameters, p_silica=p_silica), np.median(diameters[:400])


def caveats_of(result):
    return {caveat.code: caveat.params for caveat in result.summary.caveats}


def test_by_default_nothing_is_dropped_and_much_silica_is_reported():
    result = result_of([in_a_matrix()[0]])
    assert (result.summary.counts.counted, result.summary.counts.silica) == (1200, 800)
    assert caveats_of(result)["silica_seen"] == {"percent": pytest.approx(100 * 2 / 3, abs=0.1)}
    assert not [code for code in caveats_of(result_of([in_a_matrix(0.4)[0]])) if "silica" in code]


def test_the_setting_counts_the_tio2_only_under_every_rule():
    image, median_nm = in_a_matrix()
    result = result_of([image], tio2_only=True, size_min_nm=70)
    assert result.summary.counts.excluded["silica"] == 800
    assert [rule.d50 for rule in result.summary.counting_rules] == pytest.approx([median_nm] * 4, rel=1e-3)
    assert result.headline.verdict.outcome == "fails"  # the silica is not missed from the size range
    assert caveats_of(result)["silica_left_out"] == {"count": 800} and "silica_unknown" not in caveats_of(result)
    assert result.review().remaining == 400


def test_doubt_about_the_material_goes_into_the_selection_term():
    sure, doubtful = (result_of([in_a_matrix(p)[0]], tio2_only=True) for p in (0.99, 0.8))
    assert sure.headline.median.value == doubtful.headline.median.value
    fractions = [result.headline.fraction_below_100nm for result in (sure, doubtful)]
    assert fractions[0].budget["selection"] < 0.001
    # A fifth of the 800 may be TiO2.
    assert fractions[1].budget["selection"] == pytest.approx(160 / 560, abs=0.01)
    assert doubtful.headline.verdict.outcome == "inconclusive"


def test_a_persons_decision_overrules_the_model():
    particles = [square(1, 10, 10, 20, p_silica=0.9), square(2, 50, 10, 20, p_silica=0.1)]
    decided = [replace(particle, p_silica=p) for particle, p in zip(particles, (0.0, 1.0), strict=True)]
    statuses = [result_of([image_of(one)], tio2_only=True).particle_columns["status"] for one in (particles, decided)]
    assert np.array(statuses).tolist() == [["silica", "counted"], ["counted", "silica"]]


def test_a_model_that_knows_no_silica_does_not_pass_for_having_found_none():
    result = result_of([in_a_matrix()[0], image_of([square(1, 10, 10, 20)])], tio2_only=True)
    assert caveats_of(result)["silica_unknown"] == {"images": 1}
    assert [reason.code for reason in result.headline.verdict.reasons] == ["silica_unknown"]


def test_one_drawn_outline_does_not_vouch_for_the_rest_of_such_an_image():
    particles = [square(1, 10, 10, 20), square(2, 50, 10, 20, p_silica=0.01, edited=True)]
    assert caveats_of(result_of([image_of(particles)], tio2_only=True))["silica_unknown"] == {"images": 1}
