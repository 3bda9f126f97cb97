"""Do the 95 % intervals cover the truth? Simulated samples, sparse to crowded, through the whole pipeline.

    python -m benchmarks.intervals [--samples 100] [--seed 1] [--silica] [--work runs]

A sample's true median is that of the whole minimum Feret diameter of the particles that the counting rule is meant to
count, in a deposit with the same settings and 10 times the area. It does not depend on the models, so it is kept in
the work folder until the simulator changes. With --silica every sample lies in a matrix, and only its TiO2 is counted.
"""

import argparse
import hashlib
import inspect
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
from nanometrologia.simulation import deposit, random_settings, shapes, simulate, truth
from nanometrologia.simulation.matching import best_matches

PARTICLES_WANTED = 130
TRUTH_FACTOR = 10
TRUTH_FIELDS = 4
SIZES = MEASURANDS[:2]
FERET = MEASURANDS.index("feret_min_nm")
POPULATIONS = {
    "weighted": FULLY_IMAGED,
    "whole_outline": (*FULLY_IMAGED, "masked"),
    "shown": (*FULLY_IMAGED, "masked", "unusable"),
}
GROUPS = {
    "All": lambda *_: True,
    "True median of 10 px or more": lambda _, median_px: median_px >= 10,
    "One population": lambda powder, _: not powder.fine_share,
    "… sparse": lambda powder, _: not powder.fine_share and powder.coverage < 0.2,
    "… agglomerated": lambda powder, _: not powder.fine_share and 0.2 <= powder.coverage < 0.7,
    "… in heaps": lambda powder, _: not powder.fine_share and powder.coverage >= 0.7,
    "With a second, finer population": lambda powder, _: powder.fine_share,
}


def draw_sample(seed, index, silica):
    """Settings as in training, and the number of images, from 1 to 12."""
    rng = np.random.default_rng([seed, index, 0])
    while True:
        settings = random_settings(rng, 0, 0)
        if settings.powder.coverage >= 0.03 and bool(settings.powder.silica_coverage) == silica:
            break
    side = int(12 * settings.powder.median_diameter_px)
    per_image = min(settings.powder.coverage, 0.6) * 12**2 / (np.pi / 4)
    return replace(settings, width=side, height=side), min(12, round(PARTICLES_WANTED / per_image))


def true_medians(rng, powder, side):
    """In pixels, for each of `POPULATIONS`. Large fields and a coarse grid cost the least for each particle."""
    particles = []
    for _ in range(TRUTH_FIELDS):
        field = deposit.Deposit(side, side, zoom=1)
        field.scatter(rng, powder)
        particles += [one for one in truth.true_particles(field) if one.material == "titania" and not one.cut_by_frame]
    outlines = [particle.whole_outline for particle in particles]
    boxes, sizes = bounding_boxes(outlines), measure_outlines(outlines)[:, FERET]
    weights = 1 / np.prod(side - (boxes[:, 2:] - boxes[:, :2]), axis=1)
    classes = [particle.particle_class for particle in particles]
    return {
        name: float(np.quantile(sizes, 0.5, weights=weights * np.isin(classes, wanted), method="inverted_cdf"))
        for name, wanted in POPULATIONS.items()
    }


def population(seed, index, settings, count, work):
    side = round(settings.width * math.sqrt(TRUTH_FACTOR * count / TRUTH_FIELDS))
    recipe = repr((settings.powder, side, *map(inspect.getsource, (deposit, shapes, truth, true_medians))))
    path = work / f"true-medians-{seed}-{index}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.json"
    if not path.exists():
        path.write_text(json.dumps(true_medians(np.random.default_rng([seed, index, 2]), settings.powder, side)))
    return json.loads(path.read_text())


def analyse(scene, pack):
    """The image for a result, and the true whole sizes in nm of each particle that follows a true one."""
    image = scene.micrograph
    particles = add_uncertainty(image, find_particles(image, pack), pack)
    indices, ious = best_matches([p.outline for p in particles], [p.outline for p in scene.particles])
    matched = {p.id: scene.particles[i] for p, i, iou in zip(particles, indices, ious, strict=True) if iou >= 0.5}
    true_nm = measure_outlines([one.whole_outline for one in matched.values()], image.scale.x_nm, image.scale.y_nm)
    table = measure_particles(particles, image.scale)
    true_sizes = {(image.name, number): sizes for number, sizes in zip(matched, true_nm, strict=True)}
    return SampleImage(image.name, image.checksum, image.area, image.scale, table), true_sizes


def compare(result, true_sizes, true_median_nm):
    """Under the whole-outline rule, only the particles that it completes are listed."""
    completes = result.method.counting_rule == "whole_outline"
    particles = [
        (
            row["weight"],
            math.log(row["feret_min_nm"] / true_nm[FERET]),
            *(abs(row[name] - true_nm[place]) <= 1.96 * row[f"u_{name}"] for place, name in enumerate(SIZES)),
        )
        for row in result.particle_rows()
        if row["weight"] and row["measured_whole"] == completes
        if (true_nm := true_sizes.get((row["image"], row["id"]))) is not None
    ]
    median = result.headline.median
    low, high = median.interval_95 or (np.nan, np.nan)
    return {
        "covered": low <= true_median_nm <= high,
        "error": math.log((median.value or np.nan) / true_median_nm),
        "half_width": (high - low) / 2 / (median.value or np.nan),
        "particles": np.reshape(particles, (-1, 4)),
    }


def run_sample(options, index, pack):
    settings, count = draw_sample(options.seed, index, options.silica)
    medians_px = population(options.seed, index, settings, count, options.work)
    rng = np.random.default_rng([options.seed, index, 1])
    images, matches = zip(*(analyse(simulate(rng, settings), pack) for _ in range(count)), strict=True)
    true_sizes = {key: sizes for match in matches for key, sizes in match.items()}
    sample = {"powder": settings.powder, "medians_px": medians_px}
    for rule in ("weighted", "whole_outline"):
        result = evaluate(images, Method(counting_rule=rule, tio2_only=options.silica), pack)
        sample[rule] = compare(result, true_sizes, medians_px[rule] * settings.pixel_size_nm)
    return sample


def report(samples, rule):
    whose = "A completed particle's" if rule == "whole_outline" else "A particle's"
    print(f"\nThe rule `{rule}`\n")
    print(f"| Samples | Number | D50 covered | D50's mean bias | Median half-width | {whose} ECD covered", end="")
    print(" | Its minimum Feret | Its mean error in minimum Feret |\n|" + "---|" * 8)
    for name, belongs in GROUPS.items():
        if group := [one[rule] for one in samples if belongs(one["powder"], one["medians_px"][rule])]:
            particles = np.concatenate([row["particles"] for row in group])
            error, ecd, feret = particles[:, 0] @ particles[:, 1:] / (particles[:, 0].sum() or np.nan)
            covered, bias = (np.nanmean([row[key] for row in group]) for key in ("covered", "error"))
            width = np.nanmedian([row["half_width"] for row in group])
            of_medians = f"{len(group)} | {covered:.0%} | {np.expm1(bias):+.1%} | {width:.1%}"
            print(f"| {name} | {of_medians} | {ecd:.1%} | {feret:.1%} | {np.expm1(error):+.1%} |")
    if plain := [one["medians_px"] for one in samples if not one["powder"].fine_share]:
        buried = np.log([medians[rule] / medians["shown"] for medians in plain])
        rms = np.sqrt(np.mean(buried**2))
        print(f"\nOne population, this rule's truth against all that show: mean {buried.mean():+.1%}, RMS {rms:.1%}.")


def shared_error(samples):
    """The RMS of the error that one sample's whole outlines share: the mean product of two different ones' errors."""
    products = pairs = 0.0
    for sample in samples:
        weights, errors = sample["whole_outline"]["particles"][:, :2].T
        products += (weights @ errors) ** 2 - weights**2 @ errors**2
        pairs += weights.sum() ** 2 - weights @ weights
    return math.sqrt(max(products, 0) / (pairs or np.nan))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--silica", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("runs"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    pack = load_pack()
    samples = [run_sample(options, index, pack) for index in track(range(options.samples), "Samples")]
    report(samples, "weighted")
    report(samples, "whole_outline")
    assumed = pack.validation.whole_outline_u_rel
    print(f"A sample's whole outlines share an error of {shared_error(samples):.1%}; the pack assumes {assumed:.1%}.")


if __name__ == "__main__":
    main()
