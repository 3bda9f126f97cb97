"""Blisters of the support film: closed bright rims around nothing, which look like small particles."""

import cv2
import numpy as np

from nanometrologia.simulation.substrate import smooth_noise

SHARE_OF_SCENES = 0.8


def with_blisters(
    rng: np.random.Generator, pixels: np.ndarray, outlines: list[np.ndarray], diameter_px: float
) -> np.ndarray:
    """Most scenes with a marked support get some. Their contrast is set against the recorded particles'."""
    covered = np.zeros(pixels.shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(covered, [outline.astype(np.int32)], 1)
    if rng.random() > SHARE_OF_SCENES or covered.mean() > 0.85:
        return pixels
    support = float(np.median(pixels[covered == 0]))
    contrast = float(np.median(pixels[covered > 0])) - support if covered.any() else rng.uniform(30, 90)
    relief = np.zeros(pixels.shape, np.float32)
    patchy = np.maximum(1 + rng.uniform(0.15, 0.6) * smooth_noise(rng, pixels.shape, max(4, diameter_px / 4)), 0)
    rim, rim_width_px = rng.uniform(0.2, 1.3), max(1.0, diameter_px / 30) * rng.uniform(0.6, 1.5)
    for _ in range(rng.poisson(rng.uniform(0.04, 0.45) * pixels.size / diameter_px**2)):
        depth = _depth(rng, max(2.5, diameter_px * 0.23 * np.exp(rng.normal(0, 0.45))))
        row, col = (int(rng.integers(side)) for side in pixels.shape)
        window = np.s_[row : row + len(depth), col : col + len(depth)]
        depth = depth[: relief[window].shape[0], : relief[window].shape[1]]
        edge = rim * rng.uniform(0.2, 1) * patchy[window] * np.exp(-np.maximum(depth, 0) / rim_width_px)
        inside = np.clip(depth + 0.5, 0, 1)
        shadow = rng.uniform(0, 0.06) * np.clip(1 + depth / 3, 0, 1) * (1 - inside)
        relief[window] += inside * (edge + rng.uniform(-0.04, 0.13)) - shadow
    relief = cv2.GaussianBlur(relief * (covered == 0), (0, 0), rng.uniform(0.3, 0.8))
    return np.clip(np.rint(pixels + contrast * relief), 0, 255).astype(np.uint8)


def _depth(rng: np.random.Generator, radius_px: float) -> np.ndarray:
    """About the distance inside the edge of a rounded, irregular shape, on a square that holds it."""
    reach = int(1.8 * radius_px) + 4
    rows, cols = np.mgrid[-reach:reach, -reach:reach] + rng.random((2, 1, 1))
    angle = np.arctan2(rows, cols)
    waves = ((2, 0.16), (3, 0.06), (4, 0.035), (5, 0.025))
    edge = sum(rng.normal(0, size) * np.cos(lobes * angle + rng.uniform(0, 7)) for lobes, size in waves)
    return radius_px * np.exp(edge) - np.hypot(rows, cols)
