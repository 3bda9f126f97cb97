"""Secondary-electron scenes of agglomerated TiO2, with exact truth."""

from nanometrologia.simulation.scene import Scene, simulate
from nanometrologia.simulation.settings import Imaging, Powder, SceneSettings, Substrate, random_settings
from nanometrologia.simulation.truth import TrueParticle

__all__ = ["Imaging", "Powder", "Scene", "SceneSettings", "Substrate", "TrueParticle", "random_settings", "simulate"]
