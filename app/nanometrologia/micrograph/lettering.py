"""Lines of text, told from particles by shape: thin strokes, upright stems and a common baseline."""

from dataclasses import dataclass
from functools import cache, partial
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

_MIN_GLYPH_PX = 5
_MAX_GAP = 2.5  # between the glyphs of a line, in glyph heights
# Many lines that cover more than this of the frame above any bar are rows of ordered particles.
_MANY_LINES = 20
_MAX_TEXT_SHARE = 0.03
_CELL_PX = 48
_MAX_SPECKS_PER_PX2 = 0.035
_SQUARE = np.ones((3, 3), np.uint8)


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, x: int, y: int) -> "Box":
        """Larger on each side. It may pass the image's far edges, which slicing forgives, but not the near ones."""
        return Box(max(self.left - x, 0), max(self.top - y, 0), self.right + x, self.bottom + y)

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)


def enclosing(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label image, and for each label its left, top, width, height and area. Label 0 is the background."""
    # With the default algorithm, the statistics take three times as long.
    found = cv2.connectedComponentsWithStatsWithAlgorithm(mask.view(np.uint8), 8, cv2.CV_32S, cv2.CCL_BBDT)
    return found[1], found[2]


def box_of(stats: np.ndarray) -> Box:
    left, top, width, height = stats[:4].tolist()
    return Box(left, top, left + width, top + height)


@dataclass(frozen=True)
class Line:
    box: Box
    glyphs: int


def find_burnt_text(grey: np.ndarray) -> list[Line]:
    """Lines of white or black text over the sample."""
    max_height = max(20, len(grey) // 10)
    lines = []
    for ink in (grey >= 250, grey >= 200, grey <= 20):
        found = find_lines(grey, ink, min_glyphs=4, max_height=max_height)
        if len(found) < _MANY_LINES or _share_above_any_bar(found, grey.shape) < _MAX_TEXT_SHARE:
            lines += found
    return lines


def _share_above_any_bar(lines: list[Line], shape: tuple[int, ...]) -> float:
    covered = np.zeros(shape, bool)
    for line in lines:
        covered[line.box.slices] = True
    return float(covered[: shape[0] * 3 // 4].mean())


def find_panel_labels(grey: np.ndarray) -> list[Box]:
    """The large "a" or "(B)" that names a figure's panel: flat white or black glyphs in an upper corner."""
    height, width = grey.shape
    side = min(height, width) // 4
    found = []
    for left in (0, width - side):
        for corner in (grey[:side, left : left + side].copy(), ~grey[:side, left : left + side]):
            for box in find_glyphs(corner, corner >= 225, min_height=max(12, side / 8), max_height=side):
                is_upright = box.width < 1.5 * box.height
                is_outermost = max(box.top, side - box.right if left else box.left) < side / 2
                is_whole = box.left > 0 and box.right < side
                if is_upright and is_outermost and is_whole and _is_flat(corner[box.slices]):
                    found.append(box.moved(left, 0).grown(box.height // 3, box.height // 4))
    return found


def _is_flat(glyph: np.ndarray) -> bool:
    """Ink has one level and a sharp edge. The saturated part of a particle fades into the rest of it."""
    return bool(np.count_nonzero(glyph >= 245) > 0.72 * np.count_nonzero(glyph >= 190))


def find_glyphs(grey: np.ndarray, ink: np.ndarray, *, min_height: float = 0, max_height: int) -> list[Box]:
    """The shapes in the mask `ink` that may be glyphs. Alone, each is weak evidence."""
    if np.count_nonzero(ink.any(axis=1)) < max(min_height, _MIN_GLYPH_PX):
        return []
    labels, stats = components(ink)
    sized = _sized(stats, len(ink), max_height)
    tall = sized[stats[sized, 3] >= min_height].tolist()
    return [box_of(stats[label]) for label in tall if _is_glyph(grey, labels, stats, label)]


def find_lines(grey: np.ndarray, ink: np.ndarray, *, min_glyphs: int, max_height: int) -> list[Line]:
    """The runs of at least `min_glyphs` glyphs on one baseline in the mask `ink`. Runs may overlap."""
    if not ink.any():
        return []
    labels, stats = components(np.ascontiguousarray(ink))
    left, top, width, height, area = stats.T
    candidates = _sized(stats, len(ink), max_height)
    candidates = candidates[~_lie_in_noise(stats, ink.shape)[candidates]]
    candidates = candidates[np.argsort(left[candidates])]
    baselines = (top + height)[candidates]
    slack = 1 + height[candidates] // 25

    is_glyph = cache(partial(_is_glyph, grey, labels, stats))

    def runs(members: np.ndarray) -> list[np.ndarray]:
        if len(members) < min_glyphs:
            return []
        before, after = members[:-1], members[1:]
        taller, shorter = np.maximum(height[before], height[after]), np.minimum(height[before], height[after])
        breaks = (left[after] - (left + width)[before] > _MAX_GAP * taller) | (taller > 1.7 * shorter)
        ends = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(members)]])
        return [members[ends[run] : ends[run + 1]] for run in np.flatnonzero(np.diff(ends) >= min_glyphs)]

    on_baseline = (candidates[np.abs(baselines - baseline) <= slack] for baseline in np.unique(baselines))
    neighbours = {tuple(run.tolist()) for members in on_baseline for run in runs(members)}
    lines = set()
    for members in neighbours:
        for run in runs(np.array(list(filter(is_glyph, members)))):
            glyphs = [box_of(stats[label]) for label in run]
            box = enclosing(glyphs)
            if is_typeset(glyphs) and _stands_clear(ink, box, area[run].sum()) and not _are_rims(ink, glyphs):
                lines.add(Line(box, len(run)))
    return sorted(lines, key=lambda line: (line.box, line.glyphs))


def is_typeset(glyphs: list[Box]) -> bool:
    """Whether these shapes stand close together, side by side, and on few enough levels to be letters."""
    lefts, tops, rights, bottoms = np.array(sorted(glyphs)).T
    height = median((bottoms - tops).tolist())
    gaps = lefts[1:] - rights[:-1]
    if median(gaps.tolist()) > 0.8 * height or np.mean(gaps < -0.15 * height) > 0.2:
        return False
    same_top, same_bottom = (np.abs(edge - edge[:, None]) <= 1 + height // 25 for edge in (tops, bottoms))
    if len(glyphs) == 3:  # "1 µm": the m shares its baseline with the 1 and its top with the µ
        return bool((same_top.sum(axis=1) > 1)[1:].all() and same_bottom[0, 2])
    return bool(np.mean((same_top & same_bottom).sum(axis=1) > 1) >= 0.5 and np.mean(same_top.sum(axis=1) > 1) >= 0.8)


def _sized(stats: np.ndarray, image_height: int, max_height: int) -> np.ndarray:
    _, top, width, height, _ = stats[1:].T
    is_whole = (top > 0) & (top + height < image_height)  # whatever the frame cuts lines up along it
    return 1 + np.flatnonzero(is_whole & (height >= _MIN_GLYPH_PX) & (height <= max_height) & (width <= 3 * height))


def _lie_in_noise(stats: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """For each label, whether specks crowd round it. In a large field of noise, some shapes line up by chance."""
    left, top, _, height, _ = stats[1:].T
    rows, columns = (max(side // _CELL_PX, 1) for side in shape)
    cells = top.astype(np.int64) * rows // shape[0] * columns + left.astype(np.int64) * columns // shape[1]
    specks = np.bincount(cells, height < _MIN_GLYPH_PX)
    return np.append(False, specks[cells] > _MAX_SPECKS_PER_PX2 * shape[0] * shape[1] / (rows * columns))


def _is_glyph(image: np.ndarray, labels: np.ndarray, stats: np.ndarray, label: int) -> bool:
    box = box_of(stats[label])
    window, height = box.grown(3, 3).slices, box.height
    grey, shape = image[window], labels[window] == label
    mask = shape.view(np.uint8)
    # Strokes are thin beside the glyph's height; a particle is not.
    stroke, area = max(3, round(0.3 * height) + 1), int(stats[label, 4])
    if cv2.countNonZero(cv2.erode(mask, np.ones((stroke, stroke), np.uint8), borderValue=0)) > 0.03 * area:
        return False
    # Ink stands out on every side. A particle's bright rim fades towards its inside.
    near = cv2.dilate(mask, _SQUARE)
    around = grey[cv2.dilate(near, _SQUARE) > near]
    level = int(grey[shape].sum()) / area
    return around.size > 0 and np.count_nonzero(np.abs(around - level) > 50) / around.size > 0.7


def _are_rims(ink: np.ndarray, glyphs: list[Box]) -> bool:
    """Whether nearly all are circles, as the rims of spheres in an ordered layer are and the letters of a word not."""

    def is_circle(box: Box) -> bool:
        if not 0.85 < box.width / box.height < 1.18:
            return False
        radii = np.hypot(*(np.argwhere(ink[box.slices]) - (np.array([box.height, box.width]) - 1) / 2).T)
        return bool(radii.max() < 0.28 * (box.height + box.width) and radii.min() > 0.2 * box.height)

    return sum(map(is_circle, glyphs)) > 0.8 * len(glyphs)


def _stands_clear(ink: np.ndarray, box: Box, glyph_area: int) -> bool:
    """Text has room around it; specks of noise that happen to line up have not."""
    margin = max(2, box.height // 4)
    return bool(np.count_nonzero(ink[box.grown(0, margin).slices]) < 1.8 * glyph_area)
