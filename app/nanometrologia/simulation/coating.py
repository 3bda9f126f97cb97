"""What a pigment's coating leaves around its particles: necks, crumbs and shapeless lumps. None of it is a particle."""

import cv2
import numpy as np

from nanometrologia.simulation.deposit import Deposit
from nanometrologia.simulation.settings import Powder
from nanometrologia.simulation.substrate import smooth_noise


def with_coating(
    rng: np.random.Generator, signal: np.ndarray, particles: np.ndarray, deposit: Deposit, powder: Powder
) -> np.ndarray:
    """`particles` is the part of `signal` that the particles give."""
    if not powder.crumbs or not deposit.bodies:
        return signal
    diameter_px, shape = powder.median_diameter_px, signal.shape

    def blurred(field: np.ndarray, diameters: float) -> np.ndarray:
        return cv2.GaussianBlur(field, (0, 0), diameters * diameter_px)

    def step(field: np.ndarray, level: float, slope: float) -> np.ndarray:
        return np.clip((field - level) * slope, 0, 1)

    covered = cv2.resize((deposit.owner > 0).astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
    near = blurred(covered, 0.07)
    necks = step(near, rng.uniform(0.5, 0.7), 8) * step(smooth_noise(rng, shape, diameter_px), -0.3, 2)
    grain = smooth_noise(rng, shape, max(2.0, diameter_px * rng.uniform(0.08, 0.16)))
    crumbs = step(
        grain + 5 * np.minimum(near - 0.35, 0) + 0.6 * smooth_noise(rng, shape, diameter_px), 2.1 - 4 * powder.crumbs, 4
    )
    around = np.minimum(blurred(covered, 0.22), 0.3)
    lumps = step(smooth_noise(rng, shape, 0.9 * diameter_px) + 0.22 * grain + 9 * around, 4.7 - 3 * powder.crumbs, 8)

    brightness = (blurred(particles, 0.25) + 0.01) / (blurred(covered, 0.25) + 0.01) * rng.uniform(0.45, 0.9)
    brightness *= 1 + rng.uniform(0.08, 0.22) * smooth_noise(rng, shape, max(1.6, diameter_px / 14))
    signal = signal + np.maximum.reduce([necks, crumbs, lumps]) * (1 - covered) * np.maximum(brightness - signal, 0)
    # On a particle, a crumb is a faint bump with a bright edge.
    bumps = step(grain, 2.7 - 3 * powder.crumbs, 3)
    return signal + particles * rng.uniform(0, 0.5) * (bumps - 0.8 * blurred(bumps, 0.035))
