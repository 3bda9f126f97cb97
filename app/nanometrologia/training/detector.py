"""What the Faster R-CNN learns from."""

import string

import cv2
import numpy as np
import torch
from torch import nn

from nanometrologia.pipeline.view import resize
from nanometrologia.training.augment import vary_greys
from nanometrologia.training.corpus import Corpus, Example
from nanometrologia.training.loop import Loss, tensor

TILE_PX = 176
SIDE_RANGE_PX = (5.0, 150.0)
"""Outside this range of box sizes, a particle is left to another level of the pyramid."""
LEAST_VISIBLE_SHARE = 0.15


def detector_loss(corpus: Corpus, batch: int) -> Loss:
    def loss(network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        tiles = [_tile(rng, example) for example in corpus.draw(rng, batch)]
        targets = [{"boxes": tensor(boxes), "labels": tensor(np.ones(len(boxes), np.int64))} for _, boxes in tiles]
        losses = network([tensor(grey[None]) for grey, _ in tiles], targets)
        return sum(losses.values()) + losses["loss_classifier"] + losses["loss_objectness"]

    return loss


def detector_inputs(corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
    """Typical tiles, for `export_detector`."""
    return [np.ascontiguousarray(_tile(rng, example)[0][None], np.float32) for example in corpus.draw(rng, 64)]


def _tile(rng: np.random.Generator, example: Example) -> tuple[np.ndarray, np.ndarray]:
    height, width = example.pixels.shape
    side = max(8, round(TILE_PX / _zoom(rng, example)))
    if example.outlines and rng.random() < 0.75:
        centre = example.boxes[rng.integers(len(example.boxes))].reshape(2, 2).mean(axis=0)
        centre = centre + rng.uniform(-0.4, 0.4, 2) * side
    else:
        centre = rng.random(2) * (width, height)
    size = np.minimum(side, (width, height))
    corner = np.clip(centre - size / 2, 0, (width, height) - size).astype(int)
    target = np.maximum(1, np.rint(size * TILE_PX / side)).astype(int)
    grey = resize(example.view.read(*corner, *(corner + size)), *target)
    grey = vary_greys(rng, _letter(rng, grey) if rng.random() < 0.04 else grey)
    # The pipeline fills a tile beyond the image's edge with black too.
    grey = np.pad(grey, ((0, TILE_PX - target[1]), (0, TILE_PX - target[0])))
    boxes = (_boxes_within(example, corner, size) * np.tile(target / size, 2)).astype(np.float32)
    sides = boxes[:, 2:] - boxes[:, :2]
    mean_side = np.sqrt(sides.prod(axis=1))
    boxes = boxes[(sides.min(axis=1) >= 3) & (mean_side >= SIDE_RANGE_PX[0]) & (mean_side <= SIDE_RANGE_PX[1])]
    for _ in range(2):
        if rng.random() < 0.5:
            grey = grey[:, ::-1]
            boxes[:, [0, 2]] = TILE_PX - boxes[:, [2, 0]]
        if rng.random() < 0.75:
            grey, boxes = grey.T, boxes[:, [1, 0, 3, 2]]
    return grey, boxes


def _zoom(rng: np.random.Generator, example: Example) -> float:
    if example.median_side_px and rng.random() < 0.07:
        return min(1.0, rng.uniform(2.5, 12) / example.median_side_px)  # as on the pyramid's coarse levels
    if example.median_side_px and example.truth is None:
        return min(2.0, np.exp(rng.uniform(np.log(15), np.log(70))) / example.median_side_px)
    if example.median_side_px and example.median_side_px < 17 and rng.random() < 0.6:
        return 2.0
    return 1.0 if rng.random() < 0.5 else float(np.exp(rng.uniform(-0.4, 0.3)))


def _boxes_within(example: Example, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    boxes = example.boxes - np.tile(corner, 2)
    wanted = (boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < size).all(axis=1)
    if example.truth:
        wanted &= np.array([particle.visible_share >= LEAST_VISIBLE_SHARE for particle in example.truth])
    for index in np.flatnonzero(wanted & ((boxes[:, :2] < 0) | (boxes[:, 2:] > size)).any(axis=1)):
        points = example.outlines[index] - corner
        inside = ((points >= 0) & (points <= size)).all(axis=1)
        points = np.clip(points[inside | np.roll(inside, 1) | np.roll(inside, -1)], 0, size)
        boxes[index] = (*points.min(axis=0), *points.max(axis=0)) if len(points) else 0
    return boxes[wanted]


def _letter(rng: np.random.Generator, grey: np.ndarray) -> np.ndarray:
    """Burn in some text and a scale bar."""
    ink = np.zeros(grey.shape, np.uint8)
    x, y = int(rng.integers(grey.shape[1])) - 40, int(rng.integers(grey.shape[0]))
    text = "".join(rng.choice(list(string.ascii_letters + 4 * string.digits + "00000 .= "), 8))
    font = int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_COMPLEX]))
    cv2.putText(ink, text, (x, y), font, rng.uniform(0.35, 1.3), 255, int(rng.integers(1, 3)), cv2.LINE_AA)
    cv2.rectangle(ink, (x, y + 6), (x + int(rng.integers(30, 120)), y + int(rng.integers(7, 15))), 255, -1)
    return grey + (1 - grey) * ink.astype(np.float32) / 255
