"""The one description of a measured sample from which every file is written, whoever asks for it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from pydantic import AwareDatetime, BaseModel, Field

from nanometrologia.metrology import Result, SampleImage, Summary
from nanometrologia.micrograph import Area, Micrograph, Scale, apply_corrections
from nanometrologia.particles import Particle


@dataclass(frozen=True, eq=False)
class MeasuredImage:
    name: str
    """Unique in its sample, and the same as in the result."""
    checksum: str
    width: int
    height: int
    area: Area
    scale: Scale
    particles: Sequence[Particle]
    load: Callable[[], Micrograph]
    """Decodes the image, only to show it. Writers call it from one thread, and hold only a few at a time."""
    instrument: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    imported_from: str = ""
    """The file that the outlines came from, when they are not the model's."""
    accepted_by: str = ""
    """Who let it count although it is unlike the training data."""

    def micrograph(self) -> Micrograph:
        """The image with the scale and area that it was measured with."""
        return apply_corrections(self.load(), scale=self.scale, area=self.area)


class EditSummary(BaseModel):
    by_kind: dict[str, int] = Field(description="How many edits of each kind are in force.")
    authors: list[str]
    unedited_d50_nm: float | None = Field(
        default=None, description="The median minimum Feret diameter from the model's output alone."
    )


class Approval(BaseModel):
    revision: int
    approver: str
    approved_at: AwareDatetime


@dataclass(frozen=True, eq=False)
class MeasuredSample:
    name: str
    images: Sequence[MeasuredImage]
    result: Result
    created_at: datetime
    """The only clock that the writers read, so the same sample always gives the same bytes."""
    created_by: str = ""
    lot: str = ""
    notes: str = ""
    method_name: str = ""
    edits: EditSummary | None = None
    approval: Approval | None = None
    left_out: Sequence[tuple[str, str]] = ()
    """The name of each file that is not in the result, and why."""

    def as_counted(self, image: MeasuredImage) -> SampleImage:
        """What the result knows of the image."""
        return self._counted[image.name]

    @cached_property
    def _counted(self) -> dict[str, SampleImage]:
        return {image.name: image for image in self.result.images}

    @property
    def images_by_name(self) -> list[MeasuredImage]:
        """In the order that people expect: "field 2" comes before "field 10"."""

        def order(image: MeasuredImage) -> tuple[str, str]:
            return re.sub(r"\d+", lambda digits: digits[0].zfill(20), image.name.casefold()), image.name

        return sorted(self.images, key=order)


class ImageDetails(BaseModel):
    name: str
    width: int
    height: int
    area_source: str
    instrument: dict[str, str]
    notes: list[str]
    imported_from: str = Field(description="The file of outlines; empty when they are the model's.")
    accepted_by: str = Field(description="Who accepted it although it is unlike the training data.")


class LeftOut(BaseModel):
    name: str
    reason: str


class SampleDetails(BaseModel):
    name: str
    lot: str
    notes: str
    method_name: str
    created_at: AwareDatetime
    created_by: str
    approval: Approval | None = Field(description="Null for a draft.")
    edits: EditSummary | None
    images: list[ImageDetails]
    left_out: list[LeftOut] = Field(description="Files that are not in the result.")


class SampleSummary(Summary):
    """summary.json: the result, and what is known of the sample that does not change its numbers."""

    sample: SampleDetails


def summary(sample: MeasuredSample) -> SampleSummary:
    details = SampleDetails(
        name=sample.name,
        lot=sample.lot,
        notes=sample.notes,
        method_name=sample.method_name,
        created_at=sample.created_at,
        created_by=sample.created_by,
        approval=sample.approval,
        edits=sample.edits,
        images=[
            ImageDetails(
                name=image.name,
                width=image.width,
                height=image.height,
                area_source=image.area.source,
                instrument=dict(image.instrument),
                notes=list(image.notes),
                imported_from=image.imported_from,
                accepted_by=image.accepted_by,
            )
            for image in sample.images_by_name
        ],
        left_out=[LeftOut(name=name, reason=reason) for name, reason in sample.left_out],
    )
    return SampleSummary(**dict(sample.result.summary), sample=details)


def summary_json(sample: MeasuredSample) -> bytes:
    return summary(sample).model_dump_json(indent=2).encode() + b"\n"
