"""The outlines of one image, as ImageJ's ROIs or Cellpose's lists of border pixels."""

from collections.abc import Iterable

import numpy as np
import roifile

from nanometrologia.exports.importing.shapes import Outlines, Refusal, largest

_ROI = roifile.ROI_TYPE


def read_rois(files: Iterable[bytes], outlines: Outlines) -> None:
    rois = [roifile.ImagejRoi.frombytes(data) for data in files]
    if len(slices := {(roi.position, roi.z_position, roi.t_position) for roi in rois} - {(0, 0, 0)}) > 1:
        raise Refusal(f"its ROIs lie on {len(slices)} slices of a stack. Save those of this image alone")
    for roi in rois:
        outlines.label = roi.name
        _add_roi(roi, outlines)


def _add_roi(roi: roifile.ImagejRoi, outlines: Outlines) -> None:
    """Lines, points and text enclose nothing and are passed over."""
    if roi.subtype in (roifile.ROI_SUBTYPE.TEXT, roifile.ROI_SUBTYPE.IMAGE):
        return
    if roi.composite:
        ring = largest(list(roi.coordinates(multi=True)))
        (outlines.add_staircase if _is_staircase(ring) else outlines.add_polygon)(ring)
    elif roi.roitype in (_ROI.RECT, _ROI.OVAL):
        whole = (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
        corner, size = np.reshape((roi.xd, roi.yd, roi.widthd, roi.heightd) if roi.subpixelrect else whole, (2, 2))
        if roi.roitype == _ROI.OVAL:
            outlines.add_ellipse(corner + size / 2, size / 2)
        else:
            outlines.add_polygon(corner + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
    elif roi.roitype in (_ROI.POLYGON, _ROI.FREEHAND, _ROI.TRACED):
        # A ROI holds single precision. Its shortest decimal form gives back the 482.98 that was saved.
        ring = np.asarray(roi.coordinates()).astype(str).astype(float)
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


def read_cellpose_text(data: bytes, outlines: Outlines) -> None:
    """`NAME_cp_outlines.txt`: on each line, x,y,x,y... of one mask's border pixels."""
    for number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        if line.strip():
            try:
                pixels = np.array(line.split(","), int).reshape(-1, 2)
            except ValueError:
                raise Refusal(f"line {number} is not x,y,x,y... in whole pixels, as Cellpose writes it") from None
            outlines.add_pixel_chain(pixels)
