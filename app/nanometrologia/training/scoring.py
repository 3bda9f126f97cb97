"""A pack's scores on simulated scenes that none of its networks has seen."""

from typing import Any

import numpy as np
from rich.progress import track
from scipy.special import entr

from nanometrologia.particles import CLASSES, FULLY_IMAGED
from nanometrologia.pipeline import ModelPack
from nanometrologia.pipeline.classify import classify
from nanometrologia.simulation.matching import true_classes
from nanometrologia.training.corpus import Example
from nanometrologia.validation import LabelledImage, calibration_error, predict, score

ENSEMBLE_SIZES = (1, 2, 5, 10)


def score_pack(pack: ModelPack, examples: list[Example]) -> dict[str, Any]:
    images = [LabelledImage(e.micrograph, e.outlines, [p.particle_class for p in e.truth or []]) for e in examples]
    found = predict(track(images, "Scores"), pack, full_uncertainty=False)
    probabilities, labels = [], []
    for example, particles in zip(examples, found, strict=True):
        if outlines := [particle.outline for particle in particles]:
            probabilities += [one.member_probabilities for one in classify(example.view, pack.classifiers, outlines)]
            labels += [CLASSES.index(name) for name in true_classes(outlines, example.truth or [])]
    return {
        "scenes": len(examples),
        **score(images, found, pack).scores.headline.model_dump(exclude_none=True),
        "by_ensemble_size": ensemble_scores(np.stack(probabilities), np.array(labels)) if labels else [],
    }


def ensemble_scores(probabilities: np.ndarray, labels: np.ndarray) -> list[dict[str, float]]:
    """A row for each of some sizes, averaged over disjoint groups. `probabilities` is (particles, members, classes)."""
    members = probabilities.shape[1]
    rows = []
    for size in [*(size for size in ENSEMBLE_SIZES if size < members), members]:
        starts = range(0, members - size + 1, size)
        scores = [_class_scores(probabilities[:, start : start + size], labels) for start in starts]
        rows.append({"members": size} | {key: round(float(np.mean([s[key] for s in scores])), 4) for key in scores[0]})
    return rows


def _class_scores(members: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    mean = members.mean(axis=1)
    right, confidence, entropy = mean.argmax(axis=1) == labels, mean.max(axis=1), entr(mean).sum(axis=1)
    votes, split = members.argmax(axis=2), len(FULLY_IMAGED)
    pairs = members.shape[1] * (members.shape[1] - 1)
    return {
        "accuracy": right.mean(),
        "fully_imaged_accuracy": np.mean((mean[:, :split].sum(axis=1) >= 0.5) == (labels < split)),
        "nll": -np.log(mean[np.arange(len(labels)), labels]).mean(),
        "ece": calibration_error(confidence, right),
        "entropy_right": entropy[right].sum() / max(right.sum(), 1),
        "entropy_wrong": entropy[~right].sum() / max((~right).sum(), 1),
        # Diversity is the share of particles on which two members disagree.
        "diversity": (votes[:, :, None] != votes[:, None]).sum(axis=(1, 2)).mean() / max(pairs, 1),
    }
