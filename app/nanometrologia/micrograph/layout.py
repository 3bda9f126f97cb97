"""Which part of an image shows the sample: all but the data bar, and the lettering over the rest."""

from typing import NamedTuple

import numpy as np

from nanometrologia.micrograph.databar import find_opaque_bar, find_transparent_bar
from nanometrologia.micrograph.lettering import Box, find_burnt_text
from nanometrologia.micrograph.model import Area
from nanometrologia.micrograph.pixels import stretched
from nanometrologia.micrograph.scale_bars import find_scale_bars

_MAX_SIDE = 4096  # a larger image is searched at every second pixel, or third...: its lettering is larger too
_MIN_SIDE = 32
_FROM_PIXELS = "data bar found in the pixels"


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
    grey = stretched(np.ascontiguousarray(coarse), float(coarse.min()), float(coarse.max()))
    if sample_rows is None:
        area = _beside_opaque_bar(grey, step, width, height) or area

    left, top = -(-area.left // step), -(-area.top // step)
    sample = np.ascontiguousarray(grey[top : area.bottom // step, left : area.right // step])
    lines, scale_bars = find_burnt_text(sample), find_scale_bars(sample)
    if sample.shape[0] >= height // step and sample.shape[1] >= width // step:
        row = find_transparent_bar(sample, lines, scale_bars, usual_bar_row and usual_bar_row // step)
        if row is not None and row > len(sample) / 2:
            area = Area(0, 0, width, row * step, _FROM_PIXELS)

    boxes = [*(line.box.grown(line.box.height // 2, line.box.height // 3) for line in lines), *scale_bars]
    boxes = [Box(*(step * edge for edge in box.moved(left, top))).grown(step, step) for box in boxes]
    mask = np.zeros(pixels.shape, bool)
    for box in boxes:
        if (box.top + box.bottom) / 2 < area.bottom:
            mask[box.slices] = True
    return Layout(area, mask if mask.any() else None)


def _beside_opaque_bar(grey: np.ndarray, step: int, width: int, height: int) -> Area | None:
    """A bar is at the bottom unless the image has been turned."""
    for quarter_turns in range(4):
        turned = np.rot90(grey, quarter_turns)
        if (row := find_opaque_bar(turned)) is not None:
            near, far = row * step - (step - 1), (len(turned) - row) * step
            edges = [(0, 0, width, near), (far, 0, width, height), (0, far, width, height), (0, 0, near, height)]
            return Area(*edges[quarter_turns], _FROM_PIXELS)
    return None
