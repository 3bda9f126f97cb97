"""Each term against its definition, worked out by brute force."""

from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import discs, lognormal_images, result_of

from nanometrologia.metrology import TERMS
from nanometrologia.particles import BLUR_WIDTHS_PX

BY_HAND = {
    "d10": lambda x: np.quantile(x, 0.1, method="hazen"),
    "d50": np.median,
    "d90": lambda x: np.quantile(x, 0.9, method="hazen"),
    "mean": np.mean,
    "sd": lambda x: np.std(x, ddof=1),
    "fraction_below_100nm": lambda x: np.mean(x <= 100),
}
each_statistic = pytest.mark.parametrize("statistic", BY_HAND)


def sizes(seed, *shape):
    return 115 * np.random.default_rng(seed).lognormal(0, 0.3, shape)


def estimate_of(rows, statistic, method=None, **options):
    rng = np.random.default_rng(0)
    return result_of([discs(rng, row, **options) for row in rows], **method or {}).estimate("feret_min_nm", statistic)


@each_statistic
def test_equal_weights_give_the_textbook_statistics(statistic):
    x = sizes(0, 3, 41)
    assert estimate_of(x, statistic).value == pytest.approx(BY_HAND[statistic](x), rel=1e-4)


@each_statistic
def test_sampling_is_a_bootstrap_over_unlike_images(statistic):
    rng = np.random.default_rng(1)
    x = sizes(1, 60, 100) * rng.lognormal(0, 0.12, (60, 1))
    bootstrap = np.std([BY_HAND[statistic](x[rng.integers(60, size=60)]) for _ in range(600)])
    assert estimate_of(x, statistic).budget["sampling"] == pytest.approx(bootstrap, rel=0.15)


@each_statistic
def test_ensemble_is_the_spread_of_the_statistic_between_members(statistic):
    x, members = sizes(2, 4, 5000), np.array([0, 0.03, -0.02])
    spread = np.std([BY_HAND[statistic](x * np.exp(member)) for member in members], ddof=1)
    assert estimate_of(x, statistic, unets=members).budget["ensemble"] == pytest.approx(spread, rel=0.06)


def test_classifiers_that_disagree_on_the_small_particles_add_to_the_ensemble():
    (x,) = sizes(3, 1, 8000)
    members = 0.7 + np.outer(x < 115, [-0.1, 0, 0.1])
    means = [np.average(x, weights=weights) for weights in members.T]
    estimate = estimate_of([x], "mean", p=0.7, classifiers=(members - 0.7) / np.sqrt(2))
    assert estimate.budget["ensemble"] == pytest.approx(np.std(means, ddof=1), rel=0.02)


@each_statistic
def test_selection_is_the_classes_drawn_by_their_probabilities(statistic):
    rng, (x,) = np.random.default_rng(4), sizes(4, 1, 4000)
    p = rng.uniform(0.1, 1, len(x))
    drawn = np.std([BY_HAND[statistic](x[rng.random(len(x)) < p]) for _ in range(400)])
    assert estimate_of([x], statistic, p=p).budget["selection"] == pytest.approx(drawn, rel=0.2)


@pytest.mark.parametrize("images", [1, 16])
def test_one_blur_is_shared_by_an_image(images):
    estimate = estimate_of(sizes(5, images, 4800 // images), "mean", {"blur_px": 0.5}, blur=0.02)
    assert estimate.budget["blur"] == pytest.approx(0.02 * 0.5 * estimate.value / np.sqrt(images), rel=0.01)


def test_blur_that_hides_the_small_particles_moves_the_result():
    (x,) = sizes(6, 1, 4000)
    lost = -0.02 * np.outer(x < 115, BLUR_WIDTHS_PX)
    at_one_px = np.average(x, weights=0.9 - 0.02 * (x < 115)) - x.mean()
    estimate = estimate_of([x], "mean", p=0.9, blur_fully_imaged=lost)
    assert estimate.budget["blur"] == pytest.approx(at_one_px, rel=0.03)


@pytest.mark.parametrize("count", [20, 20_000])
def test_counting_more_particles_shrinks_no_shared_term(count):
    entries = {"calibration_u_rel": 0.01, "preparation_u_rel": 0.03, "edge_position_u_nm": 1.5}
    result = result_of(lognormal_images(7, 4, count // 4), segmentation=0.02, selection=0.015, **entries)
    for measurand, power in (("feret_min_nm", 1), ("area_nm2", 2)):
        estimate = result.estimate(measurand, "d50")
        shared = [estimate.budget[term] for term in ("calibration", "preparation", "segmentation", "selection")]
        assert shared == pytest.approx(power * estimate.value * np.array([0.01, 0.03, 0.02, 0.015]))
        assert sum(share for share in estimate.shares.values()) == pytest.approx(1)
    assert result.headline.median.budget["edge_position"] == pytest.approx(2 * 1.5, rel=0.05)
    assert result.estimate("aspect_ratio", "d50").budget["calibration"] == 0


def test_the_outlines_own_errors_are_counted_once():
    x = sizes(8, 10, 50)
    exact, noisy = estimate_of(x, "mean"), estimate_of(x, "mean", error_sd=0.01)
    assert noisy.budget["segmentation"] == pytest.approx(0.01 * np.sqrt((x**2).sum()) / x.size, rel=0.02)
    assert noisy.u == pytest.approx(exact.u, rel=1e-4)


def test_the_learned_bias_counts_when_it_exceeds_that_of_validation():
    x = sizes(9, 4, 100)
    for learned, expected in ((-0.01, 0.02), (-0.05, 0.05)):
        estimate = estimate_of(x, "d50", {"segmentation": 0.02}, error_mean=learned)
        assert estimate.budget["segmentation"] == pytest.approx(expected * estimate.value)


def test_noisy_outlines_of_nearly_equal_spheres_leave_their_spread_in_doubt():
    rng = np.random.default_rng(10)
    true = 200 * rng.lognormal(0, 0.02, (10, 500))
    estimate = estimate_of(true * rng.lognormal(0, 0.03, true.shape), "sd", error_sd=0.03)
    assert estimate.interval_95[0] < true.std() < 0.6 * estimate.value


def test_a_biased_rule_answers_for_its_distance_from_the_weighted_one():
    (x,) = sizes(11, 1, 3000)
    p = np.where(x > 110, 1, 0.8)
    weighted, thesis = (estimate_of([x], "d50", {"counting_rule": rule}, p=p) for rule in ("weighted", "thesis"))
    assert thesis.budget["selection"] == pytest.approx(thesis.value - weighted.value)


def test_a_term_without_input_is_not_evaluated():
    def unknown(estimate):
        return {term for term in TERMS if estimate.budget[term] is None}

    x, entries = sizes(12, 2, 50), {"calibration", "edge_position", "preparation"}
    assert unknown(estimate_of(x, "d50")) == entries
    assert unknown(estimate_of(x, "d50", {"blur_px": 0})) == entries | {"blur"}
    assert unknown(estimate_of(x, "d50", has_evidence=x[0] < 0)) == entries | {"ensemble", "blur", "segmentation"}


def test_the_others_stand_in_for_a_few_particles_without_evidence():
    (image,) = lognormal_images(13, 1, 400, unets=(0, 0.02))
    seen = np.arange(400) >= 40
    table = replace(image.table, has_evidence=seen, unets=image.table.unets * seen[:, None, None])
    result = result_of([replace(image, table=table)])
    assert result.headline.median.budget == pytest.approx(result_of([image]).headline.median.budget)
    assert result.headline.uncertainty_complete
    assert "evidence_borrowed" in [caveat.code for caveat in result.summary.caveats]


def test_no_nanoparticle_in_a_sample_does_not_prove_that_there_are_none():
    estimate = estimate_of(sizes(14, 3, 100) + 200, "fraction_below_100nm")
    assert estimate.value == estimate.interval_95[0] == 0
    assert estimate.interval_95[1] == pytest.approx(3.84 / 304, rel=0.03)  # Wilson's bound for 0 of 300


def test_the_advised_number_of_images_reaches_the_wanted_precision():
    def precision(seed, images, wanted=0.03):
        return result_of(lognormal_images(seed, images, 50), 0.01, wanted_precision_rel=wanted).summary.precision

    advised = round(np.median([precision(seed, 6).more_images for seed in range(9)]))
    assert np.median([precision(seed, 6 + advised).reached_rel for seed in range(9)]) == pytest.approx(0.03, rel=0.1)
    out_of_reach = precision(0, 6, wanted=0.015)
    assert out_of_reach.more_particles is None and out_of_reach.floor_rel == pytest.approx(0.0196, rel=1e-3)
    assert precision(0, 6, wanted=0.2).more_particles == 0
