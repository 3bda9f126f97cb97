"""Masks in which a seam of one pixel parts touching particles, with their classes as colours in a second image."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from nanometrologia.exports.importing.shapes import OutlineImportError, Outlines, Refusal
from nanometrologia.micrograph import Micrograph
from nanometrologia.particles import ParticleClass
from nanometrologia.validation.labelled import LabelledImage

_BY_CHANNEL: tuple[ParticleClass, ...] = ("unusable", "complete", "masked")  # red, green, blue
_STRAY_PX2 = 10  # a smaller patch is a slip of the pen
_SLIVER_PX2 = 50  # a smaller one is unusable whatever its colour


def read_seamed(micrograph: Micrograph, mask_path: Path, colours_path: Path) -> LabelledImage:
    """Only the rows that both images cover are labelled, so the analysed area ends with them."""
    outlines = Outlines((len(micrograph.pixels), micrograph.pixels.shape[1]))
    mask, colours = _read(mask_path, "L", outlines), _read(colours_path, "RGB", outlines)
    rows = min(len(mask), len(colours))
    patches, _ = ndimage.label(mask[:rows])
    widened = _with_seams_shared(patches)
    classes: list[ParticleClass] = []
    try:
        for number, box in enumerate(ndimage.find_objects(widened), 1):
            own = patches[box] == number
            if own.sum() >= _STRAY_PX2:
                outlines.add_mask(widened[box] == number, box[1].start, box[0].start)
                votes = (colours[box][own] > 127).sum(axis=0)
                classes.append(_BY_CHANNEL[votes.argmax()] if own.sum() >= _SLIVER_PX2 else "unusable")
    except Refusal as refusal:
        raise OutlineImportError(f"{mask_path} was not imported: {refusal}.") from None
    if rows < micrograph.area.bottom:
        micrograph = replace(micrograph, area=replace(micrograph.area, bottom=rows, source="the labelled rows"))
    return LabelledImage(micrograph, outlines.found, classes, coarse=True)


def _read(path: Path, mode: str, outlines: Outlines) -> np.ndarray:
    try:
        with Image.open(path) as picture:
            outlines.check_size(*picture.size)
            return np.asarray(picture.convert(mode))
    except Refusal as refusal:
        raise OutlineImportError(f"{path} was not imported: {refusal}.") from None
    except (OSError, Image.DecompressionBombError) as error:
        raise OutlineImportError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _with_seams_shared(patches: np.ndarray) -> np.ndarray:
    """The pixels of a seam go to its two sides in turn. Left out, they would shrink every particle that touches."""
    rows, columns = np.nonzero(ndimage.binary_dilation(patches) & (patches == 0))
    padded = np.pad(patches, 1)
    around = np.stack([padded[rows + down, columns + across] for down, across in ((0, 1), (1, 0), (1, 2), (2, 1))])
    one = around.max(axis=0)
    other = np.where(around == one, 0, around).max(axis=0)
    shared = patches.copy()
    shared[rows, columns] = np.where((rows + columns) % 2, other, one) * (other > 0)
    return shared
