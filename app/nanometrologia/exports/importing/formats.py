"""One reader for each program's file of outlines."""

import io
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from xml.etree import ElementTree

import numpy as np
import roifile
import shapely
import tifffile
from PIL import Image, PngImagePlugin
from scipy import ndimage
from skimage import measure

from nanometrologia.exports.importing.shapes import MAX_OUTLINES, Outlines, Refusal
from nanometrologia.exports.names import stem

_Entry = TypeVar("_Entry")
_ROI = roifile.ROI_TYPE


def read_roi(data: bytes, outlines: Outlines, image_name: str) -> None:
    """An ImageJ selection. Lines, points and text enclose nothing and are passed over."""
    roi = roifile.ImagejRoi.frombytes(data)
    if roi.subtype in (roifile.ROI_SUBTYPE.TEXT, roifile.ROI_SUBTYPE.IMAGE):
        return
    if roi.composite:
        ring = _largest(roi.coordinates(multi=True))
        (outlines.add_staircase if _is_staircase(ring) else outlines.add_polygon)(ring)
    elif roi.roitype in (_ROI.RECT, _ROI.OVAL):
        whole = (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
        corner, size = np.reshape((roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else whole, (2, 2))
        if roi.roitype == _ROI.OVAL:
            outlines.add_ellipse(corner + size / 2, size / 2)
        else:
            outlines.add_polygon(corner + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
    elif roi.roitype in (_ROI.POLYGON, _ROI.FREEHAND, _ROI.TRACED):
        ring = np.asarray(roi.coordinates())
        if roi.roitype == _ROI.TRACED and _is_staircase(ring):  # the wand and Analyze Particles
            outlines.add_staircase(ring)
        elif _is_from_cellpose(roi, ring):
            outlines.add_pixel_chain(ring)
        else:
            outlines.add_polygon(ring)


def _is_staircase(ring: np.ndarray) -> bool:
    return bool((ring % 1 == 0).all() and (ring == np.roll(ring, 1, axis=0)).any(axis=1).all())


def _is_from_cellpose(roi: roifile.ImagejRoi, ring: np.ndarray) -> bool:
    """Cellpose lists each border pixel of a mask, as a freehand selection with roifile's default options."""
    defaults = roifile.ROI_OPTIONS.OVERLAY_BACKGROUNDS | roifile.ROI_OPTIONS.OVERLAY_LABELS
    return roi.roitype == _ROI.FREEHAND and roi.options == defaults and bool((abs(np.diff(ring, axis=0)) <= 1).all())


def read_cellpose_text(data: bytes, outlines: Outlines, image_name: str) -> None:
    """`NAME_cp_outlines.txt`: on each line, x,y,x,y... of one mask's border pixels."""
    for line in data.decode("utf-8-sig").splitlines():
        if line.strip():
            outlines.add_pixel_chain(np.array(line.split(","), int).reshape(-1, 2))


def read_label_tiff(data: bytes, outlines: Outlines, image_name: str) -> None:
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        series = tiff.series[0]
        _check_label_shape(series.shape, outlines)
        _add_labels(series.asarray(), outlines)


def read_label_png(data: bytes, outlines: Outlines, image_name: str) -> None:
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
    """Each connected region of one value is a particle, so a black-and-white mask works too."""
    if labels.min() < 0 or (labels.dtype.kind == "f" and (labels % 1 != 0).any()):
        raise Refusal("its values are not whole numbers from 0, so it is not a label image")
    values = len(np.unique(labels[labels > 0]))
    regions, count = measure.label(labels.astype(np.uint32), connectivity=2, return_num=True)
    if count > MAX_OUTLINES or (values > 1 and count > 5 * values):
        raise Refusal(f"its values fall into {count:,} separate patches, so it is not a label image")
    boxes = ndimage.find_objects(regions)
    masks = ((regions[box] == number, box) for number, box in enumerate(boxes, 1))
    if values > 1:  # a numbered particle that another cuts in two is still one particle
        largest: dict[int, tuple[np.ndarray, tuple[slice, slice]]] = {}
        for mask, box in masks:
            value = int(labels[box][mask][0])
            if value not in largest or mask.sum() > largest[value][0].sum():
                largest[value] = mask, box
        masks = (largest[value] for value in sorted(largest))
    for mask, (rows, columns) in masks:
        outlines.add_mask(mask, columns.start, rows.start)


def read_coco(data: bytes, outlines: Outlines, image_name: str) -> None:
    coco = json.loads(data)
    image = _entry_for(image_name, coco["images"], lambda entry: entry["file_name"])
    outlines.check_size(image["width"], image["height"])
    for annotation in coco["annotations"]:
        if annotation["image_id"] != image["id"] or not (segmentation := annotation.get("segmentation")):
            continue
        if isinstance(segmentation, dict):
            outlines.add_runs(_coco_runs(segmentation["counts"]), segmentation["size"][0], by_column=True)
        else:
            outlines.add_polygon(_largest([np.array(ring, float).reshape(-1, 2) for ring in segmentation]))


def _coco_runs(counts: list[int] | str) -> np.ndarray:
    """In the text form each number takes characters of five bits, lowest first, and a sixth bit that says "more"."""
    if not isinstance(counts, str):
        return np.array(counts, np.int64)
    runs = []
    for digits in re.findall(r"[P-o]{0,7}[0-O]", counts):
        value = sum((ord(digit) - 48 & 31) << 5 * place for place, digit in enumerate(digits))
        runs.append(value - (1 << 5 * len(digits)) * (digits[-1] >= "@"))
    # From the fourth on, each is the change since the last run of the same kind.
    decoded = np.array(runs, np.int64)
    decoded[1::2], decoded[2::2] = decoded[1::2].cumsum(), decoded[2::2].cumsum()
    return decoded


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, *_: Any) -> None:
        raise Refusal("it has a DOCTYPE, which CVAT never writes")


def read_cvat(data: bytes, outlines: Outlines, image_name: str) -> None:
    """ "CVAT for images 1.1". Boxes, lines and points are not outlines and are passed over."""
    root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_NoDoctype()))
    image = _entry_for(image_name, root.findall("image"), lambda entry: entry.attrib["name"])
    outlines.check_size(int(image.attrib["width"]), int(image.attrib["height"]))
    for shape in image:
        given = shape.attrib
        if shape.tag == "polygon":
            outlines.add_polygon(np.array([point.split(",") for point in given["points"].split(";")], float))
        elif shape.tag == "ellipse":
            centre, radii = np.array([(given["cx"], given["cy"]), (given["rx"], given["ry"])], float)
            outlines.add_ellipse(centre, radii, float(given.get("rotation", 0)))
        elif shape.tag == "mask":
            runs, left, top = np.array(given["rle"].split(","), np.int64), int(given["left"]), int(given["top"])
            outlines.add_runs(runs, int(given["width"]), by_column=False, left=left, top=top)


def _entry_for(image_name: str, entries: Sequence[_Entry], name_of: Callable[[_Entry], str]) -> _Entry:
    """The entry with the image's name or, since people label a PNG copy of a TIFF, with its name but for the suffix."""

    def bare(name: str) -> str:
        return stem(unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])).casefold()

    matches = [entry for entry in entries if name_of(entry) == image_name]
    matches = matches or [entry for entry in entries if bare(name_of(entry)) == bare(image_name)]
    if len(matches) > 1:
        raise Refusal(f"it has {len(matches)} images named like {image_name}. Export that image alone")
    if not matches:
        names = ", ".join(name_of(entry) for entry in entries[:3]) + (", ..." if len(entries) > 3 else "")
        raise Refusal(f"it has no image named {image_name} (it has {names or 'none'})")
    return matches[0]


def _largest(rings: Sequence[np.ndarray]) -> np.ndarray:
    """A particle has one outline: its holes and stray pieces are left out."""
    return max(rings, key=lambda ring: shapely.Polygon(ring).area if len(ring) > 2 else 0)
