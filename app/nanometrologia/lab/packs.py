"""The model packs: the installation's own, those that were added to it, and the one that new analyses use."""

import hashlib
import io
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sql

from nanometrologia.lab import audit
from nanometrologia.lab.errors import Conflict, Invalid, NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import UNFINISHED_TUNINGS, Image, Pack, Tuning
from nanometrologia.pipeline import ModelPack
from nanometrologia.pipeline.pack import MANIFEST, Manifest


def find(db: Db, pack_id: int) -> Pack:
    if pack := db.get(Pack, pack_id):
        return pack
    raise NotFound(f"There is no model pack {pack_id}. It may have been deleted: see the list of packs.")


def added(db: Db) -> Sequence[Pack]:
    """The newest first."""
    return db.scalars(sql.select(Pack).order_by(Pack.id.desc())).all()


def chosen(db: Db) -> Pack | None:
    """None stands for the installation's own."""
    return db.scalar(sql.select(Pack).where(Pack.chosen))


def chosen_folder(db: Db) -> Path | None:
    return folder_of(db, pack.id if (pack := chosen(db)) else None)


def made_by_another(db: Db) -> sql.ColumnElement[bool]:
    """Of an image: its outlines are not from the chosen pack, and no new ones are on their way."""
    chosen_checksum = (chosen(db) or db.lab.pack()).checksum
    return (Image.model_checksum != chosen_checksum) & Image.status.not_in(("queued", "outlining"))


def folder_of(db: Db, pack_id: int | None) -> Path | None:
    """As `load_pack` takes it."""
    return db.lab.originals.pack_folder(pack_id) if pack_id else db.lab.settings.model


def for_new_analyses(db: Db) -> ModelPack:
    return db.lab.pack(chosen_folder(db))


def for_image(db: Db, image: Image) -> ModelPack:
    """The one that made its outlines, or the chosen one if that stayed behind in another installation or release."""
    pack = db.lab.pack(folder_of(db, db.scalar(sql.select(Pack.id).filter_by(checksum=image.model_checksum))))
    return pack if pack.checksum == image.model_checksum else for_new_analyses(db)


def image_counts(db: Db) -> dict[str | None, int]:
    """By checksum, how many images have their present outlines from each pack."""
    counts = sql.select(Image.model_checksum, sql.func.count()).group_by(Image.model_checksum)
    return {row[0]: row[1] for row in db.execute(counts)}


def register(db: Db, folder: Path) -> Pack:
    """Copy a pack into the installation and list it, unless it is there already. It is not chosen."""
    pack = add(db, folder)
    db.commit()
    return pack


def add(db: Db, folder: Path) -> Pack:
    """`register`, but it does not commit."""
    checksum = db.lab.pack(folder).checksum
    if known := db.scalar(sql.select(Pack).filter_by(checksum=checksum)):
        return known
    manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    files = manifest.sha256 | {MANIFEST: hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()}
    pack = Pack(name=manifest.name, checksum=checksum, files=files, created_by=db.author)
    pack.report = manifest.scores.get("finetune")
    db.add(pack)
    db.flush()
    shutil.rmtree(db.lab.originals.pack_folder(pack.id), ignore_errors=True)  # left by an addition that was rolled back
    for name, expected in files.items():
        path = db.lab.originals.pack_file(pack.id, name)
        with (folder / name).open("rb") as stream, db.lab.originals.receive(stream) as received:
            if received.checksum != expected:
                raise Invalid(f"{folder / name} does not match its checksum in {MANIFEST}. Copy the pack again.")
            db.lab.originals.put(path, received)
    audit.record(db, "pack_added", in_words(pack))
    return pack


def in_words(pack: Pack | ModelPack) -> str:
    return f"{pack.name}, SHA-256 {pack.checksum}"


def choose(db: Db, pack_id: int | None) -> None:
    """No result moves: an image keeps its pack until someone has it analysed again."""
    before = chosen(db)
    db.execute(sql.update(Pack).values(chosen=Pack.id == (pack_id or 0)))
    after = find(db, pack_id) if pack_id else None
    db.lab.pack(folder_of(db, pack_id))  # a damaged one is told now, and not by failing every image
    if after is not before:
        audit.record(db, "pack_chosen", " → ".join(in_words(pack or db.lab.pack()) for pack in (before, after)))
    db.commit()


def delete(db: Db, pack: Pack) -> None:
    pack_id, name, words = pack.id, pack.name, in_words(pack)
    has_images = sql.exists().where(Image.model_checksum == pack.checksum)
    is_a_base = sql.exists().where(Tuning.base_id == pack_id, Tuning.status.in_(UNFINISHED_TUNINGS))
    unused = sql.delete(Pack).where(Pack.id == pack_id, ~Pack.chosen, ~has_images, ~is_a_base).returning(Pack.id)
    if db.scalar(unused, execution_options={"synchronize_session": False}) is None:
        raise Conflict(f"{name} is kept while it is chosen, is being fine-tuned, or has made an image's outlines.")
    audit.record(db, "pack_deleted", words)
    db.commit()
    shutil.rmtree(db.lab.originals.pack_folder(pack_id), ignore_errors=True)


def zipped(db: Db, pack: Pack) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", strict_timestamps=False) as archive:
        for name in pack.files:
            archive.write(db.lab.originals.pack_file(pack.id, name), name)
    return out.getvalue()
