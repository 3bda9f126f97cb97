"""The classifiers' verdict on an outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import CLASSES
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import Crop, View, cut, network_input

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


def judge(classifiers: Sequence[Network], greys: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of the classes, as (crops, classifiers, classes), and of silica, as (crops, classifiers)."""
    batch = network_input(greys, masks)
    logits = np.stack([classifier(batch)[0] for classifier in classifiers], axis=1).astype(float)
    return softmax(logits[..., : len(CLASSES)], axis=-1), expit(logits[..., SILICA])


def classify(view: View, classifiers: Sequence[Network], outlines: Sequence[np.ndarray]) -> list[Verdict]:
    crops, masks = frame(view, outlines)
    classes, silica = judge(classifiers, np.stack([crop.grey for crop in crops]), masks)
    return [Verdict(*row) for row in zip(classes, silica.mean(axis=1).tolist(), strict=True)]
