"""What the classifiers learn from: the pipeline's own outlines, so that `discard` shows its real faults."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nanometrologia.particles import CLASSES
from nanometrologia.pipeline.classify import SILICA, frame
from nanometrologia.pipeline.detect import detect
from nanometrologia.pipeline.first_pass import BATCH
from nanometrologia.pipeline.runtime import Network, in_batches
from nanometrologia.pipeline.segment import segment
from nanometrologia.pipeline.view import network_input
from nanometrologia.simulation.matching import LEAST_SOUND_IOU, best_matches
from nanometrologia.training.augment import turn, vary_greys
from nanometrologia.training.corpus import Example
from nanometrologia.training.loop import Loss, tensor

LEAST_SCORE = 0.2
SILICA_WEIGHT = 5
"""Silica is rare among the scenes, but as likely as not where a laboratory asks for it to be told apart."""
_DISCARD = np.array(CLASSES) == "discard"


@dataclass(frozen=True, eq=False)
class Harvest:
    greys: np.ndarray
    masks: np.ndarray
    allowed: np.ndarray
    """(crops, classes): the classes that an outline may have. A real image's labels leave several."""
    silica: np.ndarray
    """1 or 0, and NaN where the material is not known."""


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: torch.Tensor
    allowed: torch.Tensor
    silica: torch.Tensor


def harvest(
    rng: np.random.Generator, examples: Iterable[Example], detector: Network, unet: Network, most_per_image: int = 90
) -> Harvest:
    parts = []
    for example in examples:
        view = example.view
        boxes = rng.permutation(detect(view, detector, LEAST_SCORE, threads=1))[:most_per_image, :4]
        # A click or a hasty drag can give the UNet any box at all.
        centres = np.tile(rng.random((3, 2)) * view.pixels.shape[::-1], 2)
        boxes = np.concatenate([boxes, centres + np.outer(np.exp(rng.uniform(1.7, 4, 3)), (-1, -1, 1, 1))])
        found = in_batches(lambda some: segment(view, unet, some), list(boxes), BATCH, threads=1)  # noqa: B023
        outlines = [outline for outline in found if outline is not None]
        matches, ious = best_matches(outlines, example.outlines)
        # The public sets leave some particles unlabelled, so a stray outline there proves nothing.
        known = np.flatnonzero((ious > 0.1) | (example.truth is not None or example.allowed is not None))
        if known.size:
            crops, inside = frame(view, [outlines[index] for index in known])
            greys = np.stack([crop.grey for crop in crops]).astype(np.float16)
            matches = np.where(ious >= LEAST_SOUND_IOU, matches, -1)[known]
            allowed, silica = (np.array(column)[matches] for column in zip(*_labels(example), strict=True))
            parts.append((greys, np.rint(255 * inside).astype(np.uint8), allowed, silica))
    return Harvest(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _labels(example: Example) -> list[tuple[np.ndarray, float]]:
    """The allowed classes and the material for each true outline, and last for an outline that follows none."""
    if example.truth is not None:
        labels = [(np.array(CLASSES) == p.particle_class, float(p.material == "silica")) for p in example.truth]
    else:
        allowed = [~_DISCARD] * len(example.outlines) if example.allowed is None else example.allowed
        labels = [(row, np.nan) for row in allowed]
    return [*labels, (_DISCARD, np.nan)]


def draw_batch(crops: Harvest, rng: np.random.Generator, batch: int) -> Batch:
    chosen = rng.integers(len(crops.greys), size=batch)
    greys, masks = crops.greys[chosen].astype(np.float32), crops.masks[chosen] / np.float32(255)
    for index in np.flatnonzero(rng.random(batch) < 0.5):
        greys[index] = vary_greys(rng, greys[index])
    inputs = np.concatenate([turn(rng, part) for part in np.array_split(network_input(greys, masks), 8)])
    return Batch(tensor(inputs), tensor(crops.allowed[chosen]), tensor(crops.silica[chosen].astype(np.float32)))


def batch_loss(outputs: torch.Tensor, batch: Batch) -> torch.Tensor:
    log_probabilities = outputs[:, : len(CLASSES)].log_softmax(dim=1)
    classes = -log_probabilities.masked_fill(~batch.allowed, -torch.inf).logsumexp(dim=1).mean()
    known = ~batch.silica.isnan()
    weights = known * (1 + (SILICA_WEIGHT - 1) * batch.silica.nan_to_num())
    silica = functional.binary_cross_entropy_with_logits(outputs[:, SILICA], batch.silica.nan_to_num(), weights)
    return classes + 0.5 * silica


def classifier_loss(crops: Harvest, batch: int) -> Loss:
    def loss(network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        drawn = draw_batch(crops, rng, batch)
        return batch_loss(network(drawn.inputs), drawn)

    return loss


def classifier_inputs(crops: Harvest, rng: np.random.Generator) -> list[np.ndarray]:
    """Typical batches, for `export_int8`."""
    return [draw_batch(crops, rng, 32).inputs.cpu().numpy() for _ in range(6)]
