"""WGMprop: split the input until the function is nearly linear on each part (Monchot 2023, algorithm 1)."""

from dataclasses import dataclass, fields
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation.black_box import BlackBox, Function
from nanometrologia.propagation.directions import Direction, split_directions
from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.gaussian import Gaussian
from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.sigma_points import (
    LocalFit,
    criterion,
    output_scale,
    point_count,
    point_weights,
    unfolded,
)
from nanometrologia.propagation.splitting import SPLITS, Split, SplitInput
from nanometrologia.propagation.subspace import LINEARITY_CHECKS, MAX_SITES, SUBSPACE_CHECKS, Survey

# A round splits the components within this factor of the worst, so that a budget goes where it helps most.
_ROUND_RANGE = 4
_WIDE = SPLITS[15]
_DEFAULT_EVALUATIONS = 50_000
_DEFAULT_OUTPUT_VALUES = 1 << 24


@dataclass(frozen=True, eq=False)
class Propagated(Mixture):
    """The output mixture, and how it was reached."""

    inputs: SplitInput
    error_bound: np.ndarray
    """(k,): the estimated bound on the 2-Wasserstein distance to each true marginal, in the output's units."""
    evaluations: int
    converged: bool
    """False if the budget ran out before every component met the threshold."""


def wgmprop(
    f: Function,
    mean: ArrayLike,
    cov: ArrayLike,
    *,
    threshold: float = 1e-4,
    components: int = 7,
    direction: Direction = "nonlinearity",
    burn_in: int = 2,
    max_rank: int = 30,
    max_evaluations: int | None = None,
    seed: int | np.random.Generator = 0,
) -> Propagated:
    """The distribution of f(x) for a Gaussian x, as a Gaussian mixture.

    Parameters
    ----------
    f
        Maps (n, d) inputs to (n, k) or (n,) outputs, row by row.
    mean, cov
        `cov` is a (d, d) matrix, singular or not, d variances, or one variance for all inputs.
    threshold
        A component is split while its weight times its 2-Wasserstein error exceeds this share of any output's SD.
    components
        The parts of a split: 3, 5, 7 or 15. A round of burn-in is done again with 15, which reach further, if the
        tails turn out to carry an output's variance.
    direction
        How the direction of a split is chosen.
    burn_in
        Rounds in which every component is split, so that a non-linearity in the tails is seen.
    max_rank
        The most directions to split in. The others are sampled, not dropped.
    max_evaluations
        The most rows that `f` is given in all: by default 50,000, or fewer if their outputs would fill 128 MB.
    seed
        Turns the sigma points. The same seed gives the same result.

    >>> wgmprop(np.abs, 0, 1).sd.round(2)
    array([0.6])
    """
    if components not in SPLITS:
        raise PropagationError(f"A split has 3, 5, 7 or 15 components, not {components}.")
    if direction not in get_args(Direction):
        raise PropagationError(f"The direction is one of {', '.join(get_args(Direction))}, not {direction!r}.")
    if not (threshold >= 0 and burn_in >= 0 and max_rank >= 1):
        raise PropagationError("threshold and burn_in cannot be negative, and max_rank must be at least 1.")
    box, rng = BlackBox(f, Gaussian.of(mean, cov)), np.random.default_rng(seed)
    rank = box.gaussian.rank
    first_fit = point_count(min(rank, max_rank))
    budget = _DEFAULT_EVALUATIONS if max_evaluations is None else max_evaluations
    if not budget >= (least := rank + 1 + first_fit):
        raise PropagationError(f"An input of rank {rank} needs max_evaluations of {least} or more.")

    # The survey takes a quarter of the budget at most, unless one site alone needs more.
    survey = Survey.of(box, int(np.clip((budget - first_fit) / (4 * (rank + 1)), 1, MAX_SITES)), rng)
    if rank == 0:
        value = survey.values[:1]
        return _unsplit(box, Mixture.of(np.ones(1), value, np.zeros_like(value[:, None])), max_rank, threshold)
    can_check = box.evaluations + LINEARITY_CHECKS + first_fit <= budget
    if can_check and (exact := survey.exact_output(box, rng)):
        return _unsplit(box, exact, max_rank, threshold)
    checks = int(min(SUBSPACE_CHECKS, (budget - box.evaluations - first_fit) / 16))
    basis, complete = survey.active_subspace(box, max_rank, checks, rng)
    if max_evaluations is None:
        budget = min(budget, box.evaluations + _DEFAULT_OUTPUT_VALUES // survey.values.shape[1])
    refinement = _Refinement(box, basis, complete, direction, survey.rounding(box), budget, rng)
    return refinement.run(SPLITS[components], threshold, burn_in)


def _whole(rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.ones(1), np.zeros((1, rank)), np.eye(rank)[None]


def _unsplit(box: BlackBox, output: Mixture, max_rank: int, threshold: float) -> Propagated:
    basis = np.eye(min(box.gaussian.rank, max_rank), box.gaussian.rank)
    inputs = SplitInput(box.gaussian, basis, *_whole(len(basis)), threshold)
    return _result(output, inputs, np.zeros_like(output.mean), box.evaluations, converged=True)


def _result(
    output: Mixture, inputs: SplitInput, error_bound: np.ndarray, evaluations: int, converged: bool
) -> Propagated:
    return Propagated(
        output.weights, output.means, output.roots, output.root_index, inputs, error_bound, evaluations, converged
    )


@dataclass(frozen=True, eq=False)
class _Parts:
    """Input components with their outputs. Every array has a row for each."""

    weights: np.ndarray
    centres: np.ndarray
    input_roots: np.ndarray
    directions: np.ndarray
    means: np.ndarray
    roots: np.ndarray
    errors: np.ndarray

    @property
    def output(self) -> Mixture:
        return Mixture.of(self.weights, self.means, self.roots)

    def replacing(self, parents: np.ndarray, children: "_Parts") -> "_Parts":
        pairs = ((getattr(self, field.name), getattr(children, field.name)) for field in fields(self))
        return _Parts(*(np.concatenate([np.delete(old, parents, axis=0), new]) for old, new in pairs))


@dataclass(frozen=True, eq=False)
class _Refinement:
    box: BlackBox
    basis: np.ndarray
    complete: bool
    """Whether the function varies along `basis` alone."""
    direction: Direction
    rounding: np.ndarray
    budget: int
    rng: np.random.Generator

    def run(self, split: Split, threshold: float, burn_in: int) -> Propagated:
        parts = self._propagate(*_whole(len(self.basis)), scale=None)
        splitting_error = np.zeros_like(self.rounding)
        while True:
            output = parts.output
            scale = output_scale(output, self.rounding)
            excess = criterion(parts.weights, parts.errors, scale)
            # When other directions matter, a component's error is the luck of its draws. Splitting by it would keep
            # the draws that saw nothing and repeat the others, and the SD would shrink.
            need = excess if self.complete else parts.weights * excess.sum()
            worst = np.argsort(-need, kind="stable")
            if burn_in <= 0:
                worst = worst[need[worst] > max(threshold, need.max() / _ROUND_RANGE)]
            parents = worst[: self._affordable(split, len(worst))]
            if not parents.size:
                break
            used, children = split, self._children(split, parts, parents, scale)
            if burn_in > 0 and self._reach_further(split, children, len(parts.weights)):
                used, children = _WIDE, self._children(_WIDE, parts, parents, scale)
            # The first term of (2.8). A parent's output SD stands in for the Lipschitz constant times its width.
            splitting_error += used.error * np.sqrt(parts.weights[parents] @ output.sds[parents] ** 2)
            parts = parts.replacing(parents, children)
            burn_in -= 1
        return _result(
            unfolded(output, point_weights(len(self.basis)), np.flatnonzero(excess > threshold)),
            SplitInput(self.box.gaussian, self.basis, parts.weights, parts.centres, parts.input_roots, threshold),
            error_bound=splitting_error + np.sqrt(parts.weights @ parts.errors**2),
            evaluations=self.box.evaluations,
            converged=not worst.size,
        )

    def _affordable(self, split: Split, wanted: int) -> int:
        cost = len(split.weights) * point_count(len(self.basis))
        return int(np.clip((self.budget - self.box.evaluations) / cost, 0, wanted))

    def _reach_further(self, split: Split, children: _Parts, parents: int) -> bool:
        if split is _WIDE or not self.complete or self._affordable(_WIDE, parents) < parents:
            return False
        output = children.output
        return split.misses_tails(output, output_scale(output, self.rounding))

    def _children(self, split: Split, parts: _Parts, parents: np.ndarray, scale: np.ndarray) -> _Parts:
        shapes = parts.weights, parts.centres, parts.input_roots, parts.directions
        return self._propagate(*split.apply(*(shape[parents] for shape in shapes)), scale=scale)

    def _propagate(
        self, weights: np.ndarray, centres: np.ndarray, roots: np.ndarray, scale: np.ndarray | None
    ) -> _Parts:
        fit = LocalFit.of(self.box, self.basis, centres, roots, self.rng)
        if scale is None:
            scale = output_scale(Mixture.of(weights, fit.means, fit.roots), self.rounding)
        axes = self.basis @ self.box.gaussian.axes
        directions = split_directions(self.direction, fit, scale, roots @ (axes @ axes.T) @ roots.swapaxes(1, 2))
        return _Parts(weights, centres, roots, directions, fit.means, fit.roots, fit.errors)
