"""Adding to an image's log: each entry once, and never over a change that its author has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import shapely

from nanometrologia.lab import audit, images, packs
from nanometrologia.lab.editing import marking, requests
from nanometrologia.lab.editing.drawing import Drawing
from nanometrologia.lab.editing.log import Change, Effect, Entry, stacks
from nanometrologia.lab.editing.state import State, row_of, state_of
from nanometrologia.lab.errors import Conflict, NothingToRedo, NothingToUndo
from nanometrologia.lab.installation import Db
from nanometrologia.lab.packing import pack_particles
from nanometrologia.lab.tables import Edit, Image, User, now


@dataclass(frozen=True)
class _Draft:
    change: Change
    drawn: bytes | None = None


def edit(db: Db, user: User, image: Image, request: requests.Drawing | requests.Marking) -> Entry:
    def draft(state: State) -> _Draft:
        named = requests.named_ids(request)
        if named and request.base_revision is not None and request.base_revision < image.outlined_revision:
            raise Conflict(f"{image.name} has been analysed again since you loaded it. Check the new outlines first.")
        _refuse_if_changed(state, request, Effect(particles={key: state.override(key) for key in named}))
        drawn = None
        if isinstance(request, requests.Drawing):
            drawing = Drawing(state, images.micrograph_of(db, image), packs.for_image(db, image))
            drawing.perform(request)
            effect, notice = Effect(particles=drawing.overrides), drawing.notice
            drawn = pack_particles(drawing.particles())
            if drawing.pack.checksum != image.model_checksum:
                used = f"{drawing.pack.name} ({drawing.pack.checksum[:8]})"
                other = f"Classified by the pack {used}, since the one that analysed this image is not installed."
                notice = " ".join(filter(None, [notice, other]))
        else:
            effect, notice = marking.effect_of(state, request, shapely.box(0, 0, image.width, image.height))
        _refuse_if_changed(state, request, effect)
        return _Draft(Change(before=state.present(effect), after=effect, notice=notice), drawn)

    return _append(db, user, image, request.kind, request, draft)


def step(db: Db, user: User, image: Image, kind: Literal["undo", "redo"], request: requests.Step) -> Entry:
    """Undo or redo this person's own last edit, unless someone else has built on it."""

    def draft(state: State) -> _Draft:
        done, undone = stacks(state.log, user.id)
        if kind == "undo" and not done:
            raise NothingToUndo(f"You have no edit to undo on {image.name}.")
        if kind == "redo" and not undone:
            raise NothingToRedo(f"You have no undone edit to redo on {image.name}.")
        target = done[-1] if kind == "undo" else undone[-1]
        expected, wanted = target.change.before, target.change.after
        if kind == "undo":
            expected, wanted = wanted, expected
        if state.present(expected) == expected:
            return _Draft(Change(before=expected, after=wanted, target=target.revision))
        since = [one for one in state.log if one.revision > target.revision and one.change.after.overlaps(expected)]
        # The person's own later edit stands in the way when someone else kept that one from being undone.
        last = ([entry for entry in since if entry.user_id != user.id] or since)[-1]
        notice = f"{_who_and_when(last)}, so your {target.kind.replace('_', ' ')} was not {kind}ne."
        return _Draft(Change(target=target.revision, notice=notice))

    return _append(db, user, image, kind, request, draft)


def _append(
    db: Db, user: User, image: Image, kind: str, request: requests.Step, draft: Callable[[State], _Draft]
) -> Entry:
    """The slow part runs outside the lock, and again if the image has moved on meanwhile."""
    sent = request.model_dump(mode="json", exclude={"base_revision", "key"})
    while True:
        state = state_of(db, image)
        if request.key and (saved := next((entry for entry in state.log if entry.key == request.key), None)):
            if (saved.kind, saved.user_id) != (kind, user.id) or row_of(db, image, saved.revision).request != sent:
                raise Conflict(f"The key {request.key} belongs to another edit. Give each edit its own.")
            return saved
        made = draft(state)
        entry = Entry(state.revision + 1, user.id, user.name, request.key, kind, now(), made.change)
        row = Edit(**vars(entry) | {"change": made.change.model_dump(mode="json", exclude_defaults=True)})
        row.image_id, row.request, row.drawn = image.id, sent, made.drawn
        following = state.after([entry], partial(_drawn_in, db, image, row))
        images.lock(db, image)
        if image.revision == state.revision:
            db.add(row)
            audit.record(db, "edited", entry.in_words(), image, author=entry.author, at=entry.created_at)
            image.revision, image.excluded = entry.revision, following.excluded
            image.particle_count = len(following.particles)
            db.commit()
            return entry
        db.rollback()


def _drawn_in(db: Db, image: Image, unsaved: Edit, revision: int) -> bytes | None:
    return (unsaved if revision == unsaved.revision else row_of(db, image, revision)).drawn


def _refuse_if_changed(state: State, request: requests.Step, effect: Effect) -> None:
    if request.base_revision is None:
        return
    editor, colon, _ = (request.key or "").partition(":")
    for entry in reversed(state.log):
        if entry.revision <= request.base_revision:
            return
        own = colon and (entry.key or "").startswith(editor + colon)
        if not own and entry.change.after.overlaps(effect):
            raise Conflict(f"{_who_and_when(entry)}, after you loaded it. Your edit was not applied: check it first.")


def _who_and_when(entry: Entry) -> str:
    what = "this particle" if entry.change.after.particles else "this exclusion"
    return f"{entry.author} changed {what} at {entry.created_at:%H:%M} UTC ({entry.kind.replace('_', ' ')})"
