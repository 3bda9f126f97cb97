"""A Gaussian mixture over a function's outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation import marginals
from nanometrologia.propagation.merging import merge
from nanometrologia.propagation.problem import PropagationError

_VALUES_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray
    """(components,), summing to 1."""
    means: np.ndarray
    """(components, k)"""
    roots: np.ndarray
    """(components, any, k): a component's covariance is `root.T @ root`, so it is positive and need not be formed."""

    @cached_property
    def mean(self) -> np.ndarray:
        # Counting from one component leaves a constant output exactly constant.
        return self.means[0] + self.weights @ (self.means - self.means[0])

    @cached_property
    def sds(self) -> np.ndarray:
        """(components, k)"""
        return np.sqrt(np.einsum("mpk,mpk->mk", self.roots, self.roots))

    @cached_property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.weights @ (self.sds**2 + (self.means - self.mean) ** 2))

    @cached_property
    def cov(self) -> np.ndarray:
        root = self._root()
        return root.T @ root

    def _root(self) -> np.ndarray:
        rows = np.concatenate([self.roots, (self.means - self.mean)[:, None]], axis=1)
        return (rows * np.sqrt(self.weights)[:, None, None]).reshape(-1, self.mean.size)

    def quantile(self, q: ArrayLike) -> np.ndarray:
        """Each output's quantile, of shape (*q.shape, k)."""
        blocks = ((self.means[:, b].T, self.sds[:, b].T) for b in _blocks(self.mean.size, self.weights.size))
        return _quantiles(self.weights, blocks, q)

    def cdf(self, y: ArrayLike) -> np.ndarray:
        """Each output's cumulative probability at `y`, which broadcasts against (k,)."""
        return self._at(marginals.cdf, y)

    def pdf(self, y: ArrayLike) -> np.ndarray:
        """Each output's density at `y`, which broadcasts against (k,). Point masses are left out."""
        return self._at(marginals.pdf, y)

    def _at(self, function: Callable[..., np.ndarray], y: ArrayLike) -> np.ndarray:
        y, k = np.asarray(y, dtype=float), self.mean.size
        if y.shape[-1:] not in ((), (1,), (k,)) and k > 1:
            raise PropagationError(f"The last axis of the values must have length 1 or {k}, not {y.shape[-1]}.")
        y = y * np.ones(k)
        rows = y.reshape(-1, k)
        blocks = _blocks(len(rows), self.means.size)
        return np.concatenate([function(self.weights, self.means.T, self.sds.T, rows[b]) for b in blocks]).reshape(
            y.shape
        )

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(count, k) joint draws."""
        counts = rng.multinomial(count, self.weights)
        draws = [
            mean + rng.standard_normal((n, len(root))) @ root
            for n, mean, root in zip(counts, self.means, self.roots, strict=True)
        ]
        return rng.permutation(np.concatenate(draws))

    def merged(self, components: int) -> "Mixture":
        """The same mean and covariance in at most this many components."""
        if components < 1:
            raise PropagationError(f"A mixture needs at least one component, not {components}.")
        return Mixture(*merge(self.weights, self.means, self.roots, self.sd, components))

    def combine(self, coefficients: ArrayLike) -> "Combinations":
        """The distribution of `coefficients @ outputs`, for coefficients of shape (..., k)."""
        coefficients = np.asarray(coefficients, dtype=float)
        if coefficients.shape[-1:] != self.mean.shape:
            raise PropagationError(f"Coefficients must have shape (..., {self.mean.size}), not {coefficients.shape}.")
        if not np.isfinite(coefficients).all():
            raise PropagationError("The coefficients hold NaN or infinity.")
        return Combinations(self, coefficients)


@dataclass(frozen=True, eq=False)
class Combinations:
    """Any number of linear combinations of a mixture's outputs. Results have the shape `coefficients.shape[:-1]`."""

    mixture: Mixture
    coefficients: np.ndarray

    @cached_property
    def mean(self) -> np.ndarray:
        return self.coefficients @ self.mixture.mean

    @cached_property
    def sd(self) -> np.ndarray:
        root = np.linalg.qr(self.mixture._root(), mode="r")
        return np.linalg.norm(np.tensordot(self.coefficients, root.T, 1), axis=-1)

    def quantile(self, q: ArrayLike) -> np.ndarray:
        weights, means, roots = self.mixture.weights, self.mixture.means, self.mixture.roots
        rows = self.coefficients.reshape(-1, means.shape[1])

        def components(block: slice) -> tuple[np.ndarray, np.ndarray]:
            spread = np.tensordot(rows[block], roots, (1, 2))
            return rows[block] @ means.T, np.sqrt(np.einsum("nmp,nmp->nm", spread, spread))

        found = _quantiles(weights, map(components, _blocks(len(rows), weights.size)), q)
        return found.reshape(np.shape(q) + self.coefficients.shape[:-1])


def _blocks(count: int, values_each: int) -> Iterator[slice]:
    """At least one slice, each small enough to stay in the processor's cache."""
    size = max(1, _VALUES_PER_BLOCK // values_each)
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def _quantiles(weights: np.ndarray, blocks: Iterator[tuple[np.ndarray, np.ndarray]], q: ArrayLike) -> np.ndarray:
    q = marginals.probabilities(q)
    found = np.hstack([[marginals.quantile(weights, means, sds, p) for p in q.flat] for means, sds in blocks])
    return found.reshape(*q.shape, found.shape[-1])
