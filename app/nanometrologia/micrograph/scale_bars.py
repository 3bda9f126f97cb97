"""Scale bars that are burnt into an 8-bit image, with their labels."""

import cv2
import numpy as np

from nanometrologia.micrograph.lettering import Box, box_of, components, enclosing, find_glyphs, is_typeset

_CONTRAST = 40
_RIPPLE = 20  # what JPEG compression leaves along a drawn line
_MAX_CANDIDATES = 30


def find_scale_bars(grey: np.ndarray) -> list[Box]:
    """Boxes around each bar and its label.

    A bar is a level, straight, horizontal line with sharp edges. A saturated rod can come close to that, so a bar
    must either have a label or be a rectangle.
    """
    found = []
    for image in (grey, ~grey):
        for bar in _bright_lines(image):
            glyphs = _label(image, bar) if bar.height >= 4 or _is_free(image, bar) else []
            if glyphs or _is_rectangle(image, bar):
                found.append(_with_plate(grey, enclosing([_with_ends(image, bar), *glyphs])))
    return found


def _bright_lines(image: np.ndarray) -> list[Box]:
    height, width = image.shape
    length, thickness = max(20, width // 50) | 1, max(9, height // 25) | 1
    # Five columns of a line's length rule out nearly every row, at a fraction of the cost.
    columns = np.hstack([image[:, :: length // 5], image[:, -1:]])
    rows = _line_centres(columns, 5, thickness).max(axis=1) > 0
    if not rows.any():
        return []
    near = np.convolve(rows, np.ones(2 * thickness - 1))[thickness - 1 :][:height] > 0
    centres = _line_centres(image[near], length, thickness) & rows[near, None]
    # One blank row is enough to keep two lines apart.
    filled = centres.any(axis=1)
    if not filled.any():
        return []
    kept = filled | np.roll(filled, 1)
    _, stats = components(cv2.dilate(centres[kept], np.ones((1, length), np.uint8)))
    stats[:, 1] = np.flatnonzero(near)[kept][stats[:, 1]]
    _, _, widths, heights, areas = stats.T
    straight = (widths >= 4 * heights) & (widths < 0.8 * width) & (areas > 0.75 * widths * heights)
    labels = [label for label in np.argsort(-widths, kind="stable") if label and straight[label]]
    bars = (box_of(stats[label]) for label in labels[:_MAX_CANDIDATES])
    return [bar for bar in bars if _edge_share(image, bar, 2) > 0.8]


def _line_centres(image: np.ndarray, length: int, thickness: int) -> np.ndarray:
    """1 at the middle of each bright, level run of this length that stands out in a band thinner than `thickness`."""
    along, across = np.ones((1, length), np.uint8), np.ones((thickness, 1), np.uint8)
    lowest = cv2.erode(image, along)
    level = (cv2.subtract(cv2.dilate(image, along), lowest) <= _RIPPLE) & (lowest > 170)
    raised = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, across) > _CONTRAST
    return cv2.erode(raised.view(np.uint8), along) & level


def _edge_share(image: np.ndarray, bar: Box, within: int) -> float:
    """The share of the bar's length along which both of its edges fall within this many rows."""
    if bar.top < within or bar.bottom + within > len(image):
        return 0.0
    columns = bar.slices[1]
    above = image[bar.top - within : bar.top, columns].min(axis=0)
    below = image[bar.bottom : bar.bottom + within, columns].min(axis=0)
    return float(np.mean(np.maximum(above, below) < np.median(image[bar.slices]) - _CONTRAST))


def _is_rectangle(image: np.ndarray, bar: Box) -> bool:
    """Drawn to the pixel; or, if softened by resampling, still square-cornered and near the image's edge."""
    if bar.height < 2 or bar.width < max(30, 6 * bar.height):
        return False
    ink = _ink(image, bar, bar.grown(3, 3), 0.5)
    lengths = ink.sum(axis=1)
    lengths = lengths[lengths > 0.5 * bar.width]
    if lengths.size < 2 or np.ptp(lengths) > 1 or ink.sum() > 1.05 * lengths.sum():
        return False
    is_exact = np.ptp(image[bar.slices]) == 0 and _edge_share(image, bar, 1) > 0.9
    return is_exact or (bar.top > 0.8 * len(image) and lengths.size >= 3)


def _ink(image: np.ndarray, bar: Box, window: Box, depth: float) -> np.ndarray:
    """The pixels within `depth` of the way from the bar's level to that of its surroundings."""
    level, part = np.median(image[bar.slices]), image[window.slices]
    return part >= level - depth * max(level - np.median(part), _CONTRAST)


def _is_free(image: np.ndarray, bar: Box) -> bool:
    """A particle's straight rim goes on around the particle; a bar ends, at most in upright strokes."""
    window = bar.grown(bar.width // 2, bar.width // 2)
    labels, stats = components(_ink(image, bar, window, 0.3))
    own = labels[bar.moved(-window.left, -window.top).slices]
    shape = labels == own.max()
    rows = np.flatnonzero(shape.sum(axis=1) > 0.5 * bar.width)
    return rows.size > 0 and rows[-1] - rows[0] < bar.height + 2 and stats[own.max(), 2] < 1.3 * bar.width + 4


def _label(image: np.ndarray, bar: Box) -> list[Box]:
    """The glyphs of the text beside the bar, or none."""
    reach = max(30, max(image.shape) // 8)
    window = bar.grown(2 * reach, reach)
    best: list[Box] = []
    for depth in (0.5, 0.2):  # thin smooth strokes never reach the ink's level; a bright sample nearly does
        found = find_glyphs(image[window.slices], _ink(image, bar, window, depth), max_height=min(reach, bar.width))
        for word in _words(sorted(glyph.moved(window.left, window.top) for glyph in found)):
            text = enclosing(word)
            near = bar.grown(2 * text.height, 2 * text.height)
            if len(word) > max(2, len(best)) and text.overlaps(near) and is_typeset(word):
                best = word
    return [box.grown(box.height // 2, box.height // 4) for box in best]


def _words(glyphs: list[Box]) -> list[list[Box]]:
    """Chains of neighbours from left to right. Unlike a `Line`, a chain takes in glyphs below the baseline."""
    words: list[list[Box]] = []
    for glyph in glyphs:
        word = next((word for word in reversed(words) if _follows(word[-1], glyph)), None)
        if word is None:
            words.append([glyph])
        else:
            word.append(glyph)
    return words


def _follows(a: Box, b: Box) -> bool:
    taller, shorter = max(a.height, b.height), min(a.height, b.height)
    shared_rows = min(a.bottom, b.bottom) - max(a.top, b.top)
    return taller < 1.8 * shorter and shared_rows > 0.5 * shorter and b.left - a.right < 1.2 * taller


def _with_ends(image: np.ndarray, bar: Box) -> Box:
    """The bar with the upright strokes that close it."""
    window = bar.grown(6, max(8, len(image) // 30))
    row = (bar.top + bar.bottom) // 2 - window.top
    ink = _ink(image, bar, window, 0.3)
    up, down = (int(np.logical_and.accumulate(part).sum(axis=0).max()) for part in (ink[row::-1], ink[row:]))
    return enclosing([bar, Box(bar.left, window.top + row + 1 - up, bar.right, window.top + row + down)]).grown(4, 1)


def _with_plate(grey: np.ndarray, box: Box) -> Box:
    """The whole of the flat rectangle that the bar and its label stand on, if there is one."""
    window = box.grown(box.width // 2 + 10, box.height + 10)
    part = grey[window.slices]
    labels, stats = components(np.abs(part - np.median(grey[box.slices])) <= 3)
    counts = np.bincount(labels[box.moved(-window.left, -window.top).slices].ravel(), minlength=2)
    if (label := 1 + int(np.argmax(counts[1:]))) >= len(stats) or counts[label] < 0.3 * counts.sum():
        return box
    plate = box_of(stats[label])
    if stats[label, 4] < 0.5 * plate.width * plate.height or plate.height == len(part):
        return box
    return enclosing([box, plate.moved(window.left, window.top).grown(3, 3)])
