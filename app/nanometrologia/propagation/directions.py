"""The four choices of the direction in which to split a component."""

from typing import Literal

import numpy as np

from nanometrologia.propagation.sigma_points import LocalFit

Direction = Literal["nonlinearity", "curvature", "skewness", "variance"]


def split_directions(direction: Direction, fit: LocalFit, scale: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(components, rank) unit vectors in each component's standard coordinates.

    `scale` (k,) is the outputs' unit. `spread` (components, rank, rank) is the quadratic form that gives the input's
    variance along such a vector.
    """
    if direction == "variance":
        return np.linalg.eigh(spread).eigenvectors[..., -1]
    steps = np.split(fit.points[:, 1:], 2, axis=1)[0]
    lengths = np.linalg.norm(steps, axis=2)
    units = steps / lengths[..., None]
    if direction == "skewness":
        forward, back = np.split(fit.deviations[:, 1:] / scale, 2, axis=1)
        scores = np.abs(forward**3 + back**3).sum(axis=2) / lengths**3
    else:
        forward, back = np.split((fit.residuals[:, 1:] - fit.residuals[:, :1]) / scale, 2, axis=1)
        # Half the squared second difference, plus the odd part that a second difference cannot see.
        scores = (forward**2 + back**2).sum(axis=2) / lengths**2
    if direction == "nonlinearity":
        return np.linalg.eigh((units * scores[..., None]).swapaxes(1, 2) @ units).eigenvectors[..., -1]
    return units[np.arange(len(units)), scores.argmax(axis=1)]
