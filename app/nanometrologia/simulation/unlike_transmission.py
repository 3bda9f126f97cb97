"""What a transmission microscope shows. Every function returns a square of float32 signal, from 0 to about 1."""

import cv2
import numpy as np

from nanometrologia.simulation.substrate import smooth_noise
from nanometrologia.simulation.unlike import fractal, log_uniform


def bright_field(rng: np.random.Generator, outlines: list[np.ndarray], side: int) -> np.ndarray:
    """Particles absorb, the more where they are thick, overlap or diffract, and a fringe runs around each."""
    thickness = np.zeros((side, side), np.float32)
    roundness, spread, core = rng.uniform(0.05, 0.6), rng.uniform(0.05, 0.5), max(0, rng.uniform(-8, 3))
    for outline in outlines:
        low, high = np.clip([outline.min(axis=0) - 1, outline.max(axis=0) + 2], 0, side).astype(int)
        window = thickness[low[1] : high[1], low[0] : high[0]]
        if window.size:
            inside = np.zeros(window.shape, np.uint8)
            cv2.fillPoly(inside, [(8 * (outline - low)).astype(np.int32)], 1, shift=3)
            depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
            depth = np.minimum(depth / (min(np.ptp(outline, axis=0)) / 2), 1)
            window += np.exp(rng.normal(0, spread)) * (depth**roundness + core * (depth > 0.55))
    thickness *= np.exp(rng.uniform(0, 0.15) * fractal(rng, side, 16, 0.7))
    if rng.random() < 0.15:  # the strands of a lacey film
        thickness += rng.uniform(0.1, 0.4) * (np.abs(smooth_noise(rng, thickness.shape, side / 2)) < 0.25)
    signal = np.exp(-log_uniform(rng, 0.25, 2.5) * thickness)
    signal += rng.uniform(0, 1) ** 2 * (signal - cv2.GaussianBlur(signal, (0, 0), rng.uniform(1, 3)))
    film = log_uniform(rng, 0.005, 0.06) * fractal(rng, side, log_uniform(rng, 2, 8), 1.0)
    return 0.8 * signal * (1 + film + rng.uniform(0, 0.08) * smooth_noise(rng, signal.shape, side))


def lattice_fringes(rng: np.random.Generator, side: int) -> np.ndarray:
    """Crystallites at high resolution, in the speckle of an amorphous film."""
    rows, cols = np.indices((side, side), np.float32)
    spacing_px = log_uniform(rng, 3.5, 28)
    signal = rng.uniform(0.3, 1) * fractal(rng, side, spacing_px * 0.7, 0.4)
    for _ in range(rng.integers(1, 5)):
        angle, period = rng.uniform(0, np.pi), spacing_px * rng.uniform(0.8, 1.3)
        crystallite = np.clip(smooth_noise(rng, signal.shape, side / rng.uniform(1, 4)) + 0.5, 0, 1)
        phase = 2 * np.pi / period * (float(np.cos(angle)) * cols + float(np.sin(angle)) * rows)
        signal += crystallite * (rng.uniform(0.7, 2) * np.cos(phase) - rng.uniform(0, 1))
    return 0.5 + signal / (7 * signal.std())
