"""One simulated image with its truth."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nanometrologia.micrograph.model import Area, Micrograph, Scale
from nanometrologia.simulation.blisters import with_blisters
from nanometrologia.simulation.deposit import Deposit
from nanometrologia.simulation.render import render
from nanometrologia.simulation.settings import SceneSettings
from nanometrologia.simulation.truth import TrueParticle, true_particles


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: np.ndarray
    particles: list[TrueParticle]
    settings: SceneSettings

    @cached_property
    def micrograph(self) -> Micrograph:
        checksum, size_nm = hashlib.sha256(self.pixels.tobytes()).hexdigest(), self.settings.pixel_size_nm
        area = Area(0, 0, self.settings.width, self.settings.height, "whole image")
        return Micrograph(
            f"simulated-{checksum[:8]}", checksum, self.pixels, area, Scale(size_nm, size_nm, "simulated")
        )


def lay_down(rng: np.random.Generator, settings: SceneSettings) -> Deposit:
    """The particles alone, for when only the truth is wanted."""
    deposit = Deposit(settings.height, settings.width, zoom=2 if settings.powder.median_diameter_px < 80 else 1)
    deposit.scatter(rng, settings.powder)
    return deposit


def simulate(rng: np.random.Generator, settings: SceneSettings) -> Scene:
    deposit = lay_down(rng, settings)
    particles, pixels = true_particles(deposit), render(rng, deposit, settings)
    if settings.substrate.marks:
        outlines = [particle.outline for particle in particles]
        pixels = with_blisters(rng.spawn(1)[0], pixels, outlines, settings.powder.median_diameter_px)
    return Scene(pixels, particles, settings)
