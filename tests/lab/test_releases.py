"""The data folders that `store_release` kept. Never remake one to get a test to pass: write a migration."""

import hashlib
import json
import zipfile

import pytest
from tests.api.bench import application
from tests.lab.store_release import RELEASES, observed, signed_in

from nanometrologia import __version__


@pytest.mark.parametrize("release", sorted({__version__, *(path.stem for path in RELEASES.glob("*.zip"))}))
def test_the_data_of_a_release_opens_to_the_same_records(release, tmp_path):
    with zipfile.ZipFile(RELEASES / f"{release}.zip") as archive:
        archive.extractall(tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text("utf-8"))
    with application(data_dir=tmp_path, database_url=None) as app:
        client = signed_in(app, expected["user"])
        found = observed(client)
        assert found["exact"] == expected["exact"]
        # Another machine's geometry library may round differently.
        assert found["sizes_nm"] == pytest.approx(expected["sizes_nm"], rel=1e-9)
        assert found["median_nm"] == pytest.approx(expected["median_nm"], rel=1e-9)
        report = client.get("/samples/1/report.pdf").content
        assert hashlib.sha256(report).hexdigest() == expected["exact"]["files"]["report.en.pdf"]
        for image in client.get("/samples/1/images").json():
            assert bool(image["model_checksum"]) == image["has_outlines"]
        archive = client.get("/samples/1/archive.zip").content
        copy = client.post("/samples/import", files={"file": ("a.zip", archive)}).raise_for_status().json()["id"]
        assert client.get(f"/samples/{copy}/headline").json()["d50"]["value"] == pytest.approx(found["median_nm"])
        assert client.post("/images/1/redo").json()["removed"] == [2]
