"""What int8 does to the result: the shipped pack against the same weights in floating point. Needs the `train` extra.

python -m benchmarks.int8 IMAGES
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnx

from nanometrologia.metrology import Method, SampleImage, evaluate, measure_particles
from nanometrologia.micrograph import read_micrographs
from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.pipeline.classify import CLASSIFIERS
from nanometrologia.pipeline.runtime import Network
from nanometrologia.resources import resource_dir
from nanometrologia.training import export, networks


def in_floating_point(name, build, exporter=export.export_int8, shape=(2, 2, 64, 64)):
    network = export.restore(build(), resource_dir("models") / f"{name}.onnx")
    unquantised = patch.object(export, "quantise", lambda model, _inputs, _exact, path: onnx.save(model, path))
    with tempfile.TemporaryDirectory() as folder, unquantised:
        path = Path(folder, "network.onnx")
        exporter(network, [np.zeros(shape, np.float32)], path)
        return Network(path.read_bytes())


def figures(images, pack):
    start = time.process_time()
    tables = [measure_particles(find_particles(image, pack), image.scale) for image in images]
    seconds = (time.process_time() - start) / len(images)
    sample = [SampleImage(i.name, i.checksum, i.area, i.scale, table) for i, table in zip(images, tables, strict=True)]
    statistics = evaluate(sample, Method(), pack).summary.model_dump()["statistics"]
    sizes = {f"{size} {d}": statistics[size][d]["value"] for size in ("feret_min_nm", "ecd_nm") for d in DECILES}
    return sizes | {"outlines": sum(map(len, tables)), "core-seconds an image": seconds}


DECILES = ("d10", "d50", "d90")

if __name__ == "__main__":
    images = [image for path in sorted(Path(sys.argv[1]).iterdir()) for image in read_micrographs(path)]
    shipped = load_pack()
    exact = replace(
        shipped,
        detector=in_floating_point("detector", networks.detector, export.export_detector, (1, 176, 176)),
        unets=[in_floating_point("unet-0", networks.Segmenter)],
        classifiers=[in_floating_point(f"classifier-{member}", networks.Classifier) for member in range(CLASSIFIERS)],
    )
    narrower = [replace(image, area=replace(image.area, right=image.area.right - 2)) for image in images]
    before, after, chance = figures(images, exact), figures(images, shipped), figures(narrower, exact)
    print("| Figure | Floating point | int8 | Change | Change by 2 px less of the frame |\n|---|---|---|---|---|")
    for name, value in before.items():
        changes = " | ".join(f"{100 * (other[name] / value - 1):+.2f} %" for other in (after, chance))
        print(f"| {name} | {value:.5g} | {after[name]:.5g} | {changes} |")
