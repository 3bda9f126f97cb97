"""Which true particle an outline stands for."""

import numpy as np
import shapely

from nanometrologia.outlines import polygons
from nanometrologia.particles import ParticleClass
from nanometrologia.simulation.truth import TrueParticle

LEAST_SOUND_IOU = 0.6


def best_matches(outlines: list[np.ndarray], true_outlines: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each outline, the index of the true one that it overlaps best (-1 for none), and their IoU."""
    ours, theirs = polygons(outlines), shapely.make_valid(polygons(true_outlines))
    first, second = shapely.STRtree(theirs).query(ours)
    shared = shapely.area(shapely.intersection(ours[first], theirs[second]))
    overlaps = shared / (shapely.area(ours)[first] + shapely.area(theirs)[second] - shared)
    indices, ious = np.full(len(ours), -1), np.zeros(len(ours))
    for pair in np.argsort(overlaps):
        indices[first[pair]], ious[first[pair]] = second[pair], overlaps[pair]
    return indices, ious


def true_classes(outlines: list[np.ndarray], truth: list[TrueParticle]) -> list[ParticleClass]:
    """The class of the particle that each outline follows, and `discard` when it follows none well."""
    indices, ious = best_matches(outlines, [particle.outline for particle in truth])
    return [
        truth[index].particle_class if iou >= LEAST_SOUND_IOU else "discard"
        for index, iou in zip(indices, ious, strict=True)
    ]
