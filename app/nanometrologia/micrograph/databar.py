"""An opaque data bar, found in the pixels: a band of one flat level that carries text."""

import numpy as np

from nanometrologia.micrograph.lettering import Box, enclosing, find_lines

_MAX_SHARE = 0.35  # of the image's height
_FLAT = 3  # grey levels within which a background counts as one level
_MIN_ROWS = 8


def find_opaque_bar(grey: np.ndarray, *, flipped: bool = False) -> int | None:
    """The first row of a bar in the lower part of an 8-bit image. `flipped` says that its text is upside down."""
    height, width = grey.shape
    start = int(height * (1 - _MAX_SHARE))
    lower = grey[start:]
    columns = np.sort(lower[:, :: 1 + width // 256], axis=1, kind="stable")
    levels = columns[:, columns.shape[1] // 2].astype(np.int16)
    flat_share = np.mean(np.abs(columns - levels[:, None]) <= _FLAT, axis=1)
    blank = flat_share > 0.7
    values, counts = np.unique(levels[blank], return_counts=True)
    for level in values[np.argsort(-counts)][:2]:
        share = np.mean(np.abs(columns - level) <= _FLAT, axis=1)
        for top, bottom in _runs(share > 0.15):
            band = lower[top:bottom]
            if bottom - top < _MIN_ROWS or share[top:bottom].max() <= 0.7:
                continue
            if (text := _text(band, int(level), flipped)) is not None:
                return start + _top_edge(lower, share, flat_share, text.moved(0, top))
    return None


def _runs(rows: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def _text(band: np.ndarray, level: int, flipped: bool) -> Box | None:
    band = np.ascontiguousarray(band[::-1] if flipped else band)
    contrast = np.abs(band.astype(np.int16) - level)
    lines = find_lines(band, contrast > max(50, 0.4 * contrast.max()), min_glyphs=4, max_height=len(band))
    lines = [line for line in lines if np.mean(contrast[line.box.grown(2, 2).slices] <= 4 * _FLAT) > 0.25]
    if not lines:
        return None
    box = enclosing([line.box for line in lines])
    if box.width < 0.15 * band.shape[1]:
        return None
    return Box(box.left, len(band) - box.bottom, box.right, len(band) - box.top) if flipped else box


def _top_edge(lower: np.ndarray, share: np.ndarray, flat_share: np.ndarray, text: Box) -> int:
    row = text.top
    while row > 0 and share[row - 1] > 0.5 * np.median(share[text.top : text.bottom]):
        row -= 1
    while row > 0 and flat_share[row - 1] > 0.9 and text.top - row < text.height:
        row -= 1
    return row
