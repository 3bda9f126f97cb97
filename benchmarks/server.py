"""Every route that reads a sample, and the usual writes, on a real server: what each costs, first and again.

python -m benchmarks.server [--images 50] [--particles 2000] [--others]

The particles are made up and stored as an analysis would store them. Processor time includes the server's children.
`--others` also shows how long each request keeps others waiting, which adds to the processor time.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, get_args

import httpx
import psutil
from benchmarks.cluster import cluster
from tests.api.bench import noise, publish, square, tiff
from tests.exports.samples import measured_image

from nanometrologia.metrology import ChartName

SHAPE = (1536, 2048)
QUERIES = {"/compare": "?first=1&second=1", "/samples/1/particles": "?sort=ecd_nm"}


def cpu_s(server: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))


def seconds(request: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def reads(api: httpx.Client) -> Iterator[str]:
    """From the schema, so that none is forgotten. Those of approvals, packs and fine-tunings need rows to read."""
    for route, operations in api.get("/openapi.json").json()["paths"].items():
        if "get" in operations and not re.search(r"\{(number|pack_id|tuning_id)\}", route):
            path = re.sub(r"\{(?!name)\w+\}", "1", route.removeprefix("/api/v1")).replace("tiles/1/1/1", "tiles/0/0/0")
            for name in get_args(ChartName) if "{name}" in path else [""]:
                yield path.replace("{name}", name) + QUERIES.get(path, "")


def writes(number: int) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """Each changes something both times, which `number` tells apart."""

    def edit(kind: str, **fields: Any) -> tuple[str, str, str, dict[str, Any]]:
        return kind, "POST", "/images/1/edits", {"json": {"kind": kind, **fields}}

    yield edit("delete", particle_ids=[2 + number])
    yield "the headline after it", "GET", "/samples/1/headline", {}
    yield edit("set_class", particle_ids=[4 + number], particle_class="masked")
    yield "warm-up", "POST", "/images/1/warm-up", {}
    yield edit("draw", outline=square(100 + 50 * number, 100, 30))
    yield "undo", "POST", "/images/1/undo", {}
    yield "a new scale", "PUT", "/images/1/scale", {"json": {"pixel_size": 5 + number}}
    yield "a new method", "PATCH", "/samples/1", {"json": {"method": {"calibration_u_rel": 0.01 + number / 100}}}
    yield "mark as reviewed", "DELETE" if number else "PUT", "/images/1/reviewed", {}
    yield "approve", "POST", "/samples/1/approvals", {}
    yield "upload an image", "POST", "/samples/2/images", {"files": {"files": ("a.tif", tiff(noise(number, SHAPE)))}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--particles", type=int, default=2000, help="in each image")
    parser.add_argument("--others", action="store_true")
    options = parser.parse_args()
    with cluster("sqlite") as installation, ThreadPoolExecutor(1) as pool:
        api, start = installation.api, time.perf_counter()
        server = psutil.Process(installation.start_server("--no-worker").pid)
        print(f"Ready after {time.perf_counter() - start:.2f} s, and {cpu_s(server):.2f} s of processor time.")
        installation.new_sample("Large", [(f"{n}.tif", tiff(noise(n, SHAPE))) for n in range(options.images)])
        installation.new_sample("Empty", [])
        for number in range(1, options.images + 1):
            publish(installation.lab, number, measured_image(f"field {number}", options.particles, SHAPE).particles)
        api.get("/samples/2/archive.zip").raise_for_status()  # starts the process that writes the files

        def cost(request: Callable[[], httpx.Response]) -> str:
            before, timed, others = cpu_s(server), pool.submit(seconds, request), [0.0]
            while options.others and not timed.done():
                others.append(seconds(partial(api.get, "/about")))
                time.sleep(0.02)
            return f"{timed.result():.2f}, {cpu_s(server) - before:.2f}" + f", {max(others):.2f}" * options.others

        columns = "s, processor s" + ", slowest other request" * options.others
        print(f"\n| {options.images * options.particles:,} particles | First: {columns} | Again |\n|---|---|---|")
        for path in reads(api):
            print(f"| {path} | {cost(partial(api.get, path))} | {cost(partial(api.get, path))} |", flush=True)
        first, again = (
            {what: cost(partial(api.request, method, path, **body)) for what, method, path, body in writes(number)}
            for number in (0, 1)
        )
        print("\n".join(f"| {what} | {first[what]} | {again[what]} |" for what in first))


if __name__ == "__main__":
    main()
