"""An image's pixels, for the screen."""

from typing import Annotated

from fastapi import Path, Query, Response

from nanometrologia.lab import display, images
from nanometrologia.lab.editing.state import state_of
from nanometrologia.web.api.routing import api_router, gives_file
from nanometrologia.web.dependencies import Database, ImageRow, PathId
from nanometrologia.web.static import FOREVER

router = api_router("Pictures")

Index = Annotated[int, Path(ge=0, le=10_000)]
Version = Annotated[str, Query(description="Anything that changes with the file and its area. It lets browsers cache.")]


def _picture(content: bytes | None, media_type: str, version: str) -> Response:
    caching = {"Cache-Control": FOREVER} if version else None
    return Response(content, media_type=media_type, headers=caching)


@router.get("/images/{image_id}/thumbnail.jpg", **gives_file("image/jpeg"))
def thumbnail(image: ImageRow, v: Version = "") -> Response:
    images.area_of(image)
    return _picture(image.thumbnail, "image/jpeg", v)


@router.get("/images/{image_id}/tiles/{level}/{col}/{row}.png", **gives_file("image/png"))
def tile(db: Database, image: ImageRow, level: Index, col: Index, row: Index, v: Version = "") -> Response:
    """512 px square. Level 0 is full size, and each further level halves it."""
    return _picture(display.tile_png(db, image, level, col, row), "image/png", v)


@router.get("/images/{image_id}/particles/{particle_id}/crop.png", **gives_file("image/png"))
def crop(db: Database, image: ImageRow, particle_id: PathId) -> Response:
    return Response(display.crop_png(db, image, state_of(db, image).particle(particle_id)), media_type="image/png")
