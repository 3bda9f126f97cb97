"""The fine-tuned classifiers."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from nanometrologia.training.classifier import batch_loss
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.training.tuning.descent import tune
from nanometrologia.training.tuning.forms import Ensemble, parents
from nanometrologia.training.tuning.material import Crops
from nanometrologia.training.tuning.weuq import Line, walk_loss

LEARNING_RATE = 5e-4
WALK_LEARNING_RATE = 2e-3
WALK_STEPS_SHARE = 0.2
"""A walk's steps over a training's. Each takes about twice as long."""


def tuned_classifiers(
    starts: Sequence[nn.Module],
    ensemble: Ensemble,
    crops: Crops,
    rng: np.random.Generator,
    stage: Stage,
    most_steps: int,
) -> Iterator[tuple[nn.Module, int]]:
    """One member for each of `starts`, with its number of steps, for as long as there is time."""

    def loss(network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        batch = crops.draw(rng)
        return batch_loss(network(batch.inputs), batch)

    plan = parents(ensemble, len(starts))
    parts = stage.turns([1 if parent is None else 2 * WALK_STEPS_SHARE for parent in plan])
    members: list[nn.Module] = []
    for start, parent, part in zip(starts, plan, parts, strict=False):
        if parent is None:
            members.append(copy.deepcopy(start))
            steps = tune(members[-1], loss, rng, LEARNING_RATE, part.shares_done(most_steps))
        else:
            torch.manual_seed(rng.integers(2**63))
            line, walk_steps = Line(members[parent]), max(1, round(WALK_STEPS_SHARE * most_steps))
            steps = tune(line, walk_loss(crops.draw), rng, WALK_LEARNING_RATE, part.shares_done(walk_steps))
            members.append(line.end())
        yield members[-1], steps
