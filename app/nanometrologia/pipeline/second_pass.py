"""How sure the networks are of each particle: all members, blur and the learned error. No outline moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nanometrologia.metrology import measure_outlines
from nanometrologia.micrograph.model import Micrograph
from nanometrologia.outlines import simple_ring
from nanometrologia.particles import BLUR_WIDTHS_PX, FULLY_IMAGED, MEASURANDS, Evidence, Particle
from nanometrologia.pipeline.classify import CLASSIFIERS, frame, judge
from nanometrologia.pipeline.pack import ModelPack
from nanometrologia.pipeline.runtime import Network, in_batches
from nanometrologia.pipeline.segment import outlines_of, probability_maps
from nanometrologia.pipeline.view import View, hints_of, view_of

BATCH = 8
BLUR_CLASSIFIERS = 2
CLASSIFIED_WIDTHS = [0, 3, 6, 8]
"""Of `BLUR_WIDTHS_PX`. Interpolating the others errs much less than the classifiers differ."""
OWN_BLUR_PX = 1.0
"""A typical image's. Widths add in quadrature, so a slight further blur does next to nothing."""
LARGEST_LOG_CHANGE = 0.7
"""A particle that vanishes under blur, or for one member, counts as having shrunk by this much."""


@dataclass(frozen=True, eq=False)
class Examination:
    """The fields of `Evidence` that come straight from the UNets and classifiers, and the error network's input."""

    member_probabilities: np.ndarray
    members: np.ndarray
    blur: np.ndarray
    blur_fully_imaged: np.ndarray
    whole_outline: np.ndarray
    whole: np.ndarray
    features: np.ndarray


def add_uncertainty(micrograph: Micrograph, particles: list[Particle], pack: ModelPack) -> list[Particle]:
    """`particles` must have been classed by this pack, since its first classifiers are not asked again."""
    view, refined = view_of(micrograph), []
    for particle, seen in zip(particles, examine(view, pack, particles), strict=True):
        errors = pack.settings.error_scale * np.array(pack.variance(seen.features[None]), float)
        (mean, whole_mean), (sd, whole_sd) = errors.reshape(2, 2, len(MEASURANDS))
        whole = view.to_file(seen.whole_outline), seen.whole, whole_mean, whole_sd
        evidence = Evidence(seen.members, seen.blur, seen.blur_fully_imaged, mean, sd, *whole)
        refined.append(replace(particle, member_probabilities=seen.member_probabilities, evidence=evidence))
    return refined


def examine(view: View, pack: ModelPack, particles: Sequence[Particle]) -> list[Examination]:
    return in_batches(partial(_examine, view, pack), particles, BATCH, pack.threads)


def _examine(view: View, pack: ModelPack, particles: Sequence[Particle]) -> list[Examination]:
    count, widths = len(particles), len(BLUR_WIDTHS_PX)
    outlines = [view.from_file(particle.outline) for particle in particles]
    crops, masks = frame(view, outlines)
    hints = hints_of(crops)
    blurred = np.stack([crop.blurred(width) for crop in crops for width in BLUR_WIDTHS_PX])
    sharp = blurred[::widths]

    by_blur = probability_maps(pack.unets[0], blurred, hints.repeat(widths, axis=0))
    by_member = [probability_maps(unet, sharp, hints)[:, None] for unet in pack.unets[1:]]
    maps = np.concatenate([by_blur.reshape(count, widths, *by_blur.shape[1:]), *by_member], axis=1)
    of_members = [0, *range(widths, maps.shape[1])]
    visible, whole = maps[:, 0, 0], np.maximum(maps[:, of_members, 1].mean(axis=1), masks)

    in_crops = [(outline - crop.origin) / crop.step_px for outline, crop in zip(outlines, crops, strict=True)]
    completed = [own if new is None else new for new, own in zip(outlines_of(whole), in_crops, strict=True)]
    traced = outlines_of(maps[:, :, 0].reshape(-1, *masks.shape[1:]))
    variants = [traced[start : start + maps.shape[1]] for start in range(0, len(traced), maps.shape[1])]
    logs = _log_sizes([[one, other, *rest] for one, other, rest in zip(in_crops, completed, variants, strict=True)])
    own, whole_sizes, sizes = logs[:, 0], logs[:, 1] - logs[:, 0], logs[:, 2:]
    changes = np.clip(sizes - sizes[:, :1], -LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE)
    blur, members = changes[:, :widths], changes[:, of_members]

    probabilities = np.stack([particle.member_probabilities[:CLASSIFIERS] for particle in particles])
    if others := pack.classifiers[CLASSIFIERS:]:
        probabilities = np.hstack([probabilities, judge(others, sharp, masks)[0]])
    changes_of_class = _changes_of_class(pack.classifiers, blurred, masks, probabilities)

    area = masks.sum(axis=(1, 2)) + 1
    doubts = [
        np.abs(sizes[:, 0] - own)[:, :3],
        members.std(axis=1)[:, :5],
        np.abs(blur[:, [widths // 2, -2], 0]),
        (visible * (1 - visible)).sum(axis=(1, 2)) / area,
        np.maximum(whole - visible, 0).sum(axis=(1, 2)) / area,
        np.abs(visible - masks).sum(axis=(1, 2)) / area,
        probabilities.mean(axis=1),
        probabilities.std(axis=1).sum(axis=1),
        sharp.std(axis=(1, 2)),
        np.abs(sharp - blurred[widths // 2 :: widths]).mean(axis=(1, 2)),
    ]
    steps_px = [crop.step_px for crop in crops]
    features = np.column_stack([np.log(np.column_stack(doubts) + 0.002), np.log(steps_px), own]).astype(np.float32)
    whole_outlines = [simple_ring(crop.to_image(one).round(2)) for crop, one in zip(crops, completed, strict=True)]
    rows = zip(probabilities, members, blur, changes_of_class, whole_outlines, whole_sizes, features, strict=True)
    return [Examination(*row) for row in rows]


def _changes_of_class(
    classifiers: Sequence[Network], blurred: np.ndarray, masks: np.ndarray, when_sharp: np.ndarray
) -> list[np.ndarray]:
    """Each crop's `Evidence.blur_fully_imaged`."""
    softer = np.concatenate([blurred[width :: len(BLUR_WIDTHS_PX)] for width in CLASSIFIED_WIDTHS[1:]])
    under_blur, _ = judge(classifiers[:BLUR_CLASSIFIERS], softer, np.resize(masks, softer.shape))
    by_width = np.concatenate([when_sharp[:, :BLUR_CLASSIFIERS], under_blur])[..., : len(FULLY_IMAGED)]
    curves = by_width.sum(axis=2).mean(axis=1).reshape(-1, len(masks)).T
    total_px = np.hypot(BLUR_WIDTHS_PX, OWN_BLUR_PX)
    return [np.interp(total_px, total_px[CLASSIFIED_WIDTHS], curve - curve[0]) for curve in curves]


def _log_sizes(outlines: list[list[np.ndarray | None]]) -> np.ndarray:
    """(particles, outlines, measurands), measured in one call. Each particle's first outline is its own."""
    seen = np.array([[outline is not None for outline in row] for row in outlines])
    sizes = np.empty((*seen.shape, len(MEASURANDS)))
    sizes[seen] = np.log(measure_outlines([outline for row in outlines for outline in row if outline is not None]))
    return np.where(seen[..., None], sizes, sizes[:, :1] - LARGEST_LOG_CHANGE)
