"""The parts of a pyramid level that the detector is run on: overlapping tiles, without their bare substrate."""

import itertools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from nanometrologia.pipeline.boxes import centres
from nanometrologia.pipeline.view import View, resize

TILE_PX = 1024
OVERLAP_PX = 128
GRID_PX = 16
"""The detector takes sides that are multiples of this."""
GRAIN_PX = 4
"""Relief is the range of grey levels among neighbouring squares of this side."""
CONTEXT_PX = 12
"""At least so much of the substrate is kept around what stands out of it."""
BARE_RELIEF = 0.15
"""Bare substrate has less relief than this share of a dim particle's contrast."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Span:
    """One axis of a tile, in pixels of its level. It reports the boxes whose centre it owns."""

    start: int
    stop: int
    owned: tuple[float, float] = (-math.inf, math.inf)

    def __len__(self) -> int:
        return self.stop - self.start

    def owns(self, positions: np.ndarray) -> np.ndarray:
        return (self.owned[0] <= positions) & (positions <= self.owned[1])


@dataclass(frozen=True, eq=False)
class Tile:
    zoom: float
    across: Span
    down: Span
    island: np.ndarray | None = None
    """The squares of `GRAIN_PX` that it owns, where it was cut around one group of particles."""

    @property
    def area(self) -> int:
        return len(self.across) * len(self.down)

    @property
    def corner(self) -> np.ndarray:
        return np.array([self.across.start, self.down.start])

    @property
    def window(self) -> np.ndarray:
        """Left, top, right and bottom in the view's pixels."""
        return np.rint(np.array([*self.corner, self.across.stop, self.down.stop]) / self.zoom).astype(int)

    def grey(self, view: View, step_px: int = 1) -> np.ndarray:
        width, height = (math.ceil(len(span) / step_px) for span in (self.across, self.down))
        return resize(view.read(*self.window.tolist()), width, height)

    def owned(self, boxes: np.ndarray) -> np.ndarray:
        """Of `boxes` in its own pixels, those that it reports, in the view's."""
        x, y = (centres(boxes) + self.corner).T
        owned = self.across.owns(x) & self.down.owns(y)
        if self.island is not None:
            columns, rows = np.minimum(centres(boxes) // GRAIN_PX, np.array(self.island.shape[::-1]) - 1).astype(int).T
            owned &= self.island[rows, columns]
        low, high = self.window.reshape(2, 2)
        steps = (high - low) / (len(self.across), len(self.down))
        return (boxes * (*steps, *steps, 1) + (*low, *low, 0))[owned]


def tiles_of(view: View, zoom: float) -> list[Tile]:
    downs, acrosses = (_spans(math.ceil(length * zoom)) for length in view.pixels.shape)
    return [Tile(zoom, across, down) for across, down in itertools.product(acrosses, downs)]


def _spans(length: int) -> list[Span]:
    count = max(1, math.ceil((length - OVERLAP_PX) / (TILE_PX - OVERLAP_PX)))
    reach, stride = OVERLAP_PX // 2, (length - OVERLAP_PX) / count
    seams = [0, *(reach + round(stride * i / GRID_PX) * GRID_PX for i in range(1, count)), length]
    # Neighbours both own a strip along their seam, or each could place a centre just on the other's side.
    return [
        Span(max(0, low - reach), min(length, high + reach), (low - 3, high + 3))
        for low, high in itertools.pairwise(seams)
    ]


def dim_contrast(view: View, boxes: np.ndarray) -> float:
    """The range of grey levels in and around the dimmer of the particles in `boxes`."""
    windows = boxes[:: math.ceil(len(boxes) / 40), :4]
    windows = windows + np.tile(windows[:, 2:] - windows[:, :2], 2) * (-0.2, -0.2, 0.2, 0.2) + (0, 0, 1, 1)
    return float(np.quantile([np.ptp(resize(view.read(*box), 8, 8)) for box in windows.astype(int).tolist()], 0.2))


def islands(view: View, seen: np.ndarray, contrast: float, tile: Tile) -> list[Tile]:
    """The parts of `tile` around the boxes `seen` on a coarser level and around all else that stands out."""
    relief = cv2.morphologyEx(cv2.GaussianBlur(tile.grey(view, GRAIN_PX), (3, 3), 0), cv2.MORPH_GRADIENT, _NEIGHBOURS)
    occupied = (relief >= BARE_RELIEF * contrast).astype(np.uint8)
    squares = (seen[:, :4] * tile.zoom - np.tile(tile.corner, 2)) // GRAIN_PX
    inside = (squares[:, 2:] >= 0).all(axis=1) & (squares[:, :2] < occupied.shape[::-1]).all(axis=1)
    for left, top, right, bottom in squares[inside].astype(int).tolist():
        cv2.rectangle(occupied, (left, top), (right, bottom), 1, cv2.FILLED)
    occupied = cv2.dilate(occupied, _NEIGHBOURS, iterations=CONTEXT_PX // GRAIN_PX)
    parts = []
    for shore in cv2.findContours(occupied, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(shore)
        across, down = _around(tile.across, left, width), _around(tile.down, top, height)
        island = np.zeros((math.ceil(len(down) / GRAIN_PX), math.ceil(len(across) / GRAIN_PX)), np.uint8)
        cv2.fillPoly(island, [shore - ((across.start, down.start) - tile.corner) // GRAIN_PX], 1)
        parts.append(Tile(tile.zoom, across, down, island.astype(bool)))
    return parts if sum(part.area for part in parts) < tile.area else [tile]


def _around(span: Span, first: int, squares: int) -> Span:
    """So many squares of `span`, widened evenly to what the detector takes."""
    length = math.ceil(squares * GRAIN_PX / GRID_PX) * GRID_PX
    start = span.start + GRAIN_PX * max(0, first - (length // GRAIN_PX - squares) // 2)
    return replace(span, start=start, stop=min(start + length, span.stop))
