"""The two passes, run by hand in the orders in which a queue may run them."""

from dataclasses import replace

import numpy as np
import pytest
from tests.api.bench import Bench, noise, publish, refusal, scene, squares, tiff

from nanometrologia.lab import images, roster
from nanometrologia.lab.analyses import MOST_WORKER_DEATHS, MOST_WORKER_LOSSES


@pytest.fixture
def queued(bench):
    (image,) = bench.upload(bench.sample(), ("a.tif", tiff(scene().pixels)))
    return image["sample_id"], image["id"]


def status(bench, image):
    return bench.get(f"/images/{image}")["status"]


def test_the_second_pass_moves_no_outline_and_overrides_no_edit(bench, queued):
    sample, image = queued
    bench.run_pass("outlines", image)
    assert (status(bench, image), bench.get(f"/samples/{sample}")["status"]) == ("refining", "running")
    bench.edit(image, "delete", particle_ids=[1])
    bench.edit(image, "set_class", particle_ids=[2], particle_class="unusable")
    first = bench.particles(image)
    bench.run_pass("uncertainty", image)
    second = bench.particles(image)
    assert {key: row["outline"] for key, row in second.items()} == {key: row["outline"] for key, row in first.items()}
    assert second[2]["class"] == "unusable"
    assert all(row["u_ecd_nm"] is None for row in first.values())
    assert all(row["u_ecd_nm"] > 0 for row in second.values())
    revision = bench.get(f"/images/{image}")["revision"]
    bench.analyse(image)
    assert bench.get(f"/images/{image}")["revision"] == revision, "a job that runs twice publishes once"


def test_a_batch_is_outlined_first_though_its_analysis_began_during_the_upload(bench, monkeypatch):
    sample, jobs, order = bench.sample(), [], []
    monkeypatch.setattr(
        bench.lab.queue, "add", lambda db, which, image, run, priority: jobs.append((priority, which, image))
    )

    def work():
        jobs.remove(job := min(jobs, key=lambda job: job[0]))
        _, which, image = job
        order.append(which)
        if which == "outlines":
            publish(bench.lab, image, [replace(squares()[0], evidence=None)])
        else:
            bench.run_pass(which, image)

    for seed in range(8):
        bench.upload(sample, (f"{seed}.tif", tiff(noise(seed))))
        if seed == 1:
            work()
    while jobs:
        work()
    assert order[-7:] == ["uncertainty"] * 7


def test_another_model_pack_between_the_passes_starts_the_analysis_again(bench, queued, monkeypatch):
    publish(bench.lab, image := queued[1], [replace(squares()[0], evidence=None)])
    other = replace(bench.lab.pack(), checksum="another")
    monkeypatch.setattr(bench.lab, "pack", lambda folder=None: other)
    bench.run_pass("uncertainty", image)
    assert status(bench, image) == "queued"


def test_a_cancelled_job_publishes_nothing_and_can_be_retried(bench, queued):
    sample, image = queued
    assert bench.post(f"/samples/{sample}/cancel")["status"] == "done"
    bench.run_pass("outlines", image, run=1)
    assert "cancelled" in refusal(bench.http.get(f"/images/{image}/particles"), 409, "not_ready")
    assert bench.post(f"/samples/{sample}/retry")["status"] == "running"
    bench.run_pass("outlines", image, run=1)
    assert status(bench, image) == "queued"


def test_a_job_for_a_deleted_sample_ends_and_no_file_stays(bench, queued):
    sample, image = queued
    path = bench.lab.originals.path(sample, bench.get(f"/images/{image}")["checksum"])
    bench.call("DELETE", f"/samples/{sample}")
    bench.run_pass("outlines", image, run=1)
    refusal(bench.http.get(f"/images/{image}"), 404, "not_found")
    assert not path.parent.exists()


def test_a_failed_analysis_says_why(bench, queued):
    sample, image = queued
    bench.lab.originals.path(sample, bench.get(f"/images/{image}")["checksum"]).unlink()
    bench.analyse(image)
    assert status(bench, image) == "failed"
    assert "a.tif" in bench.get(f"/samples/{sample}/headline")["reason"]


@pytest.mark.parametrize(
    ("end", "times", "outcome"),
    [("died", MOST_WORKER_DEATHS, "failed"), ("vanished", MOST_WORKER_LOSSES, "failed"), ("stopped", 20, "queued")],
)
def test_an_image_that_keeps_ending_its_worker_fails_alone(bench, end, times, outcome):
    image, other = bench.upload(bench.sample(), ("a.tif", tiff(noise())), ("b.tif", tiff(noise(1))))
    for _ in range(times):
        assert status(bench, image["id"]) == "queued"
        with bench.lab.session() as db:
            images.find(db, image["id"]).worker = "doomed"
            roster.beat(db, "doomed")
            assert "doomed" in roster.alive(db)
            roster.strike(db, "doomed", end)
            assert "doomed" not in roster.listed(db)
    assert (status(bench, image["id"]), status(bench, other["id"])) == (outcome, "queued")
    assert outcome == "queued" or f"ended the worker {times} times" in bench.get(f"/images/{image['id']}")["error"]


@pytest.mark.parametrize("samples", [1, 12], ids=["one large sample", "many small ones"])
def test_a_batch_does_not_starve_another_persons_image(bench, samples):
    def place_in_queue(which, image_id):
        jobs = sorted(bench.lab.queue._client.list_workflows(), key=lambda job: (job.priority, job.created_at))
        ours = [tuple(job.input["args"][:2]) for job in jobs if job.input["args"][1] >= batch[0]["id"]]
        return ours.index((which, image_id))

    files = [(f"{n}.tif", tiff(noise(n, (64, 64)))) for n in range(12)]
    batch = [image for n in range(samples) for image in bench.upload(bench.sample(), *files[n::samples])]
    colleague = Bench(bench.app)
    (single,) = colleague.upload(colleague.sample(), files[0])
    assert place_in_queue("outlines", single["id"]) == 1
    publish(bench.lab, single["id"], [replace(squares()[0], evidence=None)])
    assert place_in_queue("uncertainty", single["id"]) == 2


def test_an_empty_field_gives_a_result_of_no_particles(bench):
    (image,) = bench.upload(sample := bench.sample(), ("a.tif", tiff(np.full((240, 320), 60, np.uint8))))
    bench.analyse(image["id"])
    assert (status(bench, image["id"]), bench.particles(image["id"]), bench.median(sample)) == ("done", {}, None)
    assert bench.get(f"/samples/{sample}/headline")["d50"] is None


@pytest.mark.parametrize(
    ("path", "name"), [("/images/{image}/rois.zip", "a.zip"), ("/samples/{sample}/annotations.json", "a.json")]
)
def test_exported_outlines_come_back_with_the_same_sizes(bench, path, name):
    sample, image = bench.outlined()
    before, exported = bench.particles(image), bench.http.get(path.format(sample=sample, image=image)).content
    refusal(bench.http.post(f"/images/{image}/outlines", files={"file": (name, b"damaged")}), 422)
    assert bench.particles(image) == before
    assert bench.post(f"/images/{image}/outlines", files={"file": (name, exported)})["imported_from"] == name
    bench.run_pass("outlines", image)
    sizes = [[row["ecd_nm"] for row in rows.values()] for rows in (before, bench.particles(image))]
    assert sizes[1] == pytest.approx(sizes[0], rel=1e-4)
    assert bench.post(f"/images/{image}/analyses", {"use_model": True})["imported_from"] is None
