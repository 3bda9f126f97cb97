"""People browse and edit while a batch is uploaded and analysed.

python -m benchmarks.load [--database sqlite] [--people 20] [--images 200] [--width 384] [--most-seconds 300]

Each person has a sample of 3 images with 300 made-up particles each. Every 2 s on average they open a page, with the
requests that its script makes, or make an edit and ask for the headline. One look at Results in four is at the batch.
"""

import argparse
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil
from benchmarks.cluster import DATABASES, Cluster, cluster, image_file
from tests.api.bench import noise, publish, square, tiff
from tests.exports.samples import measured_image
from tests.served import children, wait_until

SHAPE = (768, 1024)
PARTICLES = 300


class Person:
    def __init__(self, installation: Cluster, number: int) -> None:
        self._api, self._url = installation.client(f"person {number}"), installation.url
        self._rng, self.timings, self.statuses = random.Random(number), defaultdict(list), Counter()
        self.sample = installation.new_sample(f"Own {number}", [(f"{n}.tif", tiff(noise(n, SHAPE))) for n in range(3)])
        self._images = [image["id"] for image in self._api.get(f"{self.sample}/images").json()]
        for image_id in self._images:
            publish(installation.lab, image_id, list(measured_image(f"field {image_id}", PARTICLES, SHAPE).particles))
        self._image = f"/images/{self._images[0]}"

    def work(self, batch: str, stop: threading.Event) -> None:
        steps = [self._home, lambda: self._results(batch), self._editor, self._edit]
        while not stop.wait(self._rng.uniform(0.5, 3.5)):
            self._rng.choices(steps, weights=[1, 1, 1, 5])[0]()

    def _ask(self, kind: str, path: str, body: Any = None) -> None:
        started = time.perf_counter()
        answer = self._api.request("GET" if body is None else "POST", path, json=body)
        self.timings[kind].append(time.perf_counter() - started)
        self.statuses[answer.status_code] += 1

    def _home(self) -> None:
        for path in (f"{self._url}/", "/about", "/samples?limit=50"):
            self._ask("Home page", path)

    def _results(self, batch: str) -> None:
        sample, kind = (batch, "Results of the batch") if self._rng.random() < 0.25 else (self.sample, "Results")
        parts = ("", "/headline", "/summary.json", "/charts/histogram", "/charts/cumulative", "/particles?limit=25")
        for path in (f"{self._url}{sample}/results", *(sample + part for part in parts)):
            self._ask(kind, path)

    def _editor(self) -> None:
        self._image = f"/images/{self._rng.choice(self._images)}"
        tiles = [f"{self._image}/tiles/0/{col}/{row}.png" for col in (0, 1) for row in (0, 1)]
        lists = (self.sample, f"{self.sample}/images", f"{self._image}/outlines")
        for path in (f"{self._url}{self.sample}/editor", *lists, *tiles):
            self._ask("Editor page", path)

    def _edit(self) -> None:
        rng = self._rng
        chosen = {"particle_ids": [rng.randint(1, PARTICLES)]}
        edit = rng.choice(
            [
                {"kind": "draw", "outline": square(rng.randrange(980), rng.randrange(700), 28)},
                {"kind": "set_class", "particle_class": "masked", **chosen},
                {"kind": "delete", **chosen},
            ]
        )
        self._ask("Edit", f"{self._image}/edits", edit)
        if edit["kind"] == "delete":
            self._ask("Edit", f"{self._image}/undo", {})
        self._ask("Headline after an edit", f"{self.sample}/headline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    for name, default in (("people", 20), ("images", 200), ("width", 384), ("most-seconds", 300)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, stop, memory = parser.parse_args(), threading.Event(), []
    with cluster(options.database) as installation, ThreadPoolExecutor(options.people + 1) as pool:
        api, server = installation.api, installation.start_server("--no-worker")
        people = [Person(installation, number) for number in range(options.people)]
        files, worker = (
            [image_file(number, options.width) for number in range(options.images)],
            installation.start("worker"),
        )
        batch = installation.new_sample("Batch", files[:1])
        wait_until(lambda: installation.is_done(batch))

        def upload() -> None:
            for file in files[1:]:
                api.post(f"{batch}/images", files={"files": file}).raise_for_status()

        started, watched = time.monotonic(), [psutil.Process(server.pid), *children(worker)]
        uploading, *working = [pool.submit(upload), *(pool.submit(person.work, batch, stop) for person in people)]
        try:
            while time.monotonic() - started < options.most_seconds and not (
                uploading.done() and installation.is_done(batch)
            ):
                time.sleep(1)
                memory.append([process.memory_info().rss / 1e6 for process in watched])
        finally:
            stop.set()
        seconds, counts = time.monotonic() - started, api.get(batch).json()["image_counts"]
        for job in (uploading, *working):
            job.result()
        locked = installation.log.read_text().count("database is locked")

    timings, statuses = defaultdict(list), sum((person.statuses for person in people), Counter())
    for person in people:
        for kind, values in person.timings.items():
            timings[kind] += values
    print(f"On {options.database}, {options.people} people: {counts['done']} of {options.images} images, ", end="")
    print(f"{options.width} px wide, were analysed in {seconds:.0f} s.")
    print(f'Answers by status: {dict(statuses)}. "database is locked" in the log: {locked}.')
    print("\n| Requests | Count | Median, ms | 95 %, ms | Slowest, ms |\n|---|---|---|---|---|")
    for kind, values in [*sorted(timings.items()), ("All", np.concatenate(list(timings.values())))]:
        print(f"| {kind} | {len(values)} |", *(f"{1000 * one:.0f} |" for one in np.percentile(values, [50, 95, 100])))
    print("\n| Peak memory in each quarter of the run, MB | 1 | 2 | 3 | 4 |\n|---|---|---|---|---|")
    for name, series in zip(("Server", "Worker"), np.transpose(memory), strict=True):
        print(f"| {name} |", *(f"{quarter.max(initial=0):.0f} |" for quarter in np.array_split(series, 4)))


if __name__ == "__main__":
    main()
