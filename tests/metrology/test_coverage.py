"""The 95 % intervals against repeated samples of a known material."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from tests.metrology.synthetic import discs, lognormal_images, result_of

REPEATS = 300
# 90 to 99 %, and the standard error of a share of 300 at each end.
LEAST, MOST = 0.90 - 0.017, 0.99 + 0.006


@cache
def truths(log_sd):
    material = stats.lognorm(log_sd, scale=150)
    quantiles = dict(zip(("d10", "d50", "d90"), material.ppf([0.1, 0.5, 0.9]), strict=True))
    return quantiles | {"mean": material.mean(), "sd": material.std(), "fraction_below_100nm": material.cdf(100)}


def covers(estimate, truth):
    return estimate.interval_95[0] <= truth <= estimate.interval_95[1]


@pytest.mark.parametrize(
    ("images", "count", "field_sd"),
    [(1, 15, 0), (1, 300, 0), (2, 100, 0), (2, 100, 0.06), (3, 100, 0), (3, 200, 0.1), (50, 20, 0.06)],
)
def test_every_statistic_is_covered_with_one_image_as_with_fifty(images, count, field_sd):
    results = [result_of(lognormal_images(seed, images, count, field_sd=field_sd)) for seed in range(REPEATS)]
    for statistic, truth in truths(np.hypot(0.3, field_sd)).items():
        coverage = np.mean([covers(result.estimate("feret_min_nm", statistic), truth) for result in results])
        assert LEAST <= coverage <= MOST, statistic


def test_a_lone_image_of_unlike_agglomerates_is_covered():
    hits = []
    for seed in range(REPEATS):
        rng = np.random.default_rng(seed)
        centres = np.repeat(rng.uniform(2e4, 9e4, (20, 2)), 20, axis=0) + rng.normal(0, 500, (400, 2))
        diameters = np.repeat(150 * rng.lognormal(0, 0.12, 20), 20) * rng.lognormal(0, 0.28, 400)
        hits.append(covers(result_of([discs(rng, diameters, centres=centres)]).headline.median, 150))
    assert LEAST <= np.mean(hits) <= MOST


@pytest.mark.parametrize("images", [1, 2, 20])
def test_the_whole_budget_covers_all_the_errors_together(images):
    hits = []
    for seed in range(REPEATS):
        rng = np.random.default_rng(seed)
        shared = rng.lognormal(0, np.hypot(0.02, 0.01))
        measured = 105 * shared * rng.lognormal(0, 0.3, (images, 150)) * rng.lognormal(0, 0.04, (images, 150))
        fields = [discs(rng, row, p=rng.beta(1, 0.3, 150), error_sd=0.04) for row in measured]
        headline = result_of(fields, segmentation=0.02, calibration_u_rel=0.01).headline
        fraction = stats.lognorm(0.3, scale=105).cdf(100)
        hits.append([covers(headline.median, 105), covers(headline.fraction_below_100nm, fraction)])
    assert all(LEAST <= coverage <= MOST for coverage in np.mean(hits, axis=0))


def test_the_bands_cover_the_true_curves():
    material, x, hits = stats.lognorm(0.3, scale=150), np.array([110, 150, 220]), []
    for seed in range(100):
        result = result_of(lognormal_images(seed, 8, 60))
        for name, truth in (("density", material.pdf(x)), ("cumulative", material.cdf(x))):
            columns = result.chart(name).columns
            low, high = (np.interp(x, columns["x"], columns[end]) for end in ("low", "high"))
            hits.append((low <= truth) & (truth <= high))
    assert LEAST <= np.mean(hits[::2]) <= MOST and LEAST <= np.mean(hits[1::2]) <= MOST
