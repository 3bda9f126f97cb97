"""What an entry of the log records: not the gesture but its effect, so that replaying needs no geometry or network."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab.editing.requests import Id, Material, Path
from nanometrologia.lab.tables import Edit
from nanometrologia.particles import ParticleClass

_MOST_NAMED = 20
_VERBS = {"add_at": "Add", "add_in_box": "Add"}


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Override(_Record):
    """All that people have said about one particle. Whatever is unset comes from the model."""

    deleted: bool = False
    drawn_in: int | None = None
    """The revision of the entry that holds the particle's outline."""
    origins: tuple[Id, ...] = ()
    """The model's particles of which it is a piece or a merge."""
    assigned_class: ParticleClass | None = None
    confirmed: bool = False
    """The assigned class is the one that the model gave."""
    score: float | None = Field(default=None, ge=0, le=1)
    material: Material | None = None

    def but(self, **changes: object) -> "Override":
        return self.model_copy(update=changes)


UNTOUCHED = Override()


class Effect(_Record):
    """New values for some of an image's particles, regions and its exclusion."""

    particles: dict[Id, Override] = {}
    regions: dict[Id, Path | None] = {}
    excluded: bool | None = None

    def overlaps(self, other: "Effect") -> bool:
        return (
            not self.particles.keys().isdisjoint(other.particles)
            or not self.regions.keys().isdisjoint(other.regions)
            or (self.excluded is not None and other.excluded is not None)
        )


class Change(_Record):
    """`Edit.change`."""

    before: Effect = Effect()
    after: Effect = Effect()
    target: int | None = None
    """For an undo or a redo, the revision of the edit that it is about."""
    notice: str | None = None


@dataclass(frozen=True)
class Entry:
    revision: int
    user_id: int | None
    author: str
    key: str | None
    kind: str
    created_at: datetime
    change: Change

    @classmethod
    def of(cls, row: Edit) -> "Entry":
        return cls(row.revision, row.user_id, row.author, row.key, row.kind, row.created_at, Change(**row.change))

    def in_words(self) -> str:
        """For the audit trail."""
        after, parts = self.change.after, [_VERBS.get(self.kind, self.kind.replace("_", " ").capitalize())]
        ids = sorted(after.particles)
        if self.kind in ("split", "merge"):
            gone, made = ([key for key in ids if after.particles[key].deleted == wanted] for wanted in (True, False))
            parts += [_named(gone), "into", _named(made)]
        elif ids:
            parts.append(_named(ids))
            if self.kind in ("set_class", "confirm"):
                parts.append("as " + ", ".join(sorted({str(one.assigned_class) for one in after.particles.values()})))
            elif self.kind == "set_score":
                parts.append(f"to {after.particles[ids[0]].score}")
            elif self.kind == "set_material":
                parts.append(f"as {after.particles[ids[0]].material}")
        return " ".join(parts) + (f" ({self.change.notice})" if self.change.notice else "")


def _named(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
    return f"particle{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:_MOST_NAMED]))}{more}"


def stacks(log: tuple[Entry, ...], user_id: int) -> tuple[list[Entry], list[Entry]]:
    """What this person can undo and redo, with the next one last."""
    done: list[Entry] = []
    undone: list[Entry] = []
    for entry in log:
        if entry.user_id != user_id:
            continue
        if entry.change.target is None:
            done.append(entry)
            undone.clear()
        else:
            source, destination = (done, undone) if entry.kind == "undo" else (undone, done)
            target = source.pop()
            if entry.change.notice is None:  # otherwise someone else's edit stood in the way, and the step is dropped
                destination.append(target)
    return done, undone


def undone_revisions(log: Sequence[Entry]) -> set[int]:
    last_step = {entry.change.target: entry.kind for entry in log if entry.change.target and not entry.change.notice}
    return {revision for revision, kind in last_step.items() if kind == "undo"}
