"""The classifiers' verdict on an outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import CLASSES
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import Crop, View, cut, network_input

CLASSIFIERS = 5
"""Those of the first pass."""
SILICA = len(CLASSES)
"""A classifier's logit after those of the classes."""


@dataclass(frozen=True, eq=False)
class Verdict:
    member_probabilities: np.ndarray
    p_silica: float


def frame(view: View, outlines: Sequence[np.ndarray]) -> tuple[list[Crop], np.ndarray]:
    """Crops and masks that depend on the outlines alone, so a drawn one is treated like the model's own."""
    crops = [cut(view, box) for box in bounding_boxes(list(outlines))]
    return crops, np.stack([crop.mask(outline) for crop, outline in zip(crops, outlines, strict=True)])


def judge(
    classifiers: Sequence[Network], greys: np.ndarray, masks: np.ndarray, least_usable: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of the classes, as (crops, classifiers, classes), and of silica, as (crops, classifiers).

    Where the first classifier gives a chance of being usable below `least_usable`, it speaks for all.
    """
    batch = network_input(greys, masks)
    logits = classifiers[0](batch)[0][:, None].astype(float).repeat(len(classifiers), axis=1)
    hopeful = usable(softmax(logits[:, 0, :SILICA], axis=-1)) >= least_usable
    if len(batch := batch[hopeful]):
        for member, classifier in enumerate(classifiers[1:], 1):
            logits[hopeful, member] = classifier(batch)[0]
    return softmax(logits[..., :SILICA], axis=-1), expit(logits[..., SILICA])


def usable(probabilities: np.ndarray) -> np.ndarray:
    """The chance of being fully imaged or masked."""
    return probabilities[..., : CLASSES.index("unusable")].sum(axis=-1)


def classify(
    view: View, classifiers: Sequence[Network], outlines: Sequence[np.ndarray], least_usable: np.ndarray | float = 0.0
) -> list[Verdict]:
    crops, masks = frame(view, outlines)
    classes, silica = judge(classifiers, np.stack([crop.grey for crop in crops]), masks, least_usable)
    return [Verdict(*row) for row in zip(classes, silica.mean(axis=1).tolist(), strict=True)]
