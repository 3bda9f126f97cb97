"""Whether an image is unlike those that the networks learned from."""

import cv2
import numpy as np

from nanometrologia.micrograph.model import Micrograph
from nanometrologia.particles import Particle, Unlikeness
from nanometrologia.pipeline.pack import ModelPack
from nanometrologia.pipeline.view import view_of

ANSWERS: tuple[Unlikeness | None, ...] = (None, "not_particles", "transmission", "defocus")
SIDE_PX = 224
LEAST_EXPLAINED = 0.2


def unlikeness(micrograph: Micrograph, particles: list[Particle], pack: ModelPack) -> Unlikeness | None:
    """Why the first pass's `particles` should not be trusted, or None when the image is of a familiar kind."""
    if not particles:
        return None
    view = view_of(micrograph)
    step = max(1, max(view.pixels.shape) // 384)
    grey = cv2.GaussianBlur(view.pixels[::step, ::step].astype(np.float32), (0, 0), 1)
    slope = np.hypot(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    edges = slope >= np.quantile(slope, 0.995)
    outlined = np.zeros(grey.shape, np.uint8)
    for particle in particles:
        cv2.fillPoly(outlined, [(view.from_file(particle.outline) / step).astype(np.int32)], 1)
    if cv2.dilate(outlined, np.ones((5, 5), np.uint8))[edges].mean() >= LEAST_EXPLAINED:
        return None
    low, median, high = np.quantile(grey, [0.01, 0.5, 0.99])
    return "transmission" if median - low > 2 * (high - median) else "not_particles"


def screen_input(grey: np.ndarray) -> np.ndarray:
    """Levels of 0 to 1, whatever the bit depth. The median filter keeps single hot pixels from setting them."""
    grey = np.ascontiguousarray(grey, np.float32)
    black, white = cv2.minMaxLoc(cv2.medianBlur(grey, 3))[:2]
    return np.clip((grey - black) / ((white - black) or 1.0), -0.25, 1.25)
