"""`kill -9` in the middle of an analysis loses nothing and doubles nothing."""

import os

import httpx
import psutil
import pytest
from tests.api.bench import scene, tiff
from tests.served import children, serve, wait_until

from nanometrologia.lab import images

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def row(server, image_id):
    with server.lab.session() as db:
        return images.find(db, image_id)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_outlives_its_worker_and_then_its_server(tmp_path):
    file = {"files": ("a.tif", tiff(scene().pixels))}
    with serve(tmp_path) as server:
        sample = server.api.post("/samples", json={"name": "Killed"}).json()["id"]
        image = server.api.post(f"/samples/{sample}/images", files=file).json()[0]["id"]
        wait_until(lambda: row(server, image).status == "outlining")
        children(server.process)[0].kill()
        wait_until(lambda: row(server, image).worker_deaths == 1)
        wait_until(lambda: row(server, image).worker is not None)
        (worker,) = children(server.process)
        server.process.kill()
        wait_until(lambda: has_ended(worker))
        assert row(server, image).status != "done"
        old_link = server.sign_in_url.removeprefix(server.url)

    with serve(tmp_path, worker_timeout_s=2) as server:
        assert server.wait(sample)["image_counts"]["done"] == 1
        undisturbed = server.api.post("/measure", files=file).json()
        assert server.api.get(f"/samples/{sample}/summary.json").json()["statistics"] == undisturbed["statistics"]
        assert httpx.get(server.url + old_link, trust_env=False).status_code == 401
    assert server.process.returncode == 0, "SIGTERM is a clean stop"
