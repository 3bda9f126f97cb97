"""How often the class is right, and whether its probability says so."""

from collections.abc import Iterator, Sequence

import numpy as np

from nanometrologia.metrology.frame import frame_weights
from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import CLASSES, FULLY_IMAGED, Particle, ParticleClass
from nanometrologia.validation.matching import Matching, share
from nanometrologia.validation.scores import Classification, Sure

CONFIDENCES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
CALIBRATION_BINS = 15


def class_names(matchings: Sequence[Matching]) -> list[str]:
    """The classes that every image's labels tell apart."""
    if any(matching.image.coarse for matching in matchings):
        return ["fully_imaged", *CLASSES[len(FULLY_IMAGED) :]]
    return list(CLASSES)


def named(particle_class: ParticleClass, names: Sequence[str]) -> str:
    return particle_class if particle_class in names else "fully_imaged"


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The ECE: the mean gap between confidence and accuracy, in equal bins of confidence."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))


def fully_imaged_accuracy(matchings: Sequence[Matching]) -> float | None:
    """Over the particles that were found."""
    right = [
        (truth in FULLY_IMAGED) == (particle.particle_class in FULLY_IMAGED)
        for particle, truth in _judged(matchings)
        if "discard" not in (truth, particle.particle_class)
    ]
    return share(sum(right), len(right))


def classification(matchings: Sequence[Matching]) -> Classification | None:
    names, judged = class_names(matchings), list(_judged(matchings))
    if not judged:
        return None
    group = np.array([names.index(named(name, names)) for name in CLASSES])
    truth = group[[CLASSES.index(name) for _, name in judged]]
    ours = group[[CLASSES.index(particle.particle_class) for particle, _ in judged]]
    confidence = (np.stack([particle.probabilities for particle, _ in judged]) * (group == ours[:, None])).sum(axis=1)
    right = ours == truth

    def by_confidence(among: np.ndarray) -> list[Sure]:
        kept = ((least, right[among & (confidence >= least)]) for least in CONFIDENCES)
        return [Sure(least_confidence=least, outlines=len(r), accuracy=share(r.sum(), len(r))) for least, r in kept]

    groups = {name: truth == index for index, name in enumerate(names) if index in truth} | {"all": truth >= 0}
    return Classification(
        classes=names,
        confusion=np.bincount(truth * len(names) + ours, minlength=len(names) ** 2).reshape(len(names), -1).tolist(),
        accuracy=right.mean(),
        calibration_error=calibration_error(confidence, right),
        by_confidence={name: by_confidence(among) for name, among in groups.items()},
    )


def _judged(matchings: Sequence[Matching]) -> Iterator[tuple[Particle, ParticleClass]]:
    """Our outlines, each with its reference class. At the frame, a class is a matter of convention."""
    for matching in matchings:
        if not any(matching.classes):
            continue
        area, pairs = matching.image.micrograph.area, list(zip(matching.particles, matching.partners, strict=True))
        boxes = bounding_boxes([matching.outlines[other] if other >= 0 else own.outline for own, other in pairs])
        clear, _ = frame_weights(boxes, np.array([[area.left, area.top, area.right, area.bottom]]))
        for (particle, partner), is_judged in zip(pairs, clear & ~matching.excused, strict=True):
            truth: ParticleClass | None = matching.classes[partner] if partner >= 0 else "discard"
            if is_judged and truth:
                yield particle, truth
