"""Samples, and the progress of their analysis."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from nanometrologia.lab import analyses, samples
from nanometrologia.lab.errors import NotFound
from nanometrologia.lab.headlines import SampleHeadline
from nanometrologia.lab.installation import Db, Lab
from nanometrologia.lab.tables import Sample
from nanometrologia.lab.text import Line
from nanometrologia.metrology import Method
from nanometrologia.web.api.routing import Page, Paging, api_router
from nanometrologia.web.dependencies import CurrentUser, Database, SampleRow

router = api_router("Samples")

_POLL_S = 0.25


class ImageCounts(BaseModel):
    total: int
    queued: int
    outlining: int
    refining: int
    done: int
    failed: int
    cancelled: int
    refused: int
    needs_scale: int = Field(description="Whatever their status. They are left out until they get one.")
    held_out: int = Field(description="Unlike the training data, and neither accepted nor excluded.")
    reviewed: int
    other_pack: int = Field(description="Analysed with another pack than the chosen one, and not reviewed.")


class SampleOut(BaseModel):
    id: int
    name: str
    lot: str
    notes: str
    archived: bool
    created_at: datetime
    created_by: str
    revision: int = Field(description="Grows with every change that could show in the report.")
    status: Literal["running", "done"] = Field(description="Running until both passes have ended for every image.")
    image_counts: ImageCounts
    method: Method
    method_name: str
    headline: SampleHeadline | None = Field(description="The last one computed.")
    headline_current: bool
    approved: bool = Field(description="Whether nothing has changed since its last approval. Otherwise it is a draft.")
    approval_count: int = Field(description="The number of its last approved revision; 0 if it has none.")

    @classmethod
    def of(cls, db: Db, sample: Sample, counts: Counter[str] | None = None) -> "SampleOut":
        counts = samples.image_counts(db, [sample.id])[sample.id] if counts is None else counts
        return cls.model_validate(
            {name: getattr(sample, name) for name in cls.model_fields if hasattr(Sample, name)}
            | {
                "created_by": sample.creator.name,
                "status": "running" if samples.is_running(counts) else "done",
                "image_counts": {name: counts[name] for name in ImageCounts.model_fields},
                "headline_current": sample.headline_revision == sample.revision,
            }
        )


class SampleSearch(Paging):
    q: Line = Field(default="", description="Words in the name, the lot or the notes.")
    archived: bool = False


@router.get("/samples")
def list_samples(request: Request, db: Database, search: Annotated[SampleSearch, Query()]) -> Page[SampleOut]:
    """The newest first. A headline that is not current is computed in the background: ask again."""
    found, total = samples.search(db, search.q, archived=search.archived, offset=search.offset, limit=search.limit)
    counts = samples.image_counts(db, [sample.id for sample in found])
    request.app.state.headlines.catch_up(found)
    items = [SampleOut.of(db, sample, counts[sample.id]) for sample in found]
    return Page(items=items, total=total, offset=search.offset, limit=search.limit)


@router.post("/samples", status_code=201)
def create_sample(db: Database, user: CurrentUser, fields: samples.NewSample) -> SampleOut:
    return SampleOut.of(db, samples.create(db, user, fields))


@router.get("/samples/{sample_id}")
def get_sample(db: Database, sample: SampleRow) -> SampleOut:
    return SampleOut.of(db, sample)


@router.patch("/samples/{sample_id}")
def change_sample(db: Database, sample: SampleRow, fields: samples.SampleChange) -> SampleOut:
    """Another method changes the result at once, with no new analysis."""
    samples.change(db, sample, fields)
    return SampleOut.of(db, sample)


@router.delete("/samples/{sample_id}", status_code=204)
def delete_sample(db: Database, user: CurrentUser, sample: SampleRow) -> None:
    """Its images, edits and result go for good. One with an approved revision needs an admin."""
    samples.delete(db, user, sample)


@router.post("/samples/{sample_id}/cancel")
def cancel_sample(db: Database, sample: SampleRow) -> SampleOut:
    """Call off every analysis that has not ended."""
    analyses.cancel(db, sample.id)
    return SampleOut.of(db, sample)


@router.post("/samples/{sample_id}/retry", status_code=202)
def retry_sample(db: Database, sample: SampleRow) -> SampleOut:
    """Analyse again the images that failed or were cancelled."""
    analyses.retry(db, sample)
    return SampleOut.of(db, sample)


class NewAnalyses(BaseModel):
    model_config = ConfigDict(extra="forbid")

    include_reviewed: bool = Field(default=False, description="They lose their mark.")


@router.post("/samples/{sample_id}/analyses", status_code=202)
def analyse_with_chosen_pack(db: Database, sample: SampleRow, body: NewAnalyses | None = None) -> SampleOut:
    """Analyse again each image that another model pack analysed. Edits are kept."""
    analyses.start_with_chosen_pack(db, sample, include_reviewed=bool(body and body.include_reviewed))
    return SampleOut.of(db, sample)


@router.get(
    "/samples/{sample_id}/events",
    response_class=StreamingResponse,
    responses={200: {"description": "Each event's data is a sample.", "content": {"text/event-stream": {}}}},
)
def follow_sample(db: Database, sample: SampleRow) -> StreamingResponse:
    """Server-sent events: the sample now and at each change. The stream ends once it is done, or deleted."""

    async def events(lab: Lab, sample_id: int) -> AsyncIterator[str]:
        with suppress(NotFound):
            async for state in progress(lab, sample_id):
                yield f"data: {state.model_dump_json()}\n\n"

    unbuffered = {"X-Accel-Buffering": "no"}  # for nginx
    return StreamingResponse(events(db.lab, sample.id), media_type="text/event-stream", headers=unbuffered)


async def progress(lab: Lab, sample_id: int) -> AsyncIterator[SampleOut]:
    """Holds neither a thread nor a connection while it waits."""

    def look() -> SampleOut:
        with lab.session() as db:
            return SampleOut.of(db, samples.find(db, sample_id))

    previous = None
    while True:
        if (state := await run_in_threadpool(look)) != previous:
            yield (previous := state)
        if state.status == "done":
            return
        await asyncio.sleep(_POLL_S)
