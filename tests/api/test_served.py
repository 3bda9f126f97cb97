"""The real server with its real worker, its client and the manual's examples."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tests.api.bench import noise, refusal, tiff

from nanometrologia import Client
from nanometrologia.client import ServerError

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")


def test_the_event_stream_follows_a_sample_to_its_end(served, folder):
    sample = served.api.post("/samples", json={"name": "Followed"}).json()["id"]
    served.api.post(
        f"/samples/{sample}/images", files=[("files", (one.name, one.read_bytes())) for one in folder.iterdir()]
    )
    events = [json.loads(event[6:]) for event in served.api.get(f"/samples/{sample}/events").text.split("\n\n")[:-1]]
    assert [event["status"] for event in events] == ["running"] * (len(events) - 1) + ["done"]
    assert events[-1]["image_counts"]["done"] == 2


def test_one_call_says_why_nothing_was_measured_and_keeps_an_image_that_needs_a_scale(served):
    assert "a.tif is empty" in refusal(served.api.post("/measure", files={"files": ("a.tif", b"")}), 422)
    message = refusal(served.api.post("/measure", files={"files": ("a.tif", tiff(noise(), None))}), 422)
    kept = re.search(r"has no pixel size.*kept as sample (\d+)", message)[1]
    assert served.wait(kept)["image_counts"]["needs_scale"] == 1


def test_the_client_warns_of_files_left_out_and_raises_the_servers_message(served, folder):
    (folder / "b.tif").write_bytes(b"")
    with Client(served.url, served.token, progress=False) as client, pytest.warns(UserWarning, match="b.tif is empty"):
        client.measure(folder)
    with Client(served.url, "wrong") as client, pytest.raises(ServerError, match="token create") as raised:
        client.summary(1)
    assert (raised.value.status, raised.value.code) == (401, "unauthorized")


def examples(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))


def test_the_manuals_python_examples_run(served, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    monkeypatch.setenv("URL", served.url)
    monkeypatch.setenv("TOKEN", served.token)
    exec(examples("python"), {})
    assert Path("report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("curl"), reason="needs bash and curl")
def test_the_manuals_shell_examples_run(served, folder):
    variables = {"PATH": os.environ["PATH"], "URL": served.url, "TOKEN": served.token}
    command = ["bash", "-e", "-o", "pipefail", "-c", examples("sh")]
    done = subprocess.run(command, cwd=folder.parent, env=variables, capture_output=True, text=True, check=True)
    assert json.JSONDecoder().raw_decode(done.stdout)[0]["counts"]["images"] == 2
    assert (folder.parent / "particles.csv").read_text("utf-8").startswith("image,id,class")
