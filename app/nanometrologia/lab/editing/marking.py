"""Edits that leave every outline as it is drawn, and so need no network."""

import shapely

from nanometrologia.lab.editing import geometry
from nanometrologia.lab.editing import requests as kinds
from nanometrologia.lab.editing.log import UNTOUCHED, Effect, Override
from nanometrologia.lab.editing.state import State
from nanometrologia.lab.errors import Invalid, NotFound


def effect_of(state: State, request: kinds.Marking, frame: shapely.Polygon) -> tuple[Effect, str | None]:
    """With a notice, if something needed mending."""
    named = kinds.named_ids(request)

    def each(**changes: object) -> Effect:
        return Effect(particles={key: state.override(state.particle(key).id).but(**changes) for key in named})

    match request:
        case kinds.Delete():
            return each(deleted=True), None
        case kinds.SetClass():
            return each(assigned_class=request.particle_class, confirmed=False), None
        case kinds.SetScore():
            return each(score=request.score), None
        case kinds.SetMaterial():
            return each(material=request.material), None
        case kinds.Confirm():
            return Effect(particles={key: _confirmed(state, key) for key in named}), None
        case kinds.Restore():
            return Effect(particles=_restored(state, named)), None
        case kinds.RestoreAll():
            touched = {key: UNTOUCHED for key, override in state.overrides.items() if override != UNTOUCHED}
            regions = dict.fromkeys(state.regions)
            return Effect(particles=touched, regions=regions, excluded=False if state.excluded else None), None
        case kinds.ExcludeRegion():
            shape, notice = geometry.enclosed(request.outline, frame)
            outline = geometry.ring(shape).tolist()
            if len(outline) > kinds.MOST_POINTS:
                raise Invalid("The region has too many corners. Draw it again more simply.")
            return Effect(regions={state.revision + 1: outline}), notice
        case kinds.IncludeRegion():
            if request.region_id not in state.regions:
                raise NotFound(f"This image has no excluded region {request.region_id}. Reload the outlines.")
            return Effect(regions={request.region_id: None}), None
        case kinds.ExcludeImage() | kinds.IncludeImage():
            return Effect(excluded=isinstance(request, kinds.ExcludeImage)), None


def _confirmed(state: State, particle_id: int) -> Override:
    override, shown = state.override(particle_id), state.particle(particle_id).particle_class
    return override if override.assigned_class else override.but(assigned_class=shown, confirmed=True)


def _restored(state: State, named: list[int]) -> dict[int, Override]:
    """Bringing back one of the model's particles removes all that was made from it, and so on in turn."""
    restored: dict[int, Override] = {}
    originals: set[int] = set()
    for particle_id in named:
        override = state.override(particle_id)
        if particle_id in state.model or override.origins:
            originals.update(override.origins or [particle_id])
        elif override.deleted:
            restored[particle_id] = override.but(deleted=False)
        else:
            state.particle(particle_id)
            raise Invalid(
                f"A person drew particle {particle_id}, so the model has no outline of it. Delete it instead."
            )
    derived = {key: override for key, override in state.overrides.items() if override.origins and not override.deleted}
    while made_from_them := [key for key, override in derived.items() if not originals.isdisjoint(override.origins)]:
        for particle_id in made_from_them:
            originals.update(derived[particle_id].origins)
            restored[particle_id] = derived.pop(particle_id).but(deleted=True)
    return restored | dict.fromkeys(sorted(originals), UNTOUCHED)
