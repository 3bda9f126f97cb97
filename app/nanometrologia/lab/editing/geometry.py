"""From people's gestures to simple outlines without holes, or to the reason why there is none."""

from collections.abc import Sequence

import numpy as np
import shapely
import shapely.ops
from shapely import Geometry, Polygon

from nanometrologia.lab.errors import Invalid

SMALLEST_AREA_PX2 = 3.0
MOST_CROSSINGS = 200
CLOSING = 0.5
"""A merge fills the gaps that a disc cannot enter whose radius is this share of the smallest particle's."""

Points = Sequence[Sequence[float]] | np.ndarray


def ring(shape: Polygon) -> np.ndarray:
    return shapely.get_coordinates(shape.exterior)[:-1]


def shape_of(outline: np.ndarray) -> Geometry:
    shape = Polygon(outline)
    return shape if shape.is_valid else shapely.make_valid(shape, method="structure", keep_collapsed=False)


def pieces(shape: Geometry) -> list[Polygon]:
    """Largest first, with holes filled and specks left out."""
    filled = [Polygon(part.exterior) for part in shapely.get_parts(shape) if isinstance(part, Polygon)]
    return sorted((part for part in filled if part.area >= SMALLEST_AREA_PX2), key=lambda part: -part.area)


def without_crumbs(parts: list[Polygon]) -> list[Polygon]:
    """Of `pieces`, those over a quarter of the largest."""
    return [part for part in parts if part.area > 0.25 * parts[0].area]


def enclosed(points: Points, frame: Polygon) -> tuple[Polygon, str | None]:
    """What a drawn line encloses within the image, and a notice if it needed mending."""
    path = np.array(points, float)
    if len(np.unique(path, axis=0)) < 3:
        raise Invalid("An outline needs at least three different points. Draw around the particle.")
    shape, notice = Polygon(path), None
    if not shape.is_valid:
        _refuse_scribble(path)
        shape, notice = shape_of(path), "The outline crossed itself and was repaired."
    parts = pieces(_within(shape, frame))
    if not parts:
        raise Invalid(f"The outline encloses less than {SMALLEST_AREA_PX2:g} px² of the image. Draw a larger one.")
    if len(without_crumbs(parts)) > 1:
        cause = "crosses itself" if notice else "leaves the image"
        raise Invalid(f"The outline {cause} and encloses two separate parts. Draw one particle at a time.")
    return parts[0], notice


def _within(shape: Geometry, frame: Polygon) -> Geometry:
    return shape if frame.covers(shape) else shape.intersection(frame)


def _refuse_scribble(path: np.ndarray) -> None:
    """Untangling takes time for each crossing, of which a line can have millions."""
    distinct = path[np.append(True, np.diff(path, axis=0).any(axis=1))]
    segments = shapely.linestrings(np.stack([distinct[:-1], distinct[1:]], axis=1))
    tree, crossings = shapely.STRtree(segments), 0
    for start in range(0, len(segments), 32):
        first, second = tree.query(segments[start : start + 32], predicate="intersects")
        crossings += int(np.count_nonzero(second > first + start + 1))
        if crossings > MOST_CROSSINGS:
            raise Invalid(f"The line crosses itself more than {MOST_CROSSINGS} times. Draw it again more simply.")


def stroke(points: Points, radius: float) -> Geometry:
    """What a round brush covers."""
    line = shapely.LineString([points[0], *points]).simplify(min(0.1, radius / 10), preserve_topology=False)
    path = shapely.get_coordinates(line)
    # Buffering a whole scribble at once takes time for each crossing; joining short runs does not.
    runs = [shapely.LineString(path[start : start + 9]) for start in range(0, len(path) - 1, 8)]
    return shapely.union_all(shapely.buffer(runs or [shapely.Point(points[0])], radius, quad_segs=12))


def brushed(outline: np.ndarray | None, paint: Geometry, frame: Polygon) -> Polygon:
    if outline is not None:
        paint = paint.union(shape_of(outline))
        if shapely.get_num_geometries(paint) > 1:
            raise Invalid("The stroke does not touch the particle. Start it on the particle.")
    if not (parts := pieces(_within(paint, frame))):
        raise Invalid(f"The stroke covers less than {SMALLEST_AREA_PX2:g} px² of the image. Use a larger brush.")
    if outline is None:
        return parts[0]
    return max(parts, key=lambda part: part.intersection(shape_of(outline)).area)


def erased(outline: np.ndarray, paint: Geometry) -> list[Polygon] | None:
    """What is left, or None if the stroke does not reach the outline."""
    shape = shape_of(outline)
    return pieces(shape.difference(paint)) if paint.intersects(shape.boundary) else None


def split(outline: np.ndarray, cut: Points) -> list[Polygon]:
    path, parts = np.array(cut, float), []
    if len(np.unique(path, axis=0)) > 1:
        _refuse_scribble(path)
        parts = pieces(shapely.ops.split(shape := shape_of(outline), shapely.LineString(path)))
        # A loop in the cut encloses an island, which the piece around it already covers.
        parts = [part for part in parts if part.exterior.distance(shape.boundary) < 1e-6]
    if len(parts) < 2:
        raise Invalid("The stroke does not cut the particle in two. Draw it right across, from outside to outside.")
    return parts


def merged(outlines: Sequence[np.ndarray]) -> Polygon:
    shapes = [shape_of(outline) for outline in outlines]
    whole = shapely.union_all(shapes)
    if shapely.get_num_geometries(whole) > 1:
        # Neighbours are outlined one by one, so a seam usually runs between them.
        reach = max(2.0, CLOSING * float(np.sqrt(shapely.area(shapes).min() / np.pi)))
        whole = whole.union(whole.buffer(reach).buffer(-reach))
    parts = pieces(whole)
    if len(parts) != 1:
        raise Invalid("These particles do not touch, so they cannot be one. Brush across the gap first.")
    return parts[0]
