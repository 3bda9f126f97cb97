"""The outlines of a whole sample: as one COCO file, or as one file for each image."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from math import isnan
from typing import IO, Literal

from nanometrologia.exports.ahead import ahead
from nanometrologia.exports.coco import CocoAnnotation, CocoImage, coco_json
from nanometrologia.exports.imagej import label_tiff, roi_zip
from nanometrologia.exports.names import file_name, stem, unique_names
from nanometrologia.exports.overlay import overlay_png
from nanometrologia.exports.sample import MeasuredImage, MeasuredSample

OutlineKind = Literal["rois", "labels", "overlays"]

_ENDINGS = {"rois": "_rois.zip", "labels": "_labels.tif", "overlays": "_overlay.png"}
COCO_COLUMNS = (
    *("score", "p_fully_imaged", "p_silica", "weight", "status"),
    *("ecd_nm", "u_ecd_nm", "feret_min_nm", "u_feret_min_nm", "measured_whole"),
)
"""The columns of particles.csv that each annotation repeats."""


def annotations_json(sample: MeasuredSample) -> bytes:
    columns = sample.result.particle_columns
    rows_of_image = defaultdict(list)
    for row, name in enumerate(columns["image"].tolist()):
        rows_of_image[name].append(row)

    def annotations(image: MeasuredImage) -> Iterator[CocoAnnotation]:
        particles, rows = {particle.id: particle for particle in image.particles}, rows_of_image[image.name]
        names = ("id", "class", "whole_ecd_nm", *COCO_COLUMNS)
        table = zip(*(columns[name][rows].tolist() for name in names), strict=True)
        for particle_id, particle_class, whole_nm, *values in table:
            particle = particles[particle_id]
            whole = particle.evidence.whole_outline if particle.evidence and not isnan(whole_nm) else None
            extra = {"particle_id": particle_id, **dict(zip(COCO_COLUMNS, values, strict=True))}
            yield CocoAnnotation(particle.outline, particle_class, extra, whole)

    def details(image: MeasuredImage) -> dict[str, object]:
        return {
            "sha256": image.checksum,
            "pixel_size_x_nm": image.scale.x_nm,
            "pixel_size_y_nm": image.scale.y_nm,
            "unlike": sample.as_counted(image).unlike,
        }

    return coco_json(
        CocoImage(image.name, image.width, image.height, annotations(image), details(image))
        for image in sample.images_by_name
    )


def _writer(sample: MeasuredSample, image: MeasuredImage, kind: OutlineKind) -> Callable[[], bytes]:
    if kind == "rois":
        return partial(roi_zip, image.particles)
    if kind == "labels":
        return partial(label_tiff, image.particles, (image.height, image.width), image.scale)
    return partial(overlay_png, image.micrograph(), image.particles, sample.as_counted(image).excluded_regions)


def write_outlines_zip(sample: MeasuredSample, kind: OutlineKind, out: IO[bytes]) -> None:
    """One ROI set, label image or overlay for each image. They would hardly compress, so they are only stored."""
    ending, images = _ENDINGS[kind], sample.images_by_name
    names = unique_names(file_name(stem(image.name)) + ending for image in images)
    with zipfile.ZipFile(out, "w") as archive:
        for name, file in zip(names, ahead(_writer(sample, image, kind) for image in images), strict=True):
            archive.writestr(zipfile.ZipInfo(name, sample.created_at.timetuple()[:6]), file.result())
