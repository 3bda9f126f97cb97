"""The audit trail: who changed what, and when. An event is committed with its change, and never altered."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sql

from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Event, Image, Sample, now

Action = Literal[
    "sample_created",
    "sample_changed",
    "sample_deleted",
    "file_added",
    "file_refused",
    "image_deleted",
    "scale_changed",
    "area_changed",
    "outlines_imported",
    "analysis_requested",
    "analysis_cancelled",
    "analysis_failed",
    "analysed",
    "edited",
    "image_accepted",
    "acceptance_withdrawn",
    "marked_reviewed",
    "unmarked_reviewed",
    "approved",
    "tuning_requested",
    "tuning_cancelled",
    "tuning_failed",
    "pack_added",
    "pack_chosen",
    "pack_deleted",
    "method_saved",
    "method_deleted",
    "user_added",
    "user_changed",
    "invited",
    "password_set",
    "signed_in",
    "sign_in_refused",
    "signed_out",
    "token_created",
    "token_revoked",
    "access_revoked",
    "restored",
]

SOFTWARE = "NanoMetrologIA"
"""The author of what a worker does."""


def record(
    db: Db,
    action: Action,
    detail: str = "",
    subject: Sample | Image | None = None,
    *,
    author: str | None = None,
    at: datetime | None = None,
) -> None:
    """Does not commit."""
    event = Event(action=action, detail=detail, author=author or db.author, created_at=at or now())
    if isinstance(subject, Image):
        event.image_name, subject = subject.name, db.get(Sample, subject.sample_id)
    if subject:
        event.sample_id, event.sample_name = subject.id, subject.name
    db.add(event)


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """Such as `lot: "7" → "8"`. Empty when there are none."""

    def shown(value: object) -> str:
        return "none" if value is None else json.dumps(value, ensure_ascii=False)

    changed = (name for name, value in after.items() if before.get(name) != value)
    return "; ".join(f"{name}: {shown(before.get(name))} → {shown(after[name])}" for name in changed)


def trail(db: Db, sample_id: int | None, words: str, *, offset: int, limit: int) -> tuple[Sequence[Event], int]:
    """Of one sample or of everything: the newest first, and how many there are."""
    texts = (Event.author, Event.action, Event.sample_name, Event.image_name, Event.detail)
    wanted = [sql.or_(*(text.icontains(word, autoescape=True) for text in texts)) for word in words.split()]
    if sample_id:
        wanted.append(Event.sample_id == sample_id)
    page = sql.select(Event).where(*wanted).order_by(Event.id.desc()).offset(offset).limit(limit)
    return db.scalars(page).all(), db.scalars(sql.select(sql.func.count(Event.id)).where(*wanted)).one()
