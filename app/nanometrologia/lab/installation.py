"""One installation's database, files and caches, as one process sees them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from nanometrologia.lab import database
from nanometrologia.lab.cache import Cache, Value
from nanometrologia.lab.originals import Originals
from nanometrologia.settings import Settings

if TYPE_CHECKING:
    from nanometrologia.lab.jobs import Queue
    from nanometrologia.pipeline import ModelPack


class Lab:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = database.connect(settings)
        self.originals = Originals(database.data_dir(settings))
        self._caches: dict[Callable[[], Cache[Any]], Cache[Any]] = {}

    @classmethod
    def open(cls, settings: Settings) -> "Lab":
        """Create or migrate the tables first."""
        lab = cls(settings)
        database.migrate(lab.engine)
        return lab

    def session(self, author: str = "command line") -> "Db":
        return Db(self, author)

    def pack(self, folder: Path | None = None) -> "ModelPack":
        """The installation's own, unless `folder` names another."""
        from nanometrologia.pipeline import load_pack  # the commands for accounts and backups do without it

        return load_pack(folder or self.settings.model, self.settings.threads)

    def cache(self, kind: Callable[[], Cache[Value]]) -> Cache[Value]:
        """This installation's own cache of the kind that a module declares."""
        return self._caches.get(kind) or self._caches.setdefault(kind, kind())

    @cached_property
    def queue(self) -> "Queue":
        from nanometrologia.lab.jobs import Queue  # DBOS takes a second to import

        return Queue(self.engine)


class Db(Session):
    """A database session that knows its installation, and whom the audit trail should name for its changes.

    A function that writes also commits, unless it says not.
    """

    def __init__(self, lab: Lab, author: str) -> None:
        super().__init__(lab.engine, expire_on_commit=False)
        self.lab, self.author = lab, author

    def write_if_possible(self, update: Update) -> None:
        """For what only saves time later: a full disk must not stop anyone from reading."""
        try:
            self.execute(update, execution_options={"synchronize_session": False})
            self.commit()
        except OperationalError:
            self.rollback()
