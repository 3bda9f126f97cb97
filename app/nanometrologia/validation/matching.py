"""Which of our outlines stands for which reference particle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from nanometrologia.outlines import bounding_boxes, polygons
from nanometrologia.particles import Particle, ParticleClass
from nanometrologia.validation.labelled import LabelledImage

LEAST_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Matching:
    """One image. The first three arrays follow the reference particles, and the others follow ours."""

    image: LabelledImage
    outlines: list[np.ndarray]
    classes: list[ParticleClass | None]
    usable: np.ndarray
    particles: list[Particle]
    offered: np.ndarray
    """Not classed `discard`. Only these can find a particle or be false."""
    partners: np.ndarray
    """The index of the reference particle, or -1."""
    ious: np.ndarray
    excused: np.ndarray
    """Unmatched, but mostly on unusable fragments, which nobody outlines the same way twice."""
    outside_area: int

    @property
    def hits(self) -> np.ndarray:
        return self.offered & (self.partners >= 0)

    @property
    def false(self) -> np.ndarray:
        return self.offered & (self.partners < 0) & ~self.excused

    @property
    def finders(self) -> np.ndarray:
        """For each reference particle, the index of the outline that found it, or -1."""
        finders = np.full(len(self.outlines), -1)
        finders[self.partners[self.hits]] = np.flatnonzero(self.hits)
        return finders

    @property
    def dice(self) -> np.ndarray:
        """For each reference particle, and NaN if it was missed."""
        ious = np.append(self.ious, np.nan)[self.finders]
        return 2 * ious / (1 + ious)


def match(image: LabelledImage, particles: Sequence[Particle]) -> Matching:
    """One to one. The surest detection chooses first, as in COCO, and takes the free particle that it overlaps best."""
    area, boxes = image.micrograph.area, bounding_boxes(list(image.outlines))
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    inside = (area.left <= x) & (x <= area.right) & (area.top <= y) & (y <= area.bottom)
    kept = [index for index in np.flatnonzero(inside).tolist() if image.classes[index] != "discard"]
    outlines, classes = [image.outlines[index] for index in kept], [image.classes[index] for index in kept]
    usable = np.array([name != "unusable" for name in classes], bool)
    offered = np.array([particle.particle_class != "discard" for particle in particles], bool)
    scores = np.array([particle.score for particle in particles])

    ours, theirs = (shapely.make_valid(polygons(rings)) for rings in ([p.outline for p in particles], outlines))
    own, other = shapely.STRtree(theirs).query(ours)
    shared = shapely.area(shapely.intersection(ours[own], theirs[other]))
    overlaps = shared / (shapely.area(ours[own]) + shapely.area(theirs[other]) - shared)
    partners, ious, taken = np.full(len(ours), -1), np.zeros(len(ours)), set()
    for pair in np.lexsort((-overlaps, -scores[own], ~offered[own])):
        if overlaps[pair] >= LEAST_IOU and partners[own[pair]] < 0 and other[pair] not in taken:
            partners[own[pair]], ious[own[pair]] = other[pair], overlaps[pair]
            taken.add(other[pair])
    on_fragments = np.bincount(own, shared * ~usable[other], len(ours))
    excused = (partners < 0) & (on_fragments > shapely.area(ours) / 2)
    return Matching(
        image, outlines, classes, usable, list(particles), offered, partners, ious, excused, int((~inside).sum())
    )


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
