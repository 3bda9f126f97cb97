"""Boxes around particles of any size, in an image of any size.

The detector knows particles of about 10 to 110 px. It runs on ever finer levels of a pyramid, until the median particle
has a working size and a look at finer levels finds nothing smaller. How many small particles it finds depends on that
size, so the last level is not tied to a halving: an enlarged copy is then seen at nearly the same scale.
"""

import itertools
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from nanometrologia.pipeline.runtime import Network, in_parallel
from nanometrologia.pipeline.view import View, resize

HALVINGS = (1 / 8, 1 / 4, 1 / 2, 1.0)
MOST_ZOOM = 2.0
TILE_PX = 1024
OVERLAP_PX = 128
PROBE_PX = 288
LARGEST_SIDE_PX = 110
HANDOVER_SIDE_PX = 76
"""A level contributes the boxes that are at least this large on the next one."""
TRUSTED_SIDE_PX = 13
"""A smaller median says little, since the level misses too many particles."""
UNSEEN_SIDE_PX = 11
COMFORTABLE_SIDE_PX = 27
WORKING_SIDE_PX = 35
USUAL_MEDIAN_OVER_SMALL = 1.65
FINE_RATIO = 3
LEAST_FINE_SHARE = 0.04
CONFIDENT_SCORE = 0.8


@dataclass(frozen=True)
class _Span:
    """One axis of a tile, in pixels of its level. It reports the boxes whose centre it owns."""

    start: int
    stop: int
    owned: tuple[float, float] = (-math.inf, math.inf)


def detect(view: View, detector: Network, least_score: float, threads: int) -> np.ndarray:
    """(boxes, 5): left, top, right and bottom in the view's pixels, and the score. Some are duplicates."""
    height, width = view.pixels.shape
    zoom = next(level for level in HALVINGS if level == 1 or min(height, width) * level >= 32)
    boxes: list[np.ndarray] = []
    while True:
        tiles = list(itertools.product(_spans(math.ceil(width * zoom)), _spans(math.ceil(height * zoom))))
        found = np.concatenate(in_parallel(partial(_detect_tile, view, detector, zoom), tiles, threads))
        finer = _next_zoom(view, detector, zoom, found, threads)
        found = found[(found[:, 4] >= least_score) & (_sides(found) * zoom <= LARGEST_SIDE_PX)]
        if finer <= zoom:
            return np.concatenate([*boxes, found])
        boxes.append(found[_sides(found) * finer >= HANDOVER_SIDE_PX])
        zoom = finer


def _sides(boxes: np.ndarray) -> np.ndarray:
    return np.sqrt((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def _next_zoom(view: View, detector: Network, zoom: float, found: np.ndarray, threads: int) -> float:
    """No more than `zoom` when this level is fine enough."""
    confident = found[found[:, 4] >= CONFIDENT_SCORE]
    if len(confident) < 3:
        return min(2 * zoom, 1.0)
    sides_px = _sides(confident) * zoom
    small_px, median_px = np.quantile(sides_px, [0.15, 0.5])
    if median_px < TRUSTED_SIDE_PX:
        return min(2 * zoom, MOST_ZOOM)
    margins = np.minimum(confident[:, :2], view.pixels.shape[::-1] - confident[:, 2:4]).min(axis=1) * zoom
    fine_px = sides_px[(sides_px < median_px / FINE_RATIO) & (margins > 2)]  # what the frame cuts only looks small
    if len(fine_px) >= max(2, LEAST_FINE_SHARE * len(sides_px)):
        small_px = min(small_px, np.median(fine_px))  # only the clearest of a second population show on this level
    # Where sizes spread widely, the small particles set the scale: missing them would raise the median.
    typical_px = min(median_px, USUAL_MEDIAN_OVER_SMALL * small_px)
    if typical_px < COMFORTABLE_SIDE_PX:
        # In steps of a quarter octave, so that rounding in the grey levels does not change the zoom.
        return min(2 ** (round(4 * math.log2(zoom * WORKING_SIDE_PX / typical_px)) / 4), MOST_ZOOM)
    return min(2 * zoom, 1.0) if _hides_finer_ones(view, detector, zoom, found, threads) else zoom


def _hides_finer_ones(view: View, detector: Network, zoom: float, seen: np.ndarray, threads: int) -> bool:
    """Missing a second, much finer population would hide a nanomaterial. Look for one at the smallest, faint boxes."""
    smallest = seen[np.argsort(_sides(seen), kind="stable")[: 2 + len(seen) // 400]]
    for finer in (level for level in HALVINGS if level > 1.4 * zoom):
        probes = [_probe(view, finer, box) for box in smallest]
        found = np.concatenate(in_parallel(partial(_detect_tile, view, detector, finer), probes, threads))
        unseen = _sides(found[found[:, 4] >= CONFIDENT_SCORE]) * zoom < UNSEEN_SIDE_PX
        if unseen.sum() >= max(3, 0.1 * len(unseen)):
            return True
    return False


def _probe(view: View, zoom: float, box: np.ndarray) -> tuple[_Span, _Span]:
    def span(centre: float, length: int) -> _Span:
        start = int(max(0, min(centre * zoom - PROBE_PX / 2, length * zoom - PROBE_PX)))
        stop = min(start + PROBE_PX, math.ceil(length * zoom))
        return _Span(start, stop, (start + 12, stop - 12))  # a particle cut by the probe's edge would look small

    return span((box[0] + box[2]) / 2, view.pixels.shape[1]), span((box[1] + box[3]) / 2, view.pixels.shape[0])


def _spans(length: int) -> list[_Span]:
    count = max(1, math.ceil((length - OVERLAP_PX) / (TILE_PX - OVERLAP_PX)))
    reach = OVERLAP_PX // 2
    seams = [0, *(reach + round((length - OVERLAP_PX) * i / count / 16) * 16 for i in range(1, count)), length]
    # Neighbours both own a strip along their seam, or each could place a centre just on the other's side.
    return [
        _Span(max(0, low - reach), min(length, high + reach), (low - 3, high + 3))
        for low, high in itertools.pairwise(seams)
    ]


def _detect_tile(view: View, detector: Network, zoom: float, tile: tuple[_Span, _Span]) -> np.ndarray:
    across, down = tile
    width, height = across.stop - across.start, down.stop - down.start
    window = view.read(*(round(edge / zoom) for edge in (across.start, down.start, across.stop, down.stop)))
    grey = np.pad(resize(window, width, height), ((0, -height % 16), (0, -width % 16)))
    boxes, scores = detector(grey[None])
    boxes = np.minimum(boxes, (width, height) * 2) + (across.start, down.start) * 2
    x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
    owned = (across.owned[0] <= x) & (x <= across.owned[1]) & (down.owned[0] <= y) & (y <= down.owned[1])
    owned &= (boxes[:, 2:] - boxes[:, :2]).min(axis=1) >= 2
    return np.column_stack([boxes / zoom, scores])[owned]
