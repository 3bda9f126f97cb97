"""Asking for a fine-tuning, calling it off, and handing it to one trainer. `trainer` does the work.

They do not share the analyses' queue, since only some workers can train and no analysis may wait behind one.
"""

from collections.abc import Sequence
from typing import Annotated

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import audit, packs, reviews, roster
from nanometrologia.lab.errors import Invalid, NotFound, NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import MAX_ID, UNFINISHED_TUNINGS, Tuning
from nanometrologia.lab.text import Name

LEAST_IMAGES = 2
"""One to learn from and one to hold out."""
MOST_PIXELS = 500_000_000
"""All the images are in memory at once."""
MOST_WORKER_LOSSES = 3


class NewTuning(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: Name = Field(description="Of the new pack.", examples=["Zeiss InLens, March"])
    sample_ids: list[Annotated[int, Field(ge=1, le=MAX_ID)]] | None = Field(
        default=None, max_length=1000, description="Whose reviewed images it learns from. Every sample's if left out."
    )
    minutes: float = Field(default=15, gt=0, le=600, description="How long it trains.")


def find(db: Db, tuning_id: int) -> Tuning:
    if tuning := db.get(Tuning, tuning_id, populate_existing=True):
        return tuning
    raise NotFound(f"There is no fine-tuning {tuning_id}. See their list.")


def newest_first(db: Db, *, offset: int, limit: int) -> tuple[Sequence[Tuning], int]:
    """And how many there are."""
    page = sql.select(Tuning).order_by(Tuning.id.desc()).offset(offset).limit(limit)
    return db.scalars(page).all(), db.scalars(sql.select(sql.func.count(Tuning.id))).one()


def why_unavailable(db: Db) -> str | None:
    if roster.alive(db, trains=True):
        return None
    return (
        "Fine-tuning needs the `train` extra, and no running worker has it. In the checkout, run "
        'pip install ".[train]", then start the server or a worker again.'
    )


def request(db: Db, wanted: NewTuning) -> Tuning:
    """It starts from the chosen pack."""
    if reason := why_unavailable(db):
        raise NotReady(reason)
    reviewed = reviews.reviewed_images(db, wanted.sample_ids)
    if len(reviewed) < LEAST_IMAGES:
        raise NotReady(
            f"Fine-tuning needs at least {LEAST_IMAGES} reviewed images, and has {len(reviewed)}. "
            "Check every outline of an image in the editor, then mark it as reviewed."
        )
    if sum(image.width * image.height for image in reviewed) > MOST_PIXELS:
        raise Invalid(f"These images have over {MOST_PIXELS // 10**6} megapixels together. Choose fewer samples.")
    base = packs.chosen(db)
    tuning = Tuning(
        name=wanted.name,
        created_by=db.author,
        image_ids=[image.id for image in reviewed],
        minutes=wanted.minutes,
        base_id=base and base.id,
        base_name=(base or db.lab.pack()).name,
    )
    db.add(tuning)
    sources = ", ".join(sorted({image.sample.name for image in reviewed}))
    audit.record(db, "tuning_requested", f"{tuning.name}, from {tuning.base_name}; {len(reviewed)} images of {sources}")
    db.commit()
    return tuning


def cancel(db: Db, tuning: Tuning) -> None:
    if _change(db, tuning.id, Tuning.status.in_(UNFINISHED_TUNINGS), status="cancelled", worker=None):
        audit.record(db, "tuning_cancelled", tuning.name)
    db.commit()


def take(db: Db, worker: str) -> Tuning | None:
    """The oldest that waits, if this trainer is the first to ask. One whose trainer has vanished starts afresh."""
    unfinished = db.scalars(sql.select(Tuning).where(Tuning.status.in_(UNFINISHED_TUNINGS)).order_by(Tuning.id)).all()
    listed = roster.listed(db) - {worker}  # read second, so that one taken meanwhile does not look abandoned
    for tuning in unfinished:
        if tuning.worker in listed:
            continue
        as_read = Tuning.status.in_(UNFINISHED_TUNINGS) & Tuning.worker.is_not_distinct_from(tuning.worker)
        losses = tuning.worker_losses + bool(tuning.worker)
        if not _change(db, tuning.id, as_read, status="running", worker=worker, worker_losses=losses, progress=0):
            continue
        if losses < MOST_WORKER_LOSSES:
            db.commit()
            return find(db, tuning.id)
        fail(
            db, tuning.id, worker, f"Its worker vanished {losses} times, perhaps for lack of memory. Try fewer images."
        )
    db.commit()
    return None


def is_held(db: Db, tuning_id: int, worker: str) -> bool:
    return db.scalar(sql.select(Tuning.worker).filter_by(id=tuning_id)) == worker


def change_held(db: Db, tuning_id: int, holder: str, **values: object) -> bool:
    """Unless it has been cancelled or taken over. Does not commit."""
    return _change(db, tuning_id, Tuning.worker == holder, **values)


def give_back(db: Db, tuning_id: int, worker: str) -> None:
    change_held(db, tuning_id, worker, status="queued", worker=None, progress=0, stage="")
    db.commit()


def fail(db: Db, tuning_id: int, worker: str, message: str) -> None:
    if change_held(db, tuning_id, worker, status="failed", worker=None, error=message):
        audit.record(db, "tuning_failed", f"{find(db, tuning_id).name}: {message}", author=audit.SOFTWARE)
    db.commit()


def _change(db: Db, tuning_id: int, condition: sql.ColumnElement[bool], **values: object) -> bool:
    update = sql.update(Tuning).where(Tuning.id == tuning_id, condition).values(values).returning(Tuning.id)
    return db.scalar(update, execution_options={"synchronize_session": False}) is not None
