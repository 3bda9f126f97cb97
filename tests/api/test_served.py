"""The real server with its real worker, through every door."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from tests.api.bench import noise, refusal, tiff
from tests.served import COMMAND, environment

from nanometrologia import Client
from nanometrologia.client import ServerError

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")


def numbers(summary):
    return {part: value for part, value in summary.items() if part not in ("sample", "sample_id")}


def test_browser_api_client_and_command_line_give_identical_numbers(served, folder, tmp_path):
    subprocess.run(
        [*COMMAND, "measure", folder, "--out", out := tmp_path / "out"], check=True, env=environment(tmp_path)
    )
    expected = numbers(json.loads((out / "summary.json").read_text("utf-8")))
    assert expected["statistics"]["feret_min_nm"]["d50"]["u"] > 0
    files = [("files", (path.name, path.read_bytes())) for path in sorted(folder.iterdir())]

    assert numbers(served.api.post("/measure", files=files).raise_for_status().json()) == expected

    with Client(served.url, served.token, progress=False) as client:
        sample = client.measure(folder)
        assert numbers(client.summary(sample)) == expected
        table = list(csv.DictReader(io.StringIO((out / "particles.csv").read_text("utf-8"))))
        assert [row["u_ecd_nm"] for row in client.particles(sample)] == [float(row["u_ecd_nm"]) for row in table]
        for name in ("particles.csv", "annotations.json"):
            assert client.download(sample, name, tmp_path).read_bytes() == (out / name).read_bytes()

    # As the pages do it: a cookie, and one request for each file. The order differs, and must not matter.
    with httpx.Client(base_url=f"{served.url}/api/v1", timeout=served.api.timeout, trust_env=False) as page:
        page.get(served.sign_in_url)
        sample = page.post("/samples", json={"name": "In the browser"}).json()["id"]
        for file in reversed(files):
            page.post(f"/samples/{sample}/images", files=[file]).raise_for_status()
        events = [json.loads(event[6:]) for event in page.get(f"/samples/{sample}/events").text.split("\n\n")[:-1]]
        assert (events[-1]["status"], events[-1]["image_counts"]["done"]) == ("done", 2)
        assert numbers(page.get(f"/samples/{sample}/summary.json").json()) == expected
        assert page.get(f"/samples/{sample}/headline").json()["d50"] == expected["statistics"]["feret_min_nm"]["d50"]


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
