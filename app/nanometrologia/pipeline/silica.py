"""Silica comes as a population of spheres of one size, which tells it from TiO2 far better than any one crop does."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.special import expit, logit

from nanometrologia.outlines import polygons
from nanometrologia.particles import Particle

LOG_SIZE_SD = 0.25
"""How near in size another particle must be to have a say."""
PRIOR_PARTICLES = 3
PRIOR_LOGIT = -1.5
"""A size with few particles leans towards TiO2."""
POOLED_GAIN, OWN_GAIN, OFFSET = 4.0, 0.7, 0.3
_STEPS = 64


def with_pooled_silica(particles: list[Particle]) -> list[Particle]:
    """Each particle's `p_silica`, after those of about its size have been heard."""
    sizes = np.log(shapely.area(polygons([particle.outline for particle in particles]))) / 2
    own = logit(np.clip([particle.p_silica for particle in particles], 0.01, 0.99))
    grid = np.linspace(sizes.min(), sizes.max(), _STEPS)
    say = np.exp(-(((grid[:, None] - sizes) / LOG_SIZE_SD) ** 2) / 2) * [p.p_fully_imaged for p in particles]
    pooled = np.interp(sizes, grid, (say @ own + PRIOR_PARTICLES * PRIOR_LOGIT) / (say.sum(axis=1) + PRIOR_PARTICLES))
    chances = expit(POOLED_GAIN * (pooled + OFFSET) + OWN_GAIN * (own - pooled))
    return [replace(particle, p_silica=chance) for particle, chance in zip(particles, chances.tolist(), strict=True)]
