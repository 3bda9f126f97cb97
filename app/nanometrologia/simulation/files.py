"""Scenes as calibrated TIFFs."""

from pathlib import Path

import tifffile

from nanometrologia.simulation.scene import Scene


def write_tiff(scene: Scene, path: Path) -> None:
    """In ImageJ's form, so that ImageJ reads the scale too."""
    per_nm = 1 / scene.settings.pixel_size_nm
    tifffile.imwrite(path, scene.pixels, imagej=True, resolution=(per_nm, per_nm), metadata={"unit": "nm"})
