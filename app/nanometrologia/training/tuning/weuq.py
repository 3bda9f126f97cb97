"""WEUQ: a further member of an ensemble, found by a straight walk from a trained one (Monchot's thesis, 3.2.2).

The walk's direction starts as a freshly initialised network. It is trained so that the loss stays low along the whole
line, and so that the line's two ends make different mistakes.
"""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from nanometrologia.particles import CLASSES
from nanometrologia.training.classifier import Batch, batch_loss
from nanometrologia.training.loop import Loss


class Line(nn.Module):
    """The networks `start + alpha * direction`. Only the direction learns."""

    def __init__(self, start: nn.Module) -> None:
        super().__init__()
        self.start, fresh = copy.deepcopy(start).requires_grad_(False), copy.deepcopy(start)
        direction: dict[str, nn.Parameter] = {}
        for prefix, layer in fresh.named_modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                layer.reset_parameters()
                direction |= dict(layer.named_parameters(prefix))
        self.names, self.direction = list(direction), nn.ParameterList(direction.values())

    def forward(self, inputs: torch.Tensor, alpha: float) -> torch.Tensor:
        return torch.func.functional_call(self.start, self._weights(alpha), (inputs,))

    def end(self) -> nn.Module:
        network = copy.deepcopy(self.start).requires_grad_(True)
        network.load_state_dict(self._weights(1.0), strict=False)
        return network

    def _weights(self, alpha: float) -> dict[str, torch.Tensor]:
        steps = zip(self.names, self.direction, strict=True)
        return {name: self.start.get_parameter(name) + alpha * step for name, step in steps}


def diversity(probabilities: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Equation 3.7 with the L1 distance: how far members differ on the wrong classes, weighted by how wrong they are.

    `probabilities` is (members, crops, classes). `allowed` (crops, classes) marks the right classes, of which a coarse
    label has several.
    """
    right = (probabilities * allowed).sum(dim=2)
    # As a weight only: its gradient would reward a member for being wrong.
    wrongness = torch.tanh(1 - (right + right.mean(dim=0)) / 2).detach()
    distances = ((probabilities - probabilities.mean(dim=0)).abs() * ~allowed).sum(dim=2)
    return (wrongness * distances).mean()


def walk_loss(draw: Callable[[np.random.Generator], Batch]) -> Loss:
    """The barrier (3.6) at a random point and at the line's end, less the diversity. Equation 3.10 misprints a plus."""

    def loss(line: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        batch, alpha = draw(rng), rng.random()
        with torch.no_grad():
            start = line.start(batch.inputs)
        between, end = line(batch.inputs, alpha), line(batch.inputs, 1.0)
        barrier = (alpha * batch_loss(between, batch) + batch_loss(end, batch)) / (alpha + 1)
        return barrier - diversity(torch.stack([start, end])[..., : len(CLASSES)].softmax(dim=2), batch.allowed)

    return loss
