"""The data bar, found in the pixels of an 8-bit image."""

from itertools import pairwise

import numpy as np

from nanometrologia.micrograph.lettering import Box, Line, box_of, components, enclosing, find_glyphs, find_lines

_MAX_SHARE = 0.35  # of the image's height
_TRANSPARENT_SHARE = 0.15
_FLAT = 3  # grey levels within which a background counts as one level
_MIN_ROWS = 8
_WIDE = 0.3  # text across this share of the width is more than a scale bar's label


def find_opaque_bar(grey: np.ndarray) -> int | None:
    """The first row of a band of one flat level that carries text, in the lower part of the image.

    The text is what tells a bar from a black or saturated strip of sample.
    """
    height, width = grey.shape
    start = int(height * (1 - _MAX_SHARE))
    lower = grey[start:]
    columns = lower[:, :: 1 + width // 256].astype(np.int16, order="C")
    levels = np.sort(columns, axis=1)[:, columns.shape[1] // 2]
    flat_share = np.mean(np.abs(columns - levels[:, None]) <= _FLAT, axis=1)
    values, counts = np.unique(levels[flat_share > 0.7], return_counts=True)
    for level in values[np.argsort(-counts, kind="stable")][:3]:
        share = np.mean(np.abs(columns - level) <= _FLAT, axis=1)
        for top, bottom in _runs(_bridged(share > 0.1, 2 + width // 500)):
            if bottom - top < _MIN_ROWS or share[top:bottom].max() <= 0.7:
                continue
            lines = [box.moved(0, top) for box in _text_on(lower[top:bottom], int(level))]
            if not lines and _starts_sharply(share, top) and bottom > len(lower) - height / 20:
                lines = [box.moved(0, top) for box in _small_print(lower[top:bottom], int(level))]
            if lines and (row := _top_edge(share, flat_share, lines, width)) is not None:
                return start + row
    return None


def find_transparent_bar(
    grey: np.ndarray, lines: list[Line], scale_bars: list[Box], usual_row: int | None
) -> int | None:
    """The first row of a strip of lettering that is written straight over the bottom of the sample."""
    height, width = grey.shape
    if usual_row is not None:
        slack = 2 + height // 200
        if any(box.top >= usual_row - slack for box in [*(line.box for line in lines), *scale_bars]):
            return usual_row
    limit = height * (1 - _TRANSPARENT_SHARE)
    low = [box for box in [*(line.box for line in lines), *scale_bars] if box.top > limit]
    if not low:
        return None
    # One line or scale bar shows which rows to search for the words that were too short to be sure of.
    known = enclosing(low)
    top = known.grown(0, 3).top
    strip = np.ascontiguousarray(grey[top : known.bottom + known.height // 3 + 3])
    found = (find_glyphs(strip, strip >= level, max_height=len(strip)) for level in (250, 200))
    glyphs = _on_baselines(max(found, key=len))
    if max(len(glyphs), _glyph_count([line for line in lines if line.box.top > limit])) < 8:
        return None
    text = enclosing([*low, *(glyph.moved(0, top) for glyph in glyphs)])
    if text.width < _WIDE * width:
        return None
    # The scale bar or its ticks stand a little above the text.
    reach = text.grown(0, max(box.height for box in low)).top
    _, stats = components(grey[reach : text.top] >= 220)
    marks = [box_of(mark).moved(0, reach) for mark in stats[1:] if mark[4] >= max(12, 0.7 * mark[2] * mark[3])]
    ticks = [mark for mark in marks if sum(abs(mark.top - other.top) <= 1 for other in marks) >= 5]
    return min(box.top for box in [text, *ticks, *(mark for mark in marks if mark.width > 8 * mark.height)])


def _glyph_count(lines: list[Line]) -> int:
    """The same text may have been found at several thresholds."""
    apart: list[Line] = []
    for line in sorted(lines, key=lambda line: -line.glyphs):
        if not any(line.box.overlaps(other.box) for other in apart):
            apart.append(line)
    return sum(line.glyphs for line in apart)


def _on_baselines(marks: list[Box]) -> list[Box]:
    """Those that end on the same row as three others."""
    bottoms = np.array([mark.bottom for mark in marks[:500]])
    return [mark for mark in marks[:500] if np.count_nonzero(np.abs(bottoms - mark.bottom) <= 1) >= 4]


def _runs(rows: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def _bridged(rows: np.ndarray, gap: int) -> np.ndarray:
    """With short gaps filled: the rules between a bar's lines of text."""
    rows = rows.copy()
    for (_, stop), (start, _) in pairwise(_runs(rows)):
        rows[stop:start] = start - stop <= gap
    return rows


def _text_on(band: np.ndarray, level: int) -> list[Box]:
    """The lines of text that stand on this background."""
    band = np.ascontiguousarray(band)
    contrast = np.abs(band.astype(np.int16) - level)
    lines = find_lines(band, contrast > max(50, 0.4 * contrast.max()), min_glyphs=4, max_height=len(band))
    return [line.box for line in lines if np.mean(contrast[line.box.grown(2, 2).slices] <= 4 * _FLAT) > 0.25]


def _small_print(band: np.ndarray, level: int) -> list[Box]:
    """Text that was shrunk until its letters ran together: many low marks, with blank rows between their lines."""
    ink = np.abs(band.astype(np.int16) - level) > 50
    _, stats = components(ink)
    marks = [box_of(mark) for mark in stats[1:] if 3 <= mark[3] <= min(12, len(band) / 2)]
    in_rows = _on_baselines(marks)
    return in_rows if len(in_rows) >= max(8, 0.6 * len(marks)) else []


def _starts_sharply(share: np.ndarray, row: int) -> bool:
    return share[row : row + 3].max() - share[max(row - 3, 0) : row + 1].min() > 0.5


def _top_edge(share: np.ndarray, flat_share: np.ndarray, lines: list[Box], width: int) -> int | None:
    """`share` is each row's share of the bar's level, and `flat_share` that of its own commonest level."""
    text = enclosing(lines)
    glyph_height = max(line.height for line in lines)
    row = text.top
    while row > 0 and share[row - 1] > 0.5 * np.median(share[text.top : text.bottom]):
        row -= 1
    if _starts_sharply(share, row) and text.top - row < 5 * glyph_height and text.width > 0.15 * width:
        frame = row
        while frame > 0 and flat_share[frame - 1] > 0.9 and row - frame <= glyph_height // 2:
            frame -= 1
        return frame if row - frame <= glyph_height // 2 else row  # any thicker, and it is a featureless sample
    if text.width < _WIDE * width:
        return None
    # The sample has the bar's own level, so the edge shows only where it cuts a particle.
    blank = share >= share[text.grown(0, glyph_height).slices[0]].max() - 0.005
    edges = [start for start, _ in _runs(blank) if 0 <= text.top - start <= 2 * glyph_height]
    return min(edges, default=max(text.top - glyph_height // 2, 0))
