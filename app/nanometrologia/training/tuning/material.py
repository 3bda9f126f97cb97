"""What fine-tuning learns from: a laboratory's images, scenes pasted from them, and simulated scenes."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nanometrologia.particles import CLASSES, FULLY_IMAGED, ParticleClass
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import view_of
from nanometrologia.training.classifier import Batch, Harvest, classifier_inputs, draw_batch, harvest
from nanometrologia.training.corpus import Corpus, Example, example_of, stream, training_scene
from nanometrologia.training.tuning import pasting
from nanometrologia.training.tuning.clock import Stage
from nanometrologia.validation import LabelledImage

REPLAY_SHARE = 0.3
"""The share of simulated examples. They keep the networks from forgetting other powders, silica and whole outlines."""
MOST_SIMULATED = 400
MOST_PASTED = 60
MOST_CROPS_PER_IMAGE = 400
CLASSIFIER_BATCH = 64


@dataclass(frozen=True)
class Crops:
    """The pipeline's own outlines, for the classifiers."""

    real: Harvest
    simulated: Harvest

    def draw(self, rng: np.random.Generator) -> Batch:
        return draw_batch(self.simulated if rng.random() < REPLAY_SHARE else self.real, rng, CLASSIFIER_BATCH)

    def typical_inputs(self, rng: np.random.Generator) -> list[np.ndarray]:
        return classifier_inputs(self.real, rng)[::2] + classifier_inputs(self.simulated, rng)[::2]


@dataclass(frozen=True)
class Material:
    real: list[Example]
    pasted: list[Example]
    simulated: list[Example]

    def corpus(self) -> Corpus:
        real_share = (1 - REPLAY_SHARE) / (2 if self.pasted else 1)
        # A crowded image has more to teach, but an empty one still shows what is no particle.
        weights = [np.array([len(example.outlines) + 10.0 for example in some]) for some in (self.real, self.pasted)]
        chances = [real_share * some / some.sum() for some in weights if len(some)]
        chances.append(np.full(len(self.simulated), REPLAY_SHARE / len(self.simulated)))
        return Corpus(self.real + self.pasted + self.simulated, np.concatenate(chances))

    def crops(self, rng: np.random.Generator, detector: Network, unet: Network, stage: Stage) -> Crops:
        parts = stage.split([1, 1])
        ours = next(parts).take(self.real + self.pasted, len(self.real + self.pasted))
        real = harvest(rng, ours, detector, unet, MOST_CROPS_PER_IMAGE)
        return Crops(real, harvest(rng, next(parts).take(self.simulated, MOST_SIMULATED, least=2), detector, unet))


def gather(images: Sequence[LabelledImage], seed: int, stage: Stage) -> Material:
    """`real` follows `images`, and stops short of the last ones if time runs out."""
    names = {name for image in images for name in image.classes}
    parts = stage.split([3, 1, 2])
    prepared = [real_example(image, names) for image in next(parts).take(images, len(images))]
    real, patches = [example for example, _ in prepared], [patch for _, bare in prepared for patch in bare]
    pasted = list(next(parts).take(_pasted(stream(seed, "pasting", 0), real, patches), MOST_PASTED))
    return Material(real, pasted, list(next(parts).take(_simulated(seed), MOST_SIMULATED, least=2)))


def possible_classes(name: ParticleClass | None, names: Collection[ParticleClass | None]) -> np.ndarray:
    """What an outline's class may mean, given all the `names` that its set uses.

    A set that tells only "fully imaged" from "masked" must not teach that nothing is isolated or unusable.
    """
    meant: Collection[str | None] = (name,)
    if name is None:
        meant = set(CLASSES) - {"discard"}
    elif name in FULLY_IMAGED and len(set(FULLY_IMAGED) & set(names)) == 1:
        meant = FULLY_IMAGED
    elif name == "masked" and "unusable" not in names:
        meant = ("masked", "unusable")
    return np.array([one in meant for one in CLASSES])


def real_example(image: LabelledImage, names: Collection[ParticleClass | None]) -> tuple[Example, list[np.ndarray]]:
    """The analysed area as the networks see it, and patches of its bare substrate."""
    view = view_of(image.micrograph)
    height, width = view.pixels.shape
    pixels = view.read(0, 0, width, height)
    outlines = [view.from_file(outline) for outline in image.outlines]
    taken = pasting.covered((height, width), outlines)
    patches = pasting.bare_patches(pixels, taken if view.overlay is None else taken | view.overlay)
    if view.overlay is not None:
        # Particles under lettering or in an excluded region have no outline, and would be learned as substrate.
        pixels[view.overlay] = pasting.background(patches[0], height, width)[view.overlay] if patches else 0
    outlines = [np.clip(outline, 0, (width, height)) for outline in outlines]
    kept = [
        index
        for index, (outline, name) in enumerate(zip(outlines, image.classes, strict=True))
        if name != "discard" and np.ptp(outline, axis=0).min() >= 2
        if view.overlay is None or not _is_painted_out(outline, view.overlay)
    ]
    names = set(names) - {"isolated", "touch_complete"} if image.coarse else names
    allowed = np.array([possible_classes(image.classes[index], names) for index in kept], bool)
    return Example(
        pixels, [outlines[index] for index in kept], None, allowed=allowed.reshape(-1, len(CLASSES))
    ), patches


def _is_painted_out(outline: np.ndarray, overlay: np.ndarray) -> bool:
    x, y = np.minimum(outline.astype(int), np.array(overlay.shape[::-1]) - 1).T
    return bool(overlay[y, x].mean() > 0.5)


def _pasted(rng: np.random.Generator, real: list[Example], patches: list[np.ndarray]) -> Iterator[Example]:
    library = [agglomerate for example in real for agglomerate in pasting.agglomerates(example)] if patches else []
    while library:
        yield pasting.pasted_scene(rng, library, patches)


def _simulated(seed: int) -> Iterator[Example]:
    scenes = (example_of(training_scene(stream(seed, "replay", index))) for index in itertools.count())
    # The trainers need particles to draw, even when there is time for two scenes only.
    return itertools.dropwhile(lambda example: len(example.outlines) < 10, scenes)
