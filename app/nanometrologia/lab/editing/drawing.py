"""Edits that make outlines. Each new outline is classified and gets its uncertainty at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from nanometrologia.lab.editing import geometry
from nanometrologia.lab.editing import requests as kinds
from nanometrologia.lab.editing.log import Override
from nanometrologia.lab.editing.state import State
from nanometrologia.lab.errors import Invalid
from nanometrologia.micrograph import Micrograph
from nanometrologia.particles import Particle
from nanometrologia.pipeline import ModelPack, add_uncertainty, classify_outlines, outline_at
from nanometrologia.pipeline.view import view_of

SAME_PARTICLE_IOU = 0.7

_started_packs: set[str] = set()


def warm_up(micrograph: Micrograph, pack: ModelPack) -> None:
    """Prepare the image and start the networks, so that the first outline drawn on it waits for neither."""
    view_of(micrograph)
    if pack.checksum not in _started_packs:
        _started_packs.add(pack.checksum)
        square = np.add([(1.0, 1), (7, 1), (7, 7), (1, 7)], (micrograph.area.left, micrograph.area.top))
        add_uncertainty(micrograph, classify_outlines(micrograph, [square], pack), pack)


@dataclass
class Drawing:
    """What one edit does to `state`, as the entry that follows it."""

    state: State
    micrograph: Micrograph
    pack: ModelPack
    overrides: dict[int, Override] = field(default_factory=dict)
    notice: str | None = None
    _outlines: dict[int, np.ndarray] = field(default_factory=dict)

    def perform(self, request: kinds.Drawing) -> None:
        state, frame = self.state, shapely.box(0, 0, *self.micrograph.pixels.shape[::-1])
        named = [state.particle(particle_id) for particle_id in kinds.named_ids(request)]
        match request:
            case kinds.AddAt():
                self._require_in_area(shapely.Point(request.point), "That point")
                self._add_seen(outline_at(self.micrograph, self.pack, point=request.point), frame)
            case kinds.AddInBox():
                self._require_in_area(box := shapely.box(*request.box), "That box")
                if box.intersection(self._area()).area < geometry.SMALLEST_AREA_PX2:
                    raise Invalid("The box is too small. Drag it around the whole particle.")
                self._add_seen(outline_at(self.micrograph, self.pack, box=request.box), frame)
            case kinds.Draw():
                shape, self.notice = geometry.enclosed(request.outline, frame)
                self._add(shape)
            case kinds.Reshape():
                shape, self.notice = geometry.enclosed(request.outline, frame)
                self._reshape(named[0], shape)
            case kinds.Brush():
                paint = geometry.stroke(request.stroke, request.radius)
                if named:
                    self._reshape(named[0], geometry.brushed(named[0].outline, paint, frame))
                else:
                    self._add(geometry.brushed(None, paint, frame))
            case kinds.Erase():
                self._erase(named, geometry.stroke(request.stroke, request.radius))
            case kinds.Split():
                self._replace(named, geometry.split(named[0].outline, request.cut))
            case kinds.Merge():
                if len(named) < 2:
                    raise Invalid("Merging needs at least two particles. Select another.")
                self._replace(named, [geometry.merged([particle.outline for particle in named])])

    def particles(self) -> list[Particle]:
        """`Edit.drawn`."""
        if not self._outlines:
            return []
        old = self.state.particles
        beside = [particle for key, particle in old.items() if key not in self.overrides]
        classified = classify_outlines(self.micrograph, list(self._outlines.values()), self.pack, beside)
        numbered = [
            replace(particle, id=key, score=old[key].score if key in old else particle.score)
            for key, particle in zip(self._outlines, classified, strict=True)
        ]
        return add_uncertainty(self.micrograph, numbered, self.pack)

    def _area(self) -> shapely.Polygon:
        area = self.micrograph.area
        return shapely.box(area.left, area.top, area.right, area.bottom)

    def _require_in_area(self, shape: shapely.Geometry, what: str) -> None:
        if not self._area().intersects(shape):
            raise Invalid(f"{what} is outside the analysed area. Enlarge the area first.")

    def _add_seen(self, seen: Particle | None, frame: shapely.Polygon) -> None:
        if seen is None:
            raise Invalid("The model sees no particle there. Drag a box around it, or draw it.")
        shape, _ = geometry.enclosed(seen.outline, frame)
        present = list(self.state.particles.values())
        first_vertices = np.array([particle.outline[0] for particle in present]).reshape(-1, 2)
        near = np.abs(first_vertices - seen.outline[0]).max(axis=1) < 2 * np.ptp(seen.outline, axis=0).max()
        for index in np.flatnonzero(near):
            other = geometry.shape_of(present[index].outline)
            shared = shape.intersection(other).area
            if shared > SAME_PARTICLE_IOU * (shape.area + other.area - shared):
                raise Invalid(f"That particle is already outlined, as number {present[index].id}.")
        self._add(shape)

    def _add(self, shape: shapely.Polygon, origins: tuple[int, ...] = ()) -> None:
        particle_id = max(self.state.next_id(), max(self.overrides, default=0) + 1)
        self._draw(particle_id, shape, Override(origins=origins))

    def _reshape(self, particle: Particle, shape: shapely.Polygon) -> None:
        override = self.state.override(particle.id)
        if override.assigned_class == "discard":  # which was said of the old outline
            override = override.but(assigned_class=None, confirmed=False)
        self._draw(particle.id, shape, override)

    def _draw(self, particle_id: int, shape: shapely.Polygon, override: Override) -> None:
        self._require_in_area(shape, "The outline")
        self._outlines[particle_id] = geometry.ring(shape)
        self.overrides[particle_id] = override.but(drawn_in=self.state.revision + 1)

    def _replace(self, old: list[Particle], shapes: Iterable[shapely.Polygon]) -> None:
        origins: set[int] = set()
        for particle in old:
            override = self.state.override(particle.id)
            origins.update([particle.id] if particle.id in self.state.model else override.origins)
            self.overrides[particle.id] = override.but(deleted=True)
        for shape in shapes:
            self._add(shape, tuple(sorted(origins)))

    def _erase(self, named: list[Particle], paint: shapely.Geometry) -> None:
        shapely.prepare(paint)
        for particle in named:
            if (left := geometry.erased(particle.outline, paint)) is None:
                continue
            if len(kept := geometry.without_crumbs(left)) < len(left):
                self.notice = "A crumb that the eraser left was removed too."
            if len(kept) == 1:
                self._reshape(particle, kept[0])
            else:
                self._replace([particle], kept)
        if not self.overrides:
            raise Invalid(
                "The stroke crosses no selected outline, and a particle cannot have a hole. Start outside it."
            )
