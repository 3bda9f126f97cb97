"""Surfaces that are no powder: what else a microscope is pointed at.

These are caricatures. They need to be varied more than true to life, since they stand for all that we have not seen.
Every function returns a square of float32 signal, from 0 to about 1.
"""

import cv2
import numpy as np
from scipy.spatial import KDTree

from nanometrologia.simulation.substrate import smooth_noise


def unlike_surface(rng: np.random.Generator, side: int) -> np.ndarray:
    """One kind of surface, often beside or under another, with dirt on it or seen through an aperture."""
    signal = _any(rng, side)
    for _ in range(rng.choice(4, p=[0.5, 0.3, 0.13, 0.07])):
        signal = _laid_over(rng, signal, _part(rng, side), _any(rng, side) if rng.random() < 0.7 else None)
    if rng.random() < 0.3:
        signal = signal * (1 + rng.uniform(0.1, 0.5) * (_any(rng, side) - 0.5))
    if rng.random() < 0.35:
        signal = _dirty(rng, signal)
    if rng.random() < 0.1:
        centre = side * rng.normal(0.5, 0.1, (2, 1, 1))
        distance = np.hypot(*(np.indices(signal.shape) - centre)) - side * rng.uniform(0.2, 0.6)
        signal = (signal + rng.uniform(0, 1)) * np.clip(-distance / log_uniform(rng, 1, 20), 0, 1)
    if rng.random() < 0.06:  # one large thing, far out of focus
        signal = cv2.GaussianBlur(cv2.resize(signal[: side // 3, : side // 3], (side, side)), (0, 0), rng.uniform(2, 8))
    return stretched(signal * np.exp(rng.uniform(0, 0.3) * smooth_noise(rng, signal.shape, side)))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def stretched(signal: np.ndarray) -> np.ndarray:
    return cv2.normalize(signal.astype(np.float32, copy=False), np.empty(0), 0, 1, cv2.NORM_MINMAX)


def fractal(rng: np.random.Generator, side: int, coarsest_px: float, persistence: float) -> np.ndarray:
    """Noise of unit variance, in which each octave has `persistence` times the amplitude of the one above."""
    field = np.zeros((side, side), np.float32)
    for octave in range(max(1, int(np.log2(coarsest_px)))):
        field += persistence**octave * smooth_noise(rng, field.shape, coarsest_px / 2**octave)
    return (field - field.mean()) / field.std()


def warped(rng: np.random.Generator, signal: np.ndarray, amplitude_px: float, grain_px: float) -> np.ndarray:
    rows, cols = _bent_axes(rng, len(signal), amplitude_px, grain_px)
    return cv2.remap(signal, cols, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _bent_axes(rng: np.random.Generator, side: int, amplitude_px: float, grain_px: float) -> list[np.ndarray]:
    axes = np.indices((side, side), np.float32)
    return [axis + amplitude_px * smooth_noise(rng, axis.shape, grain_px) for axis in axes]


def _turned_axes(rng: np.random.Generator, side: int, bend_px: float) -> tuple[np.ndarray, np.ndarray]:
    rows, cols = _bent_axes(rng, side, bend_px, side / rng.uniform(0.5, 3))
    angle = rng.uniform(0, np.pi) if rng.random() < 0.65 else rng.normal(0, 0.03)
    cos, sin, tilt = float(np.cos(angle)), float(np.sin(angle)), 1 + rng.uniform(0, 1) ** 3
    return cols * cos + rows * tilt * sin, rows * tilt * cos - cols * sin


def _any(rng: np.random.Generator, side: int) -> np.ndarray:
    kinds = (_fibres, _grid, _weave, _grains, _relief, _relief, _pores, _membranes, _streaks, _machined)
    return stretched(kinds[rng.integers(len(kinds))](rng, side))


def _lit(rng: np.random.Generator, height: np.ndarray) -> np.ndarray:
    """Slopes are bright, most of all those that face the detector, and hollows are dark."""
    height = height.astype(np.float32, copy=False)
    across, down = cv2.Sobel(height, cv2.CV_32F, 1, 0), cv2.Sobel(height, cv2.CV_32F, 0, 1)
    slope = cv2.magnitude(across, down)
    usual = float(slope.mean() + slope.std()) * rng.uniform(0.7, 3) + 1e-6
    signal = 1 + rng.uniform(0, 1.5) * np.tanh(slope / usual) ** rng.uniform(1, 2.5)
    signal += rng.uniform(0, 0.5) * np.tanh((rng.normal() * across + rng.normal() * down) / usual)
    hollow = cv2.blur(height, (int(log_uniform(rng, 5, 45)) | 1,) * 2) - height
    return signal * np.exp(-rng.uniform(0, 0.9) * np.tanh(hollow / (2 * hollow.std() + 1e-6)))


def _relief(rng: np.random.Generator, side: int) -> np.ndarray:
    """Fractures, crusts, wrinkles and terraces."""
    height = fractal(rng, side, log_uniform(rng, 30, side), rng.uniform(0.3, 0.7))
    if rng.random() < 0.4:
        height = rng.choice([-1.0, 1.0]) * np.abs(height)
    if rng.random() < 0.5:
        steps = height * rng.uniform(0.5, 3)
        height = np.floor(steps) + rng.uniform(0.2, 2) * steps
    if rng.random() < 0.6:
        height = warped(rng, height, rng.uniform(3, 25), rng.uniform(25, 120))
    return _lit(rng, height) + rng.uniform(0, 0.8) * stretched(height)


def _fibres(rng: np.random.Generator, side: int) -> np.ndarray:
    """Mats, tangles and bundles. The deeper fibres are the darker."""
    canvas = np.full((side, side), rng.uniform(0, 60), np.uint8)
    width, curl = log_uniform(rng, 1, 28), log_uniform(rng, 0.003, 0.4)
    count = 3 + int(log_uniform(rng, 0.15, 3) * side / width**0.9)
    heading, spread = rng.uniform(0, np.pi), 3 if rng.random() < 0.75 else rng.uniform(0.03, 0.4)
    angles = rng.normal(heading, spread, (count, 1)) + np.cumsum(rng.normal(0, curl, (count, 30)), axis=1)
    paths = np.cumsum(np.stack([np.cos(angles), np.sin(angles)], -1), axis=1) * side / rng.uniform(15, 35)
    paths += rng.uniform(0, side, (count, 1, 2)) - paths[:, 15:16]
    rim, depth = rng.uniform(0.6, 1.6), rng.uniform(0.1, 0.9)
    for number, path in enumerate((paths * 8).astype(np.int32)):
        grey = 150 * (1 - depth + depth * number / count) * rng.uniform(0.8, 1.1)
        thickness = width * np.exp(rng.normal(0, 0.3))
        for share, level in ((1, rim), (0.7, (1 + rim) / 2), (0.4, 1))[: 1 if width < 2.5 else 3]:
            cv2.polylines(canvas, [path], False, grey * level, max(1, round(thickness * share)), cv2.LINE_AA, 3)
    return canvas


def _grid(rng: np.random.Generator, side: int) -> np.ndarray:
    """Meshes, perforated films and gratings."""
    pitch = log_uniform(rng, 8, side / 2)
    along, across = (axis / pitch for axis in _turned_axes(rng, side, rng.uniform(0, 2) ** 2))
    if rng.random() < 0.25:
        along = along + np.floor(across) / 2
    u, v = np.abs(along % 1 - 0.5), np.abs(across % 1 - 0.5)
    reach = (np.maximum(u, v), np.maximum(u, v), np.hypot(u, v), v)[rng.integers(4)]
    bars = np.clip((reach - rng.uniform(0.22, 0.46)) * pitch / log_uniform(rng, 0.7, 3), 0, 1)
    surface = 1 + rng.uniform(0, 0.25) * fractal(rng, side, 16, 0.8)
    return (rng.uniform(0.05, 1) ** 1.5 + bars) * (_lit(rng, bars) if rng.random() < 0.7 else 1) * surface


def _weave(rng: np.random.Generator, side: int) -> np.ndarray:
    pitch, strands = log_uniform(rng, 14, side / 3), int(rng.integers(1, 12))
    along, across = (axis / pitch for axis in _turned_axes(rng, side, rng.uniform(0, 4)))
    warp_on_top = (np.floor(along) + np.floor(across)) % 2 == 0
    u, v = np.where(warp_on_top, along, across), np.where(warp_on_top, across, along)
    strand = u * strands + rng.uniform(0, 0.5) * smooth_noise(rng, u.shape, pitch / 2)
    height = np.abs(np.sin(np.pi * strand)) ** 0.5 + rng.uniform(0, 2) * np.sin(np.pi * (v % 1))
    return _lit(rng, height) + height


def _grains(rng: np.random.Generator, side: int) -> np.ndarray:
    """Polished sections, cracked films and foams."""
    seeds = rng.uniform(0, side, (int(log_uniform(rng, 5, 300)), 2))
    bend_px = rng.uniform(0, 2.5) ** 2
    points = np.stack(_bent_axes(rng, side, bend_px, rng.uniform(4, 8) * bend_px + 4), -1)[::2, ::2]
    distances, nearest = KDTree(seeds).query(points, 2)
    margin = cv2.resize((distances[..., 1] - distances[..., 0]).astype(np.float32), (side, side))
    greys = cv2.resize(rng.random(len(seeds), np.float32)[nearest[..., 0]], (side, side))
    boundary = np.exp(-((margin / log_uniform(rng, 1.5, 5)) ** 2))
    style = rng.integers(3)
    if style == 0:
        return greys + rng.uniform(0, 0.1) * fractal(rng, side, 30, 0.8)
    if style == 1:
        cracks = boundary * np.clip(smooth_noise(rng, margin.shape, 60) + 0.5, 0, 1)
        return rng.uniform(0, 0.7) * greys - cracks + rng.uniform(0, 0.15) * fractal(rng, side, 30, 0.8)
    return boundary + np.exp(-margin / rng.uniform(4, 20)) * greys + rng.uniform(0, 0.2) * fractal(rng, side, 30, 0.7)


def _pores(rng: np.random.Generator, side: int) -> np.ndarray:
    """Sponges and membranes: a solid that is all of a piece, with holes in it."""
    grain = log_uniform(rng, 5, 50)
    field = fractal(rng, side, grain, rng.uniform(0, 0.5))
    field = -np.abs(field) + rng.uniform(0.3, 0.9) if rng.random() < 0.4 else field + rng.uniform(0.3, 1.5)
    solid = np.clip(field * rng.uniform(2, 8), 0, 1)
    return _lit(rng, solid) * (solid + rng.uniform(0.05, 0.6) * stretched(fractal(rng, side, grain, 0.6)))


def _membranes(rng: np.random.Generator, side: int) -> np.ndarray:
    """Sections of tissue and folded films: long, winding lines."""
    field = fractal(rng, side, log_uniform(rng, 25, 120), rng.uniform(0.1, 0.45))
    field = cv2.resize(field[: int(side * rng.uniform(0.3, 1))], (side, side), interpolation=cv2.INTER_CUBIC)
    phase = field * rng.uniform(1, 7)
    lines = np.exp(-((np.sin(phase) / rng.uniform(0.1, 0.5)) ** 2))
    signal = rng.choice([-1.0, 1.0]) * lines + rng.uniform(0, 0.4) * np.sin(2.4 * np.floor(phase / np.pi))
    signal = signal + rng.uniform(0.03, 0.25) * fractal(rng, side, 8, 0.9)
    return _lit(rng, signal) if rng.random() < 0.4 else signal


def _streaks(rng: np.random.Generator, side: int) -> np.ndarray:
    """Ground metal, milling curtains, layers and the faults of a scan."""
    along, across = _turned_axes(rng, side, rng.uniform(0, 4) ** 2)
    field = fractal(rng, side, log_uniform(rng, 3, 40), rng.uniform(0.5, 1.1))
    field = cv2.remap(field, along / log_uniform(rng, 4, 80), across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    field += rng.uniform(0, 1) * fractal(rng, side, side / 2, 0.6)
    return _lit(rng, field) if rng.random() < 0.5 else field


def _machined(rng: np.random.Generator, side: int) -> np.ndarray:
    """Holders, chips, trenches and tools: a few large faces."""
    signal = 0.4 + rng.uniform(0, 0.1) * fractal(rng, side, side, rng.uniform(0.4, 0.9))
    for _ in range(rng.integers(2, 9)):
        signal = _laid_over(rng, signal, _part(rng, side), None)
    return signal


def _part(rng: np.random.Generator, side: int) -> np.ndarray:
    """The mask of a slab, a bar, a ring or a ragged patch, too large or too long for a particle."""
    mask = np.zeros((side, side), np.float32)
    centre, angle = rng.uniform(0, side, 2), rng.uniform(0, 180) if rng.random() < 0.6 else 90.0 * rng.integers(2)
    shape = rng.random()
    if shape < 0.55:
        size = side * rng.uniform(0.7, 2.5), side * log_uniform(rng, 0.04, 1)
        cv2.fillPoly(mask, [cv2.boxPoints((centre.tolist(), size, angle)).astype(np.int32)], 1)
    elif shape < 0.75:
        size = (side * rng.uniform(0.4, 1.6) * np.array([1, rng.uniform(0.7, 1)])).tolist()
        cv2.ellipse(mask, ((centre / 2 + side / 4).tolist(), size, angle), 1, int(log_uniform(rng, 2, side / 5)))
    else:
        mask[fractal(rng, side, side * rng.uniform(0.5, 1.5), rng.uniform(0.3, 0.6)) > rng.normal(0.3, 0.4)] = 1
    return warped(rng, mask, rng.uniform(0, 1.5) ** 3, rng.uniform(5, 30))


def _laid_over(rng: np.random.Generator, ground: np.ndarray, mask: np.ndarray, face: np.ndarray | None) -> np.ndarray:
    side = len(ground)
    if face is None:
        face = 0.5 + log_uniform(rng, 0.02, 0.3) * fractal(rng, side, log_uniform(rng, 4, side), rng.uniform(0.5, 0.9))
    face = np.maximum(rng.uniform(0, 1) + rng.uniform(0.1, 0.9) * (face - 0.5), 0)
    soft = cv2.GaussianBlur(mask, (0, 0), log_uniform(rng, 0.7, 4))
    rim = rng.uniform(0, 1.3) ** 2 * (1 - soft) * (1 + 0.5 * smooth_noise(rng, mask.shape, side / 4))
    return mask * (face + rim) + (1 - mask) * ground * (1 - rng.uniform(0, 1) * soft)


def _dirty(rng: np.random.Generator, signal: np.ndarray) -> np.ndarray:
    """A few specks of dust, or pits, make no surface a powder."""
    specks = np.zeros(signal.shape, np.float32)
    for _ in range(int(log_uniform(rng, 2, 60))):
        radius = round(min(7, np.exp(rng.normal(0.2, 0.7))))
        cv2.circle(specks, rng.integers(len(signal), size=2).tolist(), radius, rng.uniform(0.3, 1), -1)
    specks = warped(rng, specks, 1.2, 4)
    return signal * (1 - specks) + specks * (rng.uniform(0.9, 1.6) if rng.random() < 0.6 else 0)
