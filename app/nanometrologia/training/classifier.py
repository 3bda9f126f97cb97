"""What the classifiers learn from: the pipeline's own outlines, so that `discard` shows its real faults."""

from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import nn

from nanometrologia.particles import CLASSES
from nanometrologia.pipeline.classify import frame
from nanometrologia.pipeline.detect import detect
from nanometrologia.pipeline.first_pass import BATCH
from nanometrologia.pipeline.runtime import Network, in_batches
from nanometrologia.pipeline.segment import segment
from nanometrologia.pipeline.view import network_input
from nanometrologia.simulation.matching import LEAST_SOUND_IOU, best_matches, true_classes
from nanometrologia.training.augment import turn, vary_greys
from nanometrologia.training.corpus import Example
from nanometrologia.training.loop import Loss, tensor

MOST_PER_IMAGE = 90
LEAST_SCORE = 0.25
SOME_PARTICLE = len(CLASSES)
"""The label of a sound outline in a real image, which may be of any class but `discard`."""


@dataclass(frozen=True, eq=False)
class Harvest:
    greys: np.ndarray
    masks: np.ndarray
    labels: np.ndarray


def harvest(rng: np.random.Generator, examples: list[Example], detector: Network, unet: Network) -> Harvest:
    greys, masks, labels = [], [], []
    for example in track(examples, "Outlines for the classifiers"):
        view = example.view
        boxes = rng.permutation(detect(view, detector, LEAST_SCORE, threads=1))[:MOST_PER_IMAGE, :4]
        # A click or a hasty drag can give the UNet any box at all.
        centres = np.tile(rng.random((3, 2)) * view.pixels.shape[::-1], 2)
        boxes = np.concatenate([boxes, centres + np.outer(np.exp(rng.uniform(1.7, 4, 3)), (-1, -1, 1, 1))])
        found = in_batches(lambda some: segment(view, unet, some), list(boxes), BATCH, threads=1)  # noqa: B023
        outlines = [outline for outline in found if outline is not None]
        if example.truth is None:
            # The real sets leave some particles unlabelled, so a stray outline there proves nothing.
            _, ious = best_matches(outlines, example.outlines)
            known = np.flatnonzero(ious > 0.1)
            outlines = [outlines[index] for index in known]
            labels += np.where(ious[known] >= LEAST_SOUND_IOU, SOME_PARTICLE, CLASSES.index("discard")).tolist()
        else:
            labels += [CLASSES.index(name) for name in true_classes(outlines, example.truth)]
        if outlines:
            crops, inside = frame(view, outlines)
            greys.append(np.stack([crop.grey for crop in crops]).astype(np.float16))
            masks.append(np.rint(255 * inside).astype(np.uint8))
    return Harvest(np.concatenate(greys), np.concatenate(masks), np.array(labels))


def classifier_loss(crops: Harvest, batch: int) -> Loss:
    allowed = tensor(np.vstack([np.eye(len(CLASSES), dtype=bool), np.array(CLASSES) != "discard"]))

    def loss(network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        chosen = rng.integers(len(crops.labels), size=batch)
        greys, masks = crops.greys[chosen].astype(np.float32), crops.masks[chosen] / np.float32(255)
        for index in np.flatnonzero(rng.random(batch) < 0.5):
            greys[index] = vary_greys(rng, greys[index])
        inputs = np.concatenate([turn(rng, part) for part in np.array_split(network_input(greys, masks), 8)])
        log_probabilities = network(tensor(inputs)).log_softmax(dim=1)
        wrong = ~allowed[tensor(crops.labels[chosen])]
        return -log_probabilities.masked_fill(wrong, -torch.inf).logsumexp(dim=1).mean()

    return loss
