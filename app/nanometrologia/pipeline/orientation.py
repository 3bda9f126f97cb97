"""One orientation for a picture and all its turned or mirrored copies, so that they give the very same sizes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Orientation:
    """Mirrorings of a picture, then a swap of its axes."""

    mirrors: tuple[int, int] = (0, 0)
    """For x and y: the picture's length along a mirrored axis, and 0 along another."""
    swapped: bool = False

    def of_pixels(self, pixels: np.ndarray) -> np.ndarray:
        mirrored = np.flip(pixels, tuple(1 - axis for axis in (0, 1) if self.mirrors[axis]))
        return mirrored.T if self.swapped else mirrored

    def of_points(self, points: np.ndarray) -> np.ndarray:
        mirrored = self._mirrored(points)
        return mirrored[..., ::-1] if self.swapped else mirrored

    def undone(self, points: np.ndarray) -> np.ndarray:
        return self._mirrored(points[..., ::-1] if self.swapped else points)

    def _mirrored(self, points: np.ndarray) -> np.ndarray:
        return np.where(self.mirrors, self.mirrors - points, points)


def standard_orientation(pixels: np.ndarray) -> Orientation:
    """Landscape, with the centre of brightness to the lower right; in a square, more to the right than down."""
    height, width = pixels.shape
    profiles = (pixels.mean(axis=axis, dtype=float) for axis in (0, 1))
    right, down = (profile @ (np.arange(len(profile)) - (len(profile) - 1) / 2) for profile in profiles)
    return Orientation(
        mirrors=(width if right < 0 else 0, height if down < 0 else 0),
        swapped=bool((height, abs(down)) > (width, abs(right))),
    )
