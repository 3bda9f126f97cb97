"""Outlines and classes: the detector, one UNet and up to five classifiers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import shapely

from nanometrologia.micrograph.model import Micrograph
from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import CLASSES, Particle
from nanometrologia.pipeline.classify import CLASSIFIERS, Verdict, classify, usable
from nanometrologia.pipeline.detect import CONFIDENT_SCORE, detect
from nanometrologia.pipeline.duplicates import distinct, trimmed
from nanometrologia.pipeline.pack import ModelPack
from nanometrologia.pipeline.runtime import in_batches
from nanometrologia.pipeline.segment import segment
from nanometrologia.pipeline.silica import with_pooled_silica
from nanometrologia.pipeline.view import View, view_of

BATCH = 32
LEAST_SOUNDNESS = 0.25
"""An outline with a smaller chance of being a particle is dropped. Above it, a doubtful one is kept as `discard`."""
LEAST_JOINT_BELIEF = 0.15
"""A faint detection is kept when its score, times the square of its chance of being usable, reaches this."""
HOPELESS_JOINT_BELIEF = 0.02
"""Below this by the first classifier, the others are not asked. They would overrule it for 1 particle in 9,000."""
CERTAIN_MERIT = 0.85
CLICK_SIDES_PX = (12, 19, 30, 48, 76, 120, 190, 300)


def find_particles(micrograph: Micrograph, pack: ModelPack) -> list[Particle]:
    """Every particle in the analysed area, numbered from the top down."""
    view = view_of(micrograph)
    found = detect(view, pack.detector, pack.settings.least_score, pack.threads)
    particles = _in_boxes(view, pack, found)
    particles = [particle for particle in particles if _is_plausible(view, particle)]
    if not any(_merit(particle) >= CERTAIN_MERIT for particle in particles):
        return []  # faint detections are believed among particles, not on an empty substrate
    particles = with_pooled_silica(_side_by_side(view, pack, particles))
    particles = [replace(particle, outline=view.to_file(particle.outline)) for particle in particles]
    particles.sort(key=lambda particle: particle.outline.min(axis=0)[::-1].tolist())
    return [replace(particle, id=number) for number, particle in enumerate(particles, 1)]


def classify_outlines(
    micrograph: Micrograph, outlines: list[np.ndarray], pack: ModelPack, beside: Sequence[Particle] = ()
) -> list[Particle]:
    """Particles for outlines that were drawn or imported. Those `beside` them have a say in what is silica."""
    view = view_of(micrograph)
    verdicts = _classify(view, pack, [view.from_file(outline) for outline in outlines])
    particles = [
        Particle(number, outline, 1.0, verdict.member_probabilities, p_silica=verdict.p_silica)
        for number, (outline, verdict) in enumerate(zip(outlines, verdicts, strict=True), 1)
    ]
    return with_pooled_silica(particles, beside)


def outline_at(
    micrograph: Micrograph,
    pack: ModelPack,
    point: tuple[float, float] | None = None,
    box: tuple[float, float, float, float] | None = None,
) -> Particle | None:
    """The particle under a click or in a dragged box, if the networks see one there."""
    view = view_of(micrograph)
    if box is not None:
        corners = np.clip(np.sort(view.from_file(np.reshape(box, (2, 2))), axis=0), 0, view.pixels.shape[::-1])
        boxes = corners.reshape(1, 4)
    else:
        click = view.from_file(np.array(point))
        boxes = np.tile(click, 2) + np.outer(CLICK_SIDES_PX, (-0.5, -0.5, 0.5, 0.5))
    # A rough box gives a rough outline, whose own box gives a better one.
    for _ in range(1 if box else 2):
        boxes = bounding_boxes([outline for outline in _segment(view, pack, boxes) if outline is not None])
    candidates = _in_boxes(view, pack, np.column_stack([boxes, np.ones(len(boxes))]))
    if box is None:
        candidates = [p for p in candidates if shapely.contains_xy(shapely.polygons(p.outline), *click)]
        candidates = [p for p in candidates if _soundness(p) > LEAST_SOUNDNESS]
    best = max(candidates, key=_soundness, default=None)
    return best and replace(best, outline=view.to_file(best.outline))


def _is_plausible(view: View, particle: Particle) -> bool:
    believed = usable(particle.probabilities) >= _least_usable(particle.score, LEAST_JOINT_BELIEF)
    if not believed or _soundness(particle) <= LEAST_SOUNDNESS:
        return False
    # On the coarsest level, a field of nothing but noise looks like one bright particle.
    is_the_field = (np.ptp(particle.outline, axis=0) > 0.95 * np.array(view.pixels.shape[::-1])).all()
    return not is_the_field and not view.is_overlaid(particle.outline)


def _least_usable(score: float, joint_belief: float) -> float:
    return 0.0 if score >= CONFIDENT_SCORE else math.sqrt(joint_belief / score)


def _side_by_side(view: View, pack: ModelPack, particles: list[Particle]) -> list[Particle]:
    merits = np.array([_merit(particle) for particle in particles])
    keep = distinct([particle.outline for particle in particles], merits)
    particles = list(compress(particles, keep))
    rests = trimmed([particle.outline for particle in particles], merits[keep])
    for index, verdict in zip(rests, _classify(view, pack, list(rests.values())), strict=True):
        particles[index] = replace(particles[index], outline=rests[index], **vars(verdict))
    return particles


def _merit(particle: Particle) -> float:
    return particle.score * _soundness(particle)


def _soundness(particle: Particle) -> float:
    return 1 - particle.probabilities[CLASSES.index("discard")]


def _in_boxes(view: View, pack: ModelPack, boxes: np.ndarray) -> list[Particle]:
    """`boxes` have their scores in a fifth column."""

    def outlined(some: Sequence[np.ndarray]) -> list[Particle]:
        outlines = segment(view, pack.unets[0], [box[:4] for box in some])
        seen = [(outline, float(box[4])) for outline, box in zip(outlines, some, strict=True) if outline is not None]
        if not seen:
            return []
        least = np.array([_least_usable(score, HOPELESS_JOINT_BELIEF) for _, score in seen])
        verdicts = classify(view, pack.classifiers[:CLASSIFIERS], [outline for outline, _ in seen], least)
        return [
            Particle(0, outline, round(score, 4), verdict.member_probabilities, p_silica=verdict.p_silica)
            for (outline, score), verdict in zip(seen, verdicts, strict=True)
        ]

    return in_batches(outlined, list(boxes), _batch(len(boxes)), pack.threads)


def _segment(view: View, pack: ModelPack, boxes: np.ndarray) -> list[np.ndarray | None]:
    return in_batches(partial(segment, view, pack.unets[0]), list(boxes), _batch(len(boxes)), pack.threads)


def _classify(view: View, pack: ModelPack, outlines: list[np.ndarray]) -> list[Verdict]:
    return in_batches(
        partial(classify, view, pack.classifiers[:CLASSIFIERS]), outlines, _batch(len(outlines)), pack.threads
    )


def _batch(count: int) -> int:
    """For 2, 4, 8 or more equal batches, so that the threads end together."""
    batches = 2 ** math.ceil(math.log2(max(count / BATCH, 2)))
    return math.ceil(count / batches) or 1
