"""Trains a draft's networks further, each in its share of the time."""

from collections.abc import Sequence

import torch

from nanometrologia.training import networks
from nanometrologia.training.corpus import stream
from nanometrologia.training.detector import detector_inputs, detector_loss
from nanometrologia.training.export import export_detector, export_int8, restore
from nanometrologia.training.segmenter import segmenter_inputs, segmenter_loss
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.training.tuning.descent import tune
from nanometrologia.training.tuning.draft import Draft
from nanometrologia.training.tuning.ensemble import tuned_classifiers
from nanometrologia.training.tuning.forms import Ensemble
from nanometrologia.training.tuning.material import gather
from nanometrologia.validation import LabelledImage

SHARES = {
    "Preparing the examples": 10,
    "Training the detector": 36,
    "Training the UNets": 23,
    "Outlining for the classifiers": 6,
    "Training the classifiers": 25,
}
DETECTOR_BATCH, DETECTOR_LEARNING_RATE = 4, 2e-4
UNET_BATCH, UNET_LEARNING_RATE = 32, 5e-4
MOST_STEPS_PER_OUTLINE = {"detector": 4, "unet": 2, "classifier": 0.5}
"""Beyond these a network would only learn the images by heart, so a fast computer ends early."""


def retrain(
    draft: Draft, images: Sequence[LabelledImage], ensemble: Ensemble, seed: int, stage: Stage, threads: int
) -> tuple[int, dict[str, int]]:
    """Return how many of the first `images` were used, and the steps that each network took."""
    torch.set_num_threads(threads)
    manifest, rng = draft.manifest, stream(seed, "tuning", 0)
    stages = (part.called(name) for name, part in zip(SHARES, stage.split(list(SHARES.values())), strict=True))
    steps = dict.fromkeys([manifest.detector, *manifest.unets, *manifest.classifiers], 0)

    material = gather(images, seed, next(stages))
    corpus, outlines = material.corpus(), sum(len(example.outlines) for example in material.real)
    most = {kind: max(1, round(each * outlines)) for kind, each in MOST_STEPS_PER_OUTLINE.items()}

    path, shares = draft.folder / manifest.detector, next(stages).shares_done(most["detector"])
    detector = restore(networks.detector(), path)
    steps[path.name] = tune(detector, detector_loss(corpus, DETECTOR_BATCH), rng, DETECTOR_LEARNING_RATE, shares)
    export_detector(detector, detector_inputs(corpus, rng), path)

    for name, part in zip(manifest.unets, next(stages).turns([1] * len(manifest.unets)), strict=False):
        unet, shares = restore(networks.Segmenter(), draft.folder / name), part.shares_done(most["unet"])
        steps[name] = tune(unet, segmenter_loss(corpus, UNET_BATCH), rng, UNET_LEARNING_RATE, shares)
        export_int8(unet, segmenter_inputs(corpus, rng), draft.folder / name)

    pack = draft.pack(threads)
    crops = material.crops(rng, pack.detector, pack.unets[0], next(stages))
    typical = crops.typical_inputs(rng)
    starts = [restore(networks.Classifier(), draft.folder / name) for name in manifest.classifiers]
    members = tuned_classifiers(starts, ensemble, crops, rng, next(stages), most["classifier"])
    for name, (classifier, steps[name]) in zip(manifest.classifiers, members, strict=False):
        export_int8(classifier, typical, draft.folder / name)
    return len(material.real), steps
