"""An image's outlines, and the log of edits on top of them."""

from typing import Annotated

from fastapi import Body, Query

from nanometrologia.lab import images, packs
from nanometrologia.lab.editing import changes, drawing, saving
from nanometrologia.lab.editing.changes import Changes, LogEntry, Saved
from nanometrologia.lab.editing.requests import EditRequest, Step
from nanometrologia.lab.tables import MAX_ID
from nanometrologia.web.api.routing import Page, PageWanted, api_router
from nanometrologia.web.dependencies import CurrentUser, Database, ImageRow

router = api_router("Editing")

_EXAMPLES = [{"kind": "delete", "particle_ids": [12, 13]}]


@router.get("/images/{image_id}/outlines")
def get_outlines(
    db: Database,
    user: CurrentUser,
    image: ImageRow,
    since: Annotated[int | None, Query(ge=0, le=MAX_ID, description="Only what changed after this revision.")] = None,
) -> Changes:
    """What an editor draws. It needs no scale."""
    return changes.changes_since(db, user, image, since)


@router.post("/images/{image_id}/warm-up", status_code=204)
def warm_up(db: Database, image: ImageRow) -> None:
    """An editor sends this once it is idle, so that its first outline waits for nothing. It changes no record."""
    drawing.warm_up(images.micrograph_of(db, image), packs.for_image(db, image))


@router.post("/images/{image_id}/edits")
def edit(
    db: Database, user: CurrentUser, image: ImageRow, body: Annotated[EditRequest, Body(examples=_EXAMPLES)]
) -> Saved:
    """Saved at once, with who and when. The model's own output stays."""
    return changes.saved(db, user, image, saving.edit(db, user, image, body), body.base_revision)


@router.post("/images/{image_id}/undo")
def undo(db: Database, user: CurrentUser, image: ImageRow, body: Step | None = None) -> Saved:
    """Take back your own last edit of this image."""
    body = body or Step()
    return changes.saved(db, user, image, saving.step(db, user, image, "undo", body), body.base_revision)


@router.post("/images/{image_id}/redo")
def redo(db: Database, user: CurrentUser, image: ImageRow, body: Step | None = None) -> Saved:
    body = body or Step()
    return changes.saved(db, user, image, saving.step(db, user, image, "redo", body), body.base_revision)


@router.get("/images/{image_id}/edits")
def list_edits(db: Database, image: ImageRow, page: PageWanted) -> Page[LogEntry]:
    """The newest first."""
    log = changes.history(db, image)
    return Page(items=log[page.window], total=len(log), offset=page.offset, limit=page.limit)
