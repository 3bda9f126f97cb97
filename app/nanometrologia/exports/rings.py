"""Many outlines in one array, so that arithmetic on them takes one NumPy call and not one for each."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


class Rings:
    def __init__(self, outlines: Sequence[np.ndarray]) -> None:
        self.points = np.concatenate([np.empty((0, 2)), *outlines])
        """(vertices, 2), end to end."""
        self.counts = np.array([len(outline) for outline in outlines], int)
        self._edges = np.append(0, self.counts.cumsum())
        self.starts = self._edges[:-1]

    def following(self, values: np.ndarray) -> np.ndarray:
        """From a value for each vertex, that of the next vertex around its ring."""
        rolled = np.roll(values, -1, axis=0)
        rolled[self._edges[1:] - 1] = values[self.starts]
        return rolled

    def bounds(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest of each ring's `points`."""
        return np.minimum.reduceat(points, self.starts), np.maximum.reduceat(points, self.starts)

    def split(self, values: np.ndarray, each: int = 1) -> list[np.ndarray]:
        """An array with `each` items for every vertex, ring by ring."""
        return [values[start:stop] for start, stop in pairwise((each * self._edges).tolist())]


def places_within(counts: np.ndarray) -> np.ndarray:
    """Each item's place in its group, for groups of these sizes.

    >>> places_within(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
