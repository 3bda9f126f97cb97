"""A Gaussian input as a mixture of narrower ones."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.propagation.black_box import BlackBox, Function
from nanometrologia.propagation.gaussian import Gaussian
from nanometrologia.propagation.mixture import Mixture
from nanometrologia.propagation.sigma_points import LocalFit, criterion, output_scale, unfolded


@dataclass(frozen=True, eq=False)
class Split:
    """A mixture that stands in for N(0, 1)."""

    weights: np.ndarray
    offsets: np.ndarray
    sd: float
    error: float
    """Its 2-Wasserstein distance from N(0, 1)."""

    @classmethod
    def symmetric(cls, weights: list[float], offsets: list[float], sd: float, error: float) -> "Split":
        """From the centre and one side, stretched to a variance of exactly 1 so that errors do not add up."""
        both_weights = np.r_[weights[:0:-1], weights]
        both_weights /= both_weights.sum()
        both_offsets = np.r_[-np.array(offsets[:0:-1]), offsets]
        total = float(np.sqrt(both_weights @ both_offsets**2 + sd**2))
        return cls(both_weights, both_offsets / total, sd / total, error)

    def misses_tails(self, children: Mixture, scale: np.ndarray) -> bool:
        """Whether the outermost children hold over twice the share of an output's variance that they do of the input's.

        `children` are the outputs of the parts that `apply` made of a whole mixture, and `scale` is their SD.
        """
        outermost = np.resize(np.abs(self.offsets) == self.offsets[-1], len(children.weights))
        squares = (children.sds / scale) ** 2 + ((children.means - children.mean) / scale) ** 2
        of_input = 2 * self.weights[-1] * (self.offsets[-1] ** 2 + self.sd**2)
        return bool(((children.weights * outermost) @ squares > 2 * of_input).any())

    def apply(
        self, weights: np.ndarray, centres: np.ndarray, roots: np.ndarray, directions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The children of components `centre + z @ root`, each split along its unit vector of z."""
        along = directions[:, None] @ roots
        narrower = roots - (1 - self.sd) * directions[..., None] * along
        return (
            np.outer(weights, self.weights).ravel(),
            (centres[:, None] + self.offsets[:, None] * along).reshape(-1, centres.shape[1]),
            narrower.repeat(len(self.weights), axis=0),
        )


_GRID = 0.6 * np.arange(8)
SPLITS = {
    # The thesis's table 2.1, with the standard deviations of its author's program: the printed ones are wrong.
    3: Split.symmetric([0.6364, 0.1818], [0, 1.0579], 0.7687, error=0.0072),
    5: Split.symmetric([0.4444, 0.2455, 0.0323], [0, 0.9332, 1.9776], 0.5654, error=0.0065),
    7: Split.symmetric([0.3048, 0.2410, 0.0948, 0.0118], [0, 0.7056, 1.4992, 2.4601], 0.4389, error=0.0067),
    # Those three are light beyond three SDs. This one is N(0, 1 - sd²) on an even grid, and reaches further.
    15: Split.symmetric(list(np.exp(-0.5 * _GRID**2 / (1 - 0.4389**2))), list(_GRID), 0.4389, error=0.0001),
}


@dataclass(frozen=True, eq=False)
class SplitInput:
    """Component i is `centres[i] + z @ roots[i]` along the rows of `basis`, and standard normal across them."""

    gaussian: Gaussian
    basis: np.ndarray
    """(active, rank): orthonormal directions in the Gaussian's standard coordinates."""
    weights: np.ndarray
    centres: np.ndarray
    roots: np.ndarray
    threshold: float

    def propagate(self, f: Function, *, seed: int | np.random.Generator = 0) -> Mixture:
        """The output of another function of the same input, such as an ensemble's next member. Nothing is split."""
        fit = LocalFit.of(BlackBox(f, self.gaussian), self.basis, self.centres, self.roots, np.random.default_rng(seed))
        output = Mixture.of(self.weights, fit.means, fit.roots)
        failing = criterion(self.weights, fit.errors, output_scale(output, 0)) > self.threshold
        return unfolded(output, fit.weights, np.flatnonzero(failing))
