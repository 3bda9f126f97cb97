"""Lines of text, told from particles by shape: thin strokes, upright stems and a common baseline."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

_MIN_GLYPH_PX = 5
_MAX_GAP = 2.5  # between the glyphs of a line, in glyph heights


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

    def moved(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)


def enclosing(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label image, and for each label its left, top, width, height and area. Label 0 is the background."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels, stats


def box_of(stats: np.ndarray) -> Box:
    left, top, width, height = map(int, stats[:4])
    return Box(left, top, left + width, top + height)


@dataclass(frozen=True)
class Line:
    box: Box
    glyphs: int


def find_lines(grey: np.ndarray, ink: np.ndarray, *, min_glyphs: int, max_height: int) -> list[Line]:
    """The runs of at least `min_glyphs` glyphs on one baseline in the mask `ink`. Runs may overlap."""
    if not ink.any():
        return []
    labels, stats = components(np.ascontiguousarray(ink))
    left, top, width, height, area = stats.T
    sized = (height >= _MIN_GLYPH_PX) & (height <= max_height) & (width <= 3 * height)
    sized[0] = False
    candidates = np.flatnonzero(sized)
    candidates = candidates[np.argsort(left[candidates])]
    baselines = (top + height)[candidates]
    slack = 1 + height[candidates] // 25

    @cache
    def is_glyph(label: int) -> bool:
        window = box_of(stats[label]).grown(3, 3).slices
        return _is_glyph(grey[window], labels[window] == label, int(height[label]))

    def runs(members: np.ndarray) -> list[np.ndarray]:
        if len(members) < min_glyphs:
            return []
        before, after = members[:-1], members[1:]
        taller, shorter = np.maximum(height[before], height[after]), np.minimum(height[before], height[after])
        breaks = (left[after] - (left + width)[before] > _MAX_GAP * taller) | (taller > 1.7 * shorter)
        return [run for run in np.split(members, np.flatnonzero(breaks) + 1) if len(run) >= min_glyphs]

    lines = set()
    for baseline in np.unique(baselines):
        for neighbours in runs(candidates[np.abs(baselines - baseline) <= slack]):
            for run in runs(neighbours[[is_glyph(label) for label in neighbours]]):
                box = enclosing([box_of(stats[label]) for label in run])
                if _stands_clear(ink, box, area[run].sum()):
                    lines.add(Line(box, len(run)))
    return sorted(lines, key=lambda line: line.box)


def _is_glyph(grey: np.ndarray, shape: np.ndarray, height: int) -> bool:
    mask = shape.view(np.uint8)
    square = np.ones((3, 3), np.uint8)
    # Strokes are thin beside the glyph's height; a particle is not.
    stroke = max(3, round(0.3 * height) + 1)
    if np.count_nonzero(cv2.erode(mask, np.ones((stroke, stroke), np.uint8), borderValue=0)) > 0.03 * mask.sum():
        return False
    # Ink stands out on every side. A particle's bright rim fades towards its inside.
    near = cv2.dilate(mask, square)
    around = grey[cv2.dilate(near, square) > near]
    return around.size > 0 and np.mean(np.abs(around - grey[shape].mean()) > 50) > 0.7


def _stands_clear(ink: np.ndarray, box: Box, glyph_area: int) -> bool:
    """Text has room around it; specks of noise that happen to line up have not."""
    margin = max(2, box.height // 4)
    return np.count_nonzero(ink[box.grown(0, margin).slices]) < 1.8 * glyph_area
