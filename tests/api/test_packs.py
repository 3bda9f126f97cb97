"""A person chooses the pack of new analyses, and every result keeps its own."""

import io
import json
import zipfile

import pytest
from tests.api.bench import Bench, application, other_pack, publish, refusal, scene, square, squares, tiff

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import images, packs
from nanometrologia.lab.editing.state import state_of
from nanometrologia.pipeline import classify_outlines, load_pack


@pytest.fixture
def bench(new_place):
    with application(**new_place()) as app:
        yield Bench(app, "approver")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return other_pack(tmp_path_factory.mktemp("packs") / "other")


def register(bench, folder):
    with bench.lab.session() as db:
        return packs.register(db, folder).id


def choose(bench, pack_id):
    return [pack["chosen"] for pack in bench.call("PUT", "/packs/chosen", {"pack_id": pack_id})]


def errors(bench, image_id):
    """Each particle's learned error, which is three times as large with the other pack."""
    with bench.lab.session() as db:
        return [particle.evidence.error_sd[0] for particle in state_of(db, images.find(db, image_id)).in_order()]


def test_an_image_keeps_its_pack_for_its_second_pass_and_its_edits(bench, folder):
    other = register(bench, folder)
    old, new = (bench.upload(bench.sample(), ("a.tif", tiff(scene().pixels)))[0]["id"] for _ in range(2))
    bench.run_pass("outlines", old)
    assert choose(bench, other) == [False, True]
    bench.run_pass("outlines", new)
    for image, chosen_meanwhile in ((old, other), (new, None)):
        choose(bench, chosen_meanwhile)
        with bench.restarted() as worker:
            Bench(worker).run_pass("uncertainty", image)
        assert bench.edit(image, "draw", outline=square(100, 80, 24))["notice"] is None
    assert errors(bench, new) == pytest.approx([3 * error for error in errors(bench, old)])
    listed = bench.get("/packs")
    assert [pack["image_count"] for pack in listed] == [1, 1]
    assert [bench.get(f"/images/{image}")["model_checksum"] for image in (old, new)] == [p["checksum"] for p in listed]


def test_a_sample_moves_to_the_chosen_pack_only_on_request_and_spares_reviewed_images(bench, folder):
    sample, plain = bench.outlined()
    _, reviewed = bench.outlined(sample, "b.tif", seed=1)
    bench.call("PUT", f"/images/{reviewed}/reviewed")
    bench.post(f"/samples/{sample}/approvals")
    summary = bench.get(f"/samples/{sample}/summary.json")
    assert bench.post(f"/samples/{sample}/analyses")["approved"], "there was nothing to do"
    choose(bench, register(bench, folder))
    assert bench.get(f"/samples/{sample}/summary.json") == summary
    assert bench.get(f"/samples/{sample}")["image_counts"]["other_pack"] == 1

    counts = bench.post(f"/samples/{sample}/analyses")["image_counts"]
    assert (counts["queued"], counts["other_pack"]) == (1, 0)
    bench.analyse(plain)
    assert len(bench.get(f"/samples/{sample}/summary.json")["provenance"]["models"]) == 2
    bench.post(f"/samples/{sample}/analyses", {"include_reviewed": True})
    bench.analyse(reviewed)
    assert [(i["model_name"], i["reviewed_by"]) for i in bench.get(f"/samples/{sample}/images")] == [
        ("other", None)
    ] * 2


def test_an_edited_particle_that_a_new_pack_does_not_find_is_classed_by_that_pack(bench, tmp_path):
    sample = bench.sample()
    image = bench.upload(sample, ("a.tif", tiff(scene().pixels)))[0]["id"]
    publish(bench.lab, image, squares()[:1])
    bench.edit(image, "confirm", particle_ids=[1])
    folder = other_pack(tmp_path / "other", classifiers=[f"classifier-{member}.onnx" for member in (9, 8, 7)])
    choose(bench, register(bench, folder))
    bench.post(f"/images/{image}/analyses")
    bench.analyse(image)
    with bench.lab.session() as db:
        row = images.find(db, image)
        carried = state_of(db, row).model[1]
        (expected,) = classify_outlines(images.micrograph_of(db, row), [squares()[0].outline], load_pack(folder))
        assert row.status == "done"
    assert carried.member_probabilities == pytest.approx(expected.member_probabilities)


def test_an_archive_keeps_its_numbers_where_its_pack_is_missing_and_an_edit_says_so(bench, folder, tmp_path):
    choose(bench, register(bench, folder))
    sample, _ = bench.outlined()
    summary = bench.get(f"/samples/{sample}/summary.json")
    archive = bench.http.get(f"/samples/{sample}/archive.zip").content
    with application(data_dir=tmp_path, database_url=None) as app:
        away = Bench(app)
        copy = away.post("/samples/import", files={"file": ("a.zip", archive)})["id"]
        found = away.get(f"/samples/{copy}/summary.json")
        assert (found["statistics"], found["provenance"]["model"]["name"]) == (summary["statistics"], "other")
        assert "is not installed" in away.edit(1, "draw", outline=square(100, 200, 20))["notice"]
        register(away, folder)
        assert away.edit(1, "draw", outline=square(200, 200, 20))["notice"] is None


def test_a_pack_is_listed_once_downloads_whole_and_is_deleted_only_when_unused(bench, folder, tmp_path):
    other = register(bench, folder)
    assert register(bench, folder) == other
    own, listed = bench.get("/packs")
    assert (own["id"], own["chosen"], listed["report"]) == (None, True, {"held_out": ["b.tif"]})
    zipfile.ZipFile(io.BytesIO(bench.http.get(f"/packs/{other}/pack.zip").content)).extractall(tmp_path)
    assert load_pack(tmp_path).checksum == listed["checksum"]

    choose(bench, other)
    refusal(bench.http.put("/packs/chosen", json={"pack_id": other + 1}), 404)
    refusal(bench.http.delete(f"/packs/{other}"), 409, "conflict")
    sample, _ = bench.outlined()
    assert choose(bench, None) == [True, False]
    refusal(bench.http.delete(f"/packs/{other}"), 409, "conflict")
    bench.call("DELETE", f"/samples/{sample}")
    bench.call("DELETE", f"/packs/{other}")
    assert not bench.lab.originals.pack_folder(other).exists()
    trail = Bench(bench.app, "admin").get("/audit", q="pack_")["items"]
    assert [event["action"] for event in trail] == ["pack_deleted", "pack_chosen", "pack_chosen", "pack_added"]


def test_a_damaged_pack_is_neither_listed_nor_chosen(bench, folder, tmp_path):
    manifest = json.loads((other_pack(tmp_path / "bad") / "manifest.json").read_text("utf-8"))
    (tmp_path / "bad" / manifest["variance"]).write_bytes(b"rotten")
    with pytest.raises(NanoMetrologIAError, match="checksum"):
        register(bench, tmp_path / "bad")
    other = register(bench, folder)
    (bench.lab.originals.pack_folder(other) / manifest["variance"]).write_bytes(b"rotten")
    assert "checksum" in refusal(bench.http.put("/packs/chosen", json={"pack_id": other}), 422)
    assert [pack["chosen"] for pack in bench.get("/packs")] == [True, False]
