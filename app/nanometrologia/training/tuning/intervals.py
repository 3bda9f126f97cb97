"""Keeps a fine-tuned pack's stated uncertainty honest."""

import math
from collections.abc import Sequence
from dataclasses import replace

from nanometrologia.metrology import Validation
from nanometrologia.particles import Particle
from nanometrologia.pipeline import ModelPack
from nanometrologia.validation import LabelledImage, score

STEP = 1.25
LARGEST_U_REL = 0.2


def widened(images: Sequence[LabelledImage], found: Sequence[Sequence[Particle]], pack: ModelPack) -> Validation:
    """The pack's validation, with the outlines' shared uncertainty raised as far as the held-out images call for.

    It must hold their mean error of size, and bring the intervals' coverage within a standard error of 95 %. It is
    never lowered: a few images, whose outlines may be the networks' own, cannot show that a pack is surer.
    """
    scores = score(images, found, pack).scores
    enough = 0.95 - math.sqrt(0.95 * 0.05 / max(scores.by_class["usable"].found, 1))
    bias, u_rel = abs(scores.headline.ecd_bias_pct or 0) / 100, pack.validation.segmentation_u_rel
    while u_rel < LARGEST_U_REL:
        coverage = scores.headline.ecd_coverage_95
        if u_rel >= bias and (coverage is None or coverage >= enough):
            break
        u_rel = math.ceil(1000 * (bias if u_rel < bias else STEP * max(u_rel, 0.005))) / 1000
        validation = pack.validation.model_copy(update={"segmentation_u_rel": min(u_rel, 1.0)})
        pack = replace(pack, validation=validation)
        scores = score(images, found, pack).scores
    return pack.validation
