"""The unscented transform of many components at once, and how far the function is from linear on each."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.propagation.problem import BlackBox


def point_count(rank: int) -> int:
    return 4 * rank + 1 if rank else 1


def sigma_points(rng: np.random.Generator, components: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (points,) and standard normal points (components, points, rank): the centre, steps, their opposites.

    The steps lie on two shells whose radii are the Gauss-Radau nodes of the chi distribution, so every weight is
    positive at any rank; in one dimension this is five-point Gauss-Hermite. Each shell is turned at random. Points
    on fixed axes would miss a product such as x y in every component alike, whereas these errors average out.
    """
    if rank == 0:
        return np.ones(1), np.zeros((components, 1, 0))
    radii2 = rank + 4 + np.array([-1, 1]) * np.sqrt(2 * (rank + 4))
    shells = np.linalg.solve([radii2, radii2**2], [rank, rank * (rank + 2)])
    weights = np.r_[1 - shells.sum(), np.tile(np.repeat(shells / (2 * rank), rank), 2)]
    turns = np.linalg.qr(rng.standard_normal((components, 2, rank, rank))).Q.swapaxes(2, 3)
    steps = (turns * np.sqrt(radii2)[:, None, None]).reshape(components, 2 * rank, rank)
    return weights, np.concatenate([np.zeros((components, 1, rank)), steps, -steps], axis=1)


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
    def of(cls, box: BlackBox, centres: np.ndarray, roots: np.ndarray, rng: np.random.Generator) -> "LocalFit":
        """Components are `centre + z @ root` in the leading coordinates. The other coordinates are drawn."""
        count, active = centres.shape
        weights, points = sigma_points(rng, count, active)
        drawn = rng.standard_normal((count, 2 * active + 1, box.gaussian.rank - active))
        inactive = np.concatenate([drawn, -drawn[:, 1:]], axis=1)
        means, deviations = moments(weights, box(np.concatenate([centres[:, None] + points @ roots, inactive], axis=2)))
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
