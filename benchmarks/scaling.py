"""Time and peak memory of `measure` at ten times the pixels, the particles and the images, and on a mosaic.

    python -m benchmarks.scaling [--only growth|mosaic] [--copies 10]

The mosaic repeats one simulated field of 1000 × 1000 px, 10 by 10. The detector's tiles have another period, so their
seams cross each copy elsewhere, and a seam that loses, doubles or cuts a particle makes that copy differ from the rest.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from benchmarks.commands import cost_of

from nanometrologia.outlines import bounding_boxes, polygons
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.simulation.files import write_tiff
from nanometrologia.simulation.matching import best_matches

SIDE_PX = 1000
MARGIN_PX = 10  # where two copies meet, the picture itself has a seam
MOST_CHANGE = 0.05
MOST_MEMORY_MB = 3000


def field(seed, coverage, **powder):
    settings = SceneSettings(SIDE_PX, SIDE_PX, powder=Powder(median_diameter_px=40, coverage=coverage, **powder))
    return simulate(np.random.default_rng(seed), settings)


def measured(job, scenes, folder):
    """Prints the job's row, and returns its cost and its outlines."""
    images = Path(tempfile.mkdtemp(dir=folder))
    for number, scene in enumerate(scenes):
        write_tiff(scene, images / f"{number}.tif")
    cost = cost_of("measure", images, "--out", images / "out")
    annotations = json.loads((images / "out" / "annotations.json").read_bytes())["annotations"]
    outlines = [np.reshape(one["segmentation"][0], (-1, 2)) for one in annotations]
    megapixels = sum(scene.pixels.size for scene in scenes) / 1e6
    figures = f"{megapixels:.0f} | {len(outlines):,} | {cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mb:.0f}"
    print(f"| {job} | {figures} |", flush=True)
    return cost, outlines


def growth(folder):
    usual, empty = field(0, 0.05), field(1, 0).pixels
    wide = np.tile(empty, (2, 5))
    wide[:SIDE_PX, :SIDE_PX] = usual.pixels
    measured("Start-up and report: a corner of the field", [replace(usual, pixels=usual.pixels[:128, :128])], folder)
    measured("One field", [usual], folder)
    measured("Ten times the pixels", [replace(usual, pixels=wide)], folder)
    measured("Ten times the particles", [field(0, 0.5)], folder)
    rolled = [replace(usual, pixels=np.roll(usual.pixels, 97 * step, axis=1)) for step in range(10)]
    measured("Ten times the images", rolled, folder)


def mosaic(folder, copies):
    scene = field(2, 0.04, agglomerate_size=2)
    cost, outlines = measured("The mosaic", [replace(scene, pixels=np.tile(scene.pixels, (copies, copies)))], folder)
    places = bounding_boxes(outlines).reshape(-1, 2, 2).mean(axis=1) // SIDE_PX
    folded = [outline - SIDE_PX * place for outline, place in zip(outlines, places, strict=True)]
    clear = [
        particle.outline
        for particle in scene.particles
        if particle.visible_share > 0.97 and np.abs(particle.outline - SIDE_PX / 2).max() < SIDE_PX / 2 - MARGIN_PX
    ]
    partners, ious = best_matches(folded, clear)
    diameters, copy = np.sqrt(shapely.area(polygons(folded))), (places @ (1, copies)).astype(int)
    times, changes = np.zeros((len(clear), copies**2), int), []
    for index in range(len(clear)):
        own = (partners == index) & (ious > 0.2)  # pieces of it too
        times[index] = np.bincount(copy[own], minlength=copies**2)
        changes += np.abs(diameters[own] / np.median(diameters[own]) - 1).tolist() if own.any() else []
    faults = {
        "missed": int((times == 0).sum()),
        "outlined more than once": int((times > 1).sum()),
        f"over {MOST_CHANGE:.0%} off the median of their copies": int((np.array(changes) > MOST_CHANGE).sum()),
    }
    print(f"\nOf {len(clear)} wholly visible particles in {copies**2} copies: {faults}.")
    print(f"A diameter is {np.median(changes):.2%} off that median as a rule, and {max(changes):.2%} at most.")
    if any(faults.values()) or cost.peak_mb > MOST_MEMORY_MB:
        sys.exit("The copies differ, or the mosaic took more than 3 GB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=("growth", "mosaic"))
    parser.add_argument("--copies", type=int, default=10, help="Along each side of the mosaic.")
    options = parser.parse_args()
    print("| Job | Megapixels | Outlines | Seconds | CPU seconds | Peak memory (MB) |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "mosaic":
            growth(folder)
        if options.only != "growth":
            mosaic(folder, options.copies)


if __name__ == "__main__":
    main()
