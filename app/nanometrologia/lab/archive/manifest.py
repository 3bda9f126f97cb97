"""sample.json: the rows of a sample, with the names of the members that hold their files and arrays."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from nanometrologia.lab.editing.log import Change
from nanometrologia.lab.tables import ImageStatus
from nanometrologia.lab.text import Line, LongLine, Name, Text
from nanometrologia.metrology import Method, Validation
from nanometrologia.micrograph import MAX_PAGES, Area, Scale
from nanometrologia.particles import Unlikeness

MANIFEST = "sample.json"

Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Revision = Annotated[int, Field(ge=0, le=10**9)]


class _Record(BaseModel):
    """Fields are named as the table's columns, but for those that end in `_member`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, from_attributes=True)

    created_at: AwareDatetime

    def columns(self, *but: str) -> dict[str, Any]:
        names = {name for name in type(self).model_fields if not name.endswith("_member") and name not in but}
        return self.model_dump(mode="json", include=names) | {"created_at": self.created_at}


class SideFileRecord(_Record):
    folder: LongLine
    name: LongLine
    checksum: Checksum
    image_checksum: Checksum | None
    content_member: str = ""


class OutputRecord(_Record):
    revision: Revision
    model_name: LongLine
    model_checksum: Line
    validation: Validation
    particles_member: str = ""


class EditRecord(_Record):
    revision: Revision
    author: Name
    kind: Name
    request: dict[str, Any]
    change: Change
    drawn_member: str | None = None


class ImageRecord(_Record):
    folder: LongLine
    file_name: LongLine
    name: LongLine
    checksum: Checksum
    page: Annotated[int, Field(ge=1, le=100 * MAX_PAGES)] | None
    duplicate_names: list[LongLine]
    stated_scale: Scale | None
    stated_area: Area | None
    doubt: Text | None
    side_files: dict[LongLine, Checksum | None]
    corrected_scale: Scale | None
    corrected_area: Area | None
    imported_from: LongLine | None
    status: ImageStatus
    error: Text | None
    revision: Revision
    outlined_revision: Revision
    output_revision: Revision
    outlines_outdated: bool
    unlike: Unlikeness | None = None
    accepted_by: Name | None = None
    reviewed_by: Name | None = None
    original_member: str | None = None
    imported_member: str | None = None
    outputs: list[OutputRecord] = []
    edits: list[EditRecord] = []


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    version: str
    """Of the release that wrote it."""
    name: Name
    lot: Line
    notes: Text
    method: Method
    method_name: Line
    side_files: list[SideFileRecord]
    images: list[ImageRecord]
