"""Approving a sample, and the files of its frozen revisions."""

from datetime import datetime

from fastapi import Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.exports import Language
from nanometrologia.lab import approvals
from nanometrologia.lab.exporter import frozen_report
from nanometrologia.lab.headlines import SampleHeadline
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import MAX_ID, Sample
from nanometrologia.lab.text import LongLine
from nanometrologia.web.api.routing import api_router, gives_file, name_for, needs, saved_as
from nanometrologia.web.dependencies import Database, PathId, SampleRow

router = api_router("Approval")

REPORT_NAMES: dict[Language, str] = {"en": "report.pdf", "fr": "rapport.pdf"}
_FILES = {"summary.json": "application/json", "particles.csv": "text/csv", "annotations.json": "application/json"}


class NewApproval(BaseModel):
    model_config = ConfigDict(extra="forbid")

    base_revision: int | None = Field(
        default=None, ge=0, le=MAX_ID, description="The sample's `revision` that you checked. Any other is refused."
    )
    comment: LongLine = Field(default="", description="For the audit trail.", examples=["Outlines checked"])


class ApprovalOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: int = Field(description="As the report prints it: 1 for a sample's first approved revision.")
    approver: str
    created_at: datetime
    comment: str
    release: str = Field(description="The version that computed it.")
    headline: SampleHeadline
    files: dict[str, str] = Field(description="The SHA-256 of each frozen file.")


@router.post("/samples/{sample_id}/approvals", status_code=201, **needs("approver"))
def approve(request: Request, db: Database, sample: SampleRow, body: NewApproval | None = None) -> ApprovalOut:
    """Freeze the present result and its report as the next numbered revision. A later change starts a new draft."""
    body = body or NewApproval()
    row = approvals.approve(db, sample, request.app.state.exporter, seen=body.base_revision, comment=body.comment)
    return ApprovalOut.model_validate(row)


@router.get("/samples/{sample_id}/approvals")
def list_approvals(db: Database, sample: SampleRow) -> list[ApprovalOut]:
    """The newest first."""
    return [ApprovalOut.model_validate(row) for row in approvals.of_sample(db, sample)]


def _frozen(db: Db, sample: Sample, number: int, stored: str, name: str, media_type: str) -> Response:
    headers = saved_as(name_for(sample.name, f"revision {number} {name}"))
    return FileResponse(approvals.frozen_file(db, sample, number, stored), media_type=media_type, headers=headers)


@router.get("/samples/{sample_id}/approvals/{number}/report.pdf", **gives_file("application/pdf"))
def approved_report(db: Database, sample: SampleRow, number: PathId, language: Language = "en") -> Response:
    """Byte for byte as it was approved."""
    return _frozen(db, sample, number, frozen_report(language), REPORT_NAMES[language], "application/pdf")


def _add_frozen_file(name: str, media_type: str) -> None:
    path = f"/samples/{{sample_id}}/approvals/{{number}}/{name}"

    @router.get(path, name=f"approved_{name.replace('.', '_')}", **gives_file(media_type))
    def approved_file(db: Database, sample: SampleRow, number: PathId) -> Response:
        """Byte for byte as it was approved."""
        return _frozen(db, sample, number, name, name, media_type)


for _name, _media_type in _FILES.items():
    _add_frozen_file(_name, _media_type)
