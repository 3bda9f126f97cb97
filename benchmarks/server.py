"""Every page, every route that reads a sample, the usual writes and the commands on stored data: what each costs.

python -m benchmarks.server [--images 50] [--particles 2000] [--others] [pages] [reads] [writes] [commands]

The particles are made up and stored as an analysis would store them. Processor time is the server's and its
children's. A page is timed in Chromium until its last answer is drawn. `--others` also shows how long each request
keeps others waiting, which adds to the processor time.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import httpx
import psutil
from benchmarks.cluster import Cluster, cluster
from benchmarks.commands import cost_of
from playwright.sync_api import Page, sync_playwright
from tests.api.bench import noise, publish, square, tiff
from tests.exports.samples import measured_image

from nanometrologia.lab.exporter import FileKind
from nanometrologia.metrology import ChartName
from nanometrologia.web.pages import SAMPLE_PAGES

SHAPE = (1536, 2048)
QUERIES = {"/compare": "?first=1&second=1", "/samples/1/particles": "?sort=ecd_nm"}
PAGES = (
    *("/", *(f"/samples/1/{name}" for name in SAMPLE_PAGES), "/compare?sample=1&sample=3"),
    *("/methods", "/models", "/users", "/audit", "/account", "/api/docs"),
)
# A page polls each second at most, so a shorter silence is the end of its loading.
WATCH = """
let [open, last] = [0, 0];
const drawn = () => requestAnimationFrame(() => setTimeout(() => (last = performance.now())));
const { fetch: plain } = window;
window.fetch = (...request) => (open++, plain(...request).finally(() => (open--, drawn())));
new PerformanceObserver(drawn).observe({ entryTypes: ["resource", "longtask"] });
const waits = () => [...document.querySelectorAll(".state .spinner")].some((spinner) => spinner.checkVisibility());
const isQuiet = () => !open && performance.now() > last + 250;
window.loadedMs = () => document.readyState === "complete" && isQuiet() && !waits() && last;
"""

Cost = Callable[[Callable[[], httpx.Response]], str]


def cpu_s(server: psutil.Process) -> float:
    """With the children that have ended, as Typst's do."""
    return sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))


def seconds(request: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def reads(api: httpx.Client, *, frozen: bool) -> Iterator[str]:
    """From the schema, so that none is forgotten. Those of packs and fine-tunings need rows to read."""
    for route, operations in api.get("/openapi.json").json()["paths"].items():
        if "get" in operations and ("{number}" in route) == frozen and not re.search(r"\{(pack|tuning)_id\}", route):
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
    yield "upload an image", "POST", "/samples/2/images", {"files": {"files": ("a.tif", tiff(noise(number, SHAPE)))}}


def time_pages(installation: Cluster, server: psutil.Process) -> None:
    def load(page: Page, path: str) -> str:
        before = cpu_s(server)
        page.goto(installation.url + path, wait_until="commit")
        loaded_ms = page.wait_for_function("loadedMs()", polling=50, timeout=120_000).json_value()
        return f"{loaded_ms / 1000:.2f}, {cpu_s(server) - before:.2f}"

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        token = {"Authorization": installation.api.headers["Authorization"]}
        # The pages forbid the evaluation of text, which waiting needs.
        page = browser.new_page(viewport={"width": 1366, "height": 768}, extra_http_headers=token, bypass_csp=True)
        page.add_init_script(WATCH)
        for path in PAGES:
            print(f"| Page {path} | {load(page, path)} | {load(page, path)} |", flush=True)
        browser.close()


def time_reads(api: httpx.Client, cost: Cost, *, frozen: bool = False) -> None:
    for path in reads(api, frozen=frozen):
        is_never_cached = path.removeprefix("/samples/1/") in get_args(FileKind)
        request = partial(api.get, path)
        print(f"| {path} | {cost(request)} | {'' if is_never_cached else cost(request)} |", flush=True)


def time_writes(api: httpx.Client, cost: Cost) -> None:
    first, again = (
        {what: cost(partial(api.request, method, path, **body)) for what, method, path, body in writes(number)}
        for number in (0, 1)
    )
    print("\n".join(f"| {what} | {first[what]} | {again[what]} |" for what in first))
    files = [("files", (f"{number}.tif", tiff(noise(number, (768, 1024))))) for number in range(30)]
    print(f"| upload 30 images of 1024 x 768 | {cost(partial(api.post, '/samples/2/images', files=files))} | |")
    print(f"| approve | {cost(partial(api.post, '/samples/1/approvals'))} | |", flush=True)
    time_reads(api, cost, frozen=True)


def time_commands(installation: Cluster) -> None:
    with tempfile.TemporaryDirectory() as folder:
        backup, image, data_dir = Path(folder, "backup.zip"), Path(folder, "a.tif"), installation.lab.settings.data_dir
        image.write_bytes(tiff(noise(0, SHAPE)))
        for place, command, argument in [
            (data_dir, "inspect", image),
            (data_dir, "token", "create"),
            (data_dir, "user", "list"),
            (data_dir, "backup", backup),
            (Path(folder, "restored"), "restore", backup),
        ]:
            os.environ["NANOMETROLOGIA_DATA_DIR"] = str(place)
            cost = cost_of(command, argument)
            print(f"| `{command}` | {cost.wall_s:.2f}, {cost.cpu_s:.2f} | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--particles", type=int, default=2000, help="in each image")
    parser.add_argument("--others", action="store_true")
    parser.add_argument("parts", nargs="*", default=["pages", "reads", "writes", "commands"])
    options = parser.parse_args()
    os.environ.pop("NANOMETROLOGIA_DATABASE_URL", None)
    with cluster("sqlite") as installation, ThreadPoolExecutor(1) as pool:
        api, start = installation.api, time.perf_counter()
        server = psutil.Process(installation.start_server("--no-worker").pid)
        print(f"Ready after {time.perf_counter() - start:.2f} s, and {cpu_s(server):.2f} s of processor time.")
        installation.new_sample("Large", [(f"{n}.tif", tiff(noise(n, SHAPE))) for n in range(options.images)])
        installation.new_sample("Empty", [])
        installation.new_sample("Small", [("small.tif", tiff(noise(0)))])
        publish(installation.lab, options.images + 1, measured_image("small", 100).particles)
        api.get("/samples/2/archive.zip").raise_for_status()  # starts the process that writes the files
        field = measured_image("field", options.particles, SHAPE).particles
        for number in range(1, options.images + 1):
            shrink = 1 - 0.1 * number / options.images  # exact copies would count once
            publish(installation.lab, number, [replace(one, outline=shrink * one.outline) for one in field])

        def cost(request: Callable[[], httpx.Response]) -> str:
            before, timed, others = cpu_s(server), pool.submit(seconds, request), [0.0]
            while options.others and not timed.done():
                others.append(seconds(partial(api.get, "/about")))
                time.sleep(0.02)
            return f"{timed.result():.2f}, {cpu_s(server) - before:.2f}" + f", {max(others):.2f}" * options.others

        parts = {
            "pages": partial(time_pages, installation, server),
            "reads": partial(time_reads, api, cost),
            "writes": partial(time_writes, api, cost),
            "commands": partial(time_commands, installation),
        }
        columns = "s, processor s" + ", slowest other request" * options.others
        print(f"\n| {options.images * options.particles:,} particles | First: {columns} | Again |\n|---|---|---|")
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
