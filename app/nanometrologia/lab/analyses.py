"""Asking for analyses and calling them off. `passes` does the work."""

from collections.abc import Sequence

import sqlalchemy as sql

from nanometrologia import exports
from nanometrologia.lab import images, samples
from nanometrologia.lab.installation import Db
from nanometrologia.lab.packing import pack_outlines
from nanometrologia.lab.tables import UNFINISHED, Image, Sample

MOST_WORKER_DEATHS = 3
_OUTLINES_FIRST = 60
"""The second pass of an image waits for the first pass of this many more, so that people can start reviewing."""


def enqueue(db: Db, image: Image) -> None:
    """Start afresh; a job that is still on the image can no longer publish. Call under the lock; does not commit."""
    image.run += 1
    image.status, image.error, image.worker, image.worker_deaths = "queued", None, None, 0
    db.flush()
    db.lab.queue.add(db, "outlines", image.id, image.run, priority=_place(db, image))


def enqueue_uncertainty(db: Db, image: Image) -> None:
    """Call under the lock; does not commit."""
    image.status = "refining"
    db.lab.queue.add(db, "uncertainty", image.id, image.run, priority=_place(db, image) + _OUTLINES_FIRST)


def _place(db: Db, image: Image) -> int:
    """Its place among its own sample's jobs, so that a small sample does not wait behind a large one."""
    ahead = (Image.sample_id == image.sample_id, Image.id <= image.id, Image.status.in_(UNFINISHED))
    return db.scalars(sql.select(sql.func.count(Image.id)).where(*ahead)).one()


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
    db.commit()


def import_outlines(db: Db, image: Image, file_name: str, data: bytes) -> None:
    """Have another program's outlines classified and measured in place of the model's."""
    images.area_of(image)
    outlines = exports.read_outlines(data, file_name, image_name=image.name, shape=(image.height, image.width))
    packed = pack_outlines(outlines)
    images.lock(db, image)
    image.imported_from, image.imported_outlines = file_name, packed
    replace_outlines(db, image)
    db.commit()


def retry(db: Db, sample: Sample) -> None:
    samples.lock(db, sample.id)
    for image in images.of_sample(db, sample.id):
        if image.status in ("failed", "cancelled"):
            enqueue(db, image)
    db.commit()


def cancel(db: Db, sample_id: int, image_ids: Sequence[int] | None = None) -> None:
    samples.lock(db, sample_id)
    for image in images.of_sample(db, sample_id):
        if image.status in UNFINISHED and (image_ids is None or image.id in image_ids):
            image.run += 1
            image.status, image.worker = "cancelled", None
    db.commit()


def fail(image: Image, message: str) -> None:
    """Call under the lock; does not commit."""
    image.run += 1
    image.status, image.error, image.worker = "failed", message, None


def count_death(db: Db, worker: str) -> None:
    """Hold a worker's sudden end against the image that it was on."""
    for image in db.scalars(sql.select(Image).where(Image.worker == worker)).all():
        images.lock(db, image)
        if image.worker == worker:
            image.worker, image.worker_deaths = None, image.worker_deaths + 1
            if image.worker_deaths >= MOST_WORKER_DEATHS:
                fail(
                    image,
                    f"Analysing {image.name} ended the worker {MOST_WORKER_DEATHS} times, most likely for lack of "
                    "memory. Choose a smaller area or close other programs, then retry.",
                )
        db.commit()
