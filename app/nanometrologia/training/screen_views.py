"""What the screen learns from: views of powders at every magnification, and views of all sorts of other things."""

import cv2
import numpy as np

from nanometrologia.particles import Unlikeness
from nanometrologia.pipeline.screening import SIDE_PX, screen_input
from nanometrologia.pipeline.view import resize
from nanometrologia.simulation.blisters import with_blisters
from nanometrologia.simulation.settings import Substrate
from nanometrologia.simulation.substrate import substrate_signal
from nanometrologia.simulation.unlike import fractal, log_uniform, stretched, unlike_surface
from nanometrologia.simulation.unlike_transmission import bright_field, lattice_fringes
from nanometrologia.training.augment import turn
from nanometrologia.training.corpus import Corpus, Example

MILD_BLUR = 0.08
GROSS_BLUR = 0.16
"""Standard deviations of a blur, over the median particle's width. Nothing is taught about those between."""


def training_view(rng: np.random.Generator, corpus: Corpus) -> tuple[np.ndarray, Unlikeness | None]:
    kinds = (_powder, _empty, _surface, _transmission, _defocused)
    answers: tuple[Unlikeness | None, ...] = (None, None, "not_particles", "transmission", "defocus")
    kind = rng.choice(len(kinds), p=[0.41, 0.07, 0.3, 0.1, 0.12])
    return screen_input(turn(rng, _recorded(rng, kinds[kind](rng, corpus)))), answers[kind]


def _powder(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    grey, width_px = _field(rng, corpus, least_width_px=3)
    return _blurred(rng, grey, width_px * rng.uniform(0.02, MILD_BLUR)) if rng.random() < 0.25 else grey


def _defocused(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    grey, width_px = _field(rng, corpus, least_width_px=5)
    return _blurred(rng, grey, max(1.2, width_px * log_uniform(rng, GROSS_BLUR, 0.55)))


def _empty(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    """A bare support, from afar or so near that its wrinkles and blisters fill the view."""
    if rng.random() < 0.3:
        return _support(rng, rng.uniform(0.15, 0.6), log_uniform(rng, 7, 40))
    side, width_px = int(log_uniform(rng, 130, 450)), rng.uniform(17, 48)
    pores_px = width_px * rng.uniform(0.4, 1.6) if rng.random() < 0.1 else 0
    substrate = Substrate(0.3, log_uniform(rng, 0.002, 0.04), rng.uniform(0, 0.3), rng.uniform(0, 0.5) ** 2, pores_px)
    pixels = np.clip(180 * substrate_signal(rng, (side, side), substrate, width_px), 0, 255).astype(np.uint8)
    return resize(with_blisters(rng, pixels, [], width_px).astype(np.float32) / 255, SIDE_PX, SIDE_PX)


def _surface(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    return resize(unlike_surface(rng, int(SIDE_PX * rng.uniform(1, 1.4))), SIDE_PX, SIDE_PX)


def _transmission(rng: np.random.Generator, corpus: Corpus) -> np.ndarray:
    style = rng.random()
    if style < 0.1:
        return lattice_fringes(rng, SIDE_PX)
    if style < 0.4:
        return 1 - _field(rng, corpus, least_width_px=5)[0]
    example, width_px = _with_particles(rng, corpus)
    zoom = log_uniform(rng, 5, 50) / width_px
    whole = example.outlines if example.truth is None else [particle.whole_outline for particle in example.truth]
    outlines = []
    for _ in range(1 + int(rng.uniform(0, 1.2) * SIDE_PX**2 / (example.pixels.size * zoom**2))):
        middle, place = whole[rng.integers(len(whole))][0], rng.uniform(0.1, 0.9, 2) * SIDE_PX
        outlines += [(outline - middle) * zoom + place for outline in whole]
    return bright_field(rng, outlines[:600], SIDE_PX)


def _with_particles(rng: np.random.Generator, corpus: Corpus) -> tuple[Example, float]:
    while True:
        (example,) = corpus.draw(rng, 1)
        if example.median_side_px:
            return example, example.median_side_px


def _field(rng: np.random.Generator, corpus: Corpus, least_width_px: float) -> tuple[np.ndarray, float]:
    """A view of a powder, and its median particle's width in the view."""
    example, width_px = _with_particles(rng, corpus)
    grey, whole = stretched(example.pixels), SIDE_PX / min(example.pixels.shape)
    if rng.random() < 0.03:  # a drawing, such as a test pattern for sizes
        grey = np.full_like(grey, 0.15)
        for outline in example.outlines[:40]:
            cv2.fillPoly(grey, [np.rint(outline).astype(np.int32)], 0.8)
        example = Example(example.pixels, example.outlines[:40], None)
    style = rng.random()
    if style < (0.6 if example.truth is None else 0.3):
        zoom = max(whole * (1 + rng.random() ** 3 * (0.8 if example.truth is None else 2.5)), least_width_px / width_px)
        grey = _window(rng, grey, zoom, example.outlines[rng.integers(len(example.outlines))].mean(axis=0))
    elif style < 0.6 or (example.truth is None and style < 0.75):
        zoom = log_uniform(rng, least_width_px, 20) / width_px
        grey = _window(rng, grey, zoom, example.outlines[rng.integers(len(example.outlines))].mean(axis=0))
    else:
        zoom = log_uniform(rng, least_width_px, 20) / width_px
        grey = _scattered(rng, example, grey, zoom, width_px)
    if rng.random() < 0.2:  # rough particles
        grey = grey * (1 + rng.uniform(0.03, 0.15) * grey * fractal(rng, SIDE_PX, rng.uniform(2, 6), 0.8))
    return grey, width_px * zoom


def _window(rng: np.random.Generator, grey: np.ndarray, zoom: float, near: np.ndarray) -> np.ndarray:
    """A view that holds the point `near`. Mirror images of the picture fill what it leaves over."""
    size = np.array(grey.shape[::-1])
    side = round(SIDE_PX / zoom)
    centre = near + rng.uniform(-0.3, 0.3, 2) * side
    left, top = np.clip(centre - side / 2, 0, np.maximum(size - side, 0)).astype(int)
    part = grey[top : top + side, left : left + side]
    height, width = (min(SIDE_PX, round(length * SIDE_PX / side)) for length in part.shape)
    return np.pad(resize(part, width, height), ((0, SIDE_PX - height), (0, SIDE_PX - width)), "symmetric")


def _scattered(
    rng: np.random.Generator, example: Example, grey: np.ndarray, zoom: float, width_px: float
) -> np.ndarray:
    """Agglomerates of the example, far apart on a wide support."""
    centres = (example.boxes[:, :2] + example.boxes[:, 2:]) / 2
    width, height = (max(1, round(length * zoom)) for length in grey.shape[::-1])
    small = resize(grey, width, height)
    outlines = [(8 * (outline * zoom - 0.5)).astype(np.int32) for outline in example.outlines]
    particle_level = float(np.median(cv2.remap(grey, centres.astype(np.float32)[None], None, cv2.INTER_NEAREST)))
    level = min(float(np.quantile(small, 0.15)) + rng.uniform(0, 0.1), 0.75 * particle_level)
    field = _support(rng, level, width_px * zoom, contrast=particle_level - level)
    reach = width_px * log_uniform(rng, 0.6, 5)
    for _ in range(min(80, 1 + int(log_uniform(rng, 0.015, 0.3) * (SIDE_PX / (reach * zoom)) ** 2))):
        middle = centres[rng.integers(len(centres))]
        mask = np.zeros(small.shape, np.uint8)
        for index in np.flatnonzero(np.hypot(*(centres - middle).T) <= reach * rng.uniform(0.3, 1)):
            cv2.fillPoly(mask, [outlines[index]], 255, cv2.LINE_AA, 3)
        shift = np.column_stack([np.eye(2), np.rint(rng.uniform(0.03, 0.97, 2) * SIDE_PX - middle * zoom)])
        moved, cover = (cv2.warpAffine(layer, shift, field.shape, flags=cv2.INTER_NEAREST) for layer in (small, mask))
        field = turn(rng, field + (moved - field) * (cover / np.float32(255)))
    return field


def _support(rng: np.random.Generator, level: float, width_px: float, contrast: float | None = None) -> np.ndarray:
    """Under particles that stand out by `contrast`, a support may have a faint pattern of any kind."""
    if contrast and rng.random() < 0.25:
        return level + contrast * rng.uniform(0.1, 0.5) * (unlike_surface(rng, SIDE_PX) - 0.5)
    # Marks are a pixel wide, which is less than a view can show.
    side = 2 * SIDE_PX
    substrate = Substrate(
        0.4, log_uniform(rng, 0.004, 0.05), max(0, rng.uniform(-0.1, 0.4)), max(0, rng.normal(0, 0.1))
    )
    signal = resize(substrate_signal(rng, (side, side), substrate, max(2 * width_px, 22)), SIDE_PX, SIDE_PX)
    return level + (contrast or 0.5) * (signal - 0.4)


def _blurred(rng: np.random.Generator, grey: np.ndarray, sigma_px: float) -> np.ndarray:
    """By a Gaussian, which may be astigmatic, or by the disc of a beam that is out of focus."""
    grey = np.ascontiguousarray(grey, np.float32)
    if sigma_px < 1.5 or rng.random() < 0.7:
        ratio = np.exp(rng.normal(0, 0.12))
        return cv2.GaussianBlur(grey, (0, 0), sigmaX=sigma_px * ratio, sigmaY=sigma_px / ratio)
    reach = int(2 * sigma_px) + 1
    disc = np.clip(2 * sigma_px + 0.5 - np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]), 0, 1)
    return cv2.filter2D(grey, -1, disc / disc.sum())


def _recorded(rng: np.random.Generator, grey: np.ndarray) -> np.ndarray:
    """The same noise, lettering and compression for every kind of view, so that none gives the answer away."""
    grey = np.maximum(grey, 0).astype(np.float32) ** float(np.exp(rng.normal(0, 0.2)))
    if rng.random() < 0.7:
        noise = rng.standard_normal(grey.shape, np.float32)
        if rng.random() < 0.25:
            noise = 2 * cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.6, 1.2))
        grey += log_uniform(rng, 0.003, 0.07) * float(grey.max()) * noise
    if rng.random() < 0.15:
        grey += log_uniform(rng, 0.002, 0.015) * rng.standard_normal((SIDE_PX, 1), np.float32)
    # No operator lets most of the field saturate.
    gain = min(rng.uniform(1, 1.7) if rng.random() < 0.2 else rng.uniform(0.6, 1), 0.9 / (abs(grey.mean()) + 0.01))
    pixels = np.ascontiguousarray(np.clip(255 * gain * grey + 0.5, 0, 255), np.uint8)
    if rng.random() < 0.15:
        corner, colour = (
            (int(rng.integers(SIDE_PX - 50)), SIDE_PX - int(rng.integers(8, 20))),
            int(rng.choice([0, 255])),
        )
        if rng.random() < 0.4:
            pixels[corner[1] - 14 :] = 255 - colour
        cv2.putText(pixels, f"{rng.integers(1, 500)} nm", corner, 0, rng.uniform(0.25, 0.55), colour, 1, cv2.LINE_AA)
        cv2.rectangle(
            pixels, (corner[0], corner[1] + 3), (corner[0] + int(rng.integers(20, 60)), corner[1] + 5), colour, -1
        )
    if rng.random() < 0.15:
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))))[1], 0)
    return pixels
