"""A whole installation in one zip file: its rows as an SQLite database, whichever it runs on, and its files."""

import hashlib
import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy.exc import DatabaseError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import audit, database
from nanometrologia.lab.errors import Conflict, Invalid
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import Approval, Image, Pack, Row, SignInAttempt, Worker
from nanometrologia.settings import Settings

StoredFile = tuple[Path, str]
"""Its place in the data folder, and its checksum."""
Track = Callable[[Sequence[StoredFile]], Iterable[StoredFile]]

_TABLES = [table for table in Row.metadata.sorted_tables if table not in (Worker.__table__, SignInAttempt.__table__)]
_ATTEMPTS = 3
_ROWS_AT_ONCE = 50


def write_backup(settings: Settings, path: Path, track: Track = iter) -> int:
    """Of one moment, however busy the server is. Gives the number of files in it."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name: a backup never replaces a file.")
    lab = Lab(settings)
    database.require_current(lab.engine)
    # Beside the target, so that a backup also works when the data's disk is full.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-") as folder:
        for attempt in range(_ATTEMPTS):
            try:
                files = _write(lab, Path(folder, str(attempt)), Path(folder, "zip"), track)
            except FileNotFoundError as error:  # most likely deleted with its sample, after the rows were read
                missing = error.filename
            else:
                Path(folder, "zip").replace(path)
                return files
    raise Invalid(f"No backup was made: {missing} is missing. Check that this is the server's data folder.")


def _write(lab: Lab, folder: Path, path: Path, track: Track) -> int:
    copy = _sqlite_in(folder)
    with database.snapshot(lab.engine) as source, copy.begin() as target:
        _copy_rows(source, target)
        files = _files(lab, target)
    copy.dispose()
    path.touch(0o600)
    with path.open("wb") as out:
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(folder / database.SQLITE_FILE, database.SQLITE_FILE)
            for stored, checksum in track(files):
                with stored.open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                        raise Invalid(f"No backup was made: {stored} is damaged. Take it from an earlier backup.")
                archive.write(stored, _member(lab, stored), zipfile.ZIP_STORED)
        out.flush()
        os.fsync(out.fileno())
    return len(files)


def restore_backup(settings: Settings, path: Path, track: Track = iter) -> int:
    """Into an empty installation, on either database. Gives the number of files. The rows come last, all or none."""
    lab = Lab.open(settings)
    with lab.session() as db, ExitStack() as opened:
        if any(db.scalar(sql.select(table.c.id).limit(1)) for table in _TABLES):
            raise Conflict(
                "This installation is not empty, and a restore replaces nothing. Point NANOMETROLOGIA_DATA_DIR, and "
                "NANOMETROLOGIA_DATABASE_URL if you use it, at a new folder and database."
            )
        db.commit()
        folder = Path(opened.enter_context(tempfile.TemporaryDirectory(dir=lab.originals.scratch)))
        try:
            archive = opened.enter_context(zipfile.ZipFile(path))
            archive.extract(database.SQLITE_FILE, folder)
            copy = _sqlite_in(folder)
            opened.callback(copy.dispose)
            source = opened.enter_context(copy.connect())
            for stored, checksum in track(files := _files(lab, source)):
                with archive.open(_member(lab, stored)) as stream, lab.originals.receive(stream) as received:
                    if received.checksum != checksum:
                        raise zipfile.BadZipFile(f"{checksum} does not match its checksum")
                    lab.originals.put(stored, received)
        except (zipfile.BadZipFile, KeyError, DatabaseError, NanoMetrologIAError) as error:
            cause = re.sub(r"\s+", " ", str(getattr(error, "orig", error))).strip("\"'.")
            raise Invalid(f"{path.name} cannot be restored, and nothing was: {cause}.") from None
        _copy_rows(source, db.connection())
        database.continue_ids(db.connection(), _TABLES)
        audit.record(db, "restored", f"From {path.name}")
        db.commit()
    return len(files)


def _sqlite_in(folder: Path) -> sql.Engine:
    engine = database.connect(Settings.model_construct(data_dir=folder))
    database.migrate(engine)
    return engine


def _copy_rows(source: sql.Connection, target: sql.Connection) -> None:
    for table in _TABLES:
        rows = source.execute(sql.select(table).order_by(table.c.id).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(sql.insert(table), [dict(row) for row in some])


def _files(lab: Lab, connection: sql.Connection) -> list[StoredFile]:
    originals = connection.execute(sql.select(Image.sample_id, Image.checksum).where(Image.page.is_not(None))).all()
    approvals = connection.execute(sql.select(Approval.sample_id, Approval.files)).all()
    frozen = [(sample_id, checksum) for sample_id, files in approvals for checksum in files.values()]
    stored = {(lab.originals.path(int(sample_id), checksum), checksum) for sample_id, checksum in (*originals, *frozen)}
    for pack_id, files in connection.execute(sql.select(Pack.id, Pack.files)):
        stored.update((lab.originals.pack_file(int(pack_id), name), checksum) for name, checksum in files.items())
    return sorted(stored)


def _member(lab: Lab, stored: Path) -> str:
    return stored.relative_to(lab.originals.root).as_posix()
