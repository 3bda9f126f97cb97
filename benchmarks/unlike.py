"""How often an image is held out as unlike the training data, and what the check costs.

    python -m benchmarks.unlike DATA [--sets instruments bam copies ...]

Each image goes through the first pass and then the check. No weight learned from `bam-tio2`, `instrument-files` or the
held-out `emps-sem` images. But the design and its thresholds were chosen while looking at the last two, and at two
thirds of the first. The other third and its copies played no part. The photographs set no weight and no threshold.
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from nanometrologia.micrograph import Area, Micrograph, read_micrographs
from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.pipeline.screening import unlikeness
from nanometrologia.simulation import Imaging, Powder, SceneSettings, random_settings, simulate

# The manifest says which files show particles. Which of those are transmission images is model-labelled.
TRANSMISSION = ("plain/tem_bar_only.tif", "plain/tem_bar_only.png")
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "immunohistochemistry", "moon", "rocket")
HARD_SCENES = (
    (Powder(coverage=2.0), Imaging()),
    (Powder(habit="rod", elongation=1.4, coverage=0.5), Imaging()),
    (Powder(median_diameter_px=10, coverage=0.1), Imaging()),
    (Powder(median_diameter_px=60, fine_share=0.8, fine_ratio=5), Imaging()),
    (Powder(median_diameter_px=45, silica_coverage=0.3), Imaging()),
    (Powder(coverage=0.002), Imaging()),
    (Powder(coverage=0), Imaging()),
    (Powder(), Imaging(noise=0.25)),
    (Powder(), Imaging(blur_px=2.0)),
    (Powder(), Imaging(exposure=1.6)),
)


def picture(name, pixels):
    return Micrograph(name, "", np.ascontiguousarray(pixels), Area(0, 0, *pixels.shape[::-1], "whole image"), None)


def images(folder):
    return sorted((folder / "images").iterdir())


def instruments(data):
    folder = data / "instrument-files"
    for row in csv.DictReader((folder / "manifest.csv").read_text("utf-8").splitlines()):
        kind = "particles in SEM" if row["has_particles"] == "yes" else "no particles"
        kind = "particles in TEM" if row["path"] in TRANSMISSION else kind
        yield f"instrument-files, {kind}", read_micrographs(folder / row["path"], name=row["path"])[0]


def bam(data):
    for number, path in enumerate(images(data / "bam-tio2"), 1):
        yield "bam-tio2" + ("" if number % 3 else ", every third"), read_micrographs(path)[0]


def copies(data):
    rng = np.random.default_rng(0)

    def noisy(pixels, sd):
        return np.clip(np.rint(pixels + rng.normal(0, sd, pixels.shape)), 0, 255).astype(np.uint8)

    for path in images(data / "bam-tio2")[2::3]:
        (micrograph,) = read_micrographs(path)
        pixels = micrograph.pixels[micrograph.area.slices]
        changed = {
            "turned": np.rot90(pixels),
            "enlarged twice": cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
            "16 bit": pixels * np.uint16(257),
            "noise of 25 levels": noisy(pixels, 25),
            **{f"blur of {px} px": noisy(cv2.GaussianBlur(pixels, (0, 0), px), 3) for px in (2, 3, 6, 12)},
            "inverted": 255 - pixels,
        }
        for change, copy in changed.items():
            yield f"bam-tio2, every third, {change}", picture(path.name, copy)


def emps(data):
    for path in images(data / "emps-sem")[3::4]:
        yield "emps-sem, held out", read_micrographs(path)[0]


def trained(data):
    for name in ("silica-spheres", "metal-powder"):
        for path in images(data / name):
            yield f"{name} (trained on)", read_micrographs(path)[0]


def simulated(data):
    rng, small = np.random.default_rng(8), SceneSettings(512, 384)
    for powder, imaging in HARD_SCENES:
        yield "simulated, hard", simulate(rng, replace(small, powder=powder, imaging=imaging)).micrograph
    for _ in range(20):
        yield "simulated, random", simulate(rng, random_settings(rng, 384, 288)).micrograph


def photographs(data):
    for name in PHOTOGRAPHS:
        pixels = getattr(skimage.data, name)()
        yield "photographs", picture(name, pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def cost(data, pack):
    (micrograph,) = read_micrographs(images(data / "bam-tio2")[0])
    particles = find_particles(micrograph, pack)
    mosaic = picture("mosaic", np.tile(micrograph.pixels[micrograph.area.slices], (14, 10)))
    for image in (micrograph, mosaic):
        unlikeness(image, particles, pack)  # finds the image's orientation, as the first pass does
        start = time.process_time()
        for _ in range(20):
            unlikeness(image, particles, pack)
        print(f"{image.pixels.size / 1e6:.1f} megapixels: {(time.process_time() - start) / 20 * 1e3:.0f} ms of CPU")


def main():
    sets = {make.__name__: make for make in (instruments, bam, copies, emps, trained, simulated, photographs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", choices=sets, default=list(sets))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    pack, answers = load_pack(), defaultdict(Counter)
    print("| Image | Set | Outlines | Held out as |\n|---|---|---|---|")
    for name in options.sets:
        for group, micrograph in sets[name](options.data):
            particles = find_particles(micrograph, pack)
            answer = unlikeness(micrograph, particles, pack)
            answers[group][answer] += 1
            if name == "instruments" or (answer and name != "copies"):
                print(f"| {micrograph.name} | {group} | {len(particles)} | {answer or ''} |", flush=True)
    print("\n| Set | Held out | As |\n|---|---|---|")
    for group, counts in answers.items():
        reasons = ", ".join(f"{count} {answer}" for answer, count in counts.most_common() if answer)
        print(f"| {group} | {counts.total() - counts[None]} of {counts.total()} | {reasons} |")
    print()
    cost(options.data, pack)


if __name__ == "__main__":
    main()
