"""Keeping people's edits through a new analysis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from nanometrologia.lab.editing.log import UNTOUCHED
from nanometrologia.lab.editing.state import State
from nanometrologia.outlines import polygons
from nanometrologia.particles import Particle


def carry_ids(state: State, found: Sequence[Particle]) -> list[Particle]:
    """The new output, numbered so that each edit still bears on the particle that it was made for.

    A new particle takes the id of the old one that it mostly coincides with. An old one that was edited and has no
    successor stays. A new one with no predecessor is dropped where a person has already decided what is there.
    """
    old = list(state.model.values())
    new_shapes = _shapes(found)
    new_at, old_at, shared = _overlaps(new_shapes, old_shapes := _shapes(old))
    iou = shared / (shapely.area(new_shapes)[new_at] + shapely.area(old_shapes)[old_at] - shared)
    inherited: dict[int, int] = {}
    succeeded = set()
    for pair in np.argsort(-iou, kind="stable")[: np.count_nonzero(iou > 0.5)]:
        if new_at[pair] not in inherited and old[old_at[pair]].id not in succeeded:
            inherited[new_at[pair]] = old[old_at[pair]].id
            succeeded.add(old[old_at[pair]].id)

    particles = [p for p in old if p.id not in succeeded and state.override(p.id) != UNTOUCHED]
    decided = particles + [state.drawn[key] for key, override in state.overrides.items() if override.drawn_in]
    new_at, _, shared = _overlaps(new_shapes, _shapes(decided))
    covered = np.bincount(new_at, shared, len(found)) > 0.5 * shapely.area(new_shapes)
    next_id = state.next_id()
    for index, particle in enumerate(found):
        if index in inherited:
            particles.append(replace(particle, id=inherited[index]))
        elif not covered[index]:
            particles.append(replace(particle, id=next_id))
            next_id += 1
    return sorted(particles, key=lambda particle: particle.id)


def _shapes(particles: Sequence[Particle]) -> np.ndarray:
    return shapely.make_valid(polygons([particle.outline for particle in particles]))


def _overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair that meets: both indices and the area that they share."""
    first_at, second_at = shapely.STRtree(second).query(first, predicate="intersects")
    return first_at, second_at, shapely.area(shapely.intersection(first[first_at], second[second_at]))
