"""One resumable optimisation loop for every network."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress, TextColumn
from torch import nn

from nanometrologia.training.corpus import stream
from nanometrologia.training.recipe import Schedule

CHECKPOINT_EVERY_S = 45

Loss = Callable[[nn.Module, np.random.Generator], torch.Tensor]
"""Draws a batch and returns its loss."""


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device())


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class Trainer:
    seed: int
    work: Path

    def fit(self, name: str, build: Callable[[], nn.Module], loss_of: Loss, schedule: Schedule) -> nn.Module:
        """Train from the checkpoint if there is one. Each step has its own seed, so resuming changes nothing."""
        torch.manual_seed(stream(self.seed, f"{name} weights", 0).integers(2**63))
        network = build().to(device()).train()
        optimiser = optimiser_for(network)
        path, first, mean_loss = self.work / f"{name}.pt", 0, 0.0
        if path.exists():
            saved = torch.load(path, device())
            network.load_state_dict(saved["network"])
            optimiser.load_state_dict(saved["optimiser"])
            first, mean_loss = saved["step"], saved["loss"]

        saved_at = time.monotonic()
        with Progress(*Progress.get_default_columns(), TextColumn("loss {task.fields[loss]:.3f}")) as progress:
            task = progress.add_task(name, total=schedule.steps, completed=first, loss=mean_loss)
            for step in range(first, schedule.steps):
                rng = stream(self.seed, name, step)
                loss = descend(network, optimiser, loss_of, rng, schedule.learning_rate, step / schedule.steps)
                mean_loss += (loss - mean_loss) / min(step - first + 1, 100)
                progress.update(task, advance=1, loss=mean_loss)
                if step + 1 == schedule.steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step + 1}
                    torch.save(state | {"loss": mean_loss}, path.with_suffix(".partial"))
                    path.with_suffix(".partial").replace(path)
                    saved_at = time.monotonic()
        return network.cpu().eval()


def optimiser_for(network: nn.Module) -> torch.optim.AdamW:
    matrices = [weight for weight in network.parameters() if weight.ndim > 1]
    others = [weight for weight in network.parameters() if weight.ndim <= 1]
    groups = [{"params": matrices, "weight_decay": 0.03}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def descend(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    loss_of: Loss,
    rng: np.random.Generator,
    learning_rate: float,
    done: float,
) -> float:
    """One step, when a share `done` of the run lies behind. Returns its loss."""
    for group in optimiser.param_groups:
        group["lr"] = learning_rate * _rate(done)
    torch.manual_seed(rng.integers(2**63))
    optimiser.zero_grad()
    loss = loss_of(network, rng)
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 5.0, error_if_nonfinite=True)
    optimiser.step()
    return loss.item()


def _rate(done: float) -> float:
    """Warm up, hold, then fall in a straight line. A run stopped while it holds can go on with more steps."""
    return min(0.02 + done / 0.02, 1.0, (1 - done) / 0.55)
