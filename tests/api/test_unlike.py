"""An image that is unlike the training data stays out of the result until a person accepts it."""

import pytest
from tests.api.bench import Bench, noise, publish, refusal, scene, squares, tiff

from nanometrologia.lab import passes


@pytest.fixture
def mixed(bench):
    """A sample, its median without its odd image, and that image."""
    sample, _ = bench.outlined()
    alone = bench.median(sample)
    (odd,) = bench.upload(sample, ("odd.tif", tiff(noise(1))))
    publish(bench.lab, odd["id"], squares(growth=8), "defocus")
    return sample, alone, odd["id"]


def test_the_first_pass_stores_what_the_screening_says(bench, monkeypatch):
    familiar, odd = bench.upload(bench.sample(), *((f"{n}.tif", tiff(scene(n).pixels)) for n in (0, 1)))
    bench.run_pass("outlines", familiar["id"])
    monkeypatch.setattr(passes, "unlikeness", lambda *_: "transmission")
    bench.run_pass("outlines", odd["id"])
    assert [image["unlike"] for image in bench.get(f"/samples/{odd['sample_id']}/images")] == [None, "transmission"]
    refusal(bench.http.put(f"/images/{familiar['id']}/accepted"), 409, "conflict")


def test_it_counts_only_while_it_is_accepted_and_the_trail_says_by_whom(bench, mixed):
    sample, alone, odd = mixed
    assert bench.median(sample) == alone
    assert {row["weight"] for row in bench.particles(odd).values()} == {0}
    assert bench.get(f"/samples/{sample}")["image_counts"]["held_out"] == 1
    assert bench.get(f"/samples/{sample}/headline")["images"] == 1

    accepted = bench.call("PUT", f"/images/{odd}/accepted")
    assert (accepted["held_out"], accepted["accepted_by"]) == (False, bench.name)
    assert bench.get(f"/samples/{sample}/headline")["d50"]["value"] == bench.median(sample) > alone
    assert bench.get(f"/samples/{sample}")["image_counts"]["held_out"] == 0
    assert bench.call("DELETE", f"/images/{odd}/accepted")["held_out"]
    assert bench.median(sample) == alone
    trail = [(event["author"], event["action"]) for event in bench.get(f"/samples/{sample}/audit")["items"]]
    assert trail[:2] == [(bench.name, "acceptance_withdrawn"), (bench.name, "image_accepted")]


def test_accepting_makes_an_approved_sample_a_draft_but_repeating_it_does_not(app, mixed):
    (sample, _, odd), approver = mixed, Bench(app, "approver")
    for still_approved in (False, True):
        approver.post(f"/samples/{sample}/approvals")
        approver.call("PUT", f"/images/{odd}/accepted")
        assert approver.get(f"/samples/{sample}")["approved"] == still_approved


def test_a_sample_of_nothing_else_cannot_be_approved(app):
    approver = Bench(app, "approver")
    (odd,) = approver.upload(sample := approver.sample(), ("odd.tif", tiff(noise())))
    publish(approver.lab, odd["id"], squares(), "not_particles")
    assert "unlike the training data" in refusal(approver.http.post(f"/samples/{sample}/approvals"), 409, "not_ready")


@pytest.mark.parametrize(("again", "accepted"), [("defocus", True), ("transmission", False), (None, False)])
def test_an_acceptance_outlasts_a_new_analysis_only_for_the_same_doubt(bench, mixed, again, accepted):
    bench.call("PUT", f"/images/{mixed[2]}/accepted")
    bench.post(f"/images/{mixed[2]}/analyses")
    publish(bench.lab, mixed[2], squares(growth=8), again)
    assert bool(bench.get(f"/images/{mixed[2]}")["accepted_by"]) == accepted


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_an_archive_keeps_the_doubt_the_decision_and_the_review(bench, mixed, method):
    sample, _, odd = mixed
    for mark in ("accepted", "reviewed"):
        bench.call(method, f"/images/{odd}/{mark}")
    archive = bench.http.get(f"/samples/{sample}/archive.zip").content
    copy = bench.post("/samples/import", files={"file": ("a.zip", archive)})["id"]
    fields = ("unlike", "accepted_by", "held_out", "reviewed_by", "model_checksum")
    before, after = ([[i[name] for name in fields] for i in bench.get(f"/samples/{s}/images")] for s in (sample, copy))
    assert after == before and bench.median(copy) == bench.median(sample)
