"""The screen: a small classifier of whole views, on top of a network that learned from photographs.

The lower part stays as ImageNet left it. Features that have never met our made-up surfaces carry over to real ones.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import timm
import torch
from rich.progress import track
from torch import nn

from nanometrologia.pipeline.screening import ANSWERS
from nanometrologia.training.corpus import Corpus, kept, stream
from nanometrologia.training.loop import Trainer, tensor
from nanometrologia.training.recipe import Schedule
from nanometrologia.training.screen_views import training_view

BACKBONE = "mobilenetv3_large_100.ra_in1k"
FEATURES = 4 * (24 + 40 + 80 + 112)
BATCH = 4
REAL_SHARE = 0.35
"""Of the powders that the screen sees. More than the other networks get, since it must know real supports too."""


class Textures(nn.Module):
    """(views, height, width) to the mean, spread and extremes of each channel of MobileNetV3, at strides 4 to 16."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        mobilenet = timm.create_model(BACKBONE, pretrained=pretrained, in_chans=1)
        self.stem = nn.Sequential(mobilenet.conv_stem, mobilenet.bn1, mobilenet.blocks[0])
        self.stages = nn.ModuleList(mobilenet.blocks[1:5])

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        maps, features = self.stem((views[:, None] - 0.45) / 0.226), []  # ImageNet's mean and spread
        for stage in self.stages:
            maps = stage(maps)
            mean = maps.mean(dim=(2, 3))
            spread = ((maps * maps).mean(dim=(2, 3)) - mean * mean).clamp(min=0).sqrt()
            features += [mean, spread, maps.amax(dim=(2, 3)), maps.amin(dim=(2, 3))]
        return torch.cat(features, dim=1)


@dataclass(frozen=True, eq=False)
class Described:
    features: np.ndarray
    answers: np.ndarray
    """Indices into `ANSWERS`."""


def fit_screen(trainer: Trainer, corpus: Corpus, textures: Textures, views: int, schedule: Schedule) -> nn.Module:
    """A network from (views, height, width) to the probabilities of `ANSWERS`."""
    described = kept(trainer.work / "views.pickle", partial(_describe, trainer.seed, corpus, textures, views))

    def loss(head: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        chosen = rng.integers(len(described.answers), size=schedule.batch)
        logits = head(tensor(described.features[chosen]))
        return nn.functional.cross_entropy(logits, tensor(described.answers[chosen]), label_smoothing=0.02)

    return nn.Sequential(textures, trainer.fit("screen", _head, loss, schedule), nn.Softmax(dim=1)).eval()


def _head() -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm1d(FEATURES, eps=1e-3, momentum=None, affine=False),
        nn.Dropout(0.25),
        nn.Linear(FEATURES, 128),
        nn.ReLU(),
        nn.Linear(128, len(ANSWERS)),
    )


@torch.no_grad()
def _describe(seed: int, corpus: Corpus, textures: Textures, count: int) -> Described:
    textures.eval().to(memory_format=torch.channels_last)
    features, answers = [], []
    for start in track(range(0, count, BATCH), "Views for the screen"):
        views = [training_view(stream(seed, "views", index), corpus) for index in range(start, start + BATCH)]
        features.append(textures(torch.from_numpy(np.stack([grey for grey, _ in views]))).numpy())
        answers += [ANSWERS.index(answer) for _, answer in views]
    return Described(np.concatenate(features), np.array(answers, np.int64))
