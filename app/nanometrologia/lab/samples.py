"""Samples: making, finding, changing and deleting them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import accounts, audit, methods, packs
from nanometrologia.lab.errors import Forbidden, Invalid, NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import MAX_ID, UNFINISHED, Image, Sample, User, now
from nanometrologia.lab.text import Line, Name, Text
from nanometrologia.metrology import Method


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method_id: int | None = Field(
        default=None, ge=1, le=MAX_ID, description="A saved method, of which it takes a copy."
    )
    method: Method | None = Field(default=None, description="Settings of its own, instead of a saved method.")


class NewSample(_Fields):
    name: Name = Field(examples=["P25, batch 7"])
    lot: Line = ""
    notes: Text = ""


class SampleChange(_Fields):
    """What is left out stays as it is."""

    name: Name | None = Field(default=None, examples=["P25, batch 8"])
    lot: Line | None = None
    notes: Text | None = None
    archived: bool | None = None


def find(db: Db, sample_id: int) -> Sample:
    if sample := db.get(Sample, sample_id):
        return sample
    raise _missing(sample_id)


def lock(db: Db, sample_id: int) -> None:
    """Begin a change to a sample or anything in it: others wait until `db` commits, and rows are read afresh.

    The commit makes an approved sample a draft again, so roll back if there turns out to be nothing to change.
    """
    _lock(db, sample_id, revision=Sample.revision + 1, changed_at=now())


def hold(db: Db, sample_id: int) -> None:
    """`lock`, for what does not show in the report."""
    _lock(db, sample_id, revision=Sample.revision)


def _lock(db: Db, sample_id: int, **values: object) -> None:
    update = sql.update(Sample).where(Sample.id == sample_id).values(values)
    if db.scalar(update.returning(Sample.id), execution_options={"synchronize_session": False}) is None:
        db.rollback()
        raise _missing(sample_id)
    db.expire_all()


def _missing(sample_id: int) -> NotFound:
    return NotFound(f"There is no sample {sample_id}. It may have been deleted: see the list of samples.")


def add(db: Db, user: User, fields: NewSample, origin: str = "") -> Sample:
    """Does not commit."""
    sample = Sample(creator_id=user.id, lot="", notes="", method=Method().model_dump(mode="json"), method_name="")
    blank = _reported(sample)
    _fill(db, sample, fields)
    db.add(sample)
    db.flush()
    changes = audit.differences(blank | {"name": sample.name}, _reported(sample))
    audit.record(db, "sample_created", "; ".join(filter(None, [origin, changes])), sample)
    return sample


def create(db: Db, user: User, fields: NewSample) -> Sample:
    sample = add(db, user, fields)
    db.commit()
    return sample


def change(db: Db, sample: Sample, fields: SampleChange) -> None:
    hold(db, sample.id)
    before, was_archived = _reported(sample), sample.archived
    _fill(db, sample, fields)
    after = _reported(sample)
    if changes := audit.differences(before | {"archived": was_archived}, after | {"archived": sample.archived}):
        audit.record(db, "sample_changed", changes, sample)
    if after != before:
        lock(db, sample.id)
    db.commit()


def _reported(sample: Sample) -> dict[str, Any]:
    return {name: getattr(sample, name) for name in ("name", "lot", "notes", "method_name")} | sample.method


def _fill(db: Db, sample: Sample, fields: NewSample | SampleChange) -> None:
    if fields.method_id and fields.method:
        raise Invalid("Give a saved method or settings of the sample's own, not both.")
    if fields.method_id:
        saved = methods.find(db, fields.method_id)
        sample.method, sample.method_name = saved.method, saved.name
    elif fields.method and fields.method != method_of(sample):
        sample.method, sample.method_name = fields.method.model_dump(mode="json"), ""
    for name, value in fields.model_dump(exclude={"method", "method_id"}, exclude_none=True).items():
        setattr(sample, name, value)
    sample.search_text = _fold(f"{sample.name}\n{sample.lot}\n{sample.notes}")


def method_of(sample: Sample) -> Method:
    return Method.model_validate(sample.method)


def delete(db: Db, user: User, sample: Sample) -> None:
    """Its part of the audit trail stays."""
    sample_id = sample.id
    hold(db, sample_id)
    if sample.approval_count and not accounts.has_role(user, "admin"):
        raise Forbidden(f"{sample.name} has an approved revision, so only an admin can delete it. Archive it instead.")
    images = image_counts(db, [sample_id])[sample_id]["total"]
    audit.record(db, "sample_deleted", f"Images: {images}; approved revisions: {sample.approval_count}", sample)
    db.execute(sql.delete(Sample).where(Sample.id == sample_id))
    db.commit()
    db.lab.originals.remove_sample(sample_id)


def search(db: Db, words: str, *, archived: bool, offset: int, limit: int) -> tuple[Sequence[Sample], int]:
    """The newest first, and how many there are. "tio2" finds "TiO₂", and "ete" finds "Été"."""
    wanted = [Sample.search_text.contains(word, autoescape=True) for word in _fold(words).split()]
    wanted.append(Sample.archived == archived)
    page = sql.select(Sample).where(*wanted).order_by(Sample.id.desc()).offset(offset).limit(limit)
    return db.scalars(page).all(), db.scalars(sql.select(sql.func.count(Sample.id)).where(*wanted)).one()


def _fold(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)).casefold()


def image_counts(db: Db, sample_ids: Iterable[int]) -> dict[int, Counter[str]]:
    """For each sample: its images by status, their `total`, and how many meet each condition below."""
    conditions = {
        "needs_scale": (Image.status != "refused") & Image.stated_scale.is_(None) & Image.corrected_scale.is_(None),
        "held_out": Image.unlike.is_not(None) & Image.accepted_by.is_(None) & ~Image.excluded,
        "reviewed": Image.reviewed_by.is_not(None),
        "other_pack": packs.made_by_another(db) & Image.reviewed_by.is_(None),
    }
    meeting = [sql.func.count().filter(condition) for condition in conditions.values()]
    query = (
        sql.select(Image.sample_id, Image.status, sql.func.count(), *meeting)
        .where(Image.sample_id.in_(sample_ids))
        .group_by(Image.sample_id, Image.status)
    )
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for sample_id, status, count, *others in db.execute(query):
        counts[sample_id].update({status: count, "total": count, **dict(zip(conditions, others, strict=True))})
    return counts


def is_running(counts: Counter[str]) -> bool:
    return any(counts[status] for status in UNFINISHED)
