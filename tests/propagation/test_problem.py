from functools import partial

import numpy as np
import pytest
from scipy.special import softmax

from nanometrologia.propagation import PropagationError, monte_carlo, unscented, wgmprop
from nanometrologia.propagation.gaussian import Gaussian

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[wgmprop, unscented, partial(monte_carlo, samples=1000)], ids=["wgm", "unscented", "sampled"])
def method(request):
    return request.param


def test_scalars_and_flat_outputs_are_one_dimensional(method):
    output = method(lambda x: x[:, 0] ** 2, 3, 0.01)
    assert output.mean.shape == output.quantile(0.5).shape == (1,)
    assert output.cov.shape == (1, 1)
    assert output.sd == pytest.approx(0.6, rel=0.1)


def test_zero_covariance_gives_the_value_at_the_mean(method):
    output = method(np.square, [2, 3], np.zeros((2, 2)))
    assert output.quantile([0.025, 0.975]).tolist() == [[4, 9], [4, 9]]
    assert not output.cov.any()


def test_a_constant_output_stays_constant(method):
    output = method(lambda x: np.column_stack([np.abs(x), np.full(len(x), 7)]), 0, 1)
    assert (output.mean[1], output.sd[1], output.quantile(0.025)[1]) == (7, 0, 7)
    assert method(np.zeros_like, [1, 2], 1).sd.tolist() == [0, 0]


def test_rounding_in_a_constant_output_causes_no_splits():
    def f(x):
        probabilities = softmax((x * [1, 2, 3]).astype(np.float32), axis=1)
        return np.column_stack([probabilities[:, 0], probabilities.sum(axis=1)])

    assert wgmprop(f, 0, 1).evaluations == wgmprop(lambda x: f(x)[:, 0], 0, 1).evaluations


def test_a_singular_covariance_keeps_its_constraint(method):
    output = method(lambda x: np.column_stack([np.abs(x[:, 0]), x[:, 0] - x[:, 1]]), [0, 0], np.ones((2, 2)))
    assert output.sd[1] < 1e-12 < output.sd[0]


def test_a_function_may_change_its_argument_and_reuse_its_result():
    buffer = np.empty((10_000, 1))

    def f(x):
        x *= 2
        return np.abs(x, out=buffer[: len(x)])

    assert wgmprop(f, 1, 1).quantile(0.9) == wgmprop(lambda x: np.abs(2 * x), 1, 1).quantile(0.9)


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_an_input_in_tiny_units_is_kept(correlation):
    cov = np.array([[1e-18, correlation * 1e-6], [correlation * 1e-6, 1e6]])
    assert wgmprop(lambda x: x * [1e9, 1e-3], [0, 0], cov).cov == pytest.approx(
        np.eye(2) + correlation * np.eye(2)[::-1]
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_covariance_spoilt_by_rounding_is_accepted(dtype):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(3, 50)) * (np.arange(50) < 40)
    samples = (rng.normal(size=(200, 3)) @ factor + 0.1).astype(dtype)
    cov = samples.T @ samples / 200 - np.outer(samples.mean(axis=0), samples.mean(axis=0))
    axes = Gaussian.of(np.zeros(50), cov).axes
    assert axes.T @ axes == pytest.approx(cov, abs=1e-4)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("rank", [1, 4, 60])
def test_a_covariance_is_factored_whatever_its_rank_and_units(rank, dtype):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        factor = rng.normal(size=(rank, 60)) * 10.0 ** rng.uniform(-6, 0, (rank, 1)) * 10.0 ** rng.uniform(-9, 9, 60)
        cov = (factor.T @ factor).astype(dtype).astype(float)
        axes, sd = Gaussian.of(np.zeros(60), cov).axes, np.sqrt(cov.diagonal())
        assert np.abs((axes.T @ axes - cov) / np.outer(sd, sd)).max() < 1000 * np.finfo(dtype).eps + 1e-12


@pytest.mark.parametrize(
    ("mean", "cov", "cause"),
    [
        ([0, 0], [[1, 2], [2, 1]], "positive semi-definite"),
        ([0, 0], [[0, 0.1], [0.1, 1]], "positive semi-definite"),
        ([0, 0], [1, -1e-6], "positive semi-definite"),
        (0, -1, "positive semi-definite"),
        ([0, 0], [[1, 0.5], [0, 1]], "symmetric"),
        ([0, 0], np.eye(3), "shape"),
        ([[0, 0]], 1, "shape"),
        ([], 1, "shape"),
        ([0, np.nan], 1, "NaN"),
        (0, np.inf, "infinity"),
        ("one", 1, "real numbers"),
        (0, 1j, "real numbers"),
        ([0, 0], [[1, 0], [0]], "differ in length"),
    ],
)
def test_an_impossible_gaussian_is_refused(method, mean, cov, cause):
    with pytest.raises(PropagationError, match=cause):
        method(np.abs, mean, cov)


@pytest.mark.parametrize(
    ("f", "cause"),
    [
        (lambda x: np.where(x > 0, x, np.nan), "is nan at the input"),
        (lambda x: np.where(x > 0, x, np.inf), "is inf at the input"),
        (np.sum, "rows"),
        (lambda x: x[1:], "rows"),
        (lambda x: x * 1j, "real"),
        (lambda x: None, "real"),
    ],
)
def test_an_unusable_output_is_refused(method, f, cause):
    with pytest.raises(PropagationError, match=cause):
        method(f, 1, 1)


def test_outputs_that_change_in_number_are_refused():
    with pytest.raises(PropagationError, match="at first"):
        wgmprop(lambda x: x * x.T, 0, 1)


@pytest.mark.parametrize(
    "option",
    [
        {"components": 4},
        {"direction": "up"},
        {"threshold": np.nan},
        {"burn_in": -1},
        {"max_rank": 0},
        {"max_evaluations": 6},
    ],
    ids=str,
)
def test_a_bad_option_is_named(option):
    with pytest.raises(PropagationError, match=next(iter(option))):
        wgmprop(np.abs, 0, 1, **option)
