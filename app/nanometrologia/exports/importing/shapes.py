"""Turns the polygons and masks that other programs draw into outlines as the pipeline makes them."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from scipy import ndimage

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.outlines import trace

MAX_IMPORT_BYTES = 128 * 2**20
"""Of a file, and of all that is unpacked from it."""
MAX_OUTLINES = 50_000
MAX_VERTICES = 20_000
MAX_SIDE_PX = 4096
MAX_COVERAGE = 50
"""How many times the outlines' bounding boxes may cover the image."""

_REPAIR_SIDE = 256


class OutlineImportError(NanoMetrologIAError):
    """A file of outlines cannot be used. Nothing was imported."""


class Refusal(Exception):
    """The cause of an `OutlineImportError`, worded to follow the file's name."""


class Outlines:
    """Collects one image's outlines, and checks each against the image and the limits before working on it."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.found: list[np.ndarray] = []
        self.labels: list[str] = []
        """What the file calls each of `found`."""
        self.label = ""
        """What it calls the shape that is being added."""
        self._count = 0
        self._covered_px2 = 0.0

    def check_size(self, width: int, height: int) -> None:
        """Outlines drawn on a copy without the data bar are still in place; on a resized copy they are not."""
        if width != self.shape[1] or height > self.shape[0]:
            raise Refusal(
                f"it is for an image of {width} × {height} px and this one has {self.shape[1]} × {self.shape[0]}. "
                "Draw the outlines on the original image"
            )

    def add_polygon(self, vertices: np.ndarray) -> None:
        """A polygon in continuous coordinates is kept as it is, unless it crosses itself or leaves the image."""
        vertices = self._admit(vertices)
        vertices = vertices[(vertices != np.roll(vertices, 1, axis=0)).any(axis=1)]
        if len(vertices) < 3 or shapely.convex_hull(shapely.linestrings(vertices)).area == 0:
            return
        if not shapely.Polygon(vertices).is_valid:
            vertices = _untangled(vertices)
        self._keep(vertices)

    def add_ellipse(self, centre: np.ndarray, radii: np.ndarray, rotation_deg: float = 0.0) -> None:
        angles, turn = np.linspace(0, 2 * np.pi, 256, endpoint=False), np.exp(1j * np.radians(rotation_deg))
        points = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * turn
        self.add_polygon(np.column_stack([points.real, points.imag]) + centre)

    def add_pixel_chain(self, pixels: np.ndarray) -> None:
        """A region given by the (column, row) of its outermost pixels, which lie half a pixel inside its edge."""
        pixels = self._admit(pixels + 0.5).astype(np.int32)
        corner = pixels.min(axis=0)
        mask = np.zeros(np.ptp(pixels, axis=0)[::-1] + 1, np.uint8)
        cv2.fillPoly(mask, [pixels - corner], 1)
        self._keep(_around(mask > 0) + corner)

    def add_staircase(self, corners: np.ndarray) -> None:
        """A region given by a path along the edges of its pixels."""
        corners = self._admit(corners).astype(np.int32)
        corner, (width, height) = corners.min(axis=0), np.ptp(corners, axis=0)
        # At twice the resolution no pixel's centre lies on the path.
        doubled = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
        cv2.fillPoly(doubled, [2 * (corners - corner)], 1)
        if (mask := doubled[1::2, 1::2] > 0).any():
            self._keep(_around(mask) + corner)

    def add_mask(self, mask: np.ndarray, left: int, top: int) -> None:
        self._admit(np.array([(left, top), (left + mask.shape[1], top + mask.shape[0])]))
        self._keep(_around(mask) + np.array([left, top]))

    def add_runs(self, runs: np.ndarray, line_length: int, *, by_column: bool, left: int = 0, top: int = 0) -> None:
        """A run-length mask: the counts of pixels outside and inside in turn, along rows or down columns."""
        if (runs < 0).any():
            raise ValueError("a run has a negative length")
        starts, lengths = (np.cumsum(runs) - runs)[1::2], runs[1::2]
        if not (total := lengths.sum()):
            return
        self._check_side(total**0.5)
        inside = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(total)
        line, along = np.divmod(inside, line_length)
        x, y = (line, along) if by_column else (along, line)
        self._check_side(max(np.ptp(x), np.ptp(y)))
        mask = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), bool)
        mask[y - y.min(), x - x.min()] = True
        self.add_mask(mask, left + x.min(), top + y.min())

    def _admit(self, vertices: np.ndarray) -> np.ndarray:
        vertices = np.asarray(vertices, np.float64)
        if vertices.ndim != 2 or vertices.shape[1] != 2 or not np.isfinite(vertices).all():
            raise Refusal(f"outline {self._count + 1} has a vertex that is not a pair of numbers")
        self._count += 1
        check_count(self._count)
        if len(vertices) > MAX_VERTICES:
            raise Refusal(f"an outline has more than the limit of {MAX_VERTICES:,} vertices")
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        if (high <= 0).any() or (low >= self.shape[::-1]).any():
            raise Refusal(
                f"an outline at x = {low[0]:g}, y = {low[1]:g} is outside this image of {self.shape[1]} × "
                f"{self.shape[0]} px. Check that the file belongs to this image"
            )
        self._check_side((high - low).max())
        self._covered_px2 += (high - low).prod()
        if self._covered_px2 > MAX_COVERAGE * self.shape[0] * self.shape[1]:
            raise Refusal(f"its outlines' boxes cover the image more than the limit of {MAX_COVERAGE} times")
        return vertices

    @staticmethod
    def _check_side(side_px: float) -> None:
        if side_px > MAX_SIDE_PX:
            raise Refusal(f"an outline is wider than the limit of {MAX_SIDE_PX} px")

    def _keep(self, outline: np.ndarray) -> None:
        if (outline < 0).any() or (outline > self.shape[::-1]).any():
            parts = shapely.get_parts(shapely.Polygon(outline) & shapely.box(0, 0, self.shape[1], self.shape[0]))
            if not shapely.area(parts).any():
                return
            outline = shapely.get_coordinates(parts[shapely.area(parts).argmax()].exterior)[:-1]
        self.found.append(outline)
        self.labels.append(self.label)


def check_count(count: int) -> None:
    if count > MAX_OUTLINES:
        raise Refusal(f"it has more than the limit of {MAX_OUTLINES:,} outlines for one image")


def largest(rings: Sequence[np.ndarray]) -> np.ndarray:
    """A particle has one outline: its holes and stray pieces are left out."""
    return max(rings, key=lambda ring: shapely.Polygon(ring).area if len(ring) > 2 else 0)


def _around(mask: np.ndarray) -> np.ndarray:
    """A smooth outline with the area of the mask's largest piece, holes filled.

    The pixels' own staircase would lengthen the perimeter and widen the Feret diameters.
    """
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(np.pad(mask, 1).view(np.uint8))
    piece = ndimage.binary_fill_holes(pieces == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax())
    steps = _traced(piece) - 1
    smooth = shapely.Polygon(ndimage.gaussian_filter1d(steps, min(1.5, len(steps) / 16), axis=0, mode="wrap"))
    if not smooth.is_valid:  # smoothing has closed a gap of one pixel
        return steps
    centre = shapely.get_coordinates(smooth.centroid)
    return centre + (shapely.get_coordinates(smooth)[:-1] - centre) * np.sqrt(piece.sum() / smooth.area)


def _untangled(vertices: np.ndarray) -> np.ndarray:
    """The outer edge of what a self-crossing path encloses.

    It is drawn and traced again, because the exact repair takes a time that grows with the square of the vertices.
    """
    corner, zoom = vertices.min(axis=0), _REPAIR_SIDE / np.ptp(vertices, axis=0).max()
    mask = np.zeros((_REPAIR_SIDE + 3, _REPAIR_SIDE + 3), np.uint8)
    cv2.fillPoly(mask, [np.rint((vertices - corner) * zoom + 1).astype(np.int32)], 1)
    return (_traced(mask) - 1.5) / zoom + corner


def _traced(mask: np.ndarray) -> np.ndarray:
    outline = trace(mask, 0.5)
    assert outline is not None, "only masks with a pixel are traced"
    return outline
