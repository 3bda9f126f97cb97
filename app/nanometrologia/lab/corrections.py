"""A person's word on an image's scale, its analysed area, and whether it counts although it is unfamiliar."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace

from nanometrologia.lab import analyses, audit, images
from nanometrologia.lab.errors import Conflict, Invalid
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Image, User
from nanometrologia.metrology import UNLIKENESS_LABELS
from nanometrologia.micrograph import Area, Scale, check_area, check_scale, parse_length_nm

SHORTEST_BAR_PX = 10


def typed_scale(user: User, pixel_size: str, pixel_size_y: str | None = None) -> Scale:
    x_nm = parse_length_nm(pixel_size)
    scale = Scale(x_nm, parse_length_nm(pixel_size_y) if pixel_size_y else x_nm, f"entered by {user.name}")
    check_scale(scale)
    return scale


def scale_from_bar(user: User, image: Image, start: Sequence[float], end: Sequence[float], length: str) -> Scale:
    """One line cannot tell the pixels' shape, so it stays what the image had."""
    length_nm = parse_length_nm(length, default_unit=None)
    if (length_px := math.dist(start, end)) < SHORTEST_BAR_PX:
        raise Invalid(f"The line is under {SHORTEST_BAR_PX} px long. Draw it along the whole scale bar.")
    aspect = image.scale.y_nm / image.scale.x_nm if image.scale else 1.0
    x_nm = length_nm / math.hypot(end[0] - start[0], (end[1] - start[1]) * aspect)
    source = f"scale bar of {length_nm:g} nm over {length_px:.1f} px, measured by {user.name}"
    scale = Scale(x_nm, x_nm * aspect, source)
    check_scale(scale)
    return scale


def set_scale(db: Db, image: Image, scale: Scale | None, also: Sequence[int] = ()) -> list[Image]:
    """None goes back to what the file states. Particles are kept in pixels, so nothing is analysed again."""
    images.lock(db, image)
    images.area_of(image)
    in_sample = {other.id: other for other in images.of_sample(db, image.sample_id)}
    if strangers := set(also) - set(in_sample):
        raise Invalid(f"Image {min(strangers)} is not in the same sample as {image.name}. No scale was changed.")
    others = [other for other_id, other in in_sample.items() if other_id in also and other is not image and other.area]
    borrowed = scale and replace(scale, source=f"{scale.source} on {image.name}")
    if any([correct_scale(db, image, scale), *(correct_scale(db, other, borrowed) for other in others)]):
        db.commit()
    else:
        db.rollback()
    return [image, *others]


def correct_scale(db: Db, image: Image, scale: Scale | None) -> bool:
    """Whether that changed anything. Call under the lock; does not commit."""
    before = image.scale
    image.corrected_scale = asdict(scale) if scale else None
    if image.scale != before:
        audit.record(db, "scale_changed", f"{scale_in_words(before)} → {scale_in_words(image.scale)}", image)
    return image.scale != before


def scale_in_words(scale: Scale | None) -> str:
    if scale is None:
        return "no scale"
    return " × ".join(dict.fromkeys(f"{nm:.6g}" for nm in (scale.x_nm, scale.y_nm))) + f" nm/px ({scale.source})"


def _area_in_words(area: Area) -> str:
    return f"x {area.left} to {area.right}, y {area.top} to {area.bottom} ({area.source})"


def set_area(db: Db, image: Image, area: Area | None) -> None:
    """None goes back to what was read from the file."""
    images.lock(db, image)
    before = images.area_of(image)
    if area:
        check_area(area, image.width, image.height)
    image.corrected_area = asdict(area) if area else None
    if (after := images.area_of(image)) == before:
        db.rollback()
        return
    audit.record(db, "area_changed", f"{_area_in_words(before)} → {_area_in_words(after)}", image)
    if after.slices != before.slices:
        analyses.replace_outlines(db, image)
    db.commit()


def set_accepted(db: Db, image: Image, accepted: bool) -> None:
    """Let an image that is unlike the training data count, or hold it out again."""
    images.lock(db, image)
    if accepted == bool(image.accepted_by):
        db.rollback()
        return
    if not image.unlike:
        raise Conflict(f"{image.name} is not held out of the result, so there is nothing to accept.")
    image.accepted_by = db.author if accepted else None
    audit.record(db, "image_accepted" if accepted else "acceptance_withdrawn", UNLIKENESS_LABELS[image.unlike], image)
    db.commit()
