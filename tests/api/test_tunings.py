"""Reviewed images, and the job that fine-tunes a pack on them."""

import psutil
import pytest
from tests.api.bench import Bench, application, noise, refusal, scene, square, tiff
from tests.served import children, serve, wait_until

from nanometrologia.lab import reviews, roster, trainer, tunings
from nanometrologia.training.extra import TrainExtraMissing, require_train_extra


@pytest.fixture
def bench(new_place):
    with application(**new_place()) as app:
        yield Bench(app, "approver")


@pytest.fixture
def train_extra():
    try:
        require_train_extra()
    except TrainExtraMissing as missing:
        pytest.skip(str(missing))


def reviewed(bench, seed):
    _, image = bench.outlined(seed=seed)
    bench.call("PUT", f"/images/{image}/reviewed")
    return image


@pytest.fixture
def tuning(bench):
    """Queued, with the trainers `one` and `two` on the roster."""
    for seed in (0, 1):
        reviewed(bench, seed)
    with bench.lab.session() as db:
        for name in ("one", "two"):
            roster.beat(db, name, trains=True)
    return bench.post("/tunings", {"name": "Ours"})["id"]


def test_a_review_is_a_persons_word_that_moves_no_approval_and_follows_later_edits(bench):
    sample, image = bench.outlined()
    (waiting,) = bench.upload(bench.sample(), ("b.tif", tiff(noise(1))))
    refusal(bench.http.put(f"/images/{waiting['id']}/reviewed"), 409, "not_ready")
    bench.edit(image, "delete", particle_ids=[1])
    bench.post(f"/samples/{sample}/approvals")
    assert bench.get("/tunings/options")["samples"] == [], "neither an edit nor an approval is a review"
    assert bench.call("PUT", f"/images/{image}/reviewed")["reviewed_by"] == bench.name
    assert bench.get(f"/samples/{sample}")["approved"]
    bench.edit(image, "set_class", particle_ids=[2], particle_class="masked")
    bench.edit(image, "exclude_region", outline=square(0, 0, 40))
    assert bench.get("/tunings/options")["samples"] == [{"id": sample, "name": "Sample", "images": 1, "particles": 23}]
    with bench.lab.session() as db:
        (labelled,) = reviews.labelled_images(db, reviews.reviewed_images(db, [sample]))
    assert (labelled.outlines[0].tolist(), labelled.classes[:2]) == (square(60, 10, 12), ["masked", "complete"])
    assert labelled.micrograph.overlay[:39, :39].all() and not labelled.micrograph.overlay[42:].any()


def test_a_copy_or_an_excluded_image_is_not_learned_from_and_namesakes_are_told_apart(bench):
    _, copy, other, excluded = (reviewed(bench, seed) for seed in (0, 0, 1, 2))
    bench.edit(excluded, "exclude_image")
    with bench.lab.session() as db:
        found = reviews.reviewed_images(db)
        assert {image.id for image in found} == {copy, other}
        assert len({one.micrograph.name for one in reviews.labelled_images(db, found)}) == 2


def test_a_request_that_cannot_succeed_is_refused_with_what_to_do(bench):
    reviewed(bench, 0)
    with bench.lab.session() as db:
        roster.beat(db, "analyses only")
        assert "`train` extra" in refusal(bench.http.post("/tunings", json={"name": "Ours"}), 409, "not_ready")
        assert ".[train]" in bench.get("/tunings/options")["unavailable"]
        roster.beat(db, "trainer", trains=True)
    assert "at least 2 reviewed images, and has 1" in refusal(bench.http.post("/tunings", json={"name": "Ours"}), 409)
    refusal(bench.http.post("/tunings", json={"name": "Ours", "sample_ids": [99]}), 404)
    assert bench.get("/tunings")["total"] == 0


def test_one_trainer_holds_a_job_until_it_stops_or_vanishes(bench, tuning):
    with bench.lab.session() as db:
        assert tunings.take(db, "one").id == tuning
        assert tunings.take(db, "two") is None
        tunings.give_back(db, tuning, "one")
        assert tunings.take(db, "two").worker_losses == 0
        roster.strike(db, "two", "vanished")
        assert tunings.take(db, "one").worker_losses == 1
        tunings.fail(db, tuning, "two", "From a trainer that woke too late.")
        assert bench.get(f"/tunings/{tuning}")["status"] == "running"
        roster.strike(db, "one", "vanished")
        assert tunings.take(db, "unlisted").id == tuning
        assert tunings.take(db, "two") is None
    assert "vanished 3 times" in bench.get(f"/tunings/{tuning}")["error"]


def test_a_cancelled_job_is_neither_taken_nor_held(bench, tuning):
    later = bench.post("/tunings", {"name": "Later"})["id"]
    with bench.lab.session() as db:
        tunings.take(db, "one")
        assert [bench.post(f"/tunings/{one}/cancel")["status"] for one in (tuning, later)] == ["cancelled"] * 2
        assert not tunings.is_held(db, tuning, "one") and tunings.take(db, "two") is None


def test_a_job_whose_images_lost_their_marks_fails_and_says_why(bench, tuning, tmp_path, train_extra):
    bench.call("DELETE", "/images/1/reviewed")
    with bench.lab.session() as db:
        tunings.take(db, "one")
    trainer.run(bench.lab, tuning, "one", tmp_path)
    failed = bench.get(f"/tunings/{tuning}")
    assert failed["status"] == "failed" and "2" in failed["error"] and len(bench.get("/packs")) == 1


def test_a_job_adds_a_pack_that_nothing_uses_until_a_person_chooses_it(tmp_path, train_extra):
    with application(data_dir=tmp_path / "data", database_url=None, threads=1) as app:
        bench = Bench(app, "approver")
        files = [(f"{seed}.tif", tiff(scene(seed).pixels)) for seed in range(6)]
        *learned, later = (image["id"] for image in bench.upload(bench.sample(), *files))
        for image in learned:
            bench.run_pass("outlines", image)
            bench.call("PUT", f"/images/{image}/reviewed")
        with bench.lab.session() as db:
            roster.beat(db, "one", trains=True)
            tuning = bench.post("/tunings", {"name": "Ours", "minutes": 0.1})["id"]
            tunings.take(db, "one")
        trainer.run(bench.lab, tuning, "one", bench.lab.originals.scratch_folder())

        done = bench.get(f"/tunings/{tuning}")
        assert (done["status"], done["progress"]) == ("done", 1), done["error"]
        own, new = bench.get("/packs")
        assert own["chosen"] and (new["id"], new["name"], new["created_by"]) == (done["pack_id"], "Ours", bench.name)
        assert new["report"]["held_out"] and new["report"]["rows"]
        bench.call("PUT", "/packs/chosen", {"pack_id": new["id"]})
        bench.analyse(later)
        analysed = bench.get(f"/images/{later}")
        assert (analysed["status"], analysed["model_checksum"]) == ("done", new["checksum"])


def test_a_served_job_runs_apart_holds_up_no_analysis_and_is_killed_by_a_cancel(tmp_path, train_extra):
    with serve(tmp_path, threads=1) as served, application(data_dir=tmp_path, database_url=None) as app:
        bench = Bench(app)
        for seed in range(3):
            reviewed(bench, seed)
        served.until("/tunings/options", lambda options: not options["unavailable"])
        tuning = bench.post("/tunings", {"name": "Long", "minutes": 600})["id"]
        served.until(f"/tunings/{tuning}", lambda tuning: tuning["stage"])
        training = max(children(served.process), key=psutil.Process.create_time)
        bench.upload(sample := bench.sample(), ("a.tif", tiff(scene().pixels)))
        wait_until(lambda: bench.get(f"/samples/{sample}")["image_counts"]["done"])
        assert training.is_running() and bench.get(f"/tunings/{tuning}")["status"] == "running"
        bench.post(f"/tunings/{tuning}/cancel")
        wait_until(lambda: not training.is_running() and not list(bench.lab.originals.scratch.iterdir()))
        assert len(bench.get("/packs")) == 1
