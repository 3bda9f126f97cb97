"""The images that the networks learn from: simulated scenes and public labelled sets."""

import pickle
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image
from rich.progress import track
from scipy import ndimage

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.micrograph.model import Area, Micrograph
from nanometrologia.outlines import bounding_boxes, trace
from nanometrologia.pipeline.view import View
from nanometrologia.simulation import Scene, TrueParticle, random_settings, simulate
from nanometrologia.training.recipe import Data, RealSet

SCENES_PER_FILE = 100

Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False)
class Example:
    pixels: np.ndarray
    outlines: list[np.ndarray]
    truth: list[TrueParticle] | None
    """One for each outline; None for real images, which have neither classes nor whole outlines."""
    allowed: np.ndarray | None = None
    """(outlines, classes): for a real image in which every particle is outlined, the classes that each may have."""

    @cached_property
    def micrograph(self) -> Micrograph:
        height, width = self.pixels.shape
        return Micrograph("example", "", self.pixels, Area(0, 0, width, height, "whole image"), None)

    @cached_property
    def view(self) -> View:
        """In the orientation of the outlines."""
        return View(self.pixels)

    @cached_property
    def boxes(self) -> np.ndarray:
        return bounding_boxes(self.outlines)

    @cached_property
    def median_side_px(self) -> float | None:
        return float(np.median(np.sqrt(np.prod(self.boxes[:, 2:] - self.boxes[:, :2], 1)))) if self.outlines else None


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    chances: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> list[Example]:
        return [self.examples[index] for index in rng.choice(len(self.examples), count, p=self.chances)]


def mix(simulated: list[Example], data: Data, folder: Path | None) -> Corpus:
    examples, chances = list(simulated), [(1 - data.real_share) / len(simulated)] * len(simulated)
    for real_set in data.real_sets:
        found = list(real_examples(real_set, folder))
        examples += found
        chances += [data.real_share * real_set.weight / len(found)] * len(found)
    return Corpus(examples, np.array(chances) / sum(chances))


def stream(seed: int, purpose: str, index: int) -> np.random.Generator:
    """Random numbers that no other purpose or index shares."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


def training_scene(rng: np.random.Generator) -> Scene:
    """Mostly at the detector's working scale; some much finer or coarser, as the search for the scale meets them."""
    low, high = ((9, 17), (17, 48), (48, 150))[rng.choice(3, p=[0.07, 0.84, 0.09])]
    diameter_px = float(np.exp(rng.uniform(np.log(low), np.log(high))))
    side = int(np.clip(10 * diameter_px, 208, 560))
    settings = random_settings(rng, side, side, diameter_px)
    if settings.powder.silica_coverage:
        # The operator has chosen a magnification that shows the silica too.
        ratio, side = rng.uniform(2.8, 6), 240
        silica_px = float(np.exp(rng.uniform(np.log(7), np.log(18))))
        powder = replace(settings.powder, median_diameter_px=ratio * silica_px, silica_ratio=ratio)
        settings = replace(settings, width=side, height=side, powder=powder)
    return simulate(rng, settings)


def simulated_examples(seed: int, purpose: str, count: int, work: Path) -> list[Example]:
    """Scenes are kept in `work`, a hundred to a file, so that an interrupted run goes on."""
    examples: list[Example] = []
    for start in track(range(0, count, SCENES_PER_FILE), f"Scenes ({purpose})"):
        stop = min(start + SCENES_PER_FILE, count)
        path = work / f"scenes-{seed}-{purpose}-{start}-{stop}.pickle"
        examples += kept(path, partial(_examples, seed, purpose, range(start, stop)))
    return examples


def kept(path: Path, make: Callable[[], Kept]) -> Kept:
    """Make a value once. Its file is written whole or not at all."""
    if path.exists():
        return pickle.loads(path.read_bytes())
    value = make()
    path.with_suffix(".partial").write_bytes(pickle.dumps(value))
    path.with_suffix(".partial").replace(path)
    return value


def _examples(seed: int, purpose: str, indices: range) -> list[Example]:
    return [example_of(training_scene(stream(seed, purpose, index))) for index in indices]


def example_of(scene: Scene) -> Example:
    def thinned(outline: np.ndarray) -> np.ndarray:
        return outline[:: max(1, len(outline) // 60)].astype(np.float32)

    truth = [replace(p, outline=thinned(p.outline), whole_outline=thinned(p.whole_outline)) for p in scene.particles]
    if scene.settings.powder.habit == "sphere":
        truth = [replace(particle, material="silica") for particle in truth]  # nothing in a crop tells them apart
    return Example(scene.pixels, [particle.outline for particle in truth], truth)


def real_examples(real_set: RealSet, folder: Path | None) -> Iterator[Example]:
    paths = sorted((folder / real_set.name / "images").glob("*.png")) if folder else []
    if not paths:
        raise NanoMetrologIAError(
            f"The recipe trains on {real_set.name}. Give --data a folder with {real_set.name}/images and /labels."
        )
    for number, path in enumerate(paths, 1):
        if real_set.hold_out_every is None or number % real_set.hold_out_every:
            labels = np.asarray(Image.open(path.parents[1] / "labels" / path.name), np.int32)
            yield Example(np.asarray(Image.open(path).convert("L")), _label_outlines(labels), None)


def _label_outlines(labels: np.ndarray) -> list[np.ndarray]:
    outlines = []
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        if window is None:
            continue
        mask = np.pad(labels[window] == label, 2).astype(np.float32)
        outline = trace(cv2.GaussianBlur(mask, (3, 3), 0.7), 0.5)
        if outline is not None and mask.sum() >= 12:
            outlines.append(outline + np.array([window[1].start, window[0].start]) - 2)
    return outlines
