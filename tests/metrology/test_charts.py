import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from tests.metrology.synthetic import discs, lognormal_images, result_of

from nanometrologia.metrology import CHART_NAMES, LABELS, Summary

FAMILIES = {
    "lognormal": stats.lognorm(0.3, scale=150),
    "normal": stats.norm(150, 25),
    "weibull": stats.weibull_min(2, scale=150),
}


def result_from(values, **options):
    return result_of([discs(np.random.default_rng(0), values, **options)])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_true_family_fits_best_and_the_others_are_rejected(family):
    fits = result_from(FAMILIES[family].rvs(3000, random_state=1)).summary.fits
    assert [fit.family for fit in fits if fit.best] == [fit.family for fit in fits if fit.acceptable] == [family]


def test_fits_agree_with_scipy():
    x = FAMILIES["weibull"].rvs(500, random_state=2)
    lognormal, normal, weibull = result_from(x).summary.fits
    shape, _, scale = stats.weibull_min.fit(x, floc=0)
    assert weibull.parameters == pytest.approx({"scale": scale, "shape": shape}, rel=1e-3)
    assert weibull.ks_distance == pytest.approx(
        stats.kstest(x, stats.weibull_min(shape, 0, scale).cdf).statistic, rel=0.01
    )
    assert lognormal.parameters == pytest.approx(
        {"median": stats.gmean(x), "geometric_sd": stats.gstd(x, ddof=0)}, rel=1e-3
    )
    by_scipy = stats.goodness_of_fit(stats.norm, x, statistic="ad", n_mc_samples=1).statistic
    assert normal.anderson_darling == pytest.approx(by_scipy, rel=0.01)


def test_weighting_by_volume_follows_hatch_and_choate():
    result = result_of(lognormal_images(3, 10, 3000))
    for weighting, median in (("number", 150), ("volume", 150 * np.exp(3 * 0.3**2))):
        curve = result.chart("cumulative", "ecd_nm", weighting).columns
        assert np.interp(0.5, curve["share"], curve["x"]) == pytest.approx(median, rel=0.015)
        assert curve["share"] == pytest.approx(curve["lognormal"], abs=0.015)


def test_a_density_that_piles_up_at_a_bound_still_holds_all_the_particles():
    (image,) = lognormal_images(4, 1, 2000)
    image.table.sizes[:, 8] = 1 - np.random.default_rng(4).exponential(0.02, 2000)
    curve = result_of([image]).chart("density", "solidity").columns
    assert max(curve["x"]) <= 1
    assert np.trapezoid(curve["density"], curve["x"]) == pytest.approx(1, abs=0.01)


def test_a_shared_error_widens_the_band_as_it_does_the_medians_interval():
    result = result_of(lognormal_images(5, 10, 1000), calibration_u_rel=0.03)
    curve = result.chart("cumulative").columns
    ends = [np.interp(0.5, curve[side], curve["x"]) for side in ("high", "low")]
    assert ends == pytest.approx(result.headline.median.interval_95, rel=0.01)


def test_an_odd_image_is_exposed_and_sound_ones_seldom_are():
    images = [*lognormal_images(6, 7, 100), *lognormal_images(7, 1, 100, median=220)]
    assert [row["image"] for row in result_of(images).chart("images").rows() if row["odd"]] == [images[-1].name]
    samples = (lognormal_images(seed, 3 + seed % 10, 60, field_sd=0.05) for seed in range(100))
    assert sum(any(result_of(images).chart("images").columns["odd"]) for images in samples) <= 3


def test_boxes_classes_and_points_describe_the_particles():
    result = result_from([10, 20, 30, 40, 500, 7], p=[1, 1, 1, 1, 1, 0])
    assert result.chart("boxes").rows()[0] == {
        "class": "complete",
        "count": 5,
        "low": 10,
        "q1": 20,
        "median": 30,
        "q3": 40,
        "high": 40,
    }
    assert result.chart("classes").columns["count"] == [0, 5, 0, 1, 0, 0]
    assert result.chart("size_shape").columns["size"] == [10, 20, 30, 40, 500, 7]
    assert len(result_from(np.linspace(50, 90, 9000)).chart("size_shape").rows()) == 5000


particles = st.tuples(st.sampled_from([0.01, 20, 100, 100, 100.001, 250, 9000]), st.sampled_from([0, 0.06, 0.5, 1, 1]))


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.lists(particles, max_size=12), max_size=4),
    st.sampled_from(["weighted", "thesis", "all_visible"]),
    st.sampled_from(list(LABELS)),
    st.sampled_from(["number", "volume"]),
)
def test_few_equal_or_wild_particles_give_a_sound_result(fields, rule, measurand, weighting):
    rng = np.random.default_rng(0)
    images = [discs(rng, *np.reshape(field, (-1, 2)).T, error_sd=0.03, blur=0.01) for field in fields]
    result = result_of(images, 0.02, counting_rule=rule, edge_position_u_nm=1)
    summary = Summary.model_validate_json(result.summary.model_dump_json())
    for _, estimate in getattr(summary.statistics, measurand):
        if summary.status == "ok":
            assert 0 <= estimate.interval_95[0] <= estimate.value <= estimate.interval_95[1]
        else:
            assert estimate.value is estimate.u is None
    assert summary.headline.verdict.outcome == "inconclusive"
    assert result.review().remaining == summary.counts.detected
    charts = {name: result.chart(name, measurand, weighting).rows() for name in CHART_NAMES}
    values = result.particle_columns[measurand][result.particle_columns["weight"] > 0]
    for bar in charts["histogram"]:
        assert bar["count"] == ((bar["low"] <= values) & (values < bar["high"])).sum()
    assert sum(bar["share"] for bar in charts["histogram"]) == pytest.approx(int(summary.status == "ok"))
    assert all(row["low"] <= row["share"] <= row["high"] for row in charts["cumulative"])


def test_a_result_can_go_to_another_process():
    result = result_of([replace(image, key=7) for image in lognormal_images(8, 2, 30)])
    chart = result.chart("density")
    assert pickle.loads(pickle.dumps(result)).chart("density") == chart
