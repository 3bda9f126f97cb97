"""`kill -9`, a full disk and a database crash, while one client uploads and another edits.

python -m benchmarks.faults [--database postgresql] [--kills 30] [--seed 0]

On PostgreSQL it runs a server and two workers; on SQLite, one `serve`. The clients send a request again until it is
acknowledged, and never afterwards. At the end the same files and edits are given to the undisturbed installation.
The full disk is a small tmpfs, which only root can mount. The exit status is 1 if a check fails.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import httpx
from benchmarks.cluster import DATABASES, Cluster, cluster, image_file
from tests.api.bench import square
from tests.served import TIMEOUT_S, children, wait_until

WIDTH = 320
FULL_FOR_S = 5


class Clients:
    def __init__(self, installation: Cluster, seed: int) -> None:
        self._api, self._rng = installation.api, random.Random(seed)
        self.sample, self.stop = installation.new_sample("Disturbed", []), threading.Event()
        self.files: dict[int, tuple[str, bytes]] = {}
        self.edits: dict[int, list[dict[str, Any]]] = defaultdict(list)
        self.failures: Counter[object] = Counter()
        self.upload_now = threading.Event()

    def _insist(self, method: str, path: str, **options: Any) -> Any:
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline:
            try:
                answer = self._api.request(method, path, **options)
            except httpx.TransportError:
                self.failures["no answer"] += 1
            else:
                if answer.status_code < 500:
                    return answer.raise_for_status().json()
                self.failures[answer.status_code] += 1
            time.sleep(0.2)
        raise TimeoutError(f"{method} {path} was never acknowledged.")

    def upload(self) -> None:
        """Keeps a few images waiting, so that the workers are seldom idle."""
        numbers = count()
        while not self.stop.wait(0.3):
            counts = self._insist("GET", self.sample)["image_counts"]
            if counts["queued"] + counts["refining"] < 5 or self.upload_now.is_set():
                self.upload_now.clear()
                file = image_file(next(numbers), WIDTH)
                (image,) = self._insist("POST", f"{self.sample}/images", files={"files": file})
                self.files[image["id"]] = file

    def edit(self) -> None:
        keys = count()
        while not self.stop.wait(0.05):
            outlined = [image["id"] for image in self._insist("GET", f"{self.sample}/images") if image["has_outlines"]]
            if not outlined:
                continue
            image_id = self._rng.choice(outlined[-6:])
            present = [particle["id"] for particle in self._insist("GET", f"/images/{image_id}/outlines")["particles"]]
            edits = [{"kind": "draw", "outline": square(self._rng.randrange(280), self._rng.randrange(200), 24)}]
            for chosen in self._rng.sample(present, min(len(present), 1)):
                edits.append({"kind": "delete", "particle_ids": [chosen]})
                edits.append({"kind": "set_class", "particle_ids": [chosen], "particle_class": "complete"})
            edit = self._rng.choice(edits) | {"key": str(next(keys))}
            self._insist("POST", f"/images/{image_id}/edits", json=edit)
            self.edits[image_id].append(edit)


@contextmanager
def small_disk() -> Iterator[Path | None]:
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "none", folder]).returncode:
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk: Path, when_full: Callable[[], None]) -> None:
    """It goes on writing, to take whatever room the others free."""
    with tempfile.TemporaryFile(dir=disk, buffering=0) as filler:
        deadline = time.monotonic() + FULL_FOR_S
        while time.monotonic() < deadline:
            try:
                filler.write(bytes(2**20))
            except OSError:
                when_full()
                time.sleep(0.002)


class Victims:
    def __init__(self, installation: Cluster) -> None:
        self._starts = [installation.start_server]
        if installation.postgres:
            self._starts = [
                partial(installation.start_server, "--no-worker"),
                *[partial(installation.start, "worker")] * 2,
            ]
        self._running = [start() for start in self._starts]
        self._first_worker = 1 if installation.postgres else 0

    def kill_one(self, rng: random.Random) -> str:
        """A command is started again, as a service manager would. An analysing process is left to its supervisor."""
        index = rng.randrange(len(self._running))
        if index >= self._first_worker and rng.random() < 0.5 and (analysing := children(self._running[index])):
            analysing[0].kill()
            return "analysing process"
        self._running[index].kill()
        self._running[index].wait()
        self._running[index] = self._starts[index]()
        return "worker" if index else "server"


def check(installation: Cluster, clients: Clients) -> dict[str, int]:
    """How many of each kind of harm there are."""
    api, sample = installation.api, clients.sample
    with suppress(AssertionError):
        wait_until(lambda: installation.is_done(sample))
    images = {image["id"]: image for image in api.get(f"{sample}/images").json()}
    logs = {key: api.get(f"/images/{key}/edits", params={"limit": 10_000}).json()["items"] for key in images}
    analysed = api.get(f"{sample}/audit", params={"q": "analysed", "limit": 1}).json()["total"]
    harm = {
        "Uploads lost or altered": sum(
            api.get(f"/images/{key}/original").content != content for key, (_, content) in clients.files.items()
        ),
        "Images that nobody uploaded": len(images.keys() - clients.files.keys()),
        "Images with an edit lost or doubled": sum(
            [entry["kind"] for entry in reversed(log)] != [edit["kind"] for edit in clients.edits[key]]
            for key, log in logs.items()
        ),
        "Analyses published twice": max(0, analysed - len(images)),
        "Analyses that failed or never ended": sum(image["status"] != "done" for image in images.values()),
        "Answers with status 500": clients.failures[500],
    }
    again = installation.new_sample("Undisturbed", list(clients.files.values()))
    wait_until(lambda: installation.is_done(again))
    for image in api.get(f"{again}/images").json():
        (twin,) = (key for key, (name, _) in clients.files.items() if name == image["name"])
        for edit in clients.edits[twin]:
            api.post(f"/images/{image['id']}/edits", json=edit).raise_for_status()
    ours, theirs = (Counter(api.get(f"{one}/particles.csv").text.splitlines()) for one in (sample, again))
    summaries = [api.get(f"{one}/summary.json").raise_for_status().json() for one in (sample, again)]
    print(f"{len(images)} uploads, {sum(map(len, logs.values()))} edits, {ours.total() - 1} particles.")
    unlike = sorted([*(ours - theirs).elements(), *(theirs - ours).elements()])
    print(*unlike[:10], sep="\n")
    return harm | {
        "Particle rows unlike the undisturbed run's": len(unlike),
        "Parts of summary.json unlike it": sum(
            part != "sample" and value != summaries[1][part] for part, value in summaries[0].items()
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=DATABASES, default="postgresql")
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options, started = parser.parse_args(), time.monotonic()
    rng, done = random.Random(options.seed), Counter()
    with small_disk() as disk, cluster(options.database, disk, worker_timeout_s=4, threads=1) as installation:
        victims, clients = Victims(installation), Clients(installation, options.seed)
        with ThreadPoolExecutor(2) as pool:
            working = [pool.submit(clients.upload), pool.submit(clients.edit)]
            try:
                for number in range(options.kills):
                    time.sleep(rng.uniform(0.5, 3))
                    if number == options.kills // 2:
                        wait_until(lambda: clients.edits or any(job.done() for job in working))
                        if disk:
                            fill(disk, clients.upload_now.set)
                            done[f"disk full for {FULL_FOR_S} s"] += 1
                        if installation.postgres:
                            time.sleep(2)
                            installation.postgres.crash()
                            installation.postgres.start()
                            done["PostgreSQL crashed and restarted"] += 1
                    done[f"kill -9 of the {victims.kill_one(rng)}"] += 1
            finally:
                clients.stop.set()
            for job in working:
                job.result()
        print(f"On {options.database}: " + "; ".join(f"{what}: {times}" for what, times in sorted(done.items())) + ".")
        print("" if disk else "The disk was NOT filled: no tmpfs could be mounted.\n", end="")
        print(f"Requests sent again, by cause: {dict(clients.failures)}.")
        harm = check(installation, clients)
        if any(harm.values()):
            print(installation.log.read_text()[-20_000:], file=sys.stderr)
    print("\n| Check | Count |\n|---|---|", *(f"| {what} | {number} |" for what, number in harm.items()), sep="\n")
    print(f"\n{time.monotonic() - started:.0f} s in all.")
    sys.exit(any(harm.values()))


if __name__ == "__main__":
    main()
