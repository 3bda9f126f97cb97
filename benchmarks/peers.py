"""Our two passes beside Cellpose 3 and the stock networks, on the same images and cores; then the start-up times.

    python -m venv CELLPOSE && CELLPOSE/bin/pip install cellpose==3.1.1.2
    python -m benchmarks.peers DATA/bam-tio2/images --cellpose CELLPOSE/bin/python [--images 3] [--threads 2]

Run it on a quiet machine. Every system is given the sample's pixels; reading and screening a file is timed apart. Ours
is timed before and after Cellpose, since a machine's speed drifts. Neither peer has trained weights:
peer_cellpose.py and peer_stock.py say what is timed.
"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import tifffile
from benchmarks.commands import cost_of, program
from tests.served import environment, running, wait_until

from nanometrologia.exports import label_tiff
from nanometrologia.metrology import measure_outlines
from nanometrologia.micrograph import read_micrographs
from nanometrologia.outlines import bounding_boxes
from nanometrologia.pipeline import add_uncertainty, find_particles, load_pack
from nanometrologia.pipeline.screening import unlikeness
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.simulation.files import write_tiff


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def passes(path, pack, for_peers=None):
    """The number of outlines, and the wall and CPU seconds of the first pass, of both, and of reading and screening."""
    times = [clocks()]
    (micrograph,) = read_micrographs(path)
    times.append(clocks())
    particles = find_particles(micrograph, pack)
    times.append(clocks())
    unlikeness(micrograph, particles, pack)
    times.append(clocks())
    add_uncertainty(micrograph, particles, pack)
    reading, first, screening, second = np.diff([*times, clocks()], axis=0)
    if for_peers:
        save_for_peers(for_peers, micrograph, [p for p in particles if p.particle_class != "discard"])
    return len(particles), *first, *(first + second), *(reading + screening)


def save_for_peers(path, micrograph, particles):
    outlines, area = [particle.outline for particle in particles], micrograph.area
    labels = tifffile.imread(io.BytesIO(label_tiff(particles, micrograph.pixels.shape)))[area.slices]
    np.savez(
        path,
        pixels=micrograph.pixels[area.slices],
        labels=np.unique(labels, return_inverse=True)[1].astype(np.int32),
        boxes=bounding_boxes(outlines) - (area.left, area.top) * 2,
        diameter=np.median(measure_outlines(outlines)[:, 0]),
    )


def peer(python, script, files, threads):
    limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), str(threads))
    output = subprocess.check_output(
        [python, "-PWignore", Path(__file__).with_name(script), *files], env=os.environ | limits
    )
    return json.loads(output.splitlines()[-1])


def compare(paths, pack, cellpose, folder):
    files = [folder / f"{number}.npz" for number in range(len(paths))]
    passes(paths[0], pack)
    before = [passes(path, pack, file) for path, file in zip(paths, files, strict=True)]
    theirs = peer(cellpose, "peer_cellpose.py", files, pack.threads)
    count, *means = np.mean(before + [passes(path, pack) for path in paths], axis=0)
    first, both, around = np.reshape(means, (3, 2))
    rows = {
        "Ours: outlines and classes": first,
        "The same from the file, screening included": first + around,
        "Ours: with the full uncertainty": both,
        "That from the file, screening included": both + around,
        "Cellpose 3, untrained: masks alone": theirs["all"],
        f"Of which its network, in batches of {theirs['batch']}": theirs["network"],
        "Stock Faster R-CNN, UNet and VGG11, untrained": peer(sys.executable, "peer_stock.py", files, pack.threads)[
            "all"
        ],
    }
    print(f"Mean of {len(paths)} images with {count:.0f} outlines each, warm. Threads: {pack.threads}.\n")
    print("| System | Seconds | CPU seconds | Times as fast as Cellpose | In CPU seconds |\n|---|---|---|---|---|")
    for system, (wall_s, cpu_s) in rows.items():
        wall_ratio, cpu_ratio = np.divide(theirs["all"], (wall_s, cpu_s))
        print(f"| {system} | {wall_s:.2f} | {cpu_s:.2f} | {wall_ratio:.1f} | {cpu_ratio:.1f} |", flush=True)


def server_ready_s(folder):
    """Until the first page is answered."""
    command, log = [program(), "serve", "--no-browser", "--port", "0"], folder / "server.log"
    log.write_text("")
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        start = time.perf_counter()
        with running(command, log, env=environment(folder / "data")):
            wait_until(lambda: re.search(r"runs at http\S+ ", log.read_text()))
            client.get(re.search(r"runs at (http\S+) ", log.read_text())[1] + "sign-in").raise_for_status()
            return time.perf_counter() - start


def waits(path, pack, folder):
    large = folder / "large.tif"
    settings = SceneSettings(2048, 1536, powder=Powder(median_diameter_px=46, coverage=0.45))
    write_tiff(simulate(np.random.default_rng(0), settings), large)
    count, *means = np.median([passes(large, pack) for _ in range(3)], axis=0)
    first, both, around = np.reshape(means, (3, 2))
    measure = "measure", path, "--out", folder / "out"
    rows = {
        f"Simulated 2048 × 1536 with {count:.0f} outlines, from the file, median of 3": first + around,
        "The same with the full uncertainty": both + around,
        "`--help`, median of 5": np.median([cost_of("--help")[:2] for _ in range(5)], axis=0),
        f"`measure {path.name}` from cold, report included": cost_of(*measure)[:2],
        "The same with `--uncertainty none`": cost_of(*measure, "--uncertainty", "none")[:2],
    }
    print("\n| Job | Seconds | CPU seconds |\n|---|---|---|")
    for job, (wall_s, cpu_s) in rows.items():
        print(f"| {job} | {wall_s:.2f} | {cpu_s:.2f} |")
    for state in ("a new data folder", "that folder again"):
        print(f"| `serve` to its first page, on {state} | {server_ready_s(folder):.2f} | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cellpose", metavar="PYTHON", help="Without it, no peer is timed.")
    parser.add_argument("--images", type=int, default=3, help="Taken at even steps in name order.")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    paths, pack = sorted(options.folder.iterdir()), load_pack(threads=options.threads)
    paths = [paths[step * len(paths) // options.images] for step in range(options.images)]
    with tempfile.TemporaryDirectory() as folder:
        if options.cellpose:
            compare(paths, pack, options.cellpose, Path(folder))
        waits(paths[0], pack, Path(folder))


if __name__ == "__main__":
    main()
