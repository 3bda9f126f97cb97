"""From a deposit to the grey levels that a secondary-electron detector would record.

The contrast terms are empirical: they imitate the look of real images and are not electron transport.
"""

import cv2
import numpy as np

from nanometrologia.simulation.coating import with_coating
from nanometrologia.simulation.deposit import Deposit
from nanometrologia.simulation.settings import Imaging, SceneSettings
from nanometrologia.simulation.shapes import BOTTOM, DEPTH, TOP
from nanometrologia.simulation.substrate import smooth_noise, substrate_signal


def render(rng: np.random.Generator, deposit: Deposit, settings: SceneSettings) -> np.ndarray:
    imaging, diameter_px = settings.imaging, settings.powder.median_diameter_px
    shape = settings.height, settings.width

    def to_pixels(fine: np.ndarray) -> np.ndarray:
        return cv2.resize(fine.astype(np.float32, copy=False), shape[::-1], interpolation=cv2.INTER_AREA)

    covered = to_pixels(deposit.owner > 0)
    height = to_pixels(deposit.height) / (deposit.zoom * diameter_px)
    particles = to_pixels(_emission(rng, deposit, imaging, diameter_px * deposit.zoom))
    # Electrons that leave a hollow are caught by what stands around it.
    hollow = sum(np.maximum(_spread(height, reach * diameter_px) - height, 0) for reach in (0.08, 0.25, 0.6))
    particles *= np.exp(-imaging.shadow * np.tanh(hollow))
    underfoot = np.maximum(_spread(height, max(0.7, diameter_px * rng.uniform(0.02, 0.05))) - height, 0)
    particles *= 1 - rng.uniform(0, 0.3) * np.tanh(8 * underfoot)
    particles *= 1 + imaging.height_gain * np.clip(height - max(0.8, float(np.median(height))), -1, 2.5)
    # The beam goes through the upper particle and frees more electrons from those beneath.
    beneath = np.clip(to_pixels(deposit.layers) - 1, 0, None)
    beneath = _spread(beneath, diameter_px * rng.uniform(0.02, 0.15))
    particles *= 1 + imaging.see_through * np.clip(beneath - np.median(beneath), -1, 2)
    particles *= np.exp(imaging.charging * 0.5 * smooth_noise(rng, shape, 3 * diameter_px))

    support = substrate_signal(rng, shape, settings.substrate, diameter_px)
    support *= np.exp(-imaging.shadow * rng.uniform(0, 0.8) * np.tanh(hollow))
    # A charged agglomerate darkens the support along the scan lines that cross it.
    support *= 1 - imaging.charging * 0.6 * cv2.blur(covered, (int(5 * diameter_px), 3))
    support += rng.uniform(0, 0.25) ** 2 * 3 * _spread(particles, diameter_px * rng.uniform(0.05, 0.3))
    signal = with_coating(rng, particles + support * (1 - covered), particles, deposit, settings.powder)
    return _record(rng, signal, covered > 0.5, imaging)


def _spread(field: np.ndarray, sigma_px: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with its width."""
    step = max(1, int(sigma_px / 2))
    small = cv2.resize(field, (-(-field.shape[1] // step), -(-field.shape[0] // step)), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / step), field.shape[::-1])


def _emission(rng: np.random.Generator, deposit: Deposit, imaging: Imaging, diameter: float) -> np.ndarray:
    """The signal of the particles' own surfaces, on the deposit's grid."""
    signal = np.zeros(deposit.height.shape, np.float32)
    azimuth = rng.uniform(0, 2 * np.pi)
    towards = float(np.cos(azimuth)), float(np.sin(azimuth))
    patchy_rim = 1 + rng.uniform(0.05, 0.35) * smooth_noise(rng, signal.shape, diameter / 2)
    patchy_rim *= _openness(deposit, imaging, diameter)
    rim_side = rng.uniform(0, 0.8)
    silica_gain = rng.uniform(0.55, 0.9)
    for number, body in enumerate(deposit.bodies, 1):
        grid, own = body.windows(signal.shape)
        shown = deposit.owner[grid] == number
        if not shown.any():
            continue
        top, bottom, depth = (body.fields[own][..., field][shown] for field in (TOP, BOTTOM, DEPTH))
        down, across = (slope[own][shown] for slope in np.gradient(body.fields[..., TOP]))
        cosine = 1 / np.sqrt(1 + down**2 + across**2)
        facing = (down * towards[0] + across * towards[1]) * cosine
        emitted = np.maximum(cosine, 0.3) ** -imaging.tilt_contrast
        rim = np.exp(-depth / (imaging.rim_width_px * deposit.zoom))
        emitted += imaging.rim * rng.uniform(0.6, 1.3) * rim * patchy_rim[grid][shown] * (1 + rim_side * facing)
        emitted *= 1 + imaging.side_light * facing
        emitted *= 1 - imaging.bulk_contrast * np.exp(-np.maximum(top - bottom, 0) / (0.4 * diameter))
        gain = np.exp(rng.normal(0, imaging.gain_sd)) * (silica_gain if body.material == "silica" else 1)
        signal[grid][shown] = gain * emitted
    grain = smooth_noise(rng, signal.shape, max(2.5, diameter * rng.uniform(0.04, 0.2)))
    grain += rng.uniform(0, 1) * smooth_noise(rng, signal.shape, rng.uniform(1.2, 2.5) * deposit.zoom)
    # Growth steps show as short thin lines, which must not be taken for the edge of a particle.
    steps = np.exp(-((smooth_noise(rng, signal.shape, diameter * rng.uniform(0.4, 1)) / 0.1) ** 2))
    steps *= np.maximum(smooth_noise(rng, signal.shape, diameter / 3) - 0.4, 0)
    signal *= np.maximum(1 + imaging.roughness * (grain + rng.uniform(-1, 3) * steps), 0.2)
    # Where two particles meet there is a groove, even if both lie level.
    owner = deposit.owner.astype(np.float32)
    meeting = (cv2.morphologyEx(owner, cv2.MORPH_GRADIENT, None) > 0) & (cv2.erode(owner, None) > 0)
    groove = cv2.GaussianBlur(meeting.astype(np.float32), (0, 0), rng.uniform(0.3, 0.7) * deposit.zoom)
    depth = rng.uniform(0.02, 0.3) * np.clip(1 + 0.6 * smooth_noise(rng, signal.shape, diameter / 2), 0, 2)
    return signal * (1 - depth * groove)


def _openness(deposit: Deposit, imaging: Imaging, diameter: float) -> np.ndarray:
    """The rim's strength: full beside the substrate, weak above a neighbour and weakest beside a level one."""
    reach = np.ones((2 * round(deposit.zoom * (0.5 + imaging.rim_width_px)) + 1,) * 2, np.uint8)
    bare = _spread(cv2.dilate((deposit.owner == 0).astype(np.float32), reach), 1.0 * deposit.zoom)
    drop = np.tanh(3 * (deposit.height - cv2.erode(deposit.height, reach)) / diameter)
    return bare + (1 - bare) * imaging.inner_rim * (0.3 + 0.9 * drop)


def _record(rng: np.random.Generator, signal: np.ndarray, on_particle: np.ndarray, imaging: Imaging) -> np.ndarray:
    """Beam width, noise and the amplifier's range."""
    widths = rng.permutation([imaging.blur_px, imaging.blur_px * imaging.astigmatism])
    signal = np.maximum(cv2.GaussianBlur(signal, (0, 0), sigmaX=widths[0], sigmaY=widths[1]), 0)
    brightest = max(1.3, float(np.percentile(signal[on_particle], 99))) if on_particle.any() else 2.0
    shot = cv2.GaussianBlur(rng.standard_normal(signal.shape, np.float32), (3, 1), rng.uniform(0.1, 0.7))
    signal += imaging.noise * np.sqrt(signal + 0.1) * shot
    signal += imaging.line_noise * rng.standard_normal((len(signal), 1), np.float32)
    # Charge comes and goes from one scan line to the next, most on what is bright.
    streaks = cv2.resize(rng.standard_normal((len(signal), 2 + signal.shape[1] // 40), np.float32), signal.shape[::-1])
    signal *= 1 + imaging.charging * 0.06 * streaks * signal / brightest
    black = rng.uniform(-0.03, 0.12)
    grey = black + (imaging.exposure - black) * signal / brightest
    knee = 1 - imaging.shoulder
    grey = np.minimum(grey, knee) + imaging.shoulder * np.tanh(np.maximum(grey - knee, 0) / (imaging.shoulder + 1e-6))
    return np.rint(255 * np.clip(grey, 0, 1) ** imaging.gamma).astype(np.uint8)
