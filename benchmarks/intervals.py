"""Do the 95 % intervals cover the truth? Simulated samples, sparse to crowded, through the whole pipeline.

    python -m benchmarks.intervals [--samples 100] [--seed 1] [--work runs]

A sample's true median is that of the minimum Feret diameter of the particles shown in full, in a simulation with the
same settings and 15 times the images. It does not depend on the models, so it is kept in the work folder.
"""

import argparse
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track

from nanometrologia.metrology import Method, SampleImage, evaluate, measure_outlines, measure_particles
from nanometrologia.outlines import bounding_boxes
from nanometrologia.particles import FULLY_IMAGED, MEASURANDS
from nanometrologia.pipeline import add_uncertainty, find_particles, load_pack
from nanometrologia.simulation import random_settings, simulate
from nanometrologia.simulation.matching import best_matches
from nanometrologia.simulation.scene import lay_down
from nanometrologia.simulation.truth import true_particles

PARTICLES_WANTED = 130
TRUTH_FACTOR = 15
FERET = MEASURANDS.index("feret_min_nm")


def draw_sample(seed, index):
    """Settings of pure TiO2 as in training, and the number of images, from 1 to 12."""
    rng = np.random.default_rng([seed, index, 0])
    while (settings := random_settings(rng, 0, 0)).powder.coverage < 0.03:
        pass
    powder = replace(settings.powder, silica_coverage=0.0)
    side = int(12 * powder.median_diameter_px)
    per_image = min(powder.coverage, 0.6) * 12**2 / (np.pi / 4)
    return replace(settings, width=side, height=side, powder=powder), min(12, round(PARTICLES_WANTED / per_image))


def true_medians(images, side):
    """In pixels: of the particles shown in full, and of all that show at all, hidden parts included."""
    particles = [particle for truth in images for particle in truth if not particle.cut_by_frame]
    outlines = [particle.whole_outline for particle in particles]
    boxes, sizes = bounding_boxes(outlines), measure_outlines(outlines)[:, FERET]
    weights = 1 / np.prod(side - (boxes[:, 2:] - boxes[:, :2]), axis=1)
    in_full = np.array([particle.particle_class in FULLY_IMAGED for particle in particles])
    return [float(np.quantile(sizes, 0.5, weights=w, method="inverted_cdf")) for w in (weights * in_full, weights)]


def population(seed, index, work):
    path = work / f"coverage-truth-{seed}-{index}.json"
    if not path.exists():
        settings, count = draw_sample(seed, index)
        rng = np.random.default_rng([seed, index, 2])
        images = [true_particles(lay_down(rng, settings)) for _ in range(TRUTH_FACTOR * count)]
        path.write_text(json.dumps(true_medians(images, settings.width)))
    return json.loads(path.read_text())


def analyse(seed, index, pack):
    """The scenes of one sample, each with its particles."""
    settings, count = draw_sample(seed, index)
    rng = np.random.default_rng([seed, index, 1])
    scenes = [simulate(rng, settings) for _ in range(count)]
    return [(s, add_uncertainty(s.micrograph, find_particles(s.micrograph, pack), pack)) for s in scenes]


def result_of(analysed, pack):
    images = []
    for scene, particles in analysed:
        image = scene.micrograph
        table = measure_particles(particles, image.scale)
        images.append(SampleImage(image.name, image.checksum, image.area, image.scale, table))
    return evaluate(images, Method(), pack)


def particle_errors(analysed, pack):
    """For each counted particle that follows a true one: its weight, and its error over its uncertainty."""
    for scene, particles in analysed:
        indices, ious = best_matches([p.outline for p in particles], [p.outline for p in scene.particles])
        for row, index, iou in zip(result_of([(scene, particles)], pack).particle_rows(), indices, ious, strict=True):
            if row["weight"] and iou >= 0.5:
                true_nm = measure_outlines([scene.particles[index].whole_outline])[0] * scene.settings.pixel_size_nm
                yield row["weight"], *((row[m] - true_nm[i]) / row[f"u_{m}"] for i, m in enumerate(MEASURANDS[:2]))


def compare(analysed, truth_px, pack):
    settings = analysed[0][0].settings
    in_full, every = np.array(truth_px) * settings.pixel_size_nm
    median = result_of(analysed, pack).headline.median
    low, high = median.interval_95
    return {
        "powder": settings.powder,
        "true_median_px": truth_px[0],
        "covered": low <= in_full <= high,
        "error": math.log(median.value / in_full),
        "half_width": (high - low) / 2 / median.value,
        "buried": math.log(in_full / every),
        "particles": np.reshape(list(particle_errors(analysed, pack)), (-1, 3)),
    }


def report(rows):
    print("| Samples | Number | D50 covered | Mean bias | Median half-width | ECD covered | Min. Feret covered |")
    print("|---|---|---|---|---|---|---|")
    groups = {
        "All": lambda *_: True,
        "True median of 10 px or more": lambda _, median_px: median_px >= 10,
        "One population": lambda powder, _: not powder.fine_share,
        "… sparse": lambda powder, _: not powder.fine_share and powder.coverage < 0.2,
        "… agglomerated": lambda powder, _: not powder.fine_share and 0.2 <= powder.coverage < 0.7,
        "… in heaps": lambda powder, _: not powder.fine_share and powder.coverage >= 0.7,
        "With a second, finer population": lambda powder, _: powder.fine_share,
    }
    for name, belongs in groups.items():
        if group := [row for row in rows if belongs(row["powder"], row["true_median_px"])]:
            particles = np.concatenate([row["particles"] for row in group])
            ecd, feret = np.average(np.abs(particles[:, 1:]) <= 1.96, axis=0, weights=particles[:, 0])
            covered, bias = (np.mean([row[key] for row in group]) for key in ("covered", "error"))
            width = np.median([row["half_width"] for row in group])
            print(f"| {name} | {len(group)} | {covered:.0%} | {bias:+.1%} | {width:.1%} | {ecd:.1%} | {feret:.1%} |")
    buried = np.array([row["buried"] for row in rows if not row["powder"].fine_share])
    rms = np.sqrt(np.mean(buried**2))
    print(f"\nOne population, those shown in full against all that show: mean {buried.mean():+.1%}, RMS {rms:.1%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=Path("runs"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    pack, seed = load_pack(), options.seed
    samples = track(range(options.samples), "Samples")
    report([compare(analyse(seed, index, pack), population(seed, index, options.work), pack) for index in samples])


if __name__ == "__main__":
    main()
