"""Hard samples, simulated with seeds that training does not use.

    python -m benchmarks.hard [--images 6] [--pictures DIR]

Each image has another microscope and substrate, drawn at random but for what the case fixes. The true median is that of
the same images' fully imaged TiO2 particles that the frame does not cut.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from nanometrologia.metrology import Method, SampleImage, evaluate, measure_outlines, measure_particles
from nanometrologia.metrology.frame import frame_weights
from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import FULLY_IMAGED
from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.simulation import Powder, random_settings, simulate
from nanometrologia.simulation.matching import best_matches

USUAL = Powder(coverage=0.35)
SILICA = replace(USUAL, median_diameter_px=56, coverage=0.3, crumbs=0, silica_coverage=0.25, silica_ratio=4.5)
CASES = {
    "Ordinary agglomerates": (USUAL, {}, 320),
    "A heap that fills the frame": (replace(USUAL, coverage=2), {}, 256),
    "Two populations, of 70 and 14 px": (
        replace(USUAL, median_diameter_px=70, log_sd=0.2, fine_share=0.7, fine_ratio=5, crumbs=0),
        {},
        512,
    ),
    "Rods, four times as long as wide": (replace(USUAL, habit="rod", elongation=1.5, fused_share=0), {}, 320),
    "Particles of 10 px": (replace(USUAL, median_diameter_px=10, log_sd=0.2, coverage=0.25), {}, 160),
    "Noisy": (USUAL, {"noise": 0.25}, 320),
    "Soft (a blur of 2 px)": (USUAL, {"blur_px": 2.0}, 320),
    "Saturated": (USUAL, {"exposure": 1.6}, 320),
    "In silica of 12 px, counting TiO2 only": (SILICA, {}, 448),
}
SEED = 8
PIXEL_NM = 4.0


def scenes(powder, imaging, side, count):
    for index in range(count):
        rng = np.random.default_rng([SEED, index])
        # The focus, rims and marks suit particles of the usual size: an operator resolves the finer population too.
        drawn = random_settings(rng, side, side, min(powder.median_diameter_px, USUAL.median_diameter_px))
        settings = replace(drawn, pixel_size_nm=PIXEL_NM, powder=powder, imaging=replace(drawn.imaging, **imaging))
        yield simulate(rng, settings)


def true_figures(wanted, side):
    """The median minimum Feret diameter, and the fraction at or below 100 nm."""
    _, weights = frame_weights(bounding_boxes(wanted), np.tile([0.0, 0, side, side], (len(wanted), 1)))
    sizes = measure_outlines(wanted)[:, 1] * PIXEL_NM
    return np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf"), np.average(sizes <= 100, weights=weights)


def picture(scene, particles, tio2_only):
    drawing = cv2.cvtColor(cv2.resize(scene.pixels, (640, 640), interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2BGR)
    for particle in particles:
        counts = particle.p_fully_imaged >= 0.5 and not (tio2_only and particle.p_silica > 0.5)
        points = np.int32(particle.outline * 640 / len(scene.pixels))
        cv2.polylines(drawing, [points], True, (80, 220, 0) if counts else (0, 130, 255), 1, cv2.LINE_AA)
    return drawing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=6)
    parser.add_argument("--pictures", type=Path, help="A folder for the outlines on each case's first image.")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    pack = load_pack(options.model)
    print("| Sample | Fully imaged | Recall | Precision | Dice | Median's error | Under 100 nm: true; measured |")
    print("|" + "---|" * 7)
    for number, (name, (powder, imaging, side)) in enumerate(CASES.items()):
        tio2_only, images, wanted, recalled, precise = powder is SILICA, [], [], [], []
        for scene in scenes(powder, imaging, side, options.images):
            image = scene.micrograph
            particles = [p for p in find_particles(image, pack) if p.particle_class != "discard"]
            if options.pictures and not images:
                cv2.imwrite(options.pictures / f"{number}.png", picture(scene, particles, tio2_only))
            table = measure_particles(particles, image.scale)
            images.append(SampleImage(image.name, image.checksum, image.area, image.scale, table))
            found = [p.outline for p in particles if not tio2_only or p.p_silica < 0.5]
            titania = [p for p in scene.particles if p.material == "titania"]
            in_full = [p for p in titania if p.particle_class in FULLY_IMAGED and not p.cut_by_frame]
            wanted += [p.whole_outline for p in in_full]
            recalled += best_matches([p.outline for p in in_full], found)[1].tolist()
            precise += best_matches(found, [p.outline for p in titania])[1].tolist()
        result = evaluate(images, Method(tio2_only=tio2_only), pack)
        median, fraction = (result.estimate("feret_min_nm", name).value for name in ("d50", "fraction_below_100nm"))
        true_median, true_fraction = true_figures(wanted, side)
        hits = np.array([iou for iou in recalled if iou >= 0.5])
        figures = len(hits) / len(wanted), np.mean(np.array(precise) >= 0.5), np.mean(2 * hits / (1 + hits))
        cells = " | ".join(f"{figure:.2f}" for figure in figures)
        sizes = f"{100 * (median / true_median - 1):+.1f} % | {100 * true_fraction:.0f} %; {100 * fraction:.0f} %"
        print(f"| {name} | {len(wanted)} | {cells} | {sizes} |")

    empty = list(scenes(Powder(coverage=0), {}, 320, 5 * options.images))
    mistaken = sum(any(p.p_fully_imaged >= 0.5 for p in find_particles(scene.micrograph, pack)) for scene in empty)
    print(f"\nSomething is taken for a particle in {mistaken} of {len(empty)} empty fields.")


if __name__ == "__main__":
    main()
