import numpy as np
import pytest
from benchmarks.wgmprop_cases import INTERVAL, blur_curves, dense_curves, interval_iou
from scipy import stats

from nanometrologia.particles import BLUR_WIDTHS_PX
from nanometrologia.propagation import PropagationError, propagate_curves


def test_a_straight_curve_is_half_normal():
    output = propagate_curves([0, 100], [0, 100], sd=2)
    truth = stats.halfnorm(scale=2)
    assert output.mean == pytest.approx(truth.mean(), rel=0.005)
    assert output.sd == pytest.approx(truth.std(), rel=0.005)
    assert output.quantile(INTERVAL) == pytest.approx(truth.ppf(INTERVAL), abs=0.03)


@pytest.mark.parametrize("sd", [0.25, 0.5, 1, 2])
@pytest.mark.parametrize("shape", ["smooth", "flat start", "random walk"])
def test_every_interval_matches_dense_evaluation_though_the_density_piles_up(shape, sd):
    curves = blur_curves(np.random.default_rng(0), 100)[shape]
    output, reference = propagate_curves(BLUR_WIDTHS_PX, curves, sd), dense_curves(curves, sd)
    assert interval_iou(output.quantile(INTERVAL), reference.quantile(INTERVAL)).min() >= 0.95
    assert output.sd == pytest.approx(reference.sd, rel=0.02)


def test_many_curves_give_what_each_gives_alone():
    curves = np.random.default_rng(0).normal(size=(300, 9, len(BLUR_WIDTHS_PX)))
    together, alone = (propagate_curves(BLUR_WIDTHS_PX, c, 1) for c in (curves, curves[250, 7]))
    assert together.mean.shape == together.sd.shape == (300, 9)
    assert together.sd[250, 7] == pytest.approx(alone.sd)
    assert together.quantile(INTERVAL)[:, 250, 7] == pytest.approx(alone.quantile(INTERVAL))


def test_no_blur_and_level_curves_give_no_spread():
    sharp = propagate_curves([0, 1], [[3, 5]], sd=0)
    assert (sharp.sd, sharp.quantile(0.975)) == (0, 3)
    level = propagate_curves(BLUR_WIDTHS_PX, np.zeros((1, 9)), sd=1)
    assert (level.sd, level.quantile(0.975)) == (0, 0)


def test_no_curves_give_empty_results():
    output = propagate_curves(BLUR_WIDTHS_PX, np.zeros((0, 4, 9)), 1)
    assert output.sd.shape == (0, 4)
    assert output.quantile(INTERVAL).shape == (2, 0, 4)


@pytest.mark.parametrize(
    ("knots", "curves", "sd", "cause"),
    [
        ([1, 0], [0, 0], 1, "increasing"),
        ([0, 1], [0, 0, 0], 1, "shape"),
        ([0, 1], [0, np.nan], 1, "NaN"),
        ([0, 1], [0, 0], -1, "zero or more"),
    ],
)
def test_bad_curves_are_refused(knots, curves, sd, cause):
    with pytest.raises(PropagationError, match=cause):
        propagate_curves(knots, curves, sd)
