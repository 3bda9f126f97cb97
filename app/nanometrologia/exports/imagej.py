"""One image's outlines in the two forms that ImageJ opens: a ROI set and a label image."""

import io
import zipfile
from collections.abc import Iterator, Sequence

import numpy as np
import roifile
import tifffile

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.overlay import CLASS_COLOURS
from nanometrologia.exports.rings import Rings, places_within
from nanometrologia.metrology import chances_fully_imaged, classes_of
from nanometrologia.micrograph import Scale
from nanometrologia.particles import CLASSES, Particle

_BLOCK_PX = 200_000
_LEAST_SHOWN = 0.1
"""A particle with a smaller share of its pixels left lies on another, and is painted over it."""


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
            archive.writestr(zipfile.ZipInfo(f"{roi.name}.roi"), roi.tobytes())
    return out.getvalue()


def label_tiff(particles: Sequence[Particle], shape: tuple[int, int], scale: Scale | None = None) -> bytes:
    """A 16-bit image in which each pixel holds the id of the particle that covers its centre, or 0.

    Where outlines overlap, the pixel goes to the particle most likely to be fully imaged, which is the one on top.
    """
    if (highest := max((particle.id for particle in particles), default=0)) > np.iinfo(np.uint16).max:
        raise TooManyLabels(f"Particle {highest} is past the 65,535 of a 16-bit label image. Export ROIs or COCO.")
    order = np.lexsort((np.array([particle.score for particle in particles]), chances_fully_imaged(particles)))
    lowest_first = [particles[place] for place in order]
    owners, starts, stops = _spans(Rings([particle.outline for particle in lowest_first]), shape)
    ids, lengths = np.array([particle.id for particle in lowest_first], np.uint16), stops - starts
    labels, shown = np.zeros(shape, np.uint16), np.zeros(len(ids), int)
    flat, every_run = labels.reshape(-1), np.arange(len(owners))

    def pixels(runs: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Their places and owners, a block at a time."""
        size = max(1, _BLOCK_PX // lengths.max(initial=1))
        for block in np.split(runs, range(size, len(runs), size)):
            counts = lengths[block]
            yield starts[block].repeat(counts) + places_within(counts), owners[block].repeat(counts)

    def paint(runs: np.ndarray) -> None:
        for places, owner in pixels(runs):
            flat[places] = ids[owner]  # of several values for one pixel, NumPy keeps the last

    paint(every_run)
    for places, owner in pixels(every_run):
        shown += np.bincount(owner[flat[places] == ids[owner]], minlength=len(ids))
    areas = np.bincount(owners, lengths, len(ids))
    buried = np.flatnonzero((shown < _LEAST_SHOWN * areas)[owners])
    paint(buried[np.argsort(-areas[owners[buried]], kind="stable")])
    out = io.BytesIO()
    tifffile.imwrite(
        out,
        labels,
        imagej=True,
        compression="zlib",
        compressionargs={"level": 1},
        resolution=(1 / scale.x_nm, 1 / scale.y_nm) if scale else None,
        metadata={"unit": "nm"} if scale else {},
    )
    return out.getvalue()


def _spans(rings: Rings, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The runs of pixels whose centres lie inside each ring: its number, and their limits in the flattened image.

    A centre on a left or upper edge is inside, and one on a right or lower edge is not.
    """
    height, width = shape
    x, y = (rings.points - 0.5).T
    next_x, next_y = rings.following(x), rings.following(y)
    first, stop = (np.ceil(end(y, next_y)).clip(0, height).astype(int) for end in (np.minimum, np.maximum))
    edges = np.repeat(np.arange(len(y)), stop - first)
    rows = first[edges] + places_within(stop - first)
    crossings = x[edges] + (rows - y[edges]) * (next_x - x)[edges] / (next_y - y)[edges]
    columns = np.ceil(crossings).clip(0, width).astype(int)
    owners, size = np.repeat(np.arange(len(rings.counts)), rings.counts)[edges], height * width + 1
    # Sorted along a row, a ring's crossings enter and leave it in turn.
    owners, places = np.divmod(np.sort(owners * size + rows * width + columns), size)
    return owners[::2], places[::2], places[1::2]
