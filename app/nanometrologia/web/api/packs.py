"""Model packs, and which one new analyses use."""

from datetime import datetime
from typing import Any

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import packs
from nanometrologia.lab.tables import MAX_ID
from nanometrologia.web.api.routing import api_router, download, gives_file, needs
from nanometrologia.web.dependencies import Database, PathId

router = api_router("Models")


class PackOut(BaseModel):
    id: int | None = Field(default=None, description="Null for the installation's own pack.")
    name: str
    checksum: str = Field(description="The SHA-256 that results name it by.")
    chosen: bool = Field(default=False, description="Whether new analyses use it.")
    created_at: datetime | None = None
    created_by: str | None = None
    image_count: int = Field(default=0, description="How many images have their present outlines from it.")
    report: dict[str, Any] | None = Field(
        default=None, description="Of its fine-tuning: the images `held_out`, and their scores `before` and `after`."
    )


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pack_id: int | None = Field(ge=1, le=MAX_ID, description="Null for the installation's own pack.")


@router.get("/packs")
def list_packs(db: Database) -> list[PackOut]:
    """The installation's own, then the others, the newest first."""
    own, *added = (PackOut.model_validate(one, from_attributes=True) for one in (db.lab.pack(), *packs.added(db)))
    own.chosen, counts = not any(pack.chosen for pack in added), packs.image_counts(db)
    return [pack.model_copy(update={"image_count": counts.get(pack.checksum, 0)}) for pack in (own, *added)]


@router.put("/packs/chosen", **needs("approver"))
def choose_pack(db: Database, body: Choice) -> list[PackOut]:
    """For new analyses. No result moves: an image keeps its pack until it is analysed again."""
    packs.choose(db, body.pack_id)
    return list_packs(db)


@router.delete("/packs/{pack_id}", status_code=204, **needs("approver"))
def delete_pack(db: Database, pack_id: PathId) -> None:
    """Refused while it is chosen, is being fine-tuned, or has made an image's present outlines."""
    packs.delete(db, packs.find(db, pack_id))


@router.get("/packs/{pack_id}/pack.zip", **gives_file("application/zip"))
def pack_zip(db: Database, pack_id: PathId) -> Response:
    """Unpacked, it is a folder for `nanometrologia measure --model`."""
    pack = packs.find(db, pack_id)
    return download(packs.zipped(db, pack), "application/zip", pack.name, "pack.zip")
