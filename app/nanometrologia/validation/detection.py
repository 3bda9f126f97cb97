"""How many particles are found, and how closely they are outlined."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from nanometrologia.outlines import bounding_boxes
from nanometrologia.validation.classes import class_names, named
from nanometrologia.validation.matching import Matching, share
from nanometrologia.validation.scores import AveragePrecision, Found

_ZOOM = 4  # COCO compares masks, and whole pixels would blur the IoU of a small particle
_MOST_CELLS = 2**31  # COCO counts a mask's pixels in 32 bits


def found(dice: np.ndarray) -> Found:
    """From the Dice coefficient of each particle of a group, which is NaN for a missed one."""
    seen = dice[~np.isnan(dice)]
    return Found(
        reference=len(dice),
        found=len(seen),
        recall=share(len(seen), len(dice)),
        dice=share(seen.sum(), len(seen)),
        dice_sd=float(seen.std(ddof=1)) if len(seen) > 1 else None,
    )


def by_class(matchings: Sequence[Matching]) -> dict[str, Found]:
    names = class_names(matchings)
    dice, usable = np.concatenate([m.dice for m in matchings]), np.concatenate([m.usable for m in matchings])
    classes = np.array([named(name, names) if name else "" for m in matchings for name in m.classes], str)
    groups = {name: found(dice[classes == name]) for name in names if name in classes}
    return groups | {"usable": found(dice[usable]), "all": found(dice)}


def average_precisions(matchings: Sequence[Matching]) -> dict[str, AveragePrecision]:
    """COCO's, with all classes as one. Unusable fragments are its "crowds": they count neither for nor against."""
    if not any(matching.usable.any() for matching in matchings):
        return {}
    images: list[dict[str, int]] = []
    theirs: list[dict[str, Any]] = []
    ours: list[dict[str, Any]] = []
    for number, matching in enumerate(matchings, 1):
        height, width = matching.image.micrograph.pixels.shape
        zoom = min(_ZOOM, int((_MOST_CELLS / (height * width)) ** 0.5))
        images.append({"id": number, "width": zoom * width, "height": zoom * height})
        for outline, usable in zip(matching.outlines, matching.usable, strict=True):
            theirs.append(_annotation(len(theirs) + 1, number, zoom * outline, iscrowd=int(not usable)))
        for particle in compress(matching.particles, matching.offered):
            ours.append(_annotation(len(ours) + 1, number, zoom * particle.outline, score=float(particle.score)))
    sets = [COCO({"images": images, "annotations": each, "categories": [{"id": 1}]}) for each in (theirs, ours)]
    precisions = {}
    for name, kind in (("outlines", "segm"), ("boxes", "bbox")):
        evaluation = COCOeval_faster(*sets, kind)
        evaluation.params.maxDets = [len(ours) + 1]  # the usual 100 would leave most of a heap unfound
        evaluation.evaluate()
        evaluation.accumulate()
        at = evaluation.eval["precision"][:, :, 0, 0, 0].mean(axis=1)  # IoU of 0.5, 0.55 ... 0.95
        precisions[name] = AveragePrecision(map=at.mean(), ap50=at[0], ap75=at[5], ap90=at[8])
    return precisions


def _annotation(number: int, image: int, outline: np.ndarray, **extra: float) -> dict[str, Any]:
    left, top, right, bottom = bounding_boxes([outline])[0].tolist()
    box, area = [left, top, right - left, bottom - top], (right - left) * (bottom - top)
    shape = {"segmentation": [outline.ravel().tolist()], "bbox": box, "area": area}
    return {"id": number, "image_id": image, "category_id": 1, **shape, **extra}
