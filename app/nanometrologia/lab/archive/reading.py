"""Opening an archive as a new sample. All of it is read and checked first, so one that is refused changes nothing."""

import hashlib
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from pydantic import ValidationError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import analyses, audit, samples, uploads
from nanometrologia.lab.archive.checks import (
    MOST_MEMBER_BYTES,
    Damaged,
    check_members,
    check_outlines,
    checked_particles,
)
from nanometrologia.lab.archive.manifest import MANIFEST, ImageRecord, Manifest
from nanometrologia.lab.editing.log import Entry
from nanometrologia.lab.editing.state import State
from nanometrologia.lab.errors import Invalid, TooLarge
from nanometrologia.lab.installation import Db
from nanometrologia.lab.measured import measure, pixel_aspect
from nanometrologia.lab.originals import Received
from nanometrologia.lab.packing import unpack_outlines
from nanometrologia.lab.tables import Edit, Image, Output, Sample, SideFile, User
from nanometrologia.micrograph import check_area, check_scale, read_micrographs


def open_archive(db: Db, user: User, name: str, stream: IO[bytes]) -> Sample:
    with ExitStack() as scratch:
        try:
            contents = _Contents(db, scratch.enter_context(zipfile.ZipFile(stream)), scratch, name)
        except TooLarge:
            raise
        except (Damaged, NanoMetrologIAError) as error:
            raise Invalid(f"{name} was not opened: {str(error).rstrip('.')}.") from None
        except Exception as error:  # zipfile, safetensors and NumPy each have their own ways to fail
            if isinstance(error, OSError) and error.filename:
                raise
            raise Invalid(
                f"{name} was not opened: it is damaged, or not a sample's archive. Download it again."
            ) from error
        return contents.store(user)


@dataclass(frozen=True)
class _Restored:
    image: Image
    history: list[Output | Edit]


class _Contents:
    def __init__(self, db: Db, archive: zipfile.ZipFile, scratch: ExitStack, name: str) -> None:
        self._db, self._archive, self._scratch, self._name = db, archive, scratch, name
        check_members(archive, name, db.lab.settings.max_upload_gb)
        self._unread = set(archive.namelist())
        self._originals: dict[str, Received] = {}
        try:
            self._manifest = Manifest.model_validate_json(self._read(MANIFEST))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "its start"
            raise Damaged(f"{MANIFEST} is damaged at {place}, or comes from a newer release") from None
        self._sides = [
            SideFile(**side.columns(), content=self._read(side.content_member)) for side in self._manifest.side_files
        ]
        self._side_contents = {hashlib.sha256(side.content).hexdigest(): side.content for side in self._sides}
        if any(side.checksum not in self._side_contents for side in self._sides):
            raise Damaged("a side file does not match its checksum")
        pages = [(record.checksum, record.page) for record in self._manifest.images if record.page]
        if len(set(pages)) != len(pages):
            raise Damaged("it lists an image twice")
        self._images = [self._restore(record) for record in self._manifest.images]

    def store(self, user: User) -> Sample:
        db, manifest = self._db, self._manifest
        sample = samples.add(
            db,
            user,
            samples.NewSample(name=manifest.name, lot=manifest.lot, notes=manifest.notes, method=manifest.method),
            origin=f"From the archive {self._name}",
        )
        sample.method_name = manifest.method_name
        try:
            rows: list[SideFile | Image] = [*self._sides, *(restored.image for restored in self._images)]
            for row in rows:
                row.sample_id = sample.id
                db.add(row)
            db.flush()
            for restored in self._images:
                image = restored.image
                for entry in restored.history:
                    entry.image_id = image.id
                db.add_all(restored.history)
                audit.record(db, "file_added", f"From the archive; SHA-256 {image.checksum}", image)
                for edit in (Entry.of(row) for row in restored.history if isinstance(row, Edit)):
                    told = f"{edit.in_words()}, according to the archive"
                    audit.record(db, "edited", told, image, author=edit.author, at=edit.created_at)
                if image.accepted_by:
                    audit.record(db, "image_accepted", "According to the archive", image, author=image.accepted_by)
                if image.reviewed_by:
                    audit.record(db, "marked_reviewed", "According to the archive", image, author=image.reviewed_by)
                analyses.resume(db, image)
            for received in self._originals.values():
                db.lab.originals.keep(sample.id, received)
            db.commit()
        except BaseException:
            db.lab.originals.remove_sample(sample.id)
            raise
        return sample

    def _take(self, member: str | None) -> zipfile.ZipInfo:
        """Each member serves once, so the work is bounded by the sizes that were checked."""
        if member not in self._unread:
            raise Damaged(f"it has no {member}, so it is not a sample's whole archive")
        self._unread.remove(member)
        return self._archive.getinfo(member)

    def _read(self, member: str) -> bytes:
        if (info := self._take(member)).file_size > MOST_MEMBER_BYTES:
            raise TooLarge(f"{member} in the archive is over the limit of {MOST_MEMBER_BYTES // 10**6} MB.")
        with self._archive.open(info) as stream:
            return stream.read(info.file_size)

    def _original(self, record: ImageRecord) -> Received:
        if record.checksum not in self._originals:
            with self._archive.open(self._take(record.original_member)) as stream:
                self._originals[record.checksum] = self._scratch.enter_context(self._db.lab.originals.receive(stream))
        if self._originals[record.checksum].checksum != record.checksum:
            raise Damaged(f"{record.file_name} does not match its checksum")
        return self._originals[record.checksum]

    def _restore(self, record: ImageRecord) -> _Restored:
        if record.page is None:
            named = record.model_dump(include={"folder", "file_name", "name", "checksum", "error", "created_at"})
            return _Restored(Image(**named, status="refused"), [])
        sides = {name: self._side_contents[checksum] for name, checksum in record.side_files.items() if checksum}
        (micrograph,) = read_micrographs(
            self._original(record).path, name=record.file_name, side_files=sides, page=record.page
        )
        image = Image(run=0)
        uploads.describe(image, micrograph, record.side_files)
        # The archive's scale and area stand even if this release would read others, so that no number moves.
        for column, value in record.columns("outputs", "edits").items():
            setattr(image, column, value)
        if not record.stated_area or record.status == "refused":
            raise Damaged(f"{record.name} has no analysed area")
        if record.accepted_by and not record.unlike:
            raise Damaged(f"{record.name} is accepted, but was never held out")
        for area in filter(None, (record.stated_area, record.corrected_area)):
            check_area(area, image.width, image.height)
        for scale in filter(None, (record.stated_scale, record.corrected_scale)):
            check_scale(scale)
        if record.imported_member:
            image.imported_outlines = self._read(record.imported_member)
            check_outlines(unpack_outlines(image.imported_outlines), image)
        return _Restored(image, self._history(record, image))

    def _history(self, record: ImageRecord, image: Image) -> list[Output | Edit]:
        """Replays the log, which both checks it and gives the image's count."""
        for revisions in ([output.revision for output in record.outputs], [edit.revision for edit in record.edits]):
            if len(set(revisions)) != len(revisions) or not all(1 <= one <= record.revision for one in revisions):
                raise Damaged(f"the history of {record.name} is out of order")
        state = None
        outputs = [
            Output(**output.columns(), particles=self._read(output.particles_member)) for output in record.outputs
        ]
        for output in outputs:
            particles = checked_particles(output.particles, image)
            if output.revision == record.outlined_revision <= record.output_revision <= record.revision:
                output.measured, output.measured_aspect = measure(image, particles).to_bytes(), pixel_aspect(image)
                image.model_name, image.model_checksum = output.model_name, output.model_checksum
                state = State().over(particles)
        if state is None:
            if record.outlined_revision or record.edits or record.reviewed_by or record.status in ("refining", "done"):
                raise Damaged(f"the outlines of {record.name} are missing")
            return list(outputs)
        edits = {
            edit.revision: Edit(**edit.columns(), drawn=self._read(edit.drawn_member) if edit.drawn_member else None)
            for edit in sorted(record.edits, key=lambda edit: edit.revision)
        }
        for edit in edits.values():
            if edit.drawn:
                checked_particles(edit.drawn, image)
        state = state.after([Entry.of(edit) for edit in edits.values()], lambda revision: edits[revision].drawn)
        check_outlines(list(state.regions.values()), image)
        image.particle_count, image.excluded = len(state.particles), state.excluded
        return [*outputs, *edits.values()]
