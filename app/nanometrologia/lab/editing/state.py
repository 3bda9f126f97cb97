"""An image's particles as they now stand: the model's output with the log replayed over it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import sqlalchemy as sql

from nanometrologia.lab import images
from nanometrologia.lab.cache import Cache
from nanometrologia.lab.editing.log import UNTOUCHED, Effect, Entry, Override
from nanometrologia.lab.errors import NotFound, NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.packing import unpack_particles
from nanometrologia.lab.tables import Edit, Image, Output
from nanometrologia.particles import Particle


@dataclass(frozen=True, eq=False)
class State:
    """Never changed once made, so that threads can share it."""

    revision: int = 0
    model: dict[int, Particle] = field(default_factory=dict)
    log: tuple[Entry, ...] = ()
    overrides: dict[int, Override] = field(default_factory=dict)
    """Has every id that the log mentions."""
    drawn: dict[int, Particle] = field(default_factory=dict)
    """The particle that each override's `drawn_in` points at."""
    regions: dict[int, np.ndarray] = field(default_factory=dict)
    excluded: bool = False
    particles: dict[int, Particle] = field(default_factory=dict)

    def in_order(self) -> list[Particle]:
        return [self.particles[particle_id] for particle_id in sorted(self.particles)]

    def particle(self, particle_id: int) -> Particle:
        if particle_id not in self.particles:
            raise NotFound(f"This image has no particle {particle_id}. It may have been deleted: reload the outlines.")
        return self.particles[particle_id]

    def override(self, particle_id: int) -> Override:
        return self.overrides.get(particle_id, UNTOUCHED)

    def next_id(self) -> int:
        return max(max(self.model, default=0), max(self.overrides, default=0)) + 1

    def present(self, effect: Effect) -> Effect:
        """The values that this effect would replace."""
        return Effect(
            particles={particle_id: self.override(particle_id) for particle_id in effect.particles},
            regions={key: self.regions[key].tolist() if key in self.regions else None for key in effect.regions},
            excluded=None if effect.excluded is None else self.excluded,
        )

    def over(self, model: Sequence[Particle]) -> "State":
        """The same edits over another output."""
        by_id = {particle.id: particle for particle in model}
        return replace(self, model=by_id, particles=by_id)._overridden(self.overrides)

    def after(self, entries: Sequence[Entry], drawn_in: Callable[[int], bytes | None]) -> "State":
        """`drawn_in` gives `Edit.drawn` for a revision."""
        changed: dict[int, Override] = {}
        regions, excluded = dict(self.regions), self.excluded
        for entry in entries:
            effect = entry.change.after
            changed |= effect.particles
            for region_id, outline in effect.regions.items():
                regions.pop(region_id, None)
                if outline:
                    regions[region_id] = np.array(outline)
            excluded = excluded if effect.excluded is None else effect.excluded
        unpacked = cache(lambda revision: {p.id: p for p in unpack_particles(drawn_in(revision) or b"")})
        drawn = {
            particle_id: unpacked(override.drawn_in)[particle_id]
            for particle_id, override in changed.items()
            if override.drawn_in and override.drawn_in != self.override(particle_id).drawn_in
        }
        return replace(
            self,
            log=(*self.log, *entries),
            overrides=self.overrides | changed,
            drawn=self.drawn | drawn,
            regions=regions,
            excluded=excluded,
        )._overridden(changed)

    def _overridden(self, particle_ids: Iterable[int]) -> "State":
        particles = dict(self.particles)
        for particle_id in particle_ids:
            override = self.overrides[particle_id]
            base = self.drawn[particle_id] if override.drawn_in else self.model.get(particle_id)
            if base is None or override.deleted:
                particles.pop(particle_id, None)
                continue
            reclassed = override.assigned_class is not None and not override.confirmed
            particles[particle_id] = replace(
                base,
                score=base.score if override.score is None else override.score,
                assigned_class=override.assigned_class,
                edited=bool(override.drawn_in or override.material) or override.score is not None or reclassed,
                p_silica=float(override.material == "silica") if override.material else base.p_silica,
            )
        return replace(self, particles=particles)


def output_of(db: Db, image: Image) -> Output:
    if not image.has_outlines:
        images.area_of(image)
        advice = "Retry its analysis." if image.status in ("failed", "cancelled") else "Wait for its analysis."
        raise NotReady(f"{image.name} has no outlines yet. {advice}")
    output = db.scalar(sql.select(Output).filter_by(image_id=image.id, revision=image.outlined_revision))
    if output is None:
        raise NotFound(f"{image.name} has just been deleted.")
    return output


def row_of(db: Db, image: Image, revision: int) -> Edit:
    return db.scalars(sql.select(Edit).filter_by(image_id=image.id, revision=revision)).one()


def has_edits(db: Db, image: Image) -> bool:
    return db.scalar(sql.select(Edit.id).filter_by(image_id=image.id).limit(1)) is not None


def _states() -> Cache[State]:
    return Cache(capacity=50_000, size=lambda state: len(state.model) + len(state.overrides) + 10)


def state_of(db: Db, image: Image) -> State:
    """At the revision that `image` was read at."""
    revision = image.revision

    def make(held: State | None) -> State:
        state = held if held and held.revision < revision else State()
        if not image.has_outlines or state.revision < image.output_revision:
            state = state.over(unpack_particles(output_of(db, image).particles))
        rows = sql.select(Edit).where(Edit.image_id == image.id, Edit.revision.between(state.revision + 1, revision))
        entries = [Entry.of(row) for row in db.scalars(rows.order_by(Edit.revision))]
        return replace(state.after(entries, lambda made_in: row_of(db, image, made_in).drawn), revision=revision)

    return db.lab.cache(_states).get(image.id, revision, make)
