"""The real server with a large sample: how long each answer takes, and how long it keeps other requests waiting.

python -m benchmarks.server [IMAGES] [PARTICLES_PER_IMAGE]

The particles are made up and stored as an analysis would store them, so no network runs.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
from tests.api.bench import noise, publish, tiff
from tests.exports.samples import measured_image
from tests.served import Served, serve

SHAPE = (1536, 2048)


def seconds(request: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def report(server: Served, what: str, request: Callable[[], httpx.Response]) -> None:
    with ThreadPoolExecutor(1) as pool:
        timed, others = pool.submit(seconds, request), [0.0]
        while not timed.done():
            others.append(seconds(partial(server.api.get, "/about")))
            time.sleep(0.02)
    print(f"| {what} | {timed.result():.2f} | {max(others):.2f} |", flush=True)


def main(images: int = 50, particles: int = 2000) -> None:
    print("| Request | Seconds | Slowest other request, s |\n|---|---|---|")
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, serve(folder, "--no-worker") as server:
        api = server.api
        api.get("/about").raise_for_status()
        print(f"| First answer after `serve`, on a new data folder | {time.perf_counter() - start:.2f} | |")
        sample = f"/samples/{api.post('/samples', json={'name': 'Large'}).json()['id']}"
        for number in range(images):
            file = (f"{number}.tif", tiff(noise(number, SHAPE)))
            image_id = api.post(f"{sample}/images", files={"files": file}).json()[0]["id"]
            publish(server.lab, image_id, list(measured_image(f"field {number}", particles, SHAPE).particles))
        server.wait(sample.removeprefix("/samples/"))

        def get(what: str, path: str) -> None:
            report(server, what, partial(api.get, path))

        get(f"Headline of {images * particles:,} particles, first time", f"{sample}/headline")
        get(f"{particles:,} outlines of one image", f"/images/{image_id}/outlines")
        for particle_id in (1, 2):
            edit = {"kind": "delete", "particle_ids": [particle_id]}
            report(server, f"Edit {particle_id}", partial(api.post, f"/images/{image_id}/edits", json=edit))
            get("Headline after it", f"{sample}/headline")
        get("A sorted page of particles", f"{sample}/particles?sort=ecd_nm")
        for name in ("review", "summary.json", "particles.csv", "workbook.xlsx", "report.pdf"):
            get(name, f"{sample}/{name}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
