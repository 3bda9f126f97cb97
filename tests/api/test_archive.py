"""A sample's archive, opened by another installation."""

import io
import json
import struct
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from tests.api.bench import Bench, application, noise, refusal, square, squares, tiff

from nanometrologia.lab.packing import pack_particles


@pytest.fixture(scope="module")
def source(app):
    bench = Bench(app)
    sample, first = bench.outlined(bench.sample("../TiO₂ 样品", method={"calibration_u_rel": 0.02}))
    _, second = bench.outlined(sample, "b.tif", seed=1, pixel_nm=None)
    bench.upload(sample, ("broken.tif", b"x"), ("b.txt", b"notes"), ("waiting.tif", tiff(noise(2))))
    bench.call("PUT", f"/images/{second}/scale", {"pixel_size": 3, "pixel_size_y": 3.3})
    bench.edit(first, "split", particle_id=10, cut=[[165, 50], [165, 90]])
    bench.edit(first, "delete", particle_ids=[3])
    bench.post(f"/images/{first}/undo")
    bench.edit(second, "exclude_region", outline=square(0, 0, 45))
    return bench, sample, bench.http.get(f"/samples/{sample}/archive.zip").raise_for_status().content


@pytest.fixture(scope="module")
def elsewhere(new_place):
    with application(**new_place()) as app:
        yield Bench(app)


def repacked(archive, change):
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members["sample.json"])
    change(members, manifest)
    with zipfile.ZipFile(out := io.BytesIO(), "w") as target:
        for name, data in (members | {"sample.json": json.dumps(manifest)}).items():
            target.writestr(name, data)
    return out.getvalue()


def test_another_installation_gets_the_same_numbers_and_history(source, elsewhere):
    bench, sample, archive = source
    opened = elsewhere.post("/samples/import", files={"file": ("a.zip", archive)})
    assert opened["image_counts"] == bench.get(f"/samples/{sample}")["image_counts"]
    here, there = bench.get(f"/samples/{sample}/summary.json"), elsewhere.get(f"/samples/{opened['id']}/summary.json")
    for summary in (here, there):
        del summary["sample"]["created_at"], summary["sample"]["created_by"]
    assert here == there
    image = elsewhere.get(f"/samples/{opened['id']}/images")[0]["id"]
    assert elsewhere.http.get(f"/images/{image}/original").content == tiff(noise())
    assert [entry["user"] for entry in elsewhere.get(f"/images/{image}/edits")["items"]] == [bench.name] * 3
    elsewhere.edit(image, "restore", particle_ids=[25])
    assert list(elsewhere.particles(image)) == list(range(1, 25))


def _with_particle(**changes):
    packed = pack_particles([replace(squares()[0], **changes)])
    return lambda members, manifest: members.update({manifest["images"][0]["outputs"][0]["particles_member"]: packed})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda members, _: members.update({"../evil": b""}), "leads out"),
        (lambda members, _: members.update({"C:\\evil": b""}), "leads out"),
        (lambda members, manifest: members.update({manifest["images"][1]["original_member"]: b"x"}), "checksum"),
        (lambda members, manifest: members.pop(manifest["images"][1]["original_member"]), "has no originals/"),
        (lambda _, manifest: manifest.update(format=2), "newer release"),
        (lambda _, manifest: manifest["images"][0].update(checksum="../../x"), "checksum"),
        (lambda _, manifest: manifest["images"][0]["stated_scale"].update(x_nm=-1), "pixel size"),
        (lambda _, manifest: manifest["images"][0].update(outlined_revision=2), "missing"),
        (lambda _, manifest: manifest["images"][0]["edits"][0].update(drawn_member=None), "damaged"),
        (_with_particle(outline=np.full((4, 2), np.nan)), "outlines of a.tif"),
        (_with_particle(member_probabilities=np.ones((1, 2))), "particles of a.tif"),
    ],
)
def test_a_damaged_archive_is_refused_and_changes_nothing(source, elsewhere, change, reason):
    def stored():
        folders = [elsewhere.lab.settings.data_dir / name for name in ("originals", "scratch")]
        return elsewhere.get("/samples")["total"], [sorted(folder.rglob("*")) for folder in folders]

    before = stored()
    answer = elsewhere.http.post("/samples/import", files={"file": ("a.zip", repacked(source[2], change))})
    assert reason in refusal(answer, 422, "invalid")
    assert stored() == before


def test_an_archive_that_unpacks_past_the_limit_is_refused_from_its_directory(source, elsewhere):
    archive = bytearray(source[2])
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        position = opened.start_dir
    while (position := archive.find(b"PK\x01\x02", position)) >= 0:
        struct.pack_into("<I", archive, position := position + 24, 4 * 10**9)  # the member's unpacked size
    refusal(elsewhere.http.post("/samples/import", files={"file": ("a.zip", bytes(archive))}), 413, "too_large")
