"""One folder of images, through every door."""

import csv
import io
import json
import subprocess

from playwright.sync_api import expect
from tests.browser.reading import download, sample_id_of
from tests.served import COMMAND, environment

from nanometrologia import Client
from nanometrologia.metrology import round_to_uncertainty


def numbers(summary):
    return {part: value for part, value in summary.items() if part not in ("sample", "sample_id")}


def test_browser_api_client_and_command_line_give_identical_numbers(page, served, scenes, tmp_path):
    paths, out = scenes[:2], tmp_path / "out"
    subprocess.run([*COMMAND, "measure", *paths, "--out", out], check=True, env=environment(tmp_path))
    expected = numbers(json.loads((out / "summary.json").read_text("utf-8")))
    median = expected["statistics"]["feret_min_nm"]["d50"]
    assert median["u"] > 0

    files = [("files", (path.name, path.read_bytes())) for path in paths]
    assert numbers(served.api.post("/measure", files=files).raise_for_status().json()) == expected

    with Client(served.url, served.token, progress=False) as client:
        sample = client.measure(paths)
        assert numbers(client.summary(sample)) == expected
        table = list(csv.DictReader(io.StringIO((out / "particles.csv").read_text("utf-8"))))
        assert [row["u_ecd_nm"] for row in client.particles(sample)] == [float(row["u_ecd_nm"]) for row in table]
        assert (
            client.download(sample, "annotations.json", tmp_path).read_bytes()
            == (out / "annotations.json").read_bytes()
        )

    page.set_input_files("#files", paths[::-1])  # the order must not matter
    sample = sample_id_of(page)
    served.until(f"/samples/{sample}", lambda state: state["image_counts"]["done"] == len(paths))
    page.goto(f"/samples/{sample}/results")
    expect(page.locator("#headline-d50")).to_have_text(f"{round_to_uncertainty(median['value'], median['u'])[0]} nm")
    assert download(page, "Download", "Particles (CSV)").path().read_bytes() == (out / "particles.csv").read_bytes()
    assert numbers(page.request.get(f"/api/v1/samples/{sample}/summary.json").json()) == expected
