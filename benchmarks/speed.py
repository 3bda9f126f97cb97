"""Time and memory of reading and analysing images. Run it on a quiet machine.

python -m benchmarks.speed DATA/bam-tio2/images
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nanometrologia.micrograph import read_micrographs
from nanometrologia.pipeline import add_uncertainty, find_particles, load_pack
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.simulation.files import write_tiff


def passes(path, pack):
    """Particles, and the seconds until the end of each pass."""
    start = time.perf_counter()
    (micrograph,) = read_micrographs(path)
    particles = find_particles(micrograph, pack)
    first = time.perf_counter() - start
    add_uncertainty(micrograph, particles, pack)
    return len(particles), first, time.perf_counter() - start


def cold(*arguments):
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("nanometrologia"), *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    paths, pack = sorted(parser.parse_args().images.iterdir()), load_pack()
    passes(paths[0], pack)
    timings = np.array([passes(path, pack) for path in paths])
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.tif")
        settings = SceneSettings(2048, 1536, powder=Powder(median_diameter_px=50, coverage=0.42))
        write_tiff(simulate(np.random.default_rng(0), settings), large)
        rows = {
            f"Mean of {len(paths)} images, warm": timings.mean(axis=0),
            "The slowest of them": timings[timings[:, 2].argmax()],
            "Simulated 2048 × 1536, warm": passes(large, pack),
            "The first image, by `measure` from cold, report included": (
                timings[0, 0],
                *(cold("measure", paths[0], "--out", folder, "--uncertainty", level) for level in ("none", "full")),
            ),
        }
    print("| Job | Outlines | Outlines and classes | With the full uncertainty |\n|---|---|---|---|")
    for job, (count, first, both) in rows.items():
        print(f"| {job} | {count:.0f} | {first:.2f} s | {both:.2f} s |")
    print(f"\nPeak memory over the images: {peak_mb:.0f} MB. `--help` takes {cold('--help'):.2f} s.")


if __name__ == "__main__":
    main()
