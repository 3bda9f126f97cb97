"""How long the report and the tables take, and how long they keep another thread waiting.

python -m benchmarks.exports [IMAGES] [PARTICLES]

Each time includes evaluating the result. The report decodes each of its 1024 x 768 images from a file.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from nanometrologia import exports, measure
from nanometrologia.exports import MeasuredImage, MeasuredSample
from nanometrologia.metrology import Method, SampleImage, evaluate, measure_particles
from nanometrologia.micrograph import Micrograph, read_micrographs
from nanometrologia.pipeline import load_pack
from nanometrologia.simulation import random_settings, simulate
from nanometrologia.simulation.files import write_tiff

SEED = 3
TICK_S = 0.005


def copies(image: MeasuredImage, count: int) -> MeasuredSample:
    def load(number: int) -> Micrograph:
        """No two alike, or the PDF would hold one picture."""
        micrograph = image.load()
        return replace(micrograph, pixels=np.roll(micrograph.pixels, number))

    images = [replace(image, name=f"field {n}.tif", checksum=f"{n:064x}", load=partial(load, n)) for n in range(count)]
    table = measure_particles(image.particles, image.scale)
    # With the same fingerprints, the copies would count once.
    tables = [
        SampleImage(i.name, i.checksum, i.area, i.scale, replace(table, fingerprints=table.fingerprints + n))
        for n, i in enumerate(images)
    ]
    return MeasuredSample("Benchmark", images, evaluate(tables, Method(), load_pack()), datetime.now(UTC))


def cpu_s() -> float:
    """Typst runs in a child process."""
    return sum(os.times()[:4])


def row(job: str, write: Callable[[], bytes], target_s: float | str) -> None:
    start, start_cpu, stall_s = time.perf_counter(), cpu_s(), 0.0
    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(write)
        while not written.done():
            before = time.perf_counter()
            time.sleep(TICK_S)
            stall_s = max(stall_s, time.perf_counter() - before - TICK_S)
    times = f"{time.perf_counter() - start:.2f} | {cpu_s() - start_cpu:.2f}"
    print(f"| {job} | {times} | {target_s} | {1000 * stall_s:.0f} | {len(written.result()) / 1e6:.1f} |", flush=True)


def main(images: int = 30, particles: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, rng = Path(folder, "field.tif"), np.random.default_rng(SEED)
        write_tiff(simulate(rng, random_settings(rng, 1024, 768, 28)), path)
        (image,) = measure(path).sample.images
        image = replace(image, load=lambda: read_micrographs(path, area=image.area)[0])

        print("| Job | Seconds | CPU seconds | Target (s) | Longest stall of another thread (ms) | MB |")
        print("|---|---|---|---|---|---|")
        found = len(image.particles)
        row(f"PDF of {images} images of {found} particles", partial(exports.report_pdf, copies(image, images)), 5)
        count = -(-particles // found)
        tables = [("CSV", exports.particles_csv, 2), ("XLSX", exports.workbook_xlsx, 15)]
        for name, write, target_s in [*tables, ("COCO", exports.annotations_json, "")]:
            row(f"{name} of {count * found:,} particles", partial(write, copies(image, count)), target_s)

        print(f"\n| A cold `measure` of one image of {found} particles | Seconds |\n|---|---|")
        for uncertainty in ("none", "full"):
            command = [sys.executable, "-c", "from nanometrologia.cli import main; main()", "measure", str(path)]
            start = time.perf_counter()
            subprocess.run([*command, "--out", folder, "--uncertainty", uncertainty], check=True, capture_output=True)
            print(f"| `--uncertainty {uncertainty}` | {time.perf_counter() - start:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
