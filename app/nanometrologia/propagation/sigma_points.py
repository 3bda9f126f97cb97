"""The unscented transform of many components at once, and how far the function is from linear on each."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.propagation.black_box import BlackBox
from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.subspace import draw_across


def point_count(rank: int) -> int:
    return 4 * rank + 1


def _shells(rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared radii and weights of two shells that, with the centre, are the chi distribution's Gauss-Radau rule."""
    radii2 = rank + 4 + np.array([-1, 1]) * np.sqrt(2 * (rank + 4))
    return radii2, np.linalg.solve([radii2, radii2**2], [rank, rank * (rank + 2)])


def point_weights(rank: int) -> np.ndarray:
    shells = _shells(rank)[1]
    return np.r_[1 - shells.sum(), np.tile(np.repeat(shells, rank) / (2 * rank), 2)]


def sigma_points(rng: np.random.Generator, components: int, rank: int) -> np.ndarray:
    """(components, points, rank) standard normal points: the centre, steps on two shells, and their opposites.

    Every weight is positive at any rank; in one dimension this is five-point Gauss-Hermite. Each shell is turned at
    random. Points on fixed axes would miss a product such as x y in every component alike; these errors average out.
    """
    turns = np.linalg.qr(rng.standard_normal((components, 2, rank, rank))).Q.swapaxes(2, 3)
    steps = (turns * np.sqrt(_shells(rank)[0])[:, None, None]).reshape(components, 2 * rank, rank)
    return np.concatenate([np.zeros((components, 1, rank)), steps, -steps], axis=1)


def moments(weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means (components, k) of values (components, points, k), and the deviations from them."""
    # Counting from the centre leaves a constant output exactly constant.
    means = values[:, 0] + weights @ (values - values[:, :1])
    return means, values - means[:, None]


@dataclass(frozen=True, eq=False)
class LocalFit:
    """The function at the sigma points of some components."""

    weights: np.ndarray
    points: np.ndarray
    """(components, points, active rank), in each component's own standard coordinates."""
    means: np.ndarray
    deviations: np.ndarray
    residuals: np.ndarray
    """(components, points, k): what the least-squares linear map through the points leaves."""

    @classmethod
    def of(
        cls, box: BlackBox, basis: np.ndarray, centres: np.ndarray, roots: np.ndarray, rng: np.random.Generator
    ) -> "LocalFit":
        """Components are `centre + z @ root` along the orthonormal rows of `basis`. The other directions are drawn."""
        count, active = centres.shape
        weights, points = point_weights(active), sigma_points(rng, count, active)

        def values(batch: np.ndarray) -> np.ndarray:
            z = (centres[batch, None] + points[batch] @ roots[batch]) @ basis
            if active < box.gaussian.rank:
                drawn = draw_across(basis, (len(batch), 2 * active + 1), rng)
                z += np.concatenate([drawn, -drawn[:, 1:]], axis=1)
            return box(z)

        means, deviations = moments(weights, np.concatenate([values(b) for b in box.batches(count, len(weights))]))
        slopes = (points * weights[:, None]).swapaxes(1, 2) @ deviations
        return cls(weights, points, means, deviations, deviations - points @ slopes)

    @property
    def roots(self) -> np.ndarray:
        return self.deviations * np.sqrt(self.weights)[:, None]

    @property
    def errors(self) -> np.ndarray:
        """(components, k): the bound (2.19) on the 2-Wasserstein distance from each true marginal to its Gaussian.

        It goes by way of the linear map: from the function to that map, then between two Gaussians of one mean.
        """
        variance, unexplained = self.weights @ self.deviations**2, self.weights @ self.residuals**2
        return np.sqrt(unexplained) + np.sqrt(variance) - np.sqrt((variance - unexplained).clip(0))


def output_scale(output: Mixture, rounding: np.ndarray | float) -> np.ndarray:
    """Each output's SD, or infinity for one that is constant but for rounding, so that it has no say."""
    return np.where(output.sd > rounding, output.sd, np.inf)


def criterion(weights: np.ndarray, errors: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(components,): each one's term of the bound (2.8), relative to the spread of the output where it is worst."""
    return weights * (errors / scale).max(axis=1)


def unfolded(output: Mixture, weights: np.ndarray, failing: np.ndarray) -> Mixture:
    """Replace the `failing` components by a narrower Gaussian around each of their sigma points, of these `weights`.

    The mean and covariance stay, and the skew that one Gaussian would lose is kept, for no further evaluation.
    """
    child_weights = np.outer(output.weights[failing], weights).ravel()
    kept = np.delete(np.arange(len(output.weights)), failing)
    all_weights = np.r_[output.weights[kept], child_weights]
    # A kernel density's bandwidth: it narrows as the fifth root of the effective number of points.
    width = min(1, 2 * (all_weights @ all_weights) ** 0.2)
    deviations = output.roots[failing] / np.sqrt(weights)[:, None]
    children = output.means[failing, None] + np.sqrt(1 - width**2) * deviations
    roots = output.roots.copy()
    roots[failing] *= width
    means = np.vstack([output.means[kept], children.reshape(-1, output.mean.size)])
    return Mixture(all_weights, means, roots, np.r_[kept, failing.repeat(len(weights))])
