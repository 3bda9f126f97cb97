"""Further training of a network that is trained already."""

from collections.abc import Iterable

import numpy as np
from torch import nn

from nanometrologia.training.loop import Loss, descend, device, optimiser_for


def tune(
    network: nn.Module, loss_of: Loss, rng: np.random.Generator, learning_rate: float, shares_done: Iterable[float]
) -> int:
    """Train in place, and return the number of steps."""
    network.to(device()).train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()  # the statistics of a few images would replace those of thousands
    optimiser, steps = optimiser_for(network), 0
    for done in shares_done:
        descend(network, optimiser, loss_of, rng, learning_rate, done)
        steps += 1
    network.cpu().eval()
    return steps
