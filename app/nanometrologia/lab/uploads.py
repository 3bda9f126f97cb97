"""Taking files into a sample, whatever their order and however often they are sent."""

import hashlib
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import IO

import sqlalchemy as sql

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import analyses, audit, images, samples
from nanometrologia.lab.corrections import correct_scale, scale_in_words
from nanometrologia.lab.display import thumbnail_jpeg
from nanometrologia.lab.installation import Db
from nanometrologia.lab.originals import Received
from nanometrologia.lab.tables import Image, SideFile
from nanometrologia.micrograph import (
    MAX_SIDE_FILE_BYTES,
    SIDE_SUFFIXES,
    Micrograph,
    Scale,
    is_side_file_of,
    read_micrographs,
)

_DECODING = threading.Semaphore(2)
"""An image can take gigabytes to decode, so only a few are decoded at once."""


@dataclass(frozen=True)
class Upload:
    folder: str
    name: str
    stream: IO[bytes]

    @classmethod
    def named(cls, path: str, stream: IO[bytes]) -> "Upload":
        """The path is only ever shown and compared. No file is opened by it."""
        path = path.replace("%22", '"')  # as forms send a quote
        text = "".join(char for char in path if unicodedata.category(char) not in ("Cc", "Cs"))
        folder, _, name = unicodedata.normalize("NFC", text).replace("\\", "/").rpartition("/")
        return cls(folder[-1000:], name[-255:] or "unnamed", stream)

    @property
    def is_side_file(self) -> bool:
        return PurePosixPath(self.name).suffix.lower() in SIDE_SUFFIXES


@dataclass(frozen=True)
class Taken:
    image: Image
    duplicate: bool = False


def add_files(db: Db, sample_id: int, uploads: Sequence[Upload], scale: Scale | None = None) -> list[Taken]:
    """The images that the files made, repeat or describe. `scale` is for those that state none."""
    taken: list[Taken] = []
    sides: list[Upload] = []
    for upload in uploads:
        if upload.is_side_file:
            if refused := _add_side_file(db, sample_id, upload, uploads):
                taken.append(refused)
            else:
                sides.append(upload)
    for upload in uploads:
        if not upload.is_side_file:
            with db.lab.originals.receive(upload.stream) as received:
                taken += _add_image_file(db, sample_id, upload, received, scale)
    _read_again_where_side_files_changed(db, sample_id)
    listed = {item.image.id for item in taken}
    described = [
        image
        for image in (images.of_sample(db, sample_id) if sides else ())
        if image.id not in listed and any(_belongs(side, image.folder, image.file_name) for side in sides)
    ]
    return taken + [Taken(image) for image in described]


def _belongs(side: Upload | SideFile, folder: str, image_name: str) -> bool:
    return side.folder == folder and is_side_file_of(side.name, image_name)


def _add_side_file(db: Db, sample_id: int, upload: Upload, batch: Sequence[Upload]) -> Taken | None:
    content = upload.stream.read(MAX_SIDE_FILE_BYTES + 1)
    checksum = hashlib.sha256(content).hexdigest()
    if len(content) > MAX_SIDE_FILE_BYTES:
        limit_mb = MAX_SIDE_FILE_BYTES / 1e6
        return _refuse(db, sample_id, upload, checksum, f"{upload.name} is over {limit_mb:.0f} MB: not a side file.")
    owners = [other for other in batch if not other.is_side_file and _belongs(upload, other.folder, other.name)]
    twins = [other for other in batch if (other.folder, other.name) == (upload.folder, upload.name)]
    owner = _checksum(owners[0].stream) if len(owners) == len(twins) == 1 else None
    fields = {"sample_id": sample_id, "folder": upload.folder, "name": upload.name, "checksum": checksum}
    samples.lock(db, sample_id)
    namesakes = sql.select(SideFile.checksum).filter_by(sample_id=sample_id, folder=upload.folder, name=upload.name)
    if db.scalar(namesakes.filter_by(image_checksum=owner).order_by(SideFile.id.desc()).limit(1)) == checksum:
        db.rollback()
        return None
    db.execute(sql.delete(SideFile).filter_by(**fields, image_checksum=owner))
    db.add(SideFile(**fields, image_checksum=owner, content=content))
    audit.record(db, "file_added", f"Side file {upload.name}; SHA-256 {checksum}", samples.find(db, sample_id))
    db.commit()
    return None


def _checksum(stream: IO[bytes]) -> str:
    digest = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
    stream.seek(0)
    return digest.hexdigest()


def _side_files_for(
    sides: Sequence[SideFile], folder: str, name: str, checksum: str, *, has_namesake: bool
) -> dict[str, str | None]:
    """`Image.side_files`. One that came with the image is sure; otherwise a name has to be unambiguous."""
    if own := {side.name: side.checksum for side in sides if side.image_checksum == checksum and side.folder == folder}:
        return dict(own)
    candidates = defaultdict(set)
    for side in sides:
        if side.image_checksum is None and _belongs(side, folder, name):
            candidates[side.name].add(side.checksum)
    return {side: found.pop() if len(found) == 1 and not has_namesake else None for side, found in candidates.items()}


def _side_files(db: Db, sample_id: int) -> Sequence[SideFile]:
    return db.scalars(sql.select(SideFile).where(SideFile.sample_id == sample_id).order_by(SideFile.id)).all()


def _add_image_file(db: Db, sample_id: int, upload: Upload, received: Received, scale: Scale | None) -> list[Taken]:
    pages = []
    if not images.of_file(db, sample_id, received.checksum):
        sides = _side_files_for(
            _side_files(db, sample_id), upload.folder, upload.name, received.checksum, has_namesake=False
        )
        try:
            with _DECODING:
                contents = images.side_contents(db, sample_id, sides)
                for micrograph in read_micrographs(received.path, name=upload.name, side_files=contents):
                    image = Image(sample_id=sample_id, folder=upload.folder, file_name=upload.name, run=0)
                    describe(image, micrograph, sides)
                    pages.append(image)
        except NanoMetrologIAError as error:
            return [_refuse(db, sample_id, upload, received.checksum, str(error))]

    samples.hold(db, sample_id)
    if known := images.of_file(db, sample_id, received.checksum):
        pages = list(known)
    elif not pages:  # it was there a moment ago, and someone has deleted it
        db.rollback()
        return _add_image_file(db, sample_id, upload, received, scale)
    db.lab.originals.keep(sample_id, received)
    mended = db.scalars(_refusals(sample_id, upload).returning(Image.id)).all()  # broken copies of the same name
    changed = bool(mended) or not known
    for image in pages:
        if not known:
            audit.record(db, "file_added", f"{scale_in_words(image.scale)}; SHA-256 {image.checksum}", image)
            db.add(image)
            analyses.enqueue(db, image)
        elif upload.name not in (image.file_name, *image.duplicate_names):
            audit.record(db, "file_added", f"The same file again, as {upload.name}. It counts once.", image)
            image.duplicate_names, changed = [*image.duplicate_names, upload.name], True
        if scale and image.scale is None:
            changed |= correct_scale(db, image, scale)
    if changed:
        samples.lock(db, sample_id)
    db.commit()
    return [Taken(image, duplicate=bool(known)) for image in pages]


def describe(image: Image, micrograph: Micrograph, side_files: dict[str, str | None]) -> None:
    """Record what the file says."""
    image.name, image.checksum, image.page = micrograph.name, micrograph.checksum, micrograph.page
    image.height, image.width = micrograph.pixels.shape
    image.stated_scale = asdict(micrograph.scale) if micrograph.scale else None
    image.stated_area = asdict(micrograph.area)
    image.instrument, image.notes = dict(micrograph.instrument), list(micrograph.notes)
    image.side_files, image.doubt = side_files, micrograph.doubt
    image.thumbnail = thumbnail_jpeg(micrograph)
    unclear = [name for name, checksum in side_files.items() if checksum is None]
    if unclear and not micrograph.scale:
        image.doubt = (
            f"Different files share the name {image.file_name} or {unclear[0]}, so it is unclear which belong "
            "together. Upload the two again, on their own."
        )


def _refusals(sample_id: int, upload: Upload) -> sql.Delete:
    return sql.delete(Image).filter_by(sample_id=sample_id, folder=upload.folder, file_name=upload.name, page=None)


def _refuse(db: Db, sample_id: int, upload: Upload, checksum: str, reason: str) -> Taken:
    fields = {"sample_id": sample_id, "folder": upload.folder, "file_name": upload.name, "checksum": checksum}
    samples.lock(db, sample_id)
    if known := db.scalar(sql.select(Image).filter_by(**fields, page=None)):
        db.rollback()
        return Taken(known, duplicate=True)
    image = Image(**fields, name=upload.name, status="refused", error=reason)
    audit.record(db, "file_refused", reason, image)
    db.add(image)
    db.commit()
    return Taken(image)


def _read_again_where_side_files_changed(db: Db, sample_id: int) -> None:
    """Every upload ends with this, so of an image and its side file that arrive at once, one sees the other."""
    while outdated := _outdated(db, sample_id):
        for image, sides in outdated:
            _read_again(db, image, sides)


def _outdated(db: Db, sample_id: int) -> list[tuple[Image, dict[str, str | None]]]:
    if not (sides := _side_files(db, sample_id)):
        return []
    db.expire_all()
    readable = [image for image in images.of_sample(db, sample_id) if image.page]
    files = defaultdict(set)
    for image in readable:
        files[image.folder, image.file_name].add(image.checksum)
    sides = _side_files(db, sample_id)
    bound = {side.image_checksum for side in sides}
    outdated = []
    for image in readable:
        has_namesake = len(files[image.folder, image.file_name] - bound) > 1
        wanted = _side_files_for(sides, image.folder, image.file_name, image.checksum, has_namesake=has_namesake)
        if wanted != image.side_files:
            outdated.append((image, wanted))
    return outdated


def _read_again(db: Db, image: Image, sides: dict[str, str | None]) -> None:
    path = db.lab.originals.path(image.sample_id, image.checksum)
    with _DECODING:
        contents = images.side_contents(db, image.sample_id, sides)
        (micrograph,) = read_micrographs(path, name=image.file_name, side_files=contents, page=image.page)
        images.lock(db, image)
        scale, before = image.scale, (images.area_of(image).slices, image.notes)
        describe(image, micrograph, sides)
    if image.scale != scale:
        audit.record(db, "scale_changed", f"{scale_in_words(scale)} → {scale_in_words(image.scale)}", image)
    # A side file can also place the data bar, or the lettering that the notes speak of.
    if (images.area_of(image).slices, image.notes) != before:
        analyses.replace_outlines(db, image)
    db.commit()
