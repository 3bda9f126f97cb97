"""Sub-pixel outlines: traced from a field of values, and drawn back onto a grid."""

import cv2
import numpy as np
import shapely

_BETWEEN_PIXELS = np.array([[0.4, 1, 0.4], [1, 1, 1], [0.4, 1, 0.4]], np.float32)
"""Once rounded, a crack is inside when either of its pixels is, and a corner when two of its four are."""


def trace(field: np.ndarray, level: float = 0.0) -> np.ndarray | None:
    """The outline of the largest region above `level`, as (x, y) with the first pixel's centre at (0.5, 0.5).

    Each vertex is where the field, interpolated between two neighbouring pixels, crosses the level. A region that
    reaches the array's edge is closed along that edge. Holes are ignored.
    """
    return trace_each(field[None], level)[0]


def trace_each(fields: np.ndarray, level: float) -> list[np.ndarray | None]:
    """`trace` for a stack of fields. They are laid one below the other and traced together."""
    above = np.subtract(fields, level, dtype=np.float32)
    padded = np.pad(above, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for border in (padded[:, :: padded.shape[1] - 1], padded[:, :, :: padded.shape[2] - 1]):
        border[:] = -np.abs(border)
    height, padded = padded.shape[1], padded.reshape(-1, padded.shape[2])
    # At twice the resolution a border following visits the middle of every crack between inside and outside.
    doubled = np.zeros((2 * len(padded) - 1, 2 * padded.shape[1] - 1), np.uint8)
    doubled[::2, ::2] = padded > 0
    doubled = cv2.filter2D(doubled, -1, _BETWEEN_PIXELS, borderType=cv2.BORDER_CONSTANT)
    rivals: dict[int, list[np.ndarray]] = {}
    for ring in cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        rivals.setdefault(int(ring[0, 0, 1]) // (2 * height), []).append(ring)
    if not rivals:
        return [None] * len(fields)
    rings = [max(some, key=cv2.contourArea) if len(some) > 1 else some[0] for _, some in sorted(rivals.items())]
    cracks = np.concatenate(rings)[:, 0]
    cracks = cracks[(cracks[:, 0] + cracks[:, 1]) % 2 == 1]
    first, second = cracks // 2, (cracks + 1) // 2
    before, after = padded[first[:, 1], first[:, 0]], padded[second[:, 1], second[:, 0]]
    steps = (second - first) * (before / (before - after)).clip(0.01, 0.99)[:, None].astype(np.float64)
    owners, first[:, 1] = np.divmod(first[:, 1], height)
    outlines = np.split(first + steps - 0.5, np.searchsorted(owners, np.arange(1, len(fields))))
    return [outline if len(outline) else None for outline in outlines]


def simple_ring(outline: np.ndarray) -> np.ndarray:
    """The outline, or its largest part where thinning or rounding has crossed the two sides of a neck."""
    polygon = shapely.polygons(outline)
    if polygon.is_valid:
        return outline
    parts = shapely.get_parts(shapely.make_valid(polygon, method="structure", keep_collapsed=False))
    return shapely.get_coordinates(max(parts, key=shapely.area, default=shapely.Polygon()).exterior)[:-1]


def rasterise(outline: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The share of each pixel that the outline covers, to within a sixteenth."""
    zoom, fraction_bits = 4, 4
    fine = np.zeros((shape[0] * zoom, shape[1] * zoom), np.uint8)
    vertices = np.rint((outline * zoom - 0.5) * 2**fraction_bits).astype(np.int32)
    cv2.fillPoly(fine, [vertices], 254, cv2.LINE_8, fraction_bits)
    cv2.polylines(fine, [vertices], True, 127, 1, cv2.LINE_8, fraction_bits)  # the edge's cells are half inside
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 254


def polygons(outlines: list[np.ndarray]) -> np.ndarray:
    """Shapely polygons, built in one call."""
    if not outlines:
        return np.empty(0, object)
    owners = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
    return shapely.polygons(shapely.linearrings(np.concatenate(outlines), indices=owners))


def bounding_boxes(outlines: list[np.ndarray]) -> np.ndarray:
    """(outlines, 4): left, top, right and bottom."""
    if not len(outlines):
        return np.empty((0, 4))
    vertices, starts = np.concatenate(outlines), np.cumsum([0, *map(len, outlines[:-1])])
    return np.hstack([np.minimum.reduceat(vertices, starts), np.maximum.reduceat(vertices, starts)])
