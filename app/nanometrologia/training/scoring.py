"""A pack's scores on simulated scenes that none of its networks has seen."""

import itertools
from typing import Any

import numpy as np
from rich.progress import track
from scipy.special import entr

from nanometrologia.particles import CLASSES, FULLY_IMAGED
from nanometrologia.pipeline import ModelPack, find_particles
from nanometrologia.pipeline.classify import classify
from nanometrologia.simulation.matching import best_matches, true_classes
from nanometrologia.training.corpus import Example

CALIBRATION_BINS = 15
MOST_SUBSETS = 20


def score_pack(pack: ModelPack, examples: list[Example]) -> dict[str, Any]:
    probabilities, labels, overlaps = [], [], []
    usable = found = 0
    for example in track(examples, "Scores"):
        particles, truth = find_particles(example.micrograph, pack), example.truth or []
        outlines = [particle.outline for particle in particles]
        if outlines:
            probabilities += [one.member_probabilities for one in classify(example.view, pack.classifiers, outlines)]
        labels += [CLASSES.index(name) for name in true_classes(outlines, truth)]
        indices, ious = best_matches([p.outline for p in particles if p.particle_class != "discard"], example.outlines)
        wanted = {index for index, particle in enumerate(truth) if particle.particle_class != "unusable"}
        usable += len(wanted)
        found += len(wanted & set(indices[ious >= 0.5].tolist()))
        overlaps += ious.tolist()
    hits = np.array([iou for iou in overlaps if iou >= 0.5])
    return {
        "scenes": len(examples),
        "usable_particles": usable,
        "recall_usable": round(found / max(usable, 1), 4),
        "precision": round(len(hits) / max(len(overlaps), 1), 4),
        "dice": round(float(np.sum(2 * hits / (1 + hits))) / max(len(hits), 1), 4),
        "by_ensemble_size": ensemble_scores(np.stack(probabilities), np.array(labels)) if labels else [],
    }


def ensemble_scores(probabilities: np.ndarray, labels: np.ndarray) -> list[dict[str, float]]:
    """One row for each ensemble size, averaged over subsets. `probabilities` is (particles, members, classes)."""
    members = probabilities.shape[1]
    rows = []
    for size in range(1, members + 1):
        subsets = itertools.islice(itertools.combinations(range(members), size), MOST_SUBSETS)
        scores = [_class_scores(probabilities[:, subset], labels) for subset in subsets]
        rows.append({"members": size} | {key: round(float(np.mean([s[key] for s in scores])), 4) for key in scores[0]})
    return rows


def _class_scores(members: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    mean = members.mean(axis=1)
    right, confidence, entropy = mean.argmax(axis=1) == labels, mean.max(axis=1), entr(mean).sum(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    votes, split = members.argmax(axis=2), len(FULLY_IMAGED)
    pairs = members.shape[1] * (members.shape[1] - 1)
    return {
        "accuracy": right.mean(),
        "fully_imaged_accuracy": np.mean((mean[:, :split].sum(axis=1) >= 0.5) == (labels < split)),
        "nll": -np.log(mean[np.arange(len(labels)), labels]).mean(),
        "ece": np.abs(np.bincount(bins, right - confidence)).sum() / len(labels),
        "entropy_right": entropy[right].sum() / max(right.sum(), 1),
        "entropy_wrong": entropy[~right].sum() / max((~right).sum(), 1),
        # Diversity is the share of particles on which two members disagree.
        "diversity": (votes[:, :, None] != votes[:, None]).sum(axis=(1, 2)).mean() / max(pairs, 1),
    }
