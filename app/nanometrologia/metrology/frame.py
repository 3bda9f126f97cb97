"""Which particles the frame or an excluded region cuts, and the weights that make up for leaving them out."""

from collections.abc import Sequence

import numpy as np
import shapely

MARGIN_PX = 1.0
"""An outline this close to the frame may go on beyond it."""
LARGEST_WEIGHT = 20.0
"""A particle that barely fits the frame would otherwise outweigh all the others."""

_RADII = 9


def frame_weights(boxes: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each box lies clear of its frame's edge, and its Miles-Lantuéjoul weight W H / ((W - w)(H - h)).

    Both arguments are (particles, 4): left, top, right and bottom.
    """
    left, top, right, bottom = (frames + MARGIN_PX * np.array([1, 1, -1, -1])).T
    clear = (boxes[:, 0] > left) & (boxes[:, 1] > top) & (boxes[:, 2] < right) & (boxes[:, 3] < bottom)
    across = 1 - (boxes[:, 2] - boxes[:, 0]) / np.maximum(right - left, 1)
    down = 1 - (boxes[:, 3] - boxes[:, 1]) / np.maximum(bottom - top, 1)
    return clear, 1 / np.maximum(across * down, 1 / LARGEST_WEIGHT)


def region_weights(
    rims: np.ndarray, frame: Sequence[float], regions: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each particle of one image lies clear of the regions, and the factor on its weight.

    As at the frame, a large particle is more likely to touch. The factor is the room that the regions leave to a
    point, over the room that they leave to a disc as wide as the particle.
    """
    excluded = shapely.union_all(shapely.make_valid([shapely.Polygon(region) for region in regions]))
    shapely.prepare(excluded)
    low, high = rims.min(axis=1), rims.max(axis=1)
    clear = ~shapely.intersects(excluded, shapely.box(*low.T, *high.T))
    clear[~clear] = ~shapely.intersects(excluded, shapely.convex_hull(shapely.multipoints(rims[~clear])))

    left, top, right, bottom = frame
    radii = (high - low).mean(axis=1) / 2
    knots = np.linspace(0, 1, _RADII) ** 2 * 0.45 * min(right - left, bottom - top)
    knots = knots[: np.searchsorted(knots, radii.max(initial=0)) + 1]
    centres = shapely.box(left + knots, top + knots, right - knots, bottom - knots)
    room = shapely.area(shapely.difference(centres, shapely.buffer(excluded, knots))) / shapely.area(centres)
    return clear, np.maximum(room[0] / np.maximum(np.interp(radii, knots, room), 1e-9), 1)
