"""What an editor needs to be in step with an image: all of its outlines, or those that changed since it last looked."""

import math
from datetime import datetime

import numpy as np
from pydantic import BaseModel, Field

from nanometrologia.lab.editing.log import Entry, stacks, undone_revisions
from nanometrologia.lab.editing.state import State, state_of
from nanometrologia.lab.installation import Db
from nanometrologia.lab.listing import image_result
from nanometrologia.lab.tables import Image, User
from nanometrologia.metrology import whole_outline
from nanometrologia.particles import Particle, ParticleClass


class Shape(BaseModel):
    id: int
    xy: list[float] = Field(description="x0, y0, x1, y1… in the file's pixels, rounded for display.")


class ShownParticle(Shape):
    particle_class: ParticleClass = Field(serialization_alias="class")
    score: float
    p_fully_imaged: float
    p_silica: float
    edited: bool
    reviewed: bool = Field(description="Whether a person chose or confirmed its class.")
    excluded: bool = Field(description="Whether its place or material keeps it out of the result, whatever its class.")
    whole_xy: list[float] | None = Field(description="For a masked or unusable one: with its hidden parts.")
    ecd_px: float
    u_rel: float | None = Field(description="The relative standard uncertainty of its ECD.")


class Changes(BaseModel):
    revision: int
    reload: bool = Field(description="Whether `particles` is the whole list, and not only those that changed.")
    particles: list[ShownParticle] = []
    removed: list[int] = []
    regions: list[Shape] = Field(default=[], description="All the excluded regions.")
    image_excluded: bool = False
    undo: str | None = Field(default=None, description="The kind of the edit that your undo would take back.")
    redo: str | None = None


class Saved(Changes):
    particle_ids: list[int] = Field(description="The particles that this edit made or changed, and that now exist.")
    notice: str | None = Field(description="What was repaired, or why an undo or redo was dropped.")


class LogEntry(BaseModel):
    revision: int
    kind: str
    particle_ids: list[int]
    user: str
    created_at: datetime
    undone: bool


def changes_since(db: Db, user: User, image: Image, since: int | None) -> Changes:
    if not image.has_outlines:
        return Changes(revision=image.revision, reload=True)
    state = state_of(db, image)
    effects = [entry.change.after for entry in state.log if since is not None and entry.revision > since]
    reload = since is None or not image.output_revision <= since <= state.revision or any(e.regions for e in effects)
    changed = set(state.particles) if reload else {key for effect in effects for key in effect.particles}
    done, undone = stacks(state.log, user.id)
    return Changes(
        revision=state.revision,
        reload=reload,
        particles=_shown(db, image, state, [key for key in changed if key in state.particles]),
        removed=sorted(key for key in changed if key not in state.particles),
        regions=[Shape(id=key, xy=_flat(outline)) for key, outline in state.regions.items()],
        image_excluded=state.excluded,
        undo=done[-1].kind if done else None,
        redo=undone[-1].kind if undone else None,
    )


def saved(db: Db, user: User, image: Image, entry: Entry, base_revision: int | None) -> Saved:
    changes = changes_since(db, user, image, entry.revision - 1 if base_revision is None else base_revision)
    present = state_of(db, image).particles
    touched = sorted(key for key in entry.change.after.particles if key in present)
    return Saved(**dict(changes), particle_ids=touched, notice=entry.change.notice)


def history(db: Db, image: Image) -> list[LogEntry]:
    """The newest first."""
    log = state_of(db, image).log if image.has_outlines else ()
    undone = undone_revisions(log)
    return [
        LogEntry(
            revision=entry.revision,
            kind=entry.kind,
            particle_ids=sorted(entry.change.after.particles),
            user=entry.author,
            created_at=entry.created_at,
            undone=entry.revision in undone,
        )
        for entry in reversed(log)
    ]


def _shown(db: Db, image: Image, state: State, particle_ids: list[int]) -> list[ShownParticle]:
    if not particle_ids:
        return []
    result = image_result(db, image, excluded=False, accepted=True)
    scale = result.images[0].scale
    return [
        ShownParticle(
            id=row["id"],
            xy=_flat(state.particles[row["id"]].outline),
            whole_xy=None if row["whole_ecd_nm"] is None else _whole(state.particles[row["id"]]),
            particle_class=row["class"],
            score=row["score"],
            p_fully_imaged=row["p_fully_imaged"],
            p_silica=row["p_silica"],
            edited=row["edited"],
            reviewed=state.particles[row["id"]].assigned_class is not None,
            excluded=row["status"] in ("outside_area", "excluded_region", "cut_by_frame", "silica"),
            ecd_px=row["ecd_nm"] / math.sqrt(scale.x_nm * scale.y_nm),
            u_rel=row["u_ecd_nm"] and row["u_ecd_nm"] / row["ecd_nm"],
        )
        for row in result.particle_rows(np.flatnonzero(np.isin(result.particle_columns["id"], particle_ids)))
    ]


def _whole(particle: Particle) -> list[float] | None:
    return None if (whole := whole_outline(particle)) is None else _flat(whole)


def _flat(outline: np.ndarray) -> list[float]:
    return outline.round(2).ravel().tolist()
