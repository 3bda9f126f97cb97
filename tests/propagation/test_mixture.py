import numpy as np
import pytest
from benchmarks.wgmprop_cases import INTERVAL, interval_iou
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from nanometrologia.propagation import Mixture, PropagationError, wgmprop


def bent(x):
    return np.column_stack([np.abs(x[:, 0]), np.abs(x[:, 0]) + x[:, 1] ** 2])


@pytest.fixture(scope="module", params=[{"threshold": 2e-3}, {"max_evaluations": 2000}], ids=["converged", "unfolded"])
def mixture(request):
    return wgmprop(bent, [0, 0], 1, **request.param)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(st.floats(0.01, 1), st.integers(-100, 100), st.sampled_from([0, 1e-6, 0.1, 1, 50])),
        min_size=1,
        max_size=6,
    ),
    st.floats(1e-4, 1 - 1e-4),
)
def test_a_quantile_inverts_the_cdf_even_across_gaps_and_point_masses(components, q):
    weights, means, sds = np.array(components).T
    mixture = Mixture.of(weights / weights.sum(), means[:, None], sds[:, None, None])
    y = mixture.quantile(q)
    assert mixture.cdf(y - 1e-8) - 1e-6 <= q <= mixture.cdf(y + 1e-8) + 1e-6


def test_one_component_is_a_normal():
    normal = Mixture.of(np.ones(1), np.array([[1.0, -2.0]]), np.array([[[2.0, 0.5]]]))
    y, truth = np.linspace(-3, 3, 7)[:, None], stats.norm([1, -2], [2, 0.5])
    assert normal.pdf(y) == pytest.approx(truth.pdf(y))
    assert normal.cdf(y) == pytest.approx(truth.cdf(y))
    assert np.isnan(normal.cdf(np.nan)).all()


def test_shapes(mixture):
    assert mixture.mean.shape == mixture.sd.shape == mixture.quantile(0.5).shape == mixture.pdf(1).shape == (2,)
    assert mixture.cov.shape == (2, 2)
    assert mixture.quantile([0.1, 0.5, 0.9]).shape == mixture.cdf(np.zeros((3, 1))).shape == (3, 2)
    assert mixture.quantile([]).shape == (0, 2)


def test_the_density_integrates_to_the_cdf(mixture):
    y = np.linspace(0.5, 2, 300)[:, None]
    assert np.trapezoid(mixture.pdf(y), y, axis=0) == pytest.approx(mixture.cdf(2) - mixture.cdf(0.5), abs=2e-3)


def test_draws_follow_the_mixture(mixture):
    draws = mixture.sample(np.random.default_rng(0), 100_000)
    # About four standard errors.
    assert np.cov(draws.T) == pytest.approx(mixture.cov, rel=0.05)
    assert (draws <= mixture.quantile(0.9)).mean(axis=0) == pytest.approx(0.9, abs=0.004)


@pytest.mark.parametrize("count", [1, 40, 10**6])
def test_merging_keeps_the_mean_and_covariance(mixture, count):
    merged = mixture.merged(count)
    assert len(merged.weights) == min(count, len(mixture.weights))
    assert merged.mean == pytest.approx(mixture.mean)
    assert merged.cov == pytest.approx(mixture.cov)


def test_merging_keeps_the_shape():
    merged = wgmprop(np.square, 0, 1).merged(12)
    assert interval_iou(merged.quantile(INTERVAL)[:, 0], stats.chi2.ppf(INTERVAL, 1)) > 0.97


def test_a_combination_of_outputs_has_its_own_distribution(mixture):
    combined = mixture.combine([[1, 0], [-1, 1]])
    assert combined.quantile(0.9)[0] == pytest.approx(mixture.quantile(0.9)[0])
    assert combined.mean[1] == pytest.approx(1)
    assert combined.sd[1] == pytest.approx(np.sqrt(2), rel=0.03)
    assert combined.quantile(0.9)[1] == pytest.approx(stats.chi2.ppf(0.9, 1), rel=0.05)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.quantile(95), "between 0 and 1"),
        (lambda m: m.quantile([0.5, np.nan]), "between 0 and 1"),
        (lambda m: m.pdf([1, 2, 3]), "last axis"),
        (lambda m: m.merged(0), "at least one"),
        (lambda m: m.combine([1, 2, 3]), "shape"),
    ],
)
def test_a_bad_question_is_refused(mixture, call, cause):
    with pytest.raises(PropagationError, match=cause):
        call(mixture)
