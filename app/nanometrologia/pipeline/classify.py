"""The classifiers' verdict on an outline."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from nanometrologia.outlines import bounding_boxes
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import Crop, View, cut, network_input


def frame(view: View, outlines: Sequence[np.ndarray]) -> tuple[list[Crop], np.ndarray]:
    """Crops and masks that depend on the outlines alone, so a drawn one is treated like the model's own."""
    crops = [cut(view, box) for box in bounding_boxes(list(outlines))]
    return crops, np.stack([crop.mask(outline) for crop, outline in zip(crops, outlines, strict=True)])


def class_probabilities(classifiers: Sequence[Network], greys: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """(crops, classifiers, classes)."""
    batch = network_input(greys, masks)
    return softmax(np.stack([classifier(batch)[0] for classifier in classifiers], axis=1).astype(float), axis=-1)


def classify(view: View, classifiers: Sequence[Network], outlines: Sequence[np.ndarray]) -> list[np.ndarray]:
    crops, masks = frame(view, outlines)
    return list(class_probabilities(classifiers, np.stack([crop.grey for crop in crops]), masks))
