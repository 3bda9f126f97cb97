"""Connecting to SQLite or PostgreSQL, and bringing the tables up to date.

On both, a read sees what is committed at that moment and a transaction holds no lock until its first write.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select
from sqlalchemy.exc import DatabaseError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.resources import resource_dir
from nanometrologia.settings import Settings

SQLITE_FILE = "nanometrologia.sqlite"

# Within a minute, either end notices that the other's machine has gone, and the server frees its locks.
_POSTGRESQL = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "options": "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3",
    "client_encoding": "utf8",
}


def database_url(settings: Settings) -> URL:
    if settings.database_url:
        return make_url(settings.database_url).set(drivername="postgresql+psycopg")
    return URL.create("sqlite", database=str(data_dir(settings) / SQLITE_FILE))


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
    engine = create_engine(
        database_url(settings),
        connect_args=_POSTGRESQL if settings.database_url else {},
        hide_parameters=True,  # or an error would put them in the log
        pool_pre_ping=True,
        pool_size=20,
        max_overflow=-1,  # a request keeps its connection while it waits for a thread, so a cap could deadlock
    )
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def migrate(engine: Engine) -> None:
    """All or nothing. An SQLite file is copied first, for going back to the earlier release."""
    with _first_connection(engine) as connection, connection.begin():
        # The lock makes processes that start together take turns.
        if engine.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, and the drop must not cascade.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('nanometrologia'))")
        stored, latest = _revisions(connection)
        if stored != latest:
            if stored and engine.dialect.name == "sqlite":
                _copy_sqlite(Path(str(engine.url.database)), f".before-{latest}.sqlite")
            config = _config()
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    engine.dispose()  # new connections have their foreign keys on again


def require_current(engine: Engine) -> None:
    with _first_connection(engine) as connection:
        stored, latest = _revisions(connection)
    if stored is None:
        raise NanoMetrologIAError(f"There is no data in {_place(engine)}. Use the same settings as the server.")
    if stored != latest:
        raise NanoMetrologIAError("The database belongs to an earlier release. Use that one, or run `serve` first.")


def _first_connection(engine: Engine) -> Connection:
    try:
        return engine.connect()
    except DatabaseError as error:
        raise NanoMetrologIAError(f"The database {_place(engine)} cannot be opened: {error.orig}") from None


def _place(engine: Engine) -> str:
    """With no password, wherever the URL has it."""
    return f"{engine.url.database} on {engine.url.host}" if engine.url.host else str(engine.url.database)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resource_dir("migrations")).replace("%", "%%"))
    return config


def _revisions(connection: Connection) -> tuple[str | None, str | None]:
    """The database's, if it has any tables, and this release's."""
    stored = MigrationContext.configure(connection).get_current_revision()
    scripts = ScriptDirectory.from_config(_config())
    if stored and stored not in {script.revision for script in scripts.walk_revisions()}:
        raise NanoMetrologIAError("The database was made by a newer release and is left as it is. Upgrade to that one.")
    return stored, scripts.get_current_head()


def _copy_sqlite(path: Path, suffix: str) -> None:
    """Through SQLite, since some of the data may still be in its write-ahead log."""
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(path.with_suffix(suffix))) as copy:
        source.backup(copy)


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Every read sees the same moment, and holds up no writer."""
    with engine.connect() as connection:
        is_sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


def continue_ids(connection: Connection, tables: Iterable[Table]) -> None:
    """After rows were inserted with their own ids, which SQLite notices by itself."""
    if connection.dialect.name == "postgresql":
        for table in tables:
            connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
