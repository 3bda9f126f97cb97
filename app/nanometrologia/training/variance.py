"""The learned error of a particle's size, by Gaussian likelihood in three phases."""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from rich.progress import track
from torch import nn
from torch.nn import functional

from nanometrologia.metrology import measure_outlines
from nanometrologia.pipeline import ModelPack, find_particles
from nanometrologia.pipeline.second_pass import examine
from nanometrologia.pipeline.view import view_of
from nanometrologia.simulation.matching import best_matches
from nanometrologia.training.corpus import Example
from nanometrologia.training.loop import Trainer, tensor
from nanometrologia.training.networks import ErrorModel
from nanometrologia.training.recipe import Schedule

MOST_PER_IMAGE = 24


@dataclass(frozen=True, eq=False)
class Errors:
    features: np.ndarray
    log_ratios: np.ndarray
    """(particles, twice the measurands): log(measured / true) for the outline, then for the whole outline.

    The truth is the whole silhouette, hidden parts included.
    """


def collect_errors(rng: np.random.Generator, examples: list[Example], pack: ModelPack) -> Errors:
    features, log_ratios = [], []
    for example in track(examples, "Errors of size"):
        particles = find_particles(example.micrograph, pack)
        indices, ious = best_matches([particle.outline for particle in particles], example.outlines)
        pairs = [
            (particle, example.truth[index].whole_outline.astype(float))
            for particle, index, iou in zip(particles, indices, ious, strict=True)
            if example.truth and iou >= 0.5 and not example.truth[index].cut_by_frame
            if rng.random() < max(particle.p_fully_imaged, 0.5)  # spend the time on those that will count
        ]
        if pairs:
            ours, true = zip(*(pairs[index] for index in rng.permutation(len(pairs))[:MOST_PER_IMAGE]), strict=True)
            seen = examine(view_of(example.micrograph), pack, ours)
            features += [examination.features for examination in seen]
            own = np.log(measure_outlines([particle.outline for particle in ours]) / measure_outlines(list(true)))
            log_ratios.append(np.hstack([own, own + [examination.whole for examination in seen]]))
    return Errors(np.stack(features), np.concatenate(log_ratios).astype(np.float32))


def fit_error_model(trainer: Trainer, errors: Errors, schedule: Schedule) -> nn.Module:
    """First the mean by least squares, then the variance about the frozen mean, then both by likelihood."""
    features, log_ratios = tensor(errors.features), tensor(errors.log_ratios)

    def loss(phase: int, network: nn.Module, rng: np.random.Generator) -> torch.Tensor:
        chosen = tensor(rng.integers(len(features), size=schedule.batch))
        # The noise keeps so small a set from being learned by heart.
        mean, sd = network(features[chosen] + 0.15 * network.spread * torch.randn_like(features[chosen]))
        if phase == 1:
            return functional.mse_loss(mean, log_ratios[chosen]) / ErrorModel.TYPICAL_ERROR**2
        return functional.gaussian_nll_loss(mean.detach() if phase == 2 else mean, log_ratios[chosen], sd**2, eps=1e-8)

    network = trainer.fit("variance-1", lambda: ErrorModel(features, log_ratios.shape[1]), partial(loss, 1), schedule)
    for phase in (2, 3):
        network = trainer.fit(f"variance-{phase}", partial(copy.deepcopy, network), partial(loss, phase), schedule)
    return network
