"""The audit trail, and what the edits did to the result."""

from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import audit
from nanometrologia.lab.edit_effect import EditEffect, edit_effect
from nanometrologia.lab.installation import Db
from nanometrologia.lab.text import Line
from nanometrologia.web.api.routing import Page, Paging, api_router, needs
from nanometrologia.web.dependencies import Database, SampleRow

router = api_router("Audit")


class EventOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    created_at: datetime
    author: str
    action: audit.Action
    detail: str
    sample_id: int | None = Field(description="Null once the sample is deleted.")
    sample_name: str | None = Field(description="As it was then.")
    image_name: str | None


class EventSearch(Paging):
    q: Line = Field(default="", description="Words in the author, the action, the names or the detail.")


Search = Annotated[EventSearch, Query()]


def _page(db: Db, sample_id: int | None, search: EventSearch) -> Page[EventOut]:
    events, total = audit.trail(db, sample_id, search.q, offset=search.offset, limit=search.limit)
    items = [EventOut.model_validate(event) for event in events]
    return Page(items=items, total=total, offset=search.offset, limit=search.limit)


@router.get("/samples/{sample_id}/audit")
def list_sample_events(db: Database, sample: SampleRow, search: Search) -> Page[EventOut]:
    """Who changed what in this sample, the newest first."""
    return _page(db, sample.id, search)


@router.get("/samples/{sample_id}/edit-effect")
def get_edit_effect(db: Database, sample: SampleRow) -> EditEffect:
    """The median with and without the edits."""
    return edit_effect(db, sample)


@router.get("/audit", **needs("admin"))
def list_events(db: Database, search: Search) -> Page[EventOut]:
    """The whole trail, with accounts, saved methods and deleted samples."""
    return _page(db, None, search)
