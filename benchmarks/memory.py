"""Whether the server's memory levels off as people open more samples than its caches hold.

python -m benchmarks.memory [--samples 240]

Each sample is a copy of one image of 3 megapixels with 2,000 made-up particles. Four people share them out. They look
at each one's result, and open every other one in the editor.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
from benchmarks.cluster import cluster
from benchmarks.lists import SHAPE, multiply
from tests.api.bench import noise, publish, tiff
from tests.exports.samples import measured_image

STEPS = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--samples", type=int, default=240)
    samples = parser.parse_args().samples
    with cluster("sqlite") as installation, ThreadPoolExecutor(4) as people:
        api, originals = installation.api, installation.lab.originals
        server = psutil.Process(installation.start_server("--no-worker").pid)
        print(f"| Samples opened | Resident memory, MB |\n|---|---|\n| 0 | {server.memory_info().rss / 1e6:.0f} |")
        installation.new_sample("Lot 1", [("a.tif", tiff(noise(0, SHAPE)))])
        publish(installation.lab, 1, measured_image("field", 2000, SHAPE).particles)
        multiply(installation, samples)
        checksum = api.get("/images/1").json()["checksum"]
        for number in range(2, samples + 1):
            originals.path(number, checksum).parent.mkdir()
            os.link(originals.path(1, checksum), originals.path(number, checksum))

        def visit(number: int) -> None:
            for part in ("headline", "charts/histogram", "particles?limit=25"):
                api.get(f"/samples/{number}/{part}").raise_for_status()
            if number % 2:
                for part in ("tiles/2/0/0.png", "outlines"):
                    api.get(f"/images/{number}/{part}").raise_for_status()
                api.post(f"/images/{number}/warm-up").raise_for_status()

        for step in range(STEPS):
            numbers = range(step * samples // STEPS + 1, (step + 1) * samples // STEPS + 1)
            list(people.map(visit, numbers))
            print(f"| {numbers[-1]} | {server.memory_info().rss / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    main()
