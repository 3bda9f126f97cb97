"""The outlines of one image, as a label image or a black-and-white mask."""

import io

import numpy as np
import tifffile
from PIL import Image, PngImagePlugin
from scipy import ndimage
from skimage import measure

from nanometrologia.exports.importing.shapes import Outlines, Refusal, check_count

_MOST_STRAY = 0.1  # of the labelled pixels, outside the largest patch of their own value


def read_label_tiff(data: bytes, outlines: Outlines) -> None:
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        series = tiff.series[0]
        _check_label_shape(series.shape, outlines)
        _add_labels(series.asarray(), outlines)


def read_label_png(data: bytes, outlines: Outlines) -> None:
    # Not Image.open, whose own limit on pixels is below ours.
    picture: Image.Image = PngImagePlugin.PngImageFile(io.BytesIO(data))
    bands = len(picture.getbands())
    _check_label_shape(picture.size[::-1] + ((bands,) if bands > 1 else ()), outlines)
    _add_labels(np.asarray(picture), outlines)


def _check_label_shape(shape: tuple[int, ...], outlines: Outlines) -> None:
    if len(shape) != 2:
        raise Refusal(
            "it has colours or several planes. A label image has one plane, with one number for each particle"
        )
    outlines.check_size(width=shape[1], height=shape[0])


def _add_labels(labels: np.ndarray, outlines: Outlines) -> None:
    """Each value is a particle. When there is only one, each of its patches is."""
    if labels.min() < 0 or (labels.dtype.kind == "f" and (labels % 1 != 0).any()):
        raise Refusal("its values are not whole numbers from 0, so it is not a label image")
    patches = measure.label(labels.astype(np.uint32), connectivity=2)
    inside = patches > 0
    numbers, first, areas = np.unique(patches[inside], return_index=True, return_counts=True)
    values = labels[inside][first]
    if len(np.unique(values)) > 1:  # a numbered particle that another cuts in two is still one particle
        by_area = np.argsort(-areas, kind="stable")
        kept = by_area[np.unique(values[by_area], return_index=True)[1]]
        if areas[kept].sum() < (1 - _MOST_STRAY) * areas.sum():
            raise Refusal(
                f"its {len(kept):,} values fall into {len(numbers):,} separate patches, so it is not a label image. "
                "Give each particle a number of its own"
            )
        numbers = numbers[kept]
    check_count(len(numbers))
    boxes = ndimage.find_objects(patches)
    for number in numbers:
        rows, columns = boxes[number - 1]
        if (mask := patches[rows, columns] == number).shape == labels.shape:
            raise Refusal("one patch spans the whole image. The background must be 0, so invert the mask")
        outlines.add_mask(mask, columns.start, rows.start)
