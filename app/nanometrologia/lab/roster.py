"""Which workers are alive. A job whose worker is not on the roster is free for another to take over."""

import sqlalchemy as sql

from nanometrologia.lab import analyses
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Worker


def beat(db: Db, name: str) -> None:
    """Also puts back a worker that was given up for dead."""
    seen = sql.update(Worker).where(Worker.name == name).values(seen_at_s=_clock_s(db))
    if db.scalar(seen.returning(Worker.id), execution_options={"synchronize_session": False}) is None:
        db.execute(sql.insert(Worker).values(name=name, seen_at_s=_clock_s(db)))
    db.commit()


def strike(db: Db, name: str, end: analyses.WorkerEnd) -> None:
    analyses.release(db, name, end)
    db.execute(sql.delete(Worker).where(Worker.name == name))
    db.commit()


def listed(db: Db) -> set[str]:
    return set(db.scalars(sql.select(Worker.name)))


def silent(db: Db) -> set[str]:
    overdue = Worker.seen_at_s < _clock_s(db) - db.lab.settings.worker_timeout_s
    return set(db.scalars(sql.select(Worker.name).where(overdue)))


def _clock_s(db: Db) -> sql.ColumnElement[float]:
    """The database's, since those of the workers' machines may disagree."""
    if db.lab.engine.dialect.name == "sqlite":
        return sql.func.julianday("now", type_=sql.Double) * 86_400
    return sql.cast(sql.extract("epoch", sql.func.clock_timestamp()), sql.Double)
