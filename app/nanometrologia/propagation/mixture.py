"""A Gaussian mixture over a function's outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nanometrologia.propagation import marginals
from nanometrologia.propagation.errors import PropagationError
from nanometrologia.propagation.merging import merge_groups

_VALUES_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray
    """(components,), summing to 1."""
    means: np.ndarray
    """(components, k)"""
    roots: np.ndarray
    """(covariances, any, k): a covariance is `root.T @ root`, so it is positive and need not be formed."""
    root_index: np.ndarray
    """(components,): each component's root. Several may share one."""

    @classmethod
    def of(cls, weights: np.ndarray, means: np.ndarray, roots: np.ndarray) -> "Mixture":
        """With a root for each component."""
        return Mixture(weights, means, roots, np.arange(len(weights)))

    @cached_property
    def mean(self) -> np.ndarray:
        # Counting from one component leaves a constant output exactly constant.
        return self.means[0] + self.weights @ (self.means - self.means[0])

    @cached_property
    def sds(self) -> np.ndarray:
        """(components, k)"""
        return np.sqrt(np.einsum("mpk,mpk->mk", self.roots, self.roots))[self.root_index]

    @cached_property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.weights @ (self.sds**2 + (self.means - self.mean) ** 2))

    @cached_property
    def cov(self) -> np.ndarray:
        root = self._root()
        return root.T @ root

    def _root(self) -> np.ndarray:
        shares = np.bincount(self.root_index, self.weights, len(self.roots))
        within = (self.roots * np.sqrt(shares)[:, None, None]).reshape(-1, self.mean.size)
        return np.vstack([within, (self.means - self.mean) * np.sqrt(self.weights)[:, None]])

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
        found = [function(self.weights, self.means.T, self.sds.T, rows[b]) for b in _blocks(len(rows), self.means.size)]
        return np.concatenate(found).reshape(y.shape)

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(count, k) joint draws."""
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        draws, root_index = self.means[chosen], self.root_index[chosen]
        for rows in self.roots.swapaxes(0, 1):
            draws += rng.standard_normal((count, 1)) * rows[root_index]
        return draws

    def merged(self, components: int) -> "Mixture":
        """The same mean and covariance in at most this many components. Those that share a root merge first."""
        if components < 1:
            raise PropagationError(f"A mixture needs at least one component, not {components}.")
        if components >= len(self.weights):
            return self
        coarse = self.pooled(self.root_index)
        scale = np.where(self.sd > 0, self.sd, 1)
        return coarse.pooled(
            merge_groups(coarse.weights, (coarse.means - self.mean) / scale, coarse.sds / scale, components)
        )

    def pooled(self, groups: np.ndarray) -> "Mixture":
        """One Gaussian for the components that have the same integer in `groups`."""
        order = groups.argsort(kind="stable")
        weights, means, roots = [], [], []
        for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            weights.append(self.weights[members].sum())
            used, index = np.unique(self.root_index[members], return_inverse=True)
            group = Mixture(self.weights[members] / weights[-1], self.means[members], self.roots[used], index)
            means.append(group.mean)
            roots.append(np.linalg.qr(group._root(), mode="r"))
        padded = np.zeros((len(roots), max(map(len, roots)), self.mean.size))
        for root, rows in zip(roots, padded, strict=True):
            rows[: len(root)] = root
        return Mixture.of(np.array(weights), np.array(means), padded)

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
        return np.linalg.norm(np.tensordot(self.coefficients, root, (-1, 1)), axis=-1)

    def quantile(self, q: ArrayLike) -> np.ndarray:
        weights, means, roots = self.mixture.weights, self.mixture.means, self.mixture.roots
        rows = self.coefficients.reshape(-1, means.shape[1])

        def components(block: slice) -> tuple[np.ndarray, np.ndarray]:
            spread = np.tensordot(rows[block], roots, (1, 2))
            return rows[block] @ means.T, np.sqrt(np.einsum("nmp,nmp->nm", spread, spread))[:, self.mixture.root_index]

        found = _quantiles(weights, map(components, _blocks(len(rows), weights.size)), q)
        return found.reshape(np.shape(q) + self.coefficients.shape[:-1])


def _blocks(count: int, values_each: int) -> Iterator[slice]:
    """At least one slice, each small enough to stay in the processor's cache."""
    size = max(1, _VALUES_PER_BLOCK // values_each)
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def _quantiles(weights: np.ndarray, blocks: Iterator[tuple[np.ndarray, np.ndarray]], q: ArrayLike) -> np.ndarray:
    q = marginals.probabilities(q)
    found = np.hstack(
        [
            np.reshape([marginals.quantile(weights, means, sds, p) for p in q.flat], (q.size, len(means)))
            for means, sds in blocks
        ]
    )
    return found.reshape(*q.shape, found.shape[-1])
