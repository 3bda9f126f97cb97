"""Reviewed images: a person has checked every outline and class of each, so that a model can learn from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np
import sqlalchemy as sql

from nanometrologia import exports
from nanometrologia.lab import audit, images, samples
from nanometrologia.lab.editing.state import output_of, state_of
from nanometrologia.lab.errors import NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Image, Sample

if TYPE_CHECKING:
    from nanometrologia.validation import LabelledImage

_USABLE = Image.reviewed_by.is_not(None) & ~Image.excluded & ~Image.outlines_outdated


def mark(db: Db, image: Image, reviewed: bool) -> None:
    """No report shows the mark, so an approved sample stays approved. New outlines clear it."""
    images.hold(db, image)
    if reviewed:
        output_of(db, image)
        if image.outlines_outdated or image.status in ("queued", "outlining"):
            raise NotReady(f"{image.name} is to get new outlines. Review it once they are there.")
    if reviewed != bool(image.reviewed_by):
        image.reviewed_by = db.author if reviewed else None
        audit.record(db, "marked_reviewed" if reviewed else "unmarked_reviewed", "", image)
    db.commit()


def reviewed_images(
    db: Db, sample_ids: Sequence[int] | None = None, *, among: Sequence[int] | None = None
) -> list[Image]:
    """Of these samples, or of all, but for excluded images. `among` has images' ids.

    A page that is in several samples comes once, or a model could be scored on what it has learned from.
    """
    wanted: list[sql.ColumnElement[bool]] = [_USABLE]
    if sample_ids is not None:
        wanted.append(Image.sample_id.in_([samples.find(db, sample_id).id for sample_id in set(sample_ids)]))
    if among is not None:
        wanted.append(Image.id.in_(among))
    newest_last = db.scalars(sql.select(Image).where(*wanted).order_by(Image.id))
    pages = {(image.checksum, image.page): image for image in newest_last}
    return [pages[key] for key in sorted(pages)]


def by_sample(db: Db) -> Sequence[sql.RowMapping]:
    """The `id` and `name` of each sample that has some, with their numbers of `images` and `particles`."""
    counts = sql.func.count().label("images"), sql.func.sum(Image.particle_count).label("particles")
    rows = sql.select(Sample.id, Sample.name, *counts).join(Image).where(_USABLE).group_by(Sample.id)
    return db.execute(rows.order_by(Sample.id.desc())).mappings().all()


def labelled_images(db: Db, reviewed: Sequence[Image]) -> list["LabelledImage"]:
    """With their outlines and classes as they now stand, and with their excluded regions as overlay."""
    from nanometrologia.validation import LabelledImage  # slow to import, and the server never needs it

    labelled = []
    for name, image in zip(exports.unique_names(image.name for image in reviewed), reviewed, strict=True):
        state, micrograph = state_of(db, image), replace(images.micrograph_of(db, image), name=name, scale=image.scale)
        if state.regions:
            overlay = np.zeros(micrograph.pixels.shape, np.uint8)
            for region in state.regions.values():
                cv2.fillPoly(overlay, [np.rint(region - 0.5).astype(np.int32)], 1)
            hidden = False if micrograph.overlay is None else micrograph.overlay
            micrograph = replace(micrograph, overlay=overlay.astype(bool) | hidden)
        particles = state.in_order()
        labelled.append(
            LabelledImage(micrograph, [p.outline for p in particles], [p.particle_class for p in particles])
        )
    return labelled
