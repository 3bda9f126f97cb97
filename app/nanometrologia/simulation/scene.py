"""One simulated image with its truth."""

from dataclasses import dataclass

import numpy as np

from nanometrologia.simulation.deposit import Deposit
from nanometrologia.simulation.render import render
from nanometrologia.simulation.settings import SceneSettings
from nanometrologia.simulation.truth import TrueParticle, true_particles


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: np.ndarray
    particles: list[TrueParticle]
    settings: SceneSettings


def lay_down(rng: np.random.Generator, settings: SceneSettings) -> Deposit:
    """The particles alone, for when only the truth is wanted."""
    deposit = Deposit(settings.height, settings.width, zoom=2 if settings.powder.median_diameter_px < 80 else 1)
    deposit.scatter(rng, settings.powder)
    return deposit


def simulate(rng: np.random.Generator, settings: SceneSettings) -> Scene:
    deposit = lay_down(rng, settings)
    return Scene(render(rng, deposit, settings), true_particles(deposit), settings)
