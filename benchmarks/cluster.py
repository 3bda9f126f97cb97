"""What the benchmarks of a shared installation have in common: its processes on loopback, and files to give it."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx
import numpy as np
from tests.api.bench import PIXEL_NM, tiff
from tests.postgres import Postgres, free_port, postgres_server
from tests.served import COMMAND, environment, wait_until

from nanometrologia.lab import accounts, samples
from nanometrologia.lab.installation import Lab
from nanometrologia.settings import Settings
from nanometrologia.simulation import Powder, SceneSettings, simulate

DATABASES = ("sqlite", "postgresql")


class Cluster:
    def __init__(self, data_dir: Path, log: Path, postgres: Postgres | None, **settings: object) -> None:
        self.postgres, self.log, self._port = postgres, log, free_port()
        self._settings = {"data_dir": data_dir, "database_url": postgres and postgres.new_database(), **settings}
        self.url, self.lab = f"http://127.0.0.1:{self._port}", Lab.open(Settings(**self._settings))
        self._started: list[subprocess.Popen] = []
        self.api = self.client("admin", "admin")

    def client(self, name: str, role: str = "analyst") -> httpx.Client:
        """Of a new user."""
        with self.lab.session() as db:
            headers = {"Authorization": f"Bearer {accounts.issue(db, accounts.add_user(db, name, role), 'token')}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=600, trust_env=False)

    def start(self, *arguments: str) -> subprocess.Popen:
        with self.log.open("a") as out:
            process = subprocess.Popen(
                [*COMMAND, *arguments], env=environment(**self._settings), stdout=out, stderr=out
            )
        self._started.append(process)
        return process

    def start_server(self, *options: str) -> subprocess.Popen:
        """Returns once it answers."""

        def is_ready() -> bool:
            assert server.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                return self.api.get(f"{self.url}/ready").is_success
            return False

        server = self.start("serve", "--no-browser", "--no-link", "--port", str(self._port), *options)
        wait_until(is_ready)
        return server

    def new_sample(self, name: str, files: list[tuple[str, bytes]]) -> str:
        """Its address."""
        sample = f"/samples/{self.api.post('/samples', json={'name': name}).raise_for_status().json()['id']}"
        for file in files:
            self.api.post(f"{sample}/images", files={"files": file}).raise_for_status()
        return sample

    def is_done(self, sample: str) -> bool:
        """From the database, so that asking costs the server nothing."""
        sample_id = int(sample.removeprefix("/samples/"))
        with self.lab.session() as db:
            return not samples.is_running(samples.image_counts(db, [sample_id])[sample_id])

    def stop(self) -> None:
        for process in self._started:
            process.terminate()
        for process in self._started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
        self.lab.engine.dispose()


@contextmanager
def cluster(database: str, disk: Path | None = None, **settings: object) -> Iterator[Cluster]:
    """The data folder and the database are on `disk`, and the log is not."""
    with ExitStack() as stack:
        data_dir, logs = (Path(stack.enter_context(tempfile.TemporaryDirectory(dir=place))) for place in (disk, None))
        postgres = stack.enter_context(postgres_server(disk, durable=True)) if database == "postgresql" else None
        made = Cluster(data_dir, logs / "log", postgres, **settings)
        stack.callback(made.stop)
        yield made


@cache
def _field(seed: int, width: int) -> np.ndarray:
    powder = Powder(median_diameter_px=28, coverage=0.25, agglomerate_size=6, settling=10)
    return simulate(np.random.default_rng(seed), SceneSettings(width, width * 3 // 4, PIXEL_NM, powder)).pixels


def image_file(number: int, width: int) -> tuple[str, bytes]:
    """One of four simulated fields, with its number in two pixels so that no file repeats another."""
    pixels = _field(number % 4, width).copy()
    pixels[0, :2] = divmod(number, 256)
    return f"{number}.tif", tiff(pixels)
