"""Whether an image is unlike those that the networks learned from.

The pack's screen judges a small overview of the whole field. Where the particles are too small to be made out in it,
the screen also judges a close-up of them.
"""

import math

import cv2
import numpy as np

from nanometrologia.micrograph.model import Micrograph
from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import Particle, Unlikeness
from nanometrologia.pipeline.detect import CONFIDENT_SCORE
from nanometrologia.pipeline.pack import ModelPack
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import View, resize, view_of

ANSWERS: tuple[Unlikeness | None, ...] = (None, "not_particles", "transmission", "defocus")
"""The order of the screen's probabilities."""
SIDE_PX = 224
"""A view has the area of a square with this side."""
MOST_ZOOM = 2.0
MOST_ASPECT = 3
CLOSE_UP_PARTICLES = 16
"""A close-up's side, in widths of the median particle."""
LEAST_FAMILIAR = 0.4
"""An overview with a smaller probability of showing a powder or a bare support is unlike the training data."""
SURE = 0.7
"""The probability with which a close-up overrules the overview."""
CROWD = 50
"""So many confident outlines may be a heap, which from afar looks like any rough surface."""
BARE_CONTRAST = 0.15
"""A field with no particle, whose overview spans less than this share of the grey scale, is a bare support."""


def unlikeness(micrograph: Micrograph, particles: list[Particle], pack: ModelPack) -> Unlikeness | None:
    """Why the first pass's `particles` should not be trusted, or None for a powder or a bare support."""
    view = view_of(micrograph)
    overview = _reduced(view, _whole_field(view))
    if not particles and _is_bare(overview, view.pixels.dtype):
        return None
    afar = _probabilities(pack.screen, overview)
    answer = None if afar[0] >= LEAST_FAMILIAR else ANSWERS[1 + int(afar[1:].argmax())]
    confident = [particle for particle in particles if particle.score >= CONFIDENT_SCORE]
    window = _close_up(view, confident)
    if window is None:
        return answer
    # Dust on a grid is a powder from near, and some supports look strange from near. So a close-up has a small say.
    near = _probabilities(pack.screen, _reduced(view, window))
    if near[0] >= SURE and len(confident) >= CROWD:
        return None
    return answer or ("defocus" if near[ANSWERS.index("defocus")] >= SURE else None)


def screen_input(grey: np.ndarray) -> np.ndarray:
    """Levels of about 0 to 1, whatever the bit depth."""
    grey = np.ascontiguousarray(grey, np.float32)
    black, white = _levels(grey)
    return np.clip((grey - black) / ((white - black) or 1.0), -0.25, 1.25)


def _levels(grey: np.ndarray) -> tuple[float, float]:
    return cv2.minMaxLoc(cv2.medianBlur(grey, 3))[:2]


def _probabilities(screen: Network, grey: np.ndarray) -> np.ndarray:
    return screen(screen_input(grey)[None])[0][0]


def _is_bare(overview: np.ndarray, dtype: np.dtype) -> bool:
    black, white = _levels(overview)
    full_scale = np.iinfo(dtype).max if dtype.kind == "u" else max(abs(black), abs(white))
    return white - black <= BARE_CONTRAST * full_scale


def _whole_field(view: View) -> tuple[slice, slice]:
    """Of a long strip, the middle. A view is never taller than wide."""
    height, width = view.pixels.shape
    margin = max(0, width - MOST_ASPECT * height) // 2
    return np.s_[:, margin : width - margin]


def _close_up(view: View, particles: list[Particle]) -> tuple[slice, slice] | None:
    """The square where the particles lie thickest, unless it would show little more than the overview."""
    if not particles:
        return None
    some = particles[:: math.ceil(len(particles) / 200)]
    boxes = bounding_boxes([view.from_file(particle.outline) for particle in some])
    width_px = np.median(np.sqrt(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)))
    side = max(SIDE_PX, round(CLOSE_UP_PARTICLES * width_px))
    if side > 0.8 * len(view.pixels):
        return None
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    neighbours = (np.abs(centres[:, None] - centres).max(axis=2) < 0.45 * side).sum(axis=1)
    corner = np.clip(centres[neighbours.argmax()] - side / 2, 0, np.array(view.pixels.shape[::-1]) - side)
    left, top = corner.astype(int)
    return np.s_[top : top + side, left : left + side]


def _reduced(view: View, window: tuple[slice, slice]) -> np.ndarray:
    """The window at the size of a view, without its lettering. Of a large one, only a lattice of pixels is read."""
    pixels = view.pixels[window]
    zoom = min(SIDE_PX / math.sqrt(pixels.size), MOST_ZOOM)
    step = max(1, int(1 / (3 * zoom)))
    grey = pixels[::step, ::step].astype(np.float32, order="C")
    if view.overlay is not None:
        grey[view.overlay[window][::step, ::step]] = np.median(grey[::8, ::8])
    return resize(grey, round(pixels.shape[1] * zoom), round(pixels.shape[0] * zoom))
