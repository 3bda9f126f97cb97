"""Which part of an image shows the sample."""

import numpy as np

from nanometrologia.micrograph.databar import find_opaque_bar
from nanometrologia.micrograph.model import Area
from nanometrologia.micrograph.pixels import stretched


def find_layout(
    pixels: np.ndarray, sample_rows: int | None, usual_bar_row: int | None
) -> tuple[Area, np.ndarray | None]:
    height, width = pixels.shape
    if sample_rows is not None:
        return Area(0, 0, width, sample_rows, "data bar from the metadata"), None
    row = find_opaque_bar(stretched(pixels, float(pixels.min()), float(pixels.max())))
    return Area(0, 0, width, row or height, "data bar found in the pixels" if row else "whole image"), None
