"""Approving a sample freezes a numbered revision: its files are written once, and kept like originals."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sql

from nanometrologia import __version__, exports
from nanometrologia.lab import audit, headlines, results, samples
from nanometrologia.lab.errors import Conflict, NotFound, NotReady
from nanometrologia.lab.exporter import Exporter
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Approval, Sample, now


def of_sample(db: Db, sample: Sample) -> Sequence[Approval]:
    """The newest first."""
    return db.scalars(sql.select(Approval).filter_by(sample_id=sample.id).order_by(Approval.number.desc())).all()


def frozen_file(db: Db, sample: Sample, number: int, name: str) -> Path:
    approval = db.scalar(sql.select(Approval).filter_by(sample_id=sample.id, number=number))
    if approval is None:
        raise NotFound(f"{sample.name} has no approved revision {number}. See its list of approvals.")
    return db.lab.originals.path(sample.id, approval.files[name])


def approve(db: Db, sample: Sample, exporter: Exporter, *, seen: int | None, comment: str) -> Approval:
    """`seen` is the sample's revision that the approver looked at."""
    revision = sample.revision
    if seen not in (None, revision):
        raise _changed(sample)
    if sample.approved:
        raise Conflict(f"Revision {sample.approval_count} is approved already, and nothing has changed since.")
    if samples.is_running(samples.image_counts(db, [sample.id])[sample.id]):
        raise NotReady(f"{sample.name} is still being analysed. Approve it once it is done.")
    headline = headlines.headline_of(db, sample)
    if headline.reason:
        raise NotReady(f"There is no result to approve. {headline.reason}")
    approval = Approval(
        sample_id=sample.id,
        number=sample.approval_count + 1,
        sample_revision=revision,
        approver=db.author,
        created_at=now().replace(microsecond=0),
        comment=comment,
        release=__version__,
        headline=headline.model_dump(mode="json"),
        image_ids=[image.id for image in results.select_images(db, sample.id).measured.values()],
    )
    db.commit()  # PostgreSQL should not keep a transaction open through the slow part
    mark = exports.Approval(revision=approval.number, approver=approval.approver, approved_at=approval.created_at)
    with ExitStack() as scratch:
        folder = exporter.write_approved(sample.id, mark)
        scratch.callback(shutil.rmtree, folder, ignore_errors=True)
        files = {
            path.name: scratch.enter_context(db.lab.originals.receive(scratch.enter_context(path.open("rb"))))
            for path in sorted(folder.iterdir())
        }
        samples.hold(db, sample.id)
        if sample.revision != revision or sample.approved:
            db.rollback()
            raise _changed(sample)
        for received in files.values():
            db.lab.originals.keep(sample.id, received)
        approval.files = {name: received.checksum for name, received in files.items()}
        sample.approved_revision, sample.approval_count = revision, approval.number
        db.add(approval)
        audit.record(db, "approved", f"Revision {approval.number}" + (comment and f": {comment}"), sample)
        db.commit()
    return approval


def _changed(sample: Sample) -> Conflict:
    return Conflict(f"{sample.name} has changed since you looked at it, so it was not approved. Check it again.")
