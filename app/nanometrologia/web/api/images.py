"""An image's record, what people say of it, and its analysis."""

from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, model_validator

from nanometrologia import exports
from nanometrologia.lab import analyses, corrections, images, reviews
from nanometrologia.lab.editing import requests, saving
from nanometrologia.lab.editing.state import has_edits
from nanometrologia.lab.tables import Image, ImageStatus
from nanometrologia.lab.text import Line
from nanometrologia.lab.uploads import Upload
from nanometrologia.metrology import UNLIKENESS_LABELS
from nanometrologia.micrograph import Area, Scale
from nanometrologia.particles import Unlikeness
from nanometrologia.web.api.routing import api_router
from nanometrologia.web.dependencies import CurrentUser, Database, ImageRow, SampleRow

router = api_router("Images")

Edge = Annotated[int, Field(ge=0, le=10**6)]


class ImageOut(BaseModel):
    id: int
    sample_id: int
    name: str
    checksum: str = Field(description="SHA-256 of the file.")
    created_at: datetime
    status: ImageStatus
    error: str | None = Field(description="Why it was refused, or why its analysis failed.")
    width: int | None
    height: int | None
    scale: Scale | None
    scale_corrected: bool
    needs_scale: bool = Field(description="It is outlined, but left out of the result until it gets a scale.")
    doubt: str | None = Field(description="Why the scale that the file states was not used.")
    area: Area | None
    area_corrected: bool
    instrument: dict[str, str]
    notes: list[str]
    side_files: list[str]
    duplicate_names: list[str] = Field(description="Other names under which the same file was uploaded.")
    imported_from: str | None = Field(description="The file that its outlines came from, if not from the model.")
    has_outlines: bool
    particle_count: int
    excluded: bool
    model_name: str | None = Field(description="Of the pack that made its outlines.")
    model_checksum: str | None
    unlike: Unlikeness | None = Field(description="Why it is unlike the training data.")
    unlike_reason: str | None = Field(description="The same in words.")
    accepted_by: str | None = Field(description="Who lets it count all the same.")
    held_out: bool = Field(description="It is unlike the training data, and waits to be accepted or excluded.")
    reviewed_by: str | None = Field(description="Who vouches for all of its outlines and classes.")
    revision: int

    @classmethod
    def of(cls, image: Image, **more: object) -> Self:
        return cls.model_validate(
            {name: getattr(image, name) for name in cls.model_fields if hasattr(Image, name)}
            | {
                "width": image.width or None,
                "height": image.height or None,
                "scale_corrected": image.corrected_scale is not None,
                "area_corrected": image.corrected_area is not None,
                "unlike_reason": image.unlike and UNLIKENESS_LABELS[image.unlike],
                "doubt": image.doubt if image.needs_scale else None,
                "side_files": [name for name, checksum in image.side_files.items() if checksum],
            }
            | more
        )


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class ScaleBar(_Body):
    start: requests.Point
    end: requests.Point
    length: Line = Field(description="With its unit.", examples=["0.5 µm"])


class NewScale(_Body):
    """A pixel size, or a line along the scale bar."""

    pixel_size: Line | None = Field(default=None, description="In nm unless it has a unit.", examples=["7.344 nm"])
    pixel_size_y: Line | None = Field(default=None, description="A pixel's height, if it is not square.")
    bar: ScaleBar | None = None
    apply_to: list[requests.Id] = Field(default=[], description="Other images of the sample that get the same scale.")

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        if (self.pixel_size is None) == (self.bar is None) or (self.bar and self.pixel_size_y):
            raise ValueError("Give either `pixel_size` or `bar`.")
        return self


class NewArea(_Body):
    """In pixels. `right` and `bottom` are exclusive."""

    left: Edge
    top: Edge
    right: Edge = Field(examples=[1024])
    bottom: Edge = Field(examples=[704])


class NewAnalysis(_Body):
    edits: Literal["keep", "discard"] = Field(default="keep", description="An undo brings discarded edits back.")
    use_model: bool = Field(default=False, description="Go back from imported outlines to the model's.")


@router.get("/samples/{sample_id}/images")
def list_images(db: Database, sample: SampleRow) -> list[ImageOut]:
    return [ImageOut.of(image) for image in images.of_sample(db, sample.id)]


@router.get("/images/{image_id}")
def get_image(image: ImageRow) -> ImageOut:
    return ImageOut.of(image)


@router.delete("/images/{image_id}", status_code=204)
def delete_image(db: Database, image: ImageRow) -> None:
    """Refused for an image of an approved revision."""
    images.delete(db, image)


@router.put("/images/{image_id}/scale")
def set_scale(db: Database, user: CurrentUser, image: ImageRow, body: NewScale) -> list[ImageOut]:
    """Gives the images that changed. The result follows at once, with no new analysis."""
    if body.bar:
        scale = corrections.scale_from_bar(user, image, body.bar.start, body.bar.end, body.bar.length)
    else:
        scale = corrections.typed_scale(user, body.pixel_size or "", body.pixel_size_y)
    return [ImageOut.of(changed) for changed in corrections.set_scale(db, image, scale, body.apply_to)]


@router.delete("/images/{image_id}/scale")
def reset_scale(db: Database, image: ImageRow) -> ImageOut:
    """Go back to the scale that the file states."""
    corrections.set_scale(db, image, None)
    return ImageOut.of(image)


@router.put("/images/{image_id}/area")
def set_area(db: Database, user: CurrentUser, image: ImageRow, body: NewArea) -> ImageOut:
    """The image is analysed again, and keeps its edits."""
    corrections.set_area(db, image, Area(**dict(body), source=f"set by {user.name}"))
    return ImageOut.of(image)


@router.delete("/images/{image_id}/area")
def reset_area(db: Database, image: ImageRow) -> ImageOut:
    """Go back to the area that was read from the file."""
    corrections.set_area(db, image, None)
    return ImageOut.of(image)


@router.put("/images/{image_id}/accepted")
def accept_image(db: Database, image: ImageRow) -> ImageOut:
    """Let an image that is unlike the training data count."""
    corrections.set_accepted(db, image, True)
    return ImageOut.of(image)


@router.delete("/images/{image_id}/accepted")
def hold_image_out(db: Database, image: ImageRow) -> ImageOut:
    corrections.set_accepted(db, image, False)
    return ImageOut.of(image)


@router.put("/images/{image_id}/reviewed")
def mark_reviewed(db: Database, image: ImageRow) -> ImageOut:
    """Say that every particle is outlined and classed rightly, so that fine-tuning can learn from the image."""
    reviews.mark(db, image, True)
    return ImageOut.of(image)


@router.delete("/images/{image_id}/reviewed")
def unmark_reviewed(db: Database, image: ImageRow) -> ImageOut:
    reviews.mark(db, image, False)
    return ImageOut.of(image)


@router.post("/images/{image_id}/analyses", status_code=202)
def analyse_again(db: Database, user: CurrentUser, image: ImageRow, body: NewAnalysis | None = None) -> ImageOut:
    """With the chosen model pack."""
    body = body or NewAnalysis()
    if body.edits == "discard" and has_edits(db, image):
        saving.edit(db, user, image, requests.RestoreAll(kind="restore_all"))
    analyses.start(db, image, use_model=body.use_model)
    return ImageOut.of(image)


@router.post("/images/{image_id}/cancel")
def cancel_analysis(db: Database, image: ImageRow) -> ImageOut:
    analyses.cancel(db, image.sample_id, [image.id])
    return ImageOut.of(image)


@router.post("/images/{image_id}/outlines", status_code=202)
def import_outlines(db: Database, image: ImageRow, file: UploadFile) -> ImageOut:
    """Classify and measure outlines from ImageJ, Cellpose or CVAT in place of the model's. Edits are kept."""
    upload = Upload.named(file.filename or "", file.file)
    analyses.import_outlines(db, image, upload.name, upload.stream.read(exports.MAX_IMPORT_BYTES + 1))
    return ImageOut.of(image)
