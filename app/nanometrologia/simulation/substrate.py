"""The bare support, with the marks that a detector must learn to ignore."""

import cv2
import numpy as np

from nanometrologia.simulation.settings import Substrate


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], grain_px: float) -> np.ndarray:
    """A random field of about unit variance that varies over `grain_px`."""
    coarse = rng.standard_normal((int(shape[0] / grain_px) + 3, int(shape[1] / grain_px) + 3), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def substrate_signal(
    rng: np.random.Generator, shape: tuple[int, int], substrate: Substrate, diameter_px: float
) -> np.ndarray:
    signal = substrate.brightness * (1 + 0.06 * smooth_noise(rng, shape, 12 * diameter_px))
    for grain in (0.1, 0.3, 1.0):
        signal += substrate.texture * rng.random() * smooth_noise(rng, shape, max(1.5, grain * diameter_px))
    if substrate.marks:
        signal += substrate.marks * _marks(rng, shape, diameter_px)
    if substrate.stains:
        field = smooth_noise(rng, shape, diameter_px * rng.uniform(0.7, 2.5))
        field += 0.3 * smooth_noise(rng, shape, diameter_px / 4)
        stain = np.clip((field - rng.uniform(1.5, 2.3)) * rng.uniform(2, 12), 0, 1)
        mottle = rng.uniform(-0.6, 0.6) + rng.uniform(0, 0.6) * smooth_noise(rng, shape, max(2, diameter_px / 7))
        signal += substrate.stains * stain * mottle
    if substrate.pore_diameter_px:
        pores = _pores(rng, shape, substrate.pore_diameter_px)
        lip = cv2.GaussianBlur(pores, (0, 0), substrate.pore_diameter_px * rng.uniform(0.04, 0.15))
        signal = signal * (1 - 0.9 * pores) + rng.uniform(0.1, 1.0) * lip * (1 - pores)
    return np.maximum(signal, 0)


def _marks(rng: np.random.Generator, shape: tuple[int, int], diameter_px: float) -> np.ndarray:
    """Wrinkles, rings and scratches, each bright on one side and dark on the other."""
    lines = np.zeros(shape, np.uint8)
    heading = rng.uniform(0, 180)
    for _ in range(rng.poisson(rng.uniform(0.1, 1.2) * lines.size / diameter_px**2)):
        length = diameter_px * rng.uniform(0.1, 0.6) * (8 if rng.random() < 0.02 else 1)
        axes = int(length), int(min(length, diameter_px / 2) * rng.uniform(0.2, 1))
        centre = int(rng.integers(shape[1])), int(rng.integers(shape[0]))
        start = rng.uniform(0, 360)
        end, level = start + rng.uniform(60, 360), int(255 * rng.random() ** 2)
        cv2.ellipse(lines, centre, axes, heading + rng.normal(0, 40), start, end, level, 1, cv2.LINE_AA)
    rows, cols = np.indices(shape, np.float32)
    cols += 1.2 * smooth_noise(rng, shape, 7)
    rows += 1.2 * smooth_noise(rng, shape, 7)
    ridges = cv2.remap(lines.astype(np.float32) / 160, cols, rows, cv2.INTER_LINEAR)
    ridges = cv2.GaussianBlur(ridges, (0, 0), rng.uniform(0.4, 1.0))
    shade = np.roll(cv2.GaussianBlur(ridges, (0, 0), 1.5), tuple(rng.integers(-2, 3, 2)), axis=(0, 1))
    return ridges - rng.uniform(0, 1) * shade


def _pores(rng: np.random.Generator, shape: tuple[int, int], diameter_px: float) -> np.ndarray:
    pores = np.zeros(shape, np.uint8)
    for _ in range(rng.poisson(rng.uniform(0.02, 0.2) * pores.size / diameter_px**2)):
        centre = int(rng.integers(shape[1])), int(rng.integers(shape[0]))
        cv2.circle(pores, centre, round(diameter_px / 2 * rng.uniform(0.85, 1.15)), 255, -1, cv2.LINE_AA)
    return pores.astype(np.float32) / 255
