"""Which of a laboratory's images are learned from, and which are held out to judge the result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.validation import LabelledImage

LEAST_TO_LEARN_FROM = 30
LEAST_TO_JUDGE_BY = 10
"""Outlines, in all the training images and in each held-out one."""
HOLD_OUT_EVERY = 5
MOST_HELD_OUT = 5


class CannotFinetune(NanoMetrologIAError):
    pass


@dataclass(frozen=True)
class Selection:
    training: list[LabelledImage]
    """Those with the most outlines come first."""
    held_out: list[LabelledImage]


def outline_count(image: LabelledImage) -> int:
    return sum(name != "discard" for name in image.classes)


def select(images: Sequence[LabelledImage], learned_before: Collection[str] = ()) -> Selection:
    """The choice follows the checksums, so it depends neither on the images' order nor on their names.

    An image whose checksum is in `learned_before` would flatter the scores, so it is the last to be held out.
    """
    distinct = {(image.micrograph.checksum, image.micrograph.page): image for image in images}
    ordered = [distinct[key] for key in sorted(distinct, key=lambda key: (key[0] in learned_before, key))]
    total = left = sum(map(outline_count, ordered))
    wanted = min(MOST_HELD_OUT, max(1, round(len(ordered) / HOLD_OUT_EVERY)))
    training: list[LabelledImage] = []
    held_out: list[LabelledImage] = []
    for image in ordered:
        count = outline_count(image)
        spared = count >= LEAST_TO_JUDGE_BY and left - count >= max(LEAST_TO_LEARN_FROM, total / 2)
        if spared and len(held_out) < wanted:
            held_out.append(image)
            left -= count
        else:
            training.append(image)
    if not held_out:
        raise CannotFinetune(
            f"There is too little to fine-tune on: {len(ordered)} distinct image(s) with {total} outline(s). It takes "
            f"{LEAST_TO_LEARN_FROM} outlines to learn from, and another image with at least {LEAST_TO_JUDGE_BY} to "
            "judge the result by. Outline more images."
        )
    return Selection(sorted(training, key=outline_count, reverse=True), held_out)


def check_images(images: Sequence[LabelledImage]) -> None:
    """Raise `CannotFinetune` if they are too few."""
    select(images)
