"""Which workers are alive. A job whose worker is not on the roster is free for another to take over."""

import logging
import math
import secrets
import socket
import time
from collections.abc import Callable

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError

from nanometrologia.lab import analyses
from nanometrologia.lab.installation import Db, Lab
from nanometrologia.lab.tables import Worker

log = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 6


class Pulse:
    """Keeps a new name on the roster, through any outage of the database."""

    def __init__(self, lab: Lab, *, trains: bool = False) -> None:
        self.name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._lab, self._trains, self._beaten_at = lab, trains, -math.inf

    def beat_if_due(self) -> bool:
        """False if the roster could not be written."""
        if time.monotonic() - self._beaten_at < self._lab.settings.worker_timeout_s / _BEATS_PER_TIMEOUT:
            return True
        wrote = self._write(lambda db: beat(db, self.name, trains=self._trains))
        self._beaten_at = time.monotonic()
        return wrote

    def end(self, end: analyses.WorkerEnd) -> None:
        self._write(lambda db: strike(db, self.name, end))

    def _write(self, change: Callable[[Db], None]) -> bool:
        try:
            with self._lab.session() as db:
                change(db)
        except DBAPIError as error:
            log.warning("The roster of workers cannot be written: %s", error.orig)
            return False
        return True


def beat(db: Db, name: str, *, trains: bool = False) -> None:
    """Also puts back a worker that was given up for dead."""
    seen = sql.update(Worker).where(Worker.name == name).values(seen_at_s=_clock_s(db))
    if db.scalar(seen.returning(Worker.id), execution_options={"synchronize_session": False}) is None:
        db.execute(sql.insert(Worker).values(name=name, seen_at_s=_clock_s(db), trains=trains))
    db.commit()


def strike(db: Db, name: str, end: analyses.WorkerEnd) -> None:
    analyses.release(db, name, end)
    db.execute(sql.delete(Worker).where(Worker.name == name))
    db.commit()


def listed(db: Db) -> set[str]:
    return set(db.scalars(sql.select(Worker.name)))


def alive(db: Db, *, trains: bool = False) -> set[str]:
    """Those that analyse, or those that fine-tune."""
    return set(db.scalars(sql.select(Worker.name).filter_by(trains=trains))) - silent(db)


def silent(db: Db) -> set[str]:
    overdue = Worker.seen_at_s < _clock_s(db) - db.lab.settings.worker_timeout_s
    return set(db.scalars(sql.select(Worker.name).where(overdue)))


def _clock_s(db: Db) -> sql.ColumnElement[float]:
    """The database's, since those of the workers' machines may disagree."""
    if db.lab.engine.dialect.name == "sqlite":
        return sql.func.julianday("now", type_=sql.Double) * 86_400
    return sql.cast(sql.extract("epoch", sql.func.clock_timestamp()), sql.Double)
