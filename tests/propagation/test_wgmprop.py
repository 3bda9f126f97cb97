import numpy as np
import pytest
from benchmarks.wgmprop_cases import INTERVAL, interval_iou, low_rank_case
from scipy import stats
from scipy.special import expit, ndtr

from nanometrologia.propagation import monte_carlo, unscented, wgmprop
from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.sigma_points import point_weights, sigma_points
from nanometrologia.propagation.splitting import SPLITS

DIRECTIONS = ["nonlinearity", "curvature", "skewness", "variance"]


def product(x):
    return x[:, 0] * x[:, 1]


def sum_of_squares(x):
    return (x**2).sum(axis=1)


@pytest.mark.parametrize("count", SPLITS)
def test_a_split_stands_in_for_the_standard_normal(count):
    split = SPLITS[count]
    mixture = Mixture.of(split.weights, split.offsets[:, None], np.full((count, 1, 1), split.sd))
    assert mixture.mean == pytest.approx(0, abs=1e-15)
    assert mixture.sd == pytest.approx(1)
    z = np.linspace(-6, 6, 601)
    distance = np.sqrt(np.average((mixture.quantile(ndtr(z))[:, 0] - z) ** 2, weights=stats.norm.pdf(z)))
    assert distance == pytest.approx(split.error, abs=5e-5)


@pytest.mark.parametrize("rank", [1, 2, 5, 30])
def test_sigma_points_have_positive_weights_and_the_moments_of_a_normal(rank):
    weights, (points,) = point_weights(rank), sigma_points(np.random.default_rng(0), 1, rank)
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)
    assert (points.T * weights) @ points == pytest.approx(np.eye(rank))
    for power in (2, 3, 4):
        assert weights @ sum_of_squares(points) ** power == pytest.approx(stats.chi2(rank).moment(power))


@pytest.mark.parametrize("method", [wgmprop, unscented])
@pytest.mark.parametrize(("d", "rank", "k"), [(1, 1, 1), (3, 3, 2), (20, 2, 4), (60, 60, 50)])
def test_a_linear_map_is_exact(method, d, rank, k):
    rng = np.random.default_rng(0)
    matrix, mean, factor = rng.normal(size=(d, k)), rng.normal(size=d), rng.normal(size=(rank, d))
    cov = factor.T @ factor
    output = method(lambda x: x @ matrix + 3, mean, cov)
    assert len(output.weights) == 1
    assert output.mean == pytest.approx(mean @ matrix + 3)
    assert output.cov == pytest.approx(matrix.T @ cov @ matrix)
    assert output.quantile(0.9) == pytest.approx(stats.norm.ppf(0.9, output.mean, output.sd))


@pytest.mark.parametrize(
    ("f", "d", "truth"),
    [
        (np.abs, 1, stats.halfnorm()),
        (np.square, 1, stats.chi2(1)),
        (lambda x: np.exp(x / 2), 1, stats.lognorm(0.5)),
        (ndtr, 1, stats.uniform()),
        (lambda x: np.hypot(*x.T), 2, stats.rayleigh()),
        (lambda x: product(x) + product(x[:, 2:]), 4, stats.laplace()),
        (sum_of_squares, 5, stats.chi2(5)),
        (sum_of_squares, 50, stats.chi2(50)),
    ],
)
def test_known_distributions_are_reproduced(f, d, truth):
    output = wgmprop(f, np.zeros(d), np.eye(d))
    assert output.mean == pytest.approx(truth.mean(), abs=0.01 * truth.std())
    assert output.sd == pytest.approx(truth.std(), rel=0.02)
    assert interval_iou(output.quantile(INTERVAL)[:, 0], truth.ppf(INTERVAL)) > 0.95


@pytest.mark.parametrize("shift", [-1.5, 0, 1])
def test_a_relu_has_the_moments_of_a_rectified_normal(shift):
    mean = stats.norm.pdf(shift) + shift * ndtr(shift)
    sd = np.sqrt((shift**2 + 1) * ndtr(shift) + shift * stats.norm.pdf(shift) - mean**2)
    output = wgmprop(lambda x: np.maximum(x, 0), shift, 1)
    assert output.mean == pytest.approx(mean, rel=0.01)
    assert output.sd == pytest.approx(sd, rel=0.02)
    assert output.quantile(0.025) == pytest.approx(0, abs=1e-3)


def test_a_product_is_seen_though_it_is_zero_on_both_axes():
    assert unscented(product, [0, 0], 1).sd == 0
    assert wgmprop(product, [0, 0], 1).sd == pytest.approx(1, rel=0.01)


def test_a_step_gives_its_probability():
    assert wgmprop(lambda x: x > 1, 0, 1).mean == pytest.approx(ndtr(-1), rel=0.01)


def test_burn_in_finds_a_kink_beyond_the_first_sigma_points():
    def f(x):
        return np.maximum(np.abs(x) - 3, 0)

    assert wgmprop(f, 0, 1, burn_in=0).sd == 0
    assert wgmprop(f, 0, 1).sd > 0


@pytest.mark.parametrize("rank", [1, 2, 3, 5])
def test_defaults_match_monte_carlo_on_low_rank_inputs_to_a_relu_network(rank):
    case = low_rank_case(np.random.default_rng(rank), rank, noise=1)
    output, reference = wgmprop(*case), monte_carlo(*case)
    assert interval_iou(output.quantile(INTERVAL), reference.quantile(INTERVAL)).min() >= 0.95
    assert output.sd == pytest.approx(reference.sd, rel=0.02)
    assert output.cov == pytest.approx(reference.cov, abs=0.02 * reference.cov.max())


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("components", [3, 5, 7])
def test_every_split_and_direction_converges_to_the_same_answer(components, direction):
    output = wgmprop(
        lambda x: np.hypot(*x.T), [0, 0], 1, components=components, direction=direction, max_evaluations=10_000
    )
    assert interval_iou(output.quantile(INTERVAL)[:, 0], stats.rayleigh.ppf(INTERVAL)) > 0.95


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_only_the_variance_direction_prefers_a_wide_linear_input_to_a_narrow_curved_one(direction):
    inputs = wgmprop(
        lambda x: x[:, 0] / 30 + np.exp(x[:, 1]), [0, 0], [9, 1], direction=direction, burn_in=1, threshold=np.inf
    ).inputs
    wide, narrow = (inputs.centres @ inputs.basis @ inputs.gaussian.axes).std(axis=0) / [3, 1]
    assert (wide > narrow) == (direction == "variance")


def test_the_active_subspace_is_where_the_function_varies():
    ridge = np.random.default_rng(0).normal(size=100)
    ridge /= np.linalg.norm(ridge)
    output = wgmprop(lambda x: np.abs(x @ ridge + 3) ** 2, np.zeros(100), 1, max_evaluations=10_000)
    assert output.inputs.basis.shape == (1, 100)
    assert abs(output.inputs.basis[0] @ ridge) > 0.99
    assert output.sd == pytest.approx(stats.ncx2(1, 9).std(), rel=0.02)


@pytest.mark.parametrize("d", [3, 100])
def test_an_output_that_is_flat_at_first_sight_keeps_its_spread(d):
    def f(x):
        return np.column_stack([x[:, 0], x[:, -1] > 2e-3])

    output = wgmprop(f, np.zeros(d), np.r_[np.ones(d - 1), 1e-6])
    # At d = 100 the step is sampled, and 5 % is three standard errors.
    assert output.sd[1] == pytest.approx(stats.bernoulli(ndtr(-2)).std(), rel=0.05)


def test_a_singular_covariance_of_an_image_costs_only_its_rank():
    rng = np.random.default_rng(0)
    factor, ridge = rng.normal(size=(2, 4096)), rng.normal(size=4096)
    output = wgmprop(lambda x: np.abs(x @ ridge), np.zeros(4096), factor.T @ factor)
    assert output.inputs.gaussian.rank == 2
    assert output.sd == pytest.approx(stats.halfnorm.std() * np.linalg.norm(factor @ ridge), rel=0.01)


def test_thousands_of_independent_inputs_are_taken():
    output = wgmprop(lambda x: np.abs(x).sum(axis=1), np.zeros(2000), 1, max_evaluations=6000)
    assert output.mean == pytest.approx(2000 * stats.halfnorm.mean(), rel=0.005)


def test_many_outputs_lower_the_default_budget():
    ridges = np.random.default_rng(0).normal(size=(3, 2000))
    output = wgmprop(lambda x: np.tanh(x @ ridges / 2), np.zeros(3), 1)
    assert output.roots.nbytes <= 1 << 27
    assert output.mean == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("budget", [17, 80, 500, 5000])
def test_the_budget_is_kept_and_counted(budget):
    rows = []

    def f(x):
        rows.append(len(x))
        return sum_of_squares(x)

    output = wgmprop(f, np.zeros(3), 1, max_evaluations=budget)
    assert output.evaluations == sum(rows) <= budget
    assert not output.converged
    assert output.mean == pytest.approx(3)


def test_the_error_bound_holds_and_falls_with_the_threshold():
    q = (np.arange(400) + 0.5) / 400
    bounds = []
    for threshold in (1, 1e-2, 1e-3, 1e-4):
        output = wgmprop(np.abs, 0, 1, threshold=threshold, burn_in=0)
        assert output.converged
        assert np.sqrt(np.mean((output.quantile(q)[:, 0] - stats.halfnorm.ppf(q)) ** 2)) < output.error_bound[0]
        bounds.append(output.error_bound[0])
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] < 0.05 * stats.halfnorm.std()


def test_units_do_not_matter():
    def f(x):
        return np.column_stack([np.abs(x), expit(3 * x)])

    units = np.array([1e-9, 1e6])
    plain, scaled = wgmprop(f, 0.3, 1), wgmprop(lambda x: f(x * 1e9) * units, 0.3e-9, 1e-18)
    assert scaled.evaluations == plain.evaluations
    assert scaled.quantile(INTERVAL) / units == pytest.approx(plain.quantile(INTERVAL), rel=1e-5)


def test_a_split_input_serves_another_function_without_more_splits():
    first = wgmprop(lambda x: np.hypot(*x.T), [0, 0], 1, max_evaluations=10_000)
    rows = []

    def second(x):
        rows.append(len(x))
        return sum_of_squares(x)

    output = first.inputs.propagate(second)
    assert sum(rows) < first.evaluations
    assert interval_iou(output.quantile(INTERVAL)[:, 0], stats.chi2.ppf(INTERVAL, 2)) > 0.95


@pytest.mark.parametrize("cov", [0, 1])
def test_an_unsplit_input_can_be_reused_too(cov):
    output = wgmprop(lambda x: x, [1, 2], cov).inputs.propagate(sum_of_squares)
    assert output.mean == pytest.approx(5 + 2 * cov)


@pytest.mark.parametrize("method", [wgmprop, monte_carlo])
def test_a_seed_fixes_the_result(method):
    first, again, other = (method(product, [1, 0], 1, seed=seed).quantile(0.9) for seed in (1, 1, 2))
    assert first == again != other


def test_monte_carlo_has_the_moments_of_its_input():
    cov = np.array([[4, -1], [-1, 1]])
    output = monte_carlo(lambda x: x, [1, 2], cov)
    # About four standard errors of 100,000 samples.
    assert output.mean == pytest.approx([1, 2], abs=0.025)
    assert output.cov == pytest.approx(cov, rel=0.03)


def test_the_unscented_transform_is_exact_for_a_square_and_positive_at_any_rank():
    assert unscented(np.square, 1, 4).sd == pytest.approx(np.sqrt(4 * 4 + 2 * 16))
    output = unscented(lambda x: np.column_stack([sum_of_squares(x), np.abs(x).max(axis=1)]), np.ones(10), 1)
    assert np.linalg.eigvalsh(output.cov).min() > 0


@pytest.mark.parametrize(("f", "sd"), [(np.exp, stats.lognorm(1).std()), (lambda x: x**4, np.sqrt(105 - 9))])
def test_a_heavy_tail_keeps_its_variance(f, sd):
    assert wgmprop(f, 0, 1).sd == pytest.approx(sd, rel=0.005)


def test_a_function_need_not_be_defined_five_sds_from_the_mean():
    assert wgmprop(np.log, 1, 0.2**2).quantile(0.5) == pytest.approx(0, abs=0.002)
