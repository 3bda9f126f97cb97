"""Stores a small data folder of this release, which every later release must open. Run it once for each release:

python -m tests.lab.store_release
"""

import json
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from fastapi.testclient import TestClient
from tests.api.bench import Bench, application, scene, square, tiff

from nanometrologia import __version__

RELEASES = Path(__file__).with_name("releases")
PASSWORD = "only for this fixture"


def observed(client):
    """What a later release must still show. None of it needs a network, so the shipped model pack has no part in it."""

    def get(path):
        return client.get(path).raise_for_status().json()

    facts = ("id", "image", "class", "edited")
    rows = [row for image in (1, 2) for row in get(f"/images/{image}/particles")]
    return {
        "exact": {
            "particles": [[row[name] for name in facts] + [row["outline"]] for row in rows],
            "edits": [[entry["kind"], entry["user"], entry["undone"]] for entry in get("/images/1/edits")["items"]],
            "trail": [
                [event["author"], event["action"], event["detail"]] for event in get("/samples/1/audit")["items"]
            ],
            "approved": get("/samples/1")["approved"],
            "files": get("/samples/1/approvals")[0]["files"],
            "methods": [[one["name"], one["method"]["calibration_u_rel"]] for one in get("/methods")],
            "waiting": get("/samples/2")["image_counts"]["queued"],
        },
        "sizes_nm": [row["feret_min_nm"] for row in rows],
        "median_nm": get("/samples/1/summary.json")["headline"]["median"]["value"],
    }


def signed_in(app, name):
    client = TestClient(app, "http://localhost/api/v1")
    client.post("/sign-in", json={"name": name, "password": PASSWORD}).raise_for_status()
    return client


def fill(bench):
    bench.call("PUT", "/account/password", {"new": PASSWORD})
    method = bench.post("/methods", {"name": "Certificate", "method": {"calibration_u_rel": 0.01}})["id"]
    sample = bench.sample("TiO₂, simulated", method_id=method)
    bench.upload(sample, ("a.tif", tiff(scene(0).pixels)), ("b.tif", tiff(scene(1).pixels, None)), ("bad.tif", b"x"))
    bench.analyse(1)
    bench.analyse(2)
    bench.call("PUT", "/images/2/scale", {"pixel_size": 4})
    bench.edit(1, "draw", outline=square(100, 80, 24))
    bench.edit(1, "set_class", particle_ids=[1], particle_class="masked")
    bench.edit(1, "exclude_region", outline=square(0, 0, 40))
    bench.edit(1, "delete", particle_ids=[2])
    bench.post("/images/1/undo")
    bench.post(f"/samples/{sample}/approvals")
    bench.upload(bench.sample("Still queued"), ("c.tif", tiff(scene(2).pixels)))


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with application(data_dir=folder, database_url=None) as app:
            bench = Bench(app, "approver")
            bench.call("PATCH", "/users/1", {"name": "owner"}, headers=Bench(app, "admin").http.headers)
            fill(bench)
            expected = {"user": bench.name, **observed(bench.http)}
        with closing(sqlite3.connect(folder / "nanometrologia.sqlite")) as connection:
            connection.execute("VACUUM INTO ?", [str(folder / "compact")])
        RELEASES.mkdir(exist_ok=True)
        with zipfile.ZipFile(RELEASES / f"{__version__}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("expected.json", json.dumps(expected))
            archive.write(folder / "compact", "nanometrologia.sqlite")
            for path in sorted(folder.glob("originals/*/*")):
                archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main()
