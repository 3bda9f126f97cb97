"""Which part of an image shows the sample: all but the data bar, and the lettering over the rest."""

from typing import NamedTuple

import numpy as np

from nanometrologia.micrograph.databar import find_opaque_bar, find_transparent_bar
from nanometrologia.micrograph.lettering import Box, Line, find_burnt_text, find_panel_labels
from nanometrologia.micrograph.model import Area
from nanometrologia.micrograph.pixels import level_range, stretched
from nanometrologia.micrograph.scale_bars import find_scale_bars

_MAX_SIDE = 4096  # a larger image is searched at every second pixel, or third...: its lettering is larger too
_MIN_SIDE = 32


class Layout(NamedTuple):
    area: Area
    lettering: np.ndarray | None


def find_layout(pixels: np.ndarray, sample_rows: int | None, usual_bar_row: int | None) -> Layout:
    """`sample_rows` and `usual_bar_row` are what the metadata knows of the data bar."""
    height, width = pixels.shape
    area = Area(0, 0, width, height, "whole image")
    if sample_rows is not None:
        area = Area(0, 0, width, sample_rows, "data bar from the metadata")
    step = -(-max(height, width) // _MAX_SIDE)
    coarse = pixels[::step, ::step]
    if min(coarse.shape) < _MIN_SIDE:
        return Layout(area, None)
    grey = stretched(np.ascontiguousarray(coarse), *level_range(coarse))
    sample, boxes = Box(0, 0, grey.shape[1], len(grey)), None
    if sample_rows is not None:
        sample = sample._replace(bottom=max(sample_rows // step, 1))
    else:
        beside_bar, boxes = _beside_bar(grey, usual_bar_row and usual_bar_row // step)
        if beside_bar != sample:
            sample = beside_bar
            left, top, right, bottom = (edge * step for edge in sample)
            # The bar may start anywhere between two of the rows that were searched.
            right, bottom = (
                edge if edge >= side else edge - step + 1 for edge, side in [(right, width), (bottom, height)]
            )
            area = Area(left, top, min(right, width), min(bottom, height), "data bar found in the pixels")

    if boxes is None:
        inside = np.ascontiguousarray(grey[sample.slices])
        boxes = [box.moved(sample.left, sample.top) for box in _Marks.of(inside).boxes]
    if not boxes:
        return Layout(area, None)
    mask = np.zeros(pixels.shape, bool)
    for box in boxes:
        mask[Box(*(step * edge for edge in box)).grown(step, step).slices] = True
    return Layout(area, mask)


class _Marks(NamedTuple):
    lines: list[Line]
    scale_bars: list[Box]
    panel_labels: list[Box]

    @classmethod
    def of(cls, grey: np.ndarray) -> "_Marks":
        return cls(find_burnt_text(grey), find_scale_bars(grey), find_panel_labels(grey))

    @property
    def boxes(self) -> list[Box]:
        text = (line.box.grown(line.box.height // 2, line.box.height // 3) for line in self.lines)
        return [*text, *self.scale_bars, *self.panel_labels]


def _beside_bar(grey: np.ndarray, usual_row: int | None) -> tuple[Box, list[Box] | None]:
    """The sample, and the marks on it if they have been searched for. A bar is at the bottom unless it was turned."""
    for turns in range(4):
        turned = np.rot90(grey, turns)
        if (row := find_opaque_bar(turned)) is not None:
            return _turned_back(Box(0, 0, turned.shape[1], row), turned.shape, turns), None
    boxes = []
    # No instrument writes over a frame that is taller than wide, so such a one may be lying on its side.
    for turns in (0, 1, 3) if len(grey) > grey.shape[1] else (0,):
        turned = np.ascontiguousarray(np.rot90(grey, turns))
        marks = _Marks.of(turned)
        row = find_transparent_bar(turned, marks.lines, marks.scale_bars, None if turns else usual_row)
        if row is not None and row > len(turned) / 2:
            above = [_turned_back(box, turned.shape, turns) for box in marks.boxes if box.top + box.bottom < 2 * row]
            return _turned_back(Box(0, 0, turned.shape[1], row), turned.shape, turns), above
        boxes += [_turned_back(box, turned.shape, turns) for box in marks.boxes]
    return Box(0, 0, grey.shape[1], len(grey)), boxes


def _turned_back(box: Box, shape: tuple[int, ...], turns: int) -> Box:
    """Where a box in `np.rot90(image, turns)`, which has this shape, lies in the image."""
    height, width = shape
    for _ in range(turns):
        box = Box(max(height - box.bottom, 0), box.left, height - box.top, box.right)
        height, width = width, height
    return box
