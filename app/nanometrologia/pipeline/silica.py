"""Silica comes as a population of spheres of one size, which tells it from TiO2 far better than any one crop does."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.special import expit, logit

from nanometrologia.outlines import polygons
from nanometrologia.particles import FULLY_IMAGED, Particle
from nanometrologia.pipeline.classify import CLASSIFIERS

LOG_SIZE_SD = 0.25
"""How near in size another particle must be to have a say."""
PRIOR_PARTICLES = 3
PRIOR_LOGIT = -1.5
"""A size with few particles leans towards TiO2."""
POOLED_GAIN, OWN_GAIN, OFFSET = 4.0, 0.7, 0.3
_STEPS = 64
_SUREST_VOTE = logit(0.99)
_ROUNDS = 20
_MOST_BESIDE = 500  # each has heard the rest already, so some can speak for all and an edit stays quick


def with_pooled_silica(particles: list[Particle], beside: Sequence[Particle] = ()) -> list[Particle]:
    """Each particle's `p_silica`, after those of about its size have been heard.

    `particles` hold the classifiers' own values. `beside` are the image's others, whose values are pooled already.
    """
    if not particles:
        return []
    beside = beside[:: 1 + len(beside) // _MOST_BESIDE]
    everyone = [*particles, *beside]
    sizes = np.log(shapely.area(polygons([particle.outline for particle in everyone]))) / 2
    weights = np.array([_say(particle) for particle in everyone])
    votes, count = logit([particle.p_silica for particle in everyone]), len(particles)
    if beside:
        votes[count:] = _votes_behind(votes[count:], _pooling(sizes[count:], weights[count:]))
    chances = expit(_pooling(sizes, weights)(votes.clip(-_SUREST_VOTE, _SUREST_VOTE))[:count])
    return [replace(particle, p_silica=chance) for particle, chance in zip(particles, chances.tolist(), strict=True)]


def _say(particle: Particle) -> float:
    """Its chance of being fully imaged by the first pass, so that it is the same whenever an edit is made."""
    if particle.assigned_class:
        return particle.p_fully_imaged
    members = particle.member_probabilities[:CLASSIFIERS, : len(FULLY_IMAGED)]
    return members.sum() / len(members)


def _pooling(log_sizes: np.ndarray, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From each particle's own logit to its pooled one."""
    grid = np.linspace(log_sizes.min(), log_sizes.max(), _STEPS)
    say = np.exp(-(((grid[:, None] - log_sizes) / LOG_SIZE_SD) ** 2) / 2) * weights
    heard = say.sum(axis=1) + PRIOR_PARTICLES

    def pool(votes: np.ndarray) -> np.ndarray:
        pooled = np.interp(log_sizes, grid, ((say * votes).sum(axis=1) + PRIOR_PARTICLES * PRIOR_LOGIT) / heard)
        return POOLED_GAIN * (pooled + OFFSET) + OWN_GAIN * (votes - pooled)

    return pool


def _votes_behind(pooled: np.ndarray, pool: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Undoes the pooling, which spares classifying a whole image again for one edit. A 0 or a 1 is a surest vote.

    Pooling is linear, with gains from `OWN_GAIN` to `POOLED_GAIN`, so each round leaves at most 0.7 of the error.
    """
    votes = np.zeros(len(pooled))
    for _ in range(_ROUNDS):
        votes = np.clip(votes + (pooled - pool(votes)) * 2 / (OWN_GAIN + POOLED_GAIN), -_SUREST_VOTE, _SUREST_VOTE)
    return votes
