"""Random changes that leave the truth as it is."""

import cv2
import numpy as np


def vary_greys(rng: np.random.Generator, grey: np.ndarray) -> np.ndarray:
    """Another operator's brightness, contrast, sharpening and dwell time."""
    grey = np.maximum(grey, 0) ** np.float32(np.exp(rng.normal(0, 0.18)))
    effect = rng.random()
    if effect < 0.12:
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.4, 1.1))
    elif effect < 0.3:
        grey += rng.uniform(0.3, 1.2) * (grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.8, 2)))
    if rng.random() < 0.2:
        grey += rng.uniform(0, 0.04) * rng.standard_normal(grey.shape, np.float32)
    # In a large image, something brighter than anything near often sets the white level.
    return grey * rng.uniform(0.3 if rng.random() < 0.3 else 0.7, 1.15) + rng.uniform(-0.03, 0.15)


def turn(rng: np.random.Generator, batch: np.ndarray) -> np.ndarray:
    """One of the square's eight symmetries, applied to the last two axes."""
    return np.rot90(batch[..., ::-1] if rng.random() < 0.5 else batch, int(rng.integers(4)), axes=(-2, -1))
