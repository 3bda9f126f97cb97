"""Writing a sample's archive."""

import zipfile
from contextlib import suppress
from typing import IO

import sqlalchemy as sql

from nanometrologia import __version__, exports
from nanometrologia.lab import images, results, samples
from nanometrologia.lab.archive.manifest import (
    MANIFEST,
    EditRecord,
    ImageRecord,
    Manifest,
    OutputRecord,
    SideFileRecord,
)
from nanometrologia.lab.errors import NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Edit, Image, Output, Sample, SideFile


def write_archive(db: Db, sample: Sample, out: IO[bytes]) -> None:
    """summary.json and particles.csv are there for people: opening the archive computes them again."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        rows = images.of_sample(db, sample.id)
        files = {image.checksum: image.file_name for image in reversed(rows) if image.page}
        originals = {
            checksum: f"originals/{checksum[:16]}/{exports.file_name(name)}" for checksum, name in files.items()
        }
        for checksum, member in originals.items():
            archive.write(db.lab.originals.path(sample.id, checksum), member, zipfile.ZIP_STORED)
        sides = db.scalars(sql.select(SideFile).filter_by(sample_id=sample.id).order_by(SideFile.id)).all()
        side_records = [SideFileRecord.model_validate(side) for side in sides]
        for number, (side, record) in enumerate(zip(sides, side_records, strict=True), 1):
            record.content_member = _add(archive, f"side-files/{number}/{exports.file_name(side.name)}", side.content)
        manifest = Manifest(
            format=1,
            version=__version__,
            name=sample.name,
            lot=sample.lot,
            notes=sample.notes,
            method=samples.method_of(sample),
            method_name=sample.method_name,
            side_files=side_records,
            images=[
                _image_record(db, archive, image, f"particles/{number}", originals.get(image.checksum))
                for number, image in enumerate(rows, 1)
            ],
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        with suppress(NotReady):
            measured = results.measured_sample(db, sample, with_outlines=False)
            archive.writestr("summary.json", exports.summary_json(measured))
            archive.writestr("particles.csv", exports.particles_csv(measured))


def _image_record(db: Db, archive: zipfile.ZipFile, image: Image, folder: str, original: str | None) -> ImageRecord:
    record = ImageRecord.model_validate(image)
    record.original_member = original
    if image.imported_outlines:
        record.imported_member = _add(archive, f"{folder}/imported.safetensors", image.imported_outlines)
    # Whatever is added while this runs has a later revision, and is left for the next archive.
    for output in db.scalars(sql.select(Output).where(Output.image_id == image.id, Output.revision <= image.revision)):
        record.outputs.append(OutputRecord.model_validate(output))
        record.outputs[-1].particles_member = _add(
            archive, f"{folder}/model-{output.revision}.safetensors", output.particles
        )
    edits = sql.select(Edit).where(Edit.image_id == image.id, Edit.revision <= image.revision)
    for edit in db.scalars(edits.order_by(Edit.revision)):
        record.edits.append(EditRecord.model_validate(edit))
        if edit.drawn:
            record.edits[-1].drawn_member = _add(archive, f"{folder}/edit-{edit.revision}.safetensors", edit.drawn)
    return record


def _add(archive: zipfile.ZipFile, member: str, data: bytes) -> str:
    # Deflating the particles would take most of the time, to save a third of their size.
    archive.writestr(member, data, zipfile.ZIP_STORED)
    return member
