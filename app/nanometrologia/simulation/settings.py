"""What a scene is made of, and the ranges from which training scenes draw it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

Habit = Literal["grain", "faceted", "rod", "bipyramid", "cube", "sphere"]


@dataclass(frozen=True)
class Powder:
    habit: Habit = "grain"
    median_diameter_px: float = 28.0
    log_sd: float = 0.3
    """Standard deviation of the logarithm of the diameter."""
    fine_share: float = 0.0
    """Share, by number, of a second population `fine_ratio` times smaller."""
    fine_ratio: float = 3.0
    elongation: float = 0.2
    """Spread of the logarithm of a grain's axes; for rods, the logarithm of length over width."""
    lumpiness: float = 0.03
    """Waviness of the surface, over the radius."""
    fused_share: float = 0.1
    """Share of particles grown from two lobes, with a neck between them."""
    coverage: float = 0.15
    """Projected area of all particles over the field's. Above 1 they form a heap."""
    agglomerate_size: float = 15.0
    """Mean number of particles in an agglomerate."""
    settling: int = 3
    """Places tried for each particle, of which it takes the lowest. More gives flatter agglomerates."""
    sintering: float = 0.3
    """How far a particle may sink into its neighbours, over its radius."""
    rider_share: float = 0.04
    """Share of particles that come to rest on top of a neighbour, and not beside it."""
    intergrown_share: float = 0.08
    """Share of particles that have grown into a neighbour, so that the two meet along a grain boundary."""
    crumbs: float = 0.1
    """How much of the particles' edges bears crumbs of coating, which are no particles."""
    silica_coverage: float = 0.0
    silica_ratio: float = 4.0
    """The median diameter over that of the silica spheres."""


@dataclass(frozen=True)
class Substrate:
    brightness: float = 0.3
    """Signal relative to the flat top of a particle, as are the amplitudes below."""
    texture: float = 0.02
    marks: float = 0.1
    stains: float = 0.0
    pore_diameter_px: float = 0.0
    """Pores of a track-etched filter; 0 for none."""


@dataclass(frozen=True)
class Imaging:
    tilt_contrast: float = 0.3
    rim: float = 0.6
    """Extra signal at a particle's edge, where electrons escape through its side."""
    rim_width_px: float = 1.0
    inner_rim: float = 0.4
    """What is left of the rim where a neighbour, and not the substrate, lies beyond the edge."""
    bulk_contrast: float = 0.0
    """How much thin parts darken, as in a backscatter or dark-field image."""
    side_light: float = 0.1
    shadow: float = 0.4
    height_gain: float = 0.2
    see_through: float = 0.1
    gain_sd: float = 0.12
    roughness: float = 0.03
    charging: float = 0.2
    blur_px: float = 0.6
    astigmatism: float = 1.0
    noise: float = 0.04
    line_noise: float = 0.005
    exposure: float = 0.9
    """The grey level, over the white level, of the brightest percent of the particles. Above 1 saturates."""
    shoulder: float = 0.2
    """The share of the grey scale, at its top, in which the amplifier flattens the signal before it saturates."""
    gamma: float = 1.0


@dataclass(frozen=True)
class SceneSettings:
    width: int = 1024
    height: int = 768
    pixel_size_nm: float = 5.0
    powder: Powder = Powder()
    substrate: Substrate = Substrate()
    imaging: Imaging = Imaging()


def random_settings(
    rng: np.random.Generator, width: int, height: int, median_diameter_px: float | None = None
) -> SceneSettings:
    """Draw a powder, a substrate and a microscope."""
    diameter_px = median_diameter_px or _log_uniform(rng, 17, 48)
    return SceneSettings(
        width=width,
        height=height,
        pixel_size_nm=round(_log_uniform(rng, 60, 260) / diameter_px, 3),
        powder=_random_powder(rng, diameter_px),
        substrate=_random_substrate(rng, diameter_px),
        imaging=_random_imaging(rng, diameter_px),
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _sometimes(rng: np.random.Generator, chance: float, low: float, high: float) -> float:
    return rng.uniform(low, high) if rng.random() < chance else 0.0


def _random_powder(rng: np.random.Generator, diameter_px: float) -> Powder:
    habits: list[Habit] = ["grain", "faceted", "rod", "bipyramid", "cube", "sphere"]
    habit = habits[rng.choice(len(habits), p=[0.62, 0.13, 0.09, 0.05, 0.03, 0.08])]
    irregular = habit in ("grain", "faceted")
    crowding = rng.choice(4, p=[0.07, 0.08, 0.7, 0.15])
    coverage = (0.0, rng.uniform(0.01, 0.15), rng.uniform(0.1, 0.65), rng.uniform(0.8, 2.2))[crowding]
    # One kind of small thing at a time: a second population, a matrix of silica, or crumbs.
    small = rng.choice(3, p=[0.13, 0.07, 0.8])
    return Powder(
        habit=habit,
        median_diameter_px=diameter_px,
        log_sd=rng.uniform(0.18, 0.45) if irregular else rng.uniform(0.04, 0.35),
        fine_share=rng.uniform(0.2, 0.8) * (small == 0),
        fine_ratio=rng.uniform(2, max(2.5, diameter_px / 7)),
        elongation=rng.uniform(0.6, 1.6) if habit == "rod" else rng.uniform(0.07, 0.21),
        lumpiness=rng.uniform(0.005, 0.045) if irregular else rng.uniform(0, 0.015),
        fused_share=_sometimes(rng, 0.85, 0.03, 0.22) if irregular else 0.0,
        coverage=coverage,
        agglomerate_size=_log_uniform(rng, 1, 4) if crowding == 1 else _log_uniform(rng, 4, 60),
        settling=int(rng.choice([2, 3, 5, 8, 12])),
        sintering=rng.uniform(0.05, 0.6) if irregular else rng.uniform(0, 0.25),
        rider_share=_sometimes(rng, 0.85, 0, 0.18),
        intergrown_share=_sometimes(rng, 0.8, 0, 0.22) if irregular else 0.0,
        crumbs=_sometimes(rng, 0.75, 0, 0.3) * (small == 2),
        silica_coverage=rng.uniform(0.08, 0.6) * (small == 1 and coverage > 0 and habit != "sphere"),
        silica_ratio=rng.uniform(3, max(3.5, diameter_px / 6)),
    )


def _random_substrate(rng: np.random.Generator, diameter_px: float) -> Substrate:
    return Substrate(
        brightness=rng.uniform(0.05, 0.45) if rng.random() < 0.88 else rng.uniform(0.45, 0.8),
        texture=_log_uniform(rng, 0.004, 0.06),
        marks=_sometimes(rng, 0.6, 0.03, 0.3),
        stains=_sometimes(rng, 0.4, 0.05, 0.3),
        pore_diameter_px=_sometimes(rng, 0.1, 0.4, 1.6) * diameter_px,
    )


def _random_imaging(rng: np.random.Generator, diameter_px: float) -> Imaging:
    in_lens = rng.random() < 0.7
    return Imaging(
        tilt_contrast=rng.uniform(0.03, 0.35) if in_lens else rng.uniform(0, 0.9),
        rim=rng.uniform(0.3, 1.4) if in_lens else _sometimes(rng, 0.6, 0, 0.6),
        rim_width_px=diameter_px * (_log_uniform(rng, 0.012, 0.05) if in_lens else _log_uniform(rng, 0.03, 0.15)),
        inner_rim=rng.uniform(0.0, 0.5) if rng.random() < 0.75 else rng.uniform(0.55, 1),
        bulk_contrast=0.0 if in_lens else _sometimes(rng, 0.4, 0.1, 0.7),
        side_light=rng.uniform(0, 0.2 if in_lens else 0.55),
        shadow=_log_uniform(rng, 0.08, 0.8),
        height_gain=rng.uniform(0, 0.55),
        see_through=_sometimes(rng, 0.7, 0.03, 0.35),
        gain_sd=_log_uniform(rng, 0.03, 0.22),
        roughness=_log_uniform(rng, 0.01, 0.075),
        charging=_sometimes(rng, 0.6, 0.05, 0.6),
        blur_px=rng.uniform(0.25, 0.6) if rng.random() < 0.74 else diameter_px * rng.uniform(0.025, 0.06),
        astigmatism=1 + _sometimes(rng, 0.25, 0, 0.6),
        noise=_log_uniform(rng, 0.012, 0.08) if rng.random() < 0.88 else rng.uniform(0.09, 0.25),
        line_noise=_sometimes(rng, 0.5, 0, 0.02),
        exposure=rng.uniform(0.55, 1.15) if rng.random() < 0.86 else rng.uniform(1.15, 1.5),
        shoulder=_sometimes(rng, 0.7, 0.1, 0.45),
        gamma=_log_uniform(rng, 0.75, 1.3),
    )
