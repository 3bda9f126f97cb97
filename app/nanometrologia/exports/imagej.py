"""One image's outlines in the two forms that ImageJ opens: a ROI set and a label image."""

import io
import zipfile
from collections.abc import Sequence

import numpy as np
import roifile
import shapely
import tifffile

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.overlay import CLASS_COLOURS
from nanometrologia.metrology import classes_of
from nanometrologia.micrograph import Scale
from nanometrologia.outlines import bounding_boxes, polygons
from nanometrologia.particles import CLASSES, Particle


class TooManyLabels(NanoMetrologIAError):
    """A particle's id does not fit a 16-bit label image."""


def roi_zip(particles: Sequence[Particle]) -> bytes:
    """A RoiSet of sub-pixel polygons. Each is named by its id and class, and its group is the class's number."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for particle, particle_class in zip(particles, classes_of(particles), strict=True):
            # ImageJ shares our convention: the first pixel spans 0 to 1.
            roi = roifile.ImagejRoi.frompoints(
                particle.outline.astype(float), name=f"{particle.id:04}-{particle_class}"
            )
            roi.roitype = roifile.ROI_TYPE.POLYGON
            roi.group = CLASSES.index(particle_class) + 1
            roi.stroke_color = bytes([255, *CLASS_COLOURS[particle_class]])
            archive.writestr(zipfile.ZipInfo(f"{roi.name}.roi"), roi.tobytes(), zipfile.ZIP_DEFLATED)
    return out.getvalue()


def label_tiff(particles: Sequence[Particle], shape: tuple[int, int], scale: Scale | None = None) -> bytes:
    """A 16-bit image in which each pixel holds the id of the particle that covers its centre, or 0.

    Where outlines overlap, the pixel goes to the particle most likely to be fully imaged, which is the one on top.
    """
    if (highest := max((particle.id for particle in particles), default=0)) > np.iinfo(np.uint16).max:
        raise TooManyLabels(f"Particle {highest} is past the 65,535 of a 16-bit label image. Export ROIs or COCO.")
    labels = np.zeros(shape, np.uint16)
    lowest_first = sorted(particles, key=lambda particle: (particle.p_fully_imaged, particle.score))
    outlines = [particle.outline for particle in lowest_first]
    boxes = np.clip(np.rint(bounding_boxes(outlines)).astype(int), 0, shape[::-1] * 2)
    for particle, polygon, (left, top, right, bottom) in zip(lowest_first, polygons(outlines), boxes, strict=True):
        shapely.prepare(polygon)
        y, x = np.ogrid[top:bottom, left:right]
        labels[top:bottom, left:right][shapely.intersects_xy(polygon, x + 0.5, y + 0.5)] = particle.id
    out = io.BytesIO()
    tifffile.imwrite(
        out,
        labels,
        imagej=True,
        compression="zlib",
        resolution=(1 / scale.x_nm, 1 / scale.y_nm) if scale else None,
        metadata={"unit": "nm"} if scale else {},
    )
    return out.getvalue()
