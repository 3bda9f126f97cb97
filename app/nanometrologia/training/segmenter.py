"""What the UNets learn from."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nanometrologia.pipeline.view import cut, hints_of, network_input
from nanometrologia.training.augment import turn, vary_greys
from nanometrologia.training.corpus import Corpus, Example
from nanometrologia.training.loop import Loss, tensor

CROPS_PER_IMAGE = 2
WHOLE_OUTLINE_WEIGHT = 0.3


def segmenter_loss(corpus: Corpus, batch: int) -> Loss:
    def loss(network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        greys, hints, visible, whole = _crops(corpus, rng, batch)
        logits = network(tensor(network_input(greys, hints)))
        known = tensor(whole[:, 0, 0] >= 0)
        whole_loss = (_mask_loss(logits[:, 1], tensor(np.maximum(whole, 0))) * known).mean()
        return _mask_loss(logits[:, 0], tensor(visible)).mean() + WHOLE_OUTLINE_WEIGHT * whole_loss

    return loss


def segmenter_inputs(corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
    """Typical batches, for `export_int8`."""
    return [network_input(*_crops(corpus, rng, 32)[:2]) for _ in range(6)]


def _crops(corpus: Corpus, rng: np.random.Generator, batch: int) -> np.ndarray:
    crops: list[np.ndarray] = []
    while len(crops) < batch:
        for example in corpus.draw(rng, batch // CROPS_PER_IMAGE):
            crops += [_crop(rng, example, index) for index in _choose(rng, example)]
    return np.stack(crops[:batch], axis=1)


def _mask_loss(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, which puts the edge at probability one half, and Dice, which weighs thin particles equally."""
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(dim=(1, 2))
    mask = logits.sigmoid()
    return 4 * entropy + ((mask - truth) ** 2).sum(dim=(1, 2)) / ((mask**2 + truth**2).sum(dim=(1, 2)) + 1)


def _choose(rng: np.random.Generator, example: Example) -> np.ndarray:
    """Favour the particles that will be measured."""
    chances = ((example.boxes[:, 2:] - example.boxes[:, :2]).min(axis=1) >= 4).astype(float)
    if example.truth:
        chances *= [particle.visible_share * (0.5 if particle.cut_by_frame else 1) for particle in example.truth]
    count = min(CROPS_PER_IMAGE, int(np.count_nonzero(chances)) // 3)
    return rng.choice(len(chances), count, p=chances / chances.sum()) if count else np.empty(0, int)


def _crop(rng: np.random.Generator, example: Example, index: int) -> np.ndarray:
    """Grey levels, hint, visible mask and whole mask; the last is -1 where it is not known."""
    box = example.boxes[index]
    sides = np.tile(box[2:] - box[:2], 2)
    # Mostly a detector's error; sometimes a box dragged in haste.
    jitter = np.clip(rng.normal(0, 0.055 if rng.random() < 0.85 else 0.15, 4), -0.3, 0.3)
    crop = cut(example.view, box + jitter * sides)
    visible = crop.mask(example.outlines[index])
    whole = crop.mask(example.truth[index].whole_outline) if example.truth else np.full_like(visible, -1)
    return turn(rng, np.stack([vary_greys(rng, crop.grey), *hints_of([crop]), visible, whole]))
