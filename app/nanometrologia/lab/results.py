"""A sample's result: which of its images go into it, and its description for the files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sql

from nanometrologia import __version__, exports
from nanometrologia.exports import EditSummary, MeasuredImage, MeasuredSample
from nanometrologia.lab import images, samples
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.editing.log import Entry, undone_revisions
from nanometrologia.lab.editing.state import state_of
from nanometrologia.lab.errors import NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.measured import measured_image, unedited_table
from nanometrologia.lab.tables import UNFINISHED, Approval, Edit, Image, Sample
from nanometrologia.metrology import Result, evaluate


@dataclass(frozen=True)
class Selection:
    """Under names that are unique in the sample."""

    measured: dict[str, Image]
    left_out: dict[str, str]
    """With the reason."""


def select_images(db: Db, sample_id: int) -> Selection:
    rows = images.of_sample(db, sample_id)
    readable_first = sorted(rows, key=lambda image: image.status == "refused")
    selection = Selection({}, {})
    for name, image in zip(exports.unique_names(row.name for row in readable_first), readable_first, strict=True):
        if reason := why_left_out(image):
            selection.left_out[name] = reason
        else:
            selection.measured[name] = image
    return selection


def why_left_out(image: Image) -> str | None:
    if image.needs_scale:
        return " ".join(filter(None, [f"{image.name} has no pixel size.", image.doubt, "Give it a scale."]))
    if image.has_outlines and not image.outlines_outdated:
        return None
    if image.status in UNFINISHED:
        return f"{image.name} is still being analysed. Wait until the sample is done."
    return image.error or f"The analysis of {image.name} was cancelled. Retry it."


def _results() -> Cache[Result]:
    return Cache(capacity=250_000, size=lambda result: sum(len(image.table) for image in result.images) + 5_000)


def result_of(db: Db, sample: Sample, selection: Selection | None = None, *, edited: bool = True) -> Result:
    """Without `edited`, that of the model's output alone."""
    selection = selection or select_images(db, sample.id)
    if not (measured := selection.measured):
        reasons = list(selection.left_out.values())
        more = f" {len(reasons) - 1} more file(s) are left out too." if len(reasons) > 1 else ""
        raise NotReady(reasons[0] + more if reasons else "This sample has no images. Upload some.")
    method = samples.method_of(sample)

    def make(_: Result | None) -> Result:
        inputs = [replace(measured_image(db, image), name=name) for name, image in measured.items()]
        if not edited:
            inputs = [
                replace(one, table=unedited_table(db, image), excluded=False, excluded_regions=())
                for one, image in zip(inputs, measured.values(), strict=True)
            ]
        return evaluate(inputs, method)

    version = [
        (
            name,
            image.id,
            image.revision if edited else image.output_revision,
            image.scale,
            image.area,
            image.accepted_by,
        )
        for name, image in measured.items()
    ]
    return db.lab.cache(_results).get((sample.id, edited), (method, *version), make)


def measured_sample(db: Db, sample: Sample, *, with_outlines: bool) -> MeasuredSample:
    """Outlines are slow to load, and the tables do without them."""
    revision, selection = sample.revision, select_images(db, sample.id)
    result = result_of(db, sample, selection)
    described = [
        MeasuredImage(
            name=name,
            checksum=image.checksum,
            width=image.width,
            height=image.height,
            area=measured.area,
            scale=measured.scale,
            particles=state_of(db, image).in_order() if with_outlines else (),
            load=images.picture_reader(db, image),
            instrument=image.instrument,
            notes=image.notes,
            imported_from=image.imported_from or "",
            accepted_by=image.accepted_by or "",
        )
        for (name, image), measured in zip(selection.measured.items(), result.images, strict=True)
    ]
    repeats = [
        (other, f"{other} is the same file as {image.file_name}, and counts once.")
        for image in selection.measured.values()
        for other in image.duplicate_names
    ]
    return MeasuredSample(
        name=sample.name,
        images=described,
        result=result,
        created_at=sample.changed_at.replace(microsecond=0),
        created_by=sample.creator.name,
        lot=sample.lot,
        notes=sample.notes,
        method_name=sample.method_name,
        edits=_edit_summary(db, sample, selection),
        left_out=[*selection.left_out.items(), *dict.fromkeys(repeats)],
        approval=_approval(db, sample.id, revision),
    )


def _approval(db: Db, sample_id: int, revision: int) -> exports.Approval | None:
    """Asked for last, so that nothing edited meanwhile, or computed by another release, passes for approved."""
    still = sql.select(Approval).join(Sample).where(Sample.id == sample_id, Sample.revision == revision)
    row = db.scalar(still.where(Approval.sample_revision == revision, Approval.release == __version__))
    return exports.Approval(revision=row.number, approver=row.approver, approved_at=row.created_at) if row else None


def edits_in_force(db: Db, selection: Selection) -> dict[int, list[Entry]]:
    """By the id of each measured image."""
    logs: dict[int, list[Entry]] = {image.id: [] for image in selection.measured.values()}
    for row in db.scalars(sql.select(Edit).where(Edit.image_id.in_(logs)).order_by(Edit.revision)):
        logs[row.image_id].append(Entry.of(row))
    return {image_id: _in_force(log) for image_id, log in logs.items()}


def _edit_summary(db: Db, sample: Sample, selection: Selection) -> EditSummary | None:
    if not (in_force := [entry for edits in edits_in_force(db, selection).values() for entry in edits]):
        return None
    return EditSummary(
        by_kind=Counter(entry.kind for entry in in_force),
        authors=sorted({entry.author for entry in in_force}),
        unedited_d50_nm=result_of(db, sample, selection, edited=False).estimate("feret_min_nm", "d50").value,
    )


def _in_force(log: Sequence[Entry]) -> list[Entry]:
    undone = undone_revisions(log)
    edits: list[Entry] = []
    for entry in log:
        if entry.change.target is None and entry.revision not in undone:
            if entry.kind == "restore_all":
                edits.clear()
            else:
                edits.append(entry)
    return edits
