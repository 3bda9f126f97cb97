"""A sample's images: finding, decoding and deleting them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import sqlalchemy as sql

from nanometrologia.lab import audit, samples
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.errors import Conflict, NotFound, NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Approval, Image, SideFile
from nanometrologia.micrograph import Area, Micrograph, apply_corrections, read_micrographs


def find(db: Db, image_id: int) -> Image:
    if image := db.get(Image, image_id):
        return image
    raise NotFound(f"There is no image {image_id}. It may have been deleted: see its sample's list of images.")


def lock(db: Db, image: Image) -> None:
    """`samples.lock`, for a change to this image."""
    image_id = image.id
    samples.lock(db, image.sample_id)
    find(db, image_id)


def hold(db: Db, image: Image) -> None:
    """`lock`, for what does not show in the report."""
    image_id = image.id
    samples.hold(db, image.sample_id)
    find(db, image_id)


def of_sample(db: Db, sample_id: int) -> list[Image]:
    """By name, with "2" before "10"."""
    rows = db.scalars(sql.select(Image).where(Image.sample_id == sample_id).order_by(Image.id))
    return sorted(rows, key=lambda image: re.sub(r"\d+", lambda number: number[0].zfill(12), image.name.casefold()))


def of_file(db: Db, sample_id: int, checksum: str) -> Sequence[Image]:
    """One for each page that is measured."""
    pages = sql.select(Image).where(Image.sample_id == sample_id, Image.checksum == checksum, Image.page.is_not(None))
    return db.scalars(pages.order_by(Image.page)).all()


def by_status(db: Db) -> dict[str, int]:
    """How many the whole installation has."""
    return {row[0]: row[1] for row in db.execute(sql.select(Image.status, sql.func.count()).group_by(Image.status))}


def area_of(image: Image) -> Area:
    """Every image has one but a refused file, so this also tells them apart."""
    if image.area is None:
        raise NotReady(f"{image.name} was refused, so it has no pixels. {image.error}")
    return image.area


def _micrographs() -> Cache[Micrograph]:
    return Cache(capacity=150_000_000, size=lambda micrograph: micrograph.pixels.nbytes)


def micrograph_of(db: Db, image: Image) -> Micrograph:
    """With the image's analysed area but the file's own scale: a new scale must not cost a new decoding."""
    area = area_of(image)

    def read(_: Micrograph | None) -> Micrograph:
        path = db.lab.originals.path(image.sample_id, image.checksum)
        side_files = side_contents(db, image.sample_id, image.side_files)
        (micrograph,) = read_micrographs(path, name=image.file_name, side_files=side_files, page=image.page)
        return apply_corrections(micrograph, area=area)

    return db.lab.cache(_micrographs).get(image.id, (area, *image.side_files.items()), read)


def picture_reader(db: Db, image: Image) -> Callable[[], Micrograph]:
    """For pixels that are only shown, which spares the search for lettering. Any thread may call it."""
    path, scale = db.lab.originals.path(image.sample_id, image.checksum), image.scale
    read = partial(read_micrographs, path, name=image.file_name, side_files={}, page=image.page, area=area_of(image))
    return lambda: apply_corrections(read()[0], scale=scale)


def side_contents(db: Db, sample_id: int, checksums: Mapping[str, str | None]) -> dict[str, bytes]:
    content = sql.select(SideFile.content).where(SideFile.sample_id == sample_id).limit(1)
    return {
        name: db.scalars(content.where(SideFile.checksum == checksum)).one()
        for name, checksum in checksums.items()
        if checksum
    }


def delete(db: Db, image: Image) -> None:
    lock(db, image)
    sample_id, checksum = image.sample_id, image.checksum
    for approval in db.scalars(sql.select(Approval).filter_by(sample_id=sample_id)):
        if image.id in approval.image_ids:
            raise Conflict(
                f"{image.name} is part of approved revision {approval.number}, so it is kept. "
                "Exclude it in the editor instead."
            )
    audit.record(db, "image_deleted", f"SHA-256 {checksum}", image)
    db.delete(image)
    db.commit()
    # A step of its own, so that no failure can leave a row without its file. The lock keeps an upload out.
    samples.hold(db, sample_id)
    if not of_file(db, sample_id, checksum):
        db.lab.originals.path(sample_id, checksum).unlink(missing_ok=True)
    db.commit()
