"""From a `Micrograph` to particles, on ONNX Runtime."""

from nanometrologia.pipeline.first_pass import classify_outlines, find_particles, outline_at
from nanometrologia.pipeline.pack import ModelPack, load_pack
from nanometrologia.pipeline.second_pass import add_uncertainty

__all__ = ["ModelPack", "add_uncertainty", "classify_outlines", "find_particles", "load_pack", "outline_at"]
