"""Connecting to SQLite or PostgreSQL, and bringing the tables up to date.

On both, a read sees what is committed at that moment and a transaction holds no lock until its first write.
"""

import sqlite3
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, make_url

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.resources import resource_dir
from nanometrologia.settings import Settings


def database_url(settings: Settings) -> URL:
    if settings.database_url:
        return make_url(settings.database_url)
    return URL.create("sqlite", database=str(data_dir(settings) / "nanometrologia.sqlite"))


def data_dir(settings: Settings) -> Path:
    return settings.data_dir.expanduser().resolve()


def connect(settings: Settings) -> Engine:
    try:
        data_dir(settings).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise NanoMetrologIAError(
            f"The data folder {settings.data_dir} cannot be made ({error.strerror}). "
            "Set NANOMETROLOGIA_DATA_DIR to a folder that you can write to."
        ) from None
    # A request keeps its connection while it waits for a thread, so a cap on connections could deadlock.
    engine = create_engine(database_url(settings), pool_pre_ping=True, pool_size=10, max_overflow=-1)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def migrate(engine: Engine) -> None:
    config = Config()
    config.set_main_option("script_location", str(resource_dir("migrations")).replace("%", "%%"))
    with engine.begin() as connection:
        # The lock makes processes that start together take turns.
        if engine.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, and the drop must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('nanometrologia'))")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise NanoMetrologIAError(
                f"The database was made by another release ({error}) and is left as it is. Upgrade NanoMetrologIA."
            ) from None
    engine.dispose()  # new connections have their foreign keys on again
