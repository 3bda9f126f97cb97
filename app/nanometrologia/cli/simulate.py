"""`nanometrologia simulate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from nanometrologia.errors import NanoMetrologIAError


def simulate(
    out: Annotated[Path, typer.Option(file_okay=False, help="Folder for images/*.tif and truth.json.")],
    images: Annotated[int, typer.Option(min=1, max=9999, help="Number of images.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    width: Annotated[int, typer.Option(min=64, max=8192, help="In pixels.")] = 1024,
    height: Annotated[int, typer.Option(min=64, max=8192, help="In pixels.")] = 768,
    diameter: Annotated[
        float | None, typer.Option(min=8, max=400, help="Median diameter in pixels. Default: 17 to 48, at random.")
    ] = None,
    one_powder: Annotated[
        bool, typer.Option("--one-powder", help="Show one powder under one microscope, not a new one in each image.")
    ] = False,
) -> None:
    """Write simulated SEM images of TiO2 and their exact truth."""
    import numpy as np
    from rich.console import Console
    from rich.progress import track

    from nanometrologia import simulation
    from nanometrologia.exports.coco import CocoAnnotation, CocoImage, coco_json
    from nanometrologia.simulation.files import write_tiff

    folder = out / "images"
    names = [f"simulated-{number:04}.tif" for number in range(1, images + 1)]
    if others := {path.name for path in folder.glob("*.tif")} - set(names):
        raise NanoMetrologIAError(f"{folder} holds other images, such as {min(others)}. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    truth = []
    for index, name in enumerate(track(names, "Simulating", console=Console(stderr=True))):
        settings_rng = np.random.default_rng([seed, 0 if one_powder else index, 0])
        settings = simulation.random_settings(settings_rng, width, height, diameter)
        scene = simulation.simulate(np.random.default_rng([seed, index, 1]), settings)
        write_tiff(scene, folder / name)
        annotations = [
            CocoAnnotation(
                particle.outline.round(2),
                particle.particle_class,
                {
                    "whole_segmentation": [particle.whole_outline.round(2).ravel()],
                    "material": particle.material,
                    "visible_share": round(particle.visible_share, 3),
                    "cut_by_frame": particle.cut_by_frame,
                },
            )
            for particle in scene.particles
        ]
        truth.append(CocoImage(name, width, height, annotations, {"settings": asdict(settings)}))
    (out / "truth.json").write_bytes(coco_json(truth))
    typer.echo(f"Wrote {images} images to {folder} and their truth to {out / 'truth.json'}")
