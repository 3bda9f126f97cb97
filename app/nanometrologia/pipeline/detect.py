"""Boxes around particles of any size, in an image of any size.

The detector knows particles of about 10 to 110 px. It runs on ever finer levels of a pyramid, until the median particle
has a working size and a look at finer levels finds nothing smaller. How many small particles it finds depends on that
size, so the last level is not tied to a halving: an enlarged copy is then seen at nearly the same scale.
"""

import math
from functools import partial

import numpy as np

from nanometrologia.pipeline.boxes import centres, merged, sides
from nanometrologia.pipeline.runtime import Network, in_parallel
from nanometrologia.pipeline.tiles import GRID_PX, Span, Tile, dim_contrast, islands, tiles_of
from nanometrologia.pipeline.view import View

HALVINGS = (1 / 8, 1 / 4, 1 / 2, 1.0)
MOST_ZOOM = 2.0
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
LEAST_CONFIDENT = 3
MOST_FAIR_PARTS = 1.12


def detect(view: View, detector: Network, least_score: float, threads: int) -> np.ndarray:
    """(boxes, 5): left, top, right and bottom in the view's pixels, and the score. Some are duplicates."""
    height, width = view.pixels.shape
    zoom = next(level for level in HALVINGS if level == 1 or min(height, width) * level >= 32)
    boxes: list[np.ndarray] = []
    found = np.empty((0, 5))
    while True:
        found = _level(view, detector, zoom, found, threads)
        finer = _next_zoom(view, detector, zoom, found, threads)
        found = found[(found[:, 4] >= least_score) & (sides(found) * zoom <= LARGEST_SIDE_PX)]
        if finer <= zoom:
            return np.concatenate([*boxes, found])
        boxes.append(found[sides(found) * finer >= HANDOVER_SIDE_PX])
        zoom = finer


def _level(view: View, detector: Network, zoom: float, coarser: np.ndarray, threads: int) -> np.ndarray:
    """Bare substrate is left out, but not on a reduced level, where a particle may be too small to stand out."""
    tiles, confident = tiles_of(view, zoom), coarser[coarser[:, 4] >= CONFIDENT_SCORE]
    if zoom > 1 / 2 and len(confident) >= LEAST_CONFIDENT:
        occupied = partial(islands, view, coarser, dim_contrast(view, confident))
        tiles = [island for parts in in_parallel(occupied, tiles, threads) for island in parts]
    return _in_tiles(view, detector, tiles, threads)


def _next_zoom(view: View, detector: Network, zoom: float, found: np.ndarray, threads: int) -> float:
    """No more than `zoom` when this level is fine enough."""
    confident = found[found[:, 4] >= CONFIDENT_SCORE]
    if len(confident) < LEAST_CONFIDENT:
        return min(2 * zoom, 1.0)
    sides_px = sides(confident) * zoom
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
    smallest = seen[np.argsort(sides(seen), kind="stable")[: 2 + len(seen) // 400]]
    for finer in (level for level in HALVINGS if level > 1.4 * zoom):
        found = _in_tiles(view, detector, [_probe(view, finer, centre) for centre in centres(smallest)], threads)
        unseen = sides(found[found[:, 4] >= CONFIDENT_SCORE]) * zoom < UNSEEN_SIDE_PX
        if unseen.sum() >= max(3, 0.1 * len(unseen)):
            return True
    return False


def _probe(view: View, zoom: float, centre: np.ndarray) -> Tile:
    def span(middle: float, length: int) -> Span:
        start = int(max(0, min(middle * zoom - PROBE_PX / 2, length * zoom - PROBE_PX)))
        stop = min(start + PROBE_PX, math.ceil(length * zoom))
        return Span(start, stop, (start + 12, stop - 12))  # a particle cut by the probe's edge would look small

    return Tile(zoom, span(centre[0], view.pixels.shape[1]), span(centre[1], view.pixels.shape[0]))


def _in_tiles(view: View, detector: Network, tiles: list[Tile], threads: int) -> np.ndarray:
    """A thread for each tile wastes least. All threads share a tile only where it is more than one's fair part."""
    tiles = sorted(tiles, key=lambda tile: -tile.area)
    boxes, remaining = [np.empty((0, 5))], sum(tile.area for tile in tiles)
    while tiles and tiles[0].area > MOST_FAIR_PARTS * remaining / threads:
        remaining -= tiles[0].area
        boxes.append(_in_tile(view, detector, tiles.pop(0)))
    return np.concatenate([*boxes, *in_parallel(partial(_in_tile, view, detector.on_one_thread), tiles, threads)])


def _in_tile(view: View, detector: Network, tile: Tile) -> np.ndarray:
    grey = tile.grey(view)
    height, width = grey.shape
    boxes, scores = detector(np.pad(grey, ((0, -height % GRID_PX), (0, -width % GRID_PX)))[None])
    boxes = np.column_stack([np.minimum(boxes, (width, height) * 2), scores])
    return tile.owned(merged(boxes[(boxes[:, 2:4] - boxes[:, :2]).min(axis=1) >= 2]))
