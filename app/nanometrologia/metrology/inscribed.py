"""The largest circle inside each of many outlines, far faster than a subdivision search finds it.

Circles that touch the outline at evenly spaced points grow until they meet it again, which puts their centres near
the medial axis. The best one then climbs the distance to the outline. Points are complex numbers.
"""

import numpy as np
import shapely

_TOUCHING_POINTS = 64
_FINALISTS = 8
_RINGS_IN_CACHE = 8
_CLIMBS = (1.0, 0.7, 0.3, 0.1, 0.03)  # the reach of each step, relative to the first
_DIRECTIONS = np.exp(2j * np.pi * (np.arange(16) + np.arange(6)[:, None] * 0.382) / 16)
_STEPS = np.append(0, _DIRECTIONS * 0.25 * 0.45 ** np.arange(6)[:, None])  # in radii
_STENCILS = [
    np.array([steps.real, steps.imag, np.ones(len(steps))], np.float32)
    for steps in (_STEPS * reach * np.exp(1j * turn) for turn, reach in enumerate(_CLIMBS))
]


def inscribed_radii(rings: np.ndarray, lengths: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Radii for closed rings (rings, vertices, 2) of positive area and about unit extent, given their side lengths."""
    rows = np.arange(len(rings))
    vertices, lengths = rings.astype(np.float32, order="C").view(np.complex64)[..., 0], lengths.astype(np.float32)
    starts, along = vertices[:, :-1], np.diff(vertices) / np.maximum(lengths, 1e-12)
    back = along.conj()

    def away_from_sides(points: np.ndarray) -> np.ndarray:
        """(rings, points, sides): the vector to each point from the nearest point of each side."""
        offsets = points[..., None] - starts[:, None]
        return offsets - along[:, None] * np.minimum(np.maximum((offsets * back[:, None]).real, 0), lengths[:, None])

    finalists = _medial_points(starts, along, lengths, areas.astype(np.float32))
    clearance = np.abs(away_from_sides(finalists)).min(axis=2) * _inside(finalists, vertices, along)
    centres = finalists[rows, clearance.argmax(axis=1)]
    # With the sides on the first axis, their least is taken in long runs, and no product is large enough to wake
    # BLAS's threads, whose busy waiting would take a core from the networks.
    planes, heights = (np.empty((*starts.T.shape, width), np.float32) for width in _STENCILS[0].shape)
    for stencil in _STENCILS:
        # The distance to a side is convex, so its tangent plane never overstates the room that a step finds.
        away = away_from_sides(centres[:, None])[:, 0]
        distances = np.abs(away)
        radii = distances.min(axis=1)
        slopes = away * (radii[:, None] / np.maximum(distances, 1e-12))
        planes.T[0], planes.T[1], planes.T[2] = slopes.real, slopes.imag, distances
        np.matmul(planes, stencil, out=heights)
        room = heights.min(axis=0)
        x, y, _ = stencil[:, room.argmax(axis=1)]
        centres = centres + (x + 1j * y) * radii
    radii = room.max(axis=1)
    # In a sliver, which is narrower than the touching points are apart, every finalist can lie outside.
    for sliver in np.flatnonzero((clearance.max(axis=1) == 0) & (areas > 0)):
        radii[sliver] = shapely.maximum_inscribed_circle(shapely.Polygon(rings[sliver]), 1e-4).length
    return radii * (areas > 0)


def _inside(points: np.ndarray, vertices: np.ndarray, along: np.ndarray) -> np.ndarray:
    """(rings, points): whether the ring winds around the point."""
    above = vertices.imag[:, None] > points.imag[..., None]
    left = ((points[..., None] - vertices[:, None, :-1]) * along.conj()[:, None]).imag > 0
    return ((above[..., 1:] != above[..., :-1]) & (left == above[..., 1:])).sum(axis=2) % 2 == 1


def _medial_points(starts: np.ndarray, along: np.ndarray, lengths: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(rings, finalists): the centres of the largest circles that touch the outline and hold no point of it."""
    ends = np.cumsum(lengths, axis=1)
    perimeters = np.maximum(ends[:, -1:], 1e-12)
    shares = (np.arange(_TOUCHING_POINTS, dtype=np.float32) + 0.5) / _TOUCHING_POINTS
    rows = np.arange(len(starts))[:, None]
    side = rows, np.searchsorted((ends / perimeters + rows).ravel(), shares + rows) % lengths.shape[1]
    touching = starts[side] + along[side] * (shares * perimeters - ends[side] + lengths[side])
    # The chord between the neighbours, and the slack below, keep a rough outline from stopping a circle at its start.
    chords = np.roll(touching, -1, axis=1) - np.roll(touching, 1, axis=1)
    inward = 1j * chords / np.maximum(np.abs(chords), 1e-12)
    slack = (0.6 * areas[:, None] / perimeters) ** 2 + 2e-6
    others = np.concatenate([starts, touching], axis=1)
    others = np.stack([others.real, others.imag, np.ones_like(others.real), np.abs(others) ** 2], axis=2)
    # A circle that touches at t and passes through p has the radius |p - t|² / (2 (p - t)·inward).
    depths = np.stack([inward.real, inward.imag, -(inward * touching.conj()).real], axis=1)
    ones = np.ones_like(touching.real)
    squares = np.stack([-2 * touching.real, -2 * touching.imag, np.abs(touching) ** 2 + slack, ones], axis=1)
    radii = 0.5 / np.maximum(_largest_ratios(others, depths, squares), 0.5)
    radii -= slack / (4 * radii)
    return (touching + inward * radii)[rows, np.argsort(radii, axis=1)[:, -_FINALISTS:]]


def _largest_ratios(points: np.ndarray, above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The largest of `(points[..., :3] @ above) / (points @ below)` over each ring's points, in one small buffer."""
    largest = np.empty_like(above[:, 0])
    buffer = np.empty((2, points.shape[1], _RINGS_IN_CACHE, above.shape[2]), np.float32)
    for start in range(0, len(points), _RINGS_IN_CACHE):
        some = np.s_[start : start + _RINGS_IN_CACHE]
        top, bottom = buffer[:, :, : len(points[some])]
        np.matmul(points[some, :, :3], above[some], out=top.swapaxes(0, 1))
        np.matmul(points[some], below[some], out=bottom.swapaxes(0, 1))
        largest[some] = np.divide(top, bottom, out=top).max(axis=0)
    return largest
