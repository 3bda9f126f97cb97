"""`kill -9` in the middle of an analysis loses nothing and doubles nothing."""

import os
import signal
import sys
import time
from pathlib import Path

import httpx
import pytest
from tests.api.bench import scene, tiff
from tests.served import TIMEOUT_S, serve

from nanometrologia.lab import images

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the server's children in /proc")


def children(server):
    """Those that run our code, and not multiprocessing's own tracker."""
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    pids = [int(pid) for task in tasks for pid in task.read_text().split()]
    return [pid for pid in pids if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def row(server, image_id):
    with server.lab.session() as db:
        return images.find(db, image_id)


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def test_a_job_outlives_its_worker_and_then_its_server(tmp_path):
    file = {"files": ("a.tif", tiff(scene().pixels))}
    with serve(tmp_path) as server:
        sample = server.api.post("/samples", json={"name": "Killed"}).json()["id"]
        image = server.api.post(f"/samples/{sample}/images", files=file).json()[0]["id"]
        wait_until(lambda: row(server, image).status == "outlining")
        os.kill(*children(server), signal.SIGKILL)
        wait_until(lambda: row(server, image).worker_deaths == 1)
        wait_until(lambda: row(server, image).worker is not None)
        (worker,) = children(server)
        server.process.kill()
        wait_until(lambda: has_ended(worker))
        assert row(server, image).status != "done"
        old_link = server.sign_in_url.removeprefix(server.url)

    with serve(tmp_path) as server:
        assert server.wait(sample)["image_counts"]["done"] == 1
        undisturbed = server.api.post("/measure", files=file).json()
        assert server.api.get(f"/samples/{sample}/summary.json").json()["statistics"] == undisturbed["statistics"]
        assert httpx.get(server.url + old_link, trust_env=False).status_code == 401
    assert server.process.returncode == 0, "SIGTERM is a clean stop"
