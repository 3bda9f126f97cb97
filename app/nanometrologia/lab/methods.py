"""Named methods that a laboratory reuses."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from nanometrologia.lab import audit
from nanometrologia.lab.errors import Conflict, NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import SavedMethod
from nanometrologia.metrology import Method


def find(db: Db, method_id: int) -> SavedMethod:
    if saved := db.get(SavedMethod, method_id):
        return saved
    raise NotFound(f"There is no method {method_id}. It may have been deleted: choose another.")


def all_by_name(db: Db) -> Sequence[SavedMethod]:
    return db.scalars(select(SavedMethod).order_by(SavedMethod.name)).all()


def save(db: Db, saved: SavedMethod, name: str, method: Method) -> SavedMethod:
    before = {"name": saved.name or name} | (saved.method or Method().model_dump(mode="json"))
    saved.name, saved.method = name, method.model_dump(mode="json")
    changes = audit.differences(before, {"name": name} | saved.method)
    audit.record(db, "method_saved", name + (changes and f": {changes}"))
    db.add(saved)
    try:
        db.commit()
    except IntegrityError:
        db.rollback()
        raise Conflict(f"There is already a method called {name}. Choose another name.") from None
    return saved


def delete(db: Db, saved: SavedMethod) -> None:
    audit.record(db, "method_deleted", saved.name)
    db.delete(saved)
    db.commit()
