"""WEUQ and its forms against the deep ensemble, as ways to fine-tune the classifiers.

    python -m benchmarks.weuq DATA/bam-tio2 [--every 6] [--members 10] [--steps 150] [--model PACK]

Every sixth image in name order is learned from. The pipeline's outlines on the others are classed as fully imaged,
hidden or badly outlined. One thread; times are CPU seconds.
"""

import argparse
import json
import math
import time
from pathlib import Path

import numpy as np
import torch

from nanometrologia.particles import CLASSES
from nanometrologia.pipeline import load_pack
from nanometrologia.pipeline.view import network_input
from nanometrologia.resources import resource_dir
from nanometrologia.training import networks
from nanometrologia.training.classifier import harvest
from nanometrologia.training.export import restore
from nanometrologia.training.tuning import material
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.training.tuning.ensemble import tuned_classifiers
from nanometrologia.training.tuning.forms import ENSEMBLES
from nanometrologia.training.tuning.weuq import diversity
from nanometrologia.validation import calibration_error, read_labelled

GROUPS = np.eye(3, dtype=np.float32)[[0, 0, 0, 1, 1, 2]]
"""(classes, groups)."""


def stage(seconds):
    return Stage("", time.process_time, time.process_time() + seconds, lambda name: None)


def crops_of(images, every, pack):
    """Those to learn from, and those to score on."""
    rng, outliners = np.random.default_rng(0), (pack.detector, pack.unets[0])
    training = material.gather(images[::every], 0, stage(15)).crops(rng, *outliners, stage(12))
    names = {name for image in images for name in image.classes}
    others = (material.real_example(image, names)[0] for index, image in enumerate(images) if index % every)
    return training, harvest(rng, others, *outliners, material.MOST_CROPS_PER_IMAGE)


def row(label, members, test, seconds):
    inputs = torch.from_numpy(network_input(test.greys.astype(np.float32), test.masks / np.float32(255)))
    with torch.no_grad():
        logits = torch.stack([torch.cat([member(some) for some in inputs.split(64)]) for member in members])
    each = logits[..., : len(CLASSES)].softmax(dim=2) @ torch.from_numpy(GROUPS)
    allowed, mean, votes = test.allowed @ GROUPS > 0, each.mean(dim=0).numpy(), each.argmax(dim=2).numpy()
    right = allowed[np.arange(len(mean)), mean.argmax(axis=1)]
    nll, ece = -np.log((mean * allowed).sum(axis=1)).mean(), calibration_error(mean.max(axis=1), right)
    disagreement = (votes[:, None] != votes).mean() * len(members) / (len(members) - 1)
    spread = diversity(each, torch.from_numpy(allowed))
    print(
        f"| {label} | {right.mean():.3f} | {nll:.3f} | {ece:.3f} | {spread:.4f} | {disagreement:.3f} | {seconds:.0f} |"
    )


def compare(starts, training, test, steps):
    def run(label, ensemble, seconds):
        began = time.process_time()
        tuned = tuned_classifiers(starts, ensemble, training, np.random.default_rng(1), stage(seconds), steps)
        members = [member for member, _ in tuned]
        seconds = time.process_time() - began
        row(label, members, test, seconds)
        return seconds

    print(f"{len(starts)} members, {len(training.real.greys)} crops to learn from, {len(test.greys)} to score on.\n")
    print("| Ensemble | Accuracy | NLL | ECE | Diversity | Disagreement | Seconds |\n" + "|---" * 7 + "|")
    row("Not fine-tuned", starts, test, 0)
    quickest = min(run(f"`{ensemble}`", ensemble, math.inf) for ensemble in ENSEMBLES)
    run("`deep`, in the time of the quickest", "deep", quickest)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=6)
    parser.add_argument("--members", type=int, default=10)
    parser.add_argument("--steps", type=int, default=150, help="Of a member that is trained in full.")
    parser.add_argument("--model", type=Path, default=resource_dir("models"))
    options = parser.parse_args()
    torch.set_num_threads(1)
    names = json.loads((options.model / "manifest.json").read_bytes())["classifiers"][: options.members]
    starts = [restore(networks.Classifier(), options.model / name) for name in names]
    compare(starts, *crops_of(read_labelled(options.folder), options.every, load_pack(options.model, 1)), options.steps)


if __name__ == "__main__":
    main()
