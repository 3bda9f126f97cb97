"""Asking for analyses and calling them off. `passes` does the work."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

import sqlalchemy as sql

from nanometrologia import exports
from nanometrologia.lab import audit, images, packs, samples
from nanometrologia.lab.errors import NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.packing import pack_outlines
from nanometrologia.lab.tables import UNFINISHED, Image, Sample

WorkerEnd = Literal["stopped", "died", "vanished"]

MOST_WORKER_DEATHS = 3
MOST_WORKER_LOSSES = 10
"""A worker that vanishes with its supervisor was most likely ended from outside, but a container dies whole."""
_OUTLINES_FIRST = 60
"""The second pass of an image waits for the first pass of up to this many more, so that people can start reviewing."""


def enqueue(db: Db, image: Image) -> None:
    """Start afresh; a job that is still on the image can no longer publish. Call under the lock; does not commit."""
    image.run += 1
    image.status, image.error, image.worker = "queued", None, None
    image.worker_deaths = image.worker_losses = 0
    db.flush()
    db.lab.queue.add(db, "outlines", image.id, image.run, priority=_place(db, image))


def enqueue_uncertainty(db: Db, image: Image) -> None:
    """Call under the lock; does not commit."""
    image.status, image.worker_deaths, image.worker_losses = "refining", 0, 0
    statuses = db.scalars(sql.select(Image.status).filter_by(sample_id=image.sample_id)).all()
    # All count, and not only the waiting: those keep the places that they were given before any image had ended.
    delay = min(len(statuses), _OUTLINES_FIRST) if "queued" in statuses else 0
    db.lab.queue.add(db, "uncertainty", image.id, image.run, priority=_place(db, image) + delay)


def _place(db: Db, image: Image) -> int:
    """Its place in its own sample, plus its sample's among those of the same person.

    So one image waits behind neither a large sample nor somebody's many small ones.
    """
    ahead = sql.select(Image.sample_id).where(Image.id <= image.id, Image.status.in_(UNFINISHED))
    sample_ids = db.scalars(ahead.join(Sample).where(Sample.creator_id == image.sample.creator_id)).all()
    return sample_ids.count(image.sample_id) + len(set(sample_ids))


def replace_outlines(db: Db, image: Image) -> None:
    """`enqueue`, when the present outlines no longer answer what is asked."""
    image.outlines_outdated = True
    enqueue(db, image)


def start(db: Db, image: Image, *, use_model: bool = False) -> None:
    images.lock(db, image)
    images.area_of(image)
    if use_model and image.imported_from:
        image.imported_from = image.imported_outlines = None
        image.outlines_outdated = True
    enqueue(db, image)
    audit.record(db, "analysis_requested", "", image)
    db.commit()


def import_outlines(db: Db, image: Image, file_name: str, data: bytes) -> None:
    """Have another program's outlines classified and measured in place of the model's."""
    images.area_of(image)
    outlines = exports.read_outlines(data, file_name, image_name=image.name, shape=(image.height, image.width))
    packed = pack_outlines(outlines)
    images.lock(db, image)
    image.imported_from, image.imported_outlines = file_name, packed
    replace_outlines(db, image)
    audit.record(db, "outlines_imported", f"{len(outlines)} from {file_name}", image)
    db.commit()


def retry(db: Db, sample: Sample) -> None:
    samples.lock(db, sample.id)
    stopped = [image for image in images.of_sample(db, sample.id) if image.status in ("failed", "cancelled")]
    _start_each(db, stopped, "A retry")


def start_with_chosen_pack(db: Db, sample: Sample, *, include_reviewed: bool) -> None:
    """For the images that another pack analysed. A person's review is worth more than any pack's new outlines."""
    samples.lock(db, sample.id)
    others = set(db.scalars(sql.select(Image.id).where(Image.sample_id == sample.id, packs.made_by_another(db))))
    wanted = [one for one in images.of_sample(db, sample.id) if one.id in others]
    _start_each(db, [one for one in wanted if include_reviewed or not one.reviewed_by], "With the chosen pack")


def _start_each(db: Db, wanted: Sequence[Image], why: str) -> None:
    """Call under the lock."""
    if not wanted:
        db.rollback()
    for image in wanted:
        enqueue(db, image)
        audit.record(db, "analysis_requested", why, image)
    db.commit()


def cancel(db: Db, sample_id: int, image_ids: Sequence[int] | None = None) -> None:
    samples.lock(db, sample_id)
    chosen = [image for image in images.of_sample(db, sample_id) if image_ids is None or image.id in image_ids]
    running = [image for image in chosen if image.status in UNFINISHED]
    if not running:
        db.rollback()
    for image in running:
        image.run += 1
        image.status, image.worker = "cancelled", None
        audit.record(db, "analysis_cancelled", "", image)
    db.commit()


def fail(db: Db, image: Image, message: str) -> None:
    """Call under the lock; does not commit."""
    image.run += 1
    image.status, image.error, image.worker = "failed", message, None
    audit.record(db, "analysis_failed", message, image, author=audit.SOFTWARE)


def release(db: Db, worker: str, end: WorkerEnd) -> None:
    """Hold a worker's end against the image that it was on, unless it was asked to stop."""
    for image in _each_locked(db, Image.status.in_(UNFINISHED) & (Image.worker == worker)):
        image.worker = None
        image.worker_deaths += end == "died"
        image.worker_losses += end == "vanished"
        if image.worker_deaths >= MOST_WORKER_DEATHS or image.worker_losses >= MOST_WORKER_LOSSES:
            fail(
                db,
                image,
                f"Analysing {image.name} ended the worker {image.worker_deaths + image.worker_losses} times, most "
                "likely for lack of memory. Choose a smaller area or free some memory, then retry.",
            )


def unfinished(db: Db) -> list[tuple[int, int]]:
    """Each such image's id and run."""
    runs = sql.select(Image.id, Image.run).where(Image.status.in_(UNFINISHED)).order_by(Image.id)
    return [(image_id, run) for image_id, run in db.execute(runs)]


def enqueue_forgotten(db: Db, runs: Sequence[tuple[int, int]]) -> None:
    """For analyses that have no job in the queue, as after a restore."""
    for image_id, run in runs:
        for image in _each_locked(db, (Image.id == image_id) & (Image.run == run) & Image.status.in_(UNFINISHED)):
            resume(db, image)


def resume(db: Db, image: Image) -> None:
    """Queue the pass that the image waits for, if any. Call under the lock; does not commit."""
    if image.status == "refining":
        image.run += 1
        enqueue_uncertainty(db, image)
    elif image.status in UNFINISHED:
        enqueue(db, image)


def _each_locked(db: Db, condition: sql.ColumnElement[bool]) -> Iterator[Image]:
    """The images that still meet the condition under their sample's lock. Commits after each."""
    for image_id, sample_id in db.execute(sql.select(Image.id, Image.sample_id).where(condition)).all():
        with suppress(NotFound):
            samples.lock(db, sample_id)
            if image := db.scalar(sql.select(Image).where(Image.id == image_id, condition)):
                yield image
                db.commit()
            db.rollback()
