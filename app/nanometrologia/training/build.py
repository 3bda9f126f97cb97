"""Train a whole model pack from a recipe.

Every stage keeps its result in a folder named after the settings that it depends on. So a run that is started again
resumes, and a changed recipe repeats only the stages that the change bears on.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from rich.progress import track
from torch import nn

from nanometrologia.particles import CLASSES
from nanometrologia.pipeline.pack import MANIFEST, Manifest, ModelPack, load_pack
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.screening import SIDE_PX
from nanometrologia.resources import resource_dir
from nanometrologia.training import corpus, networks
from nanometrologia.training.classifier import Harvest, classifier_inputs, classifier_loss, harvest
from nanometrologia.training.detector import detector_inputs, detector_loss
from nanometrologia.training.export import export, export_detector, export_int8, restore, weights_file
from nanometrologia.training.loop import Trainer
from nanometrologia.training.recipe import Recipe
from nanometrologia.training.scoring import score_pack
from nanometrologia.training.screen import REAL_SHARE, Textures, fit_screen
from nanometrologia.training.segmenter import segmenter_inputs, segmenter_loss
from nanometrologia.training.variance import collect_errors, fit_error_model

Stage = Literal["detector", "unet", "harvest", "classifier", "errors", "variance", "screen"]


@dataclass
class PackBuilder:
    recipe: Recipe
    data: Path | None
    work: Path
    out: Path
    start: Path = field(default_factory=lambda: resource_dir("models"))
    """The pack that a warm start takes its first weights from."""

    def build(self) -> Manifest:
        self.out.mkdir(parents=True, exist_ok=True)
        detector = self.detector()
        unets = [self.unet(member) for member in range(self.recipe.unet.members)]
        classifiers = [self.classifier(member) for member in range(self.recipe.classifier.members)]
        variance = self.variance(detector, unets, classifiers)
        trainable, screen = (detector, *unets, *classifiers), self.screen()
        manifest = Manifest(
            name=self.recipe.name,
            detector=detector.name,
            unets=[path.name for path in unets],
            classifiers=[path.name for path in classifiers],
            variance=variance.name,
            screen=screen.name,
            sha256={
                path.name: hashlib.sha256(path.read_bytes()).hexdigest()
                for path in (*trainable, *map(weights_file, trainable), variance, screen)
            },
            settings=self.recipe.settings,
            validation=self.recipe.validation,
            training=self.recipe.model_dump(exclude={"name", "settings", "validation"}),
            scores={},
        )
        self._write(manifest)
        manifest.scores = {"simulated": score_pack(load_pack(self.out), self._scenes("test"))}
        self._write(manifest)
        return manifest

    def detector(self) -> Path:
        schedule, path = self.recipe.detector, self.out / "detector.onnx"
        build = self._first_weights(partial(networks.detector, pretrained=not self.recipe.warm_start), "detector")
        network = self._trainer("detector").fit(
            "detector", build, detector_loss(self._corpus, schedule.batch), schedule
        )
        export_detector(network, detector_inputs(self._corpus, self._stream("int8")), path)
        return path

    def unet(self, member: int) -> Path:
        name, schedule = f"unet-{member}", self.recipe.unet
        loss = segmenter_loss(self._corpus, schedule.batch)
        network = self._trainer("unet").fit(
            name, self._first_weights(networks.Segmenter, "unet", member), loss, schedule
        )
        export_int8(network, segmenter_inputs(self._corpus, self._stream("int8")), self.out / f"{name}.onnx")
        return self.out / f"{name}.onnx"

    def classifier(self, member: int) -> Path:
        name, schedule = f"classifier-{member}", self.recipe.classifier
        loss = classifier_loss(self._harvest, schedule.batch)
        build = self._first_weights(networks.Classifier, "classifier", member)
        network = self._trainer("classifier").fit(name, build, loss, schedule)
        for weight in network.head[-1].parameters():
            weight.data[: len(CLASSES)] /= schedule.temperature
        export_int8(network, classifier_inputs(self._harvest, self._stream("int8")), self.out / f"{name}.onnx")
        return self.out / f"{name}.onnx"

    def variance(self, detector: Path, unets: list[Path], classifiers: list[Path]) -> Path:
        draft = ModelPack(
            name=self.recipe.name,
            checksum="",
            detector=_network(detector),
            unets=[_network(path) for path in unets],
            classifiers=[_network(path) for path in classifiers],
            variance=Network(b""),  # these two are not trained yet, and not run
            screen=Network(b""),
            settings=self.recipe.settings,
            validation=self.recipe.validation,
            threads=torch.get_num_threads(),
        )
        path = self._folder("errors") / "errors.pickle"
        errors = corpus.kept(path, lambda: collect_errors(self._stream("errors"), self._scenes("variance"), draft))
        network = fit_error_model(self._trainer("variance"), errors, self.recipe.variance)
        export(network, torch.from_numpy(errors.features[:2]), self.out / "variance.onnx")
        return self.out / "variance.onnx"

    def screen(self) -> Path:
        schedule, path = self.recipe.screen, self.out / "screen.onnx"
        if self.recipe.warm_start:
            path.write_bytes((self.start / path.name).read_bytes())
            return path
        data = self.recipe.data.model_copy(update={"real_share": REAL_SHARE})
        examples = corpus.mix(self._scenes("outlining"), data, self.data)
        network = fit_screen(self._trainer("screen"), examples, Textures(pretrained=True), schedule.views, schedule)
        export(network, torch.rand(1, SIDE_PX, SIDE_PX), path, free_axes=(0, 1, 2))
        return path

    def _first_weights(self, build: Callable[[], nn.Module], kind: str, member: int = 0) -> Callable[[], nn.Module]:
        """With a warm start, those of the same member of the earlier pack, which are reused if it has too few."""
        if not self.recipe.warm_start:
            return build
        paths = sorted(self.start.glob(f"{kind}*.onnx"), key=lambda path: (len(path.name), path.name))
        return lambda: restore(build(), paths[member % len(paths)])

    def _stream(self, purpose: str) -> np.random.Generator:
        return corpus.stream(self.recipe.seed, purpose, 0)

    def _trainer(self, stage: Stage) -> Trainer:
        return Trainer(self.recipe.seed, self._folder(stage))

    def _folder(self, stage: Stage) -> Path:
        recipe = self.recipe
        start = recipe.warm_start and hashlib.sha256((self.start / MANIFEST).read_bytes()).hexdigest()
        examples = recipe.seed, start, recipe.data, recipe.scenes.outlining
        # One more member, or another temperature, needs no member trained again.
        unet, classifier = (
            one.model_dump(exclude={"members", "temperature"}) for one in (recipe.unet, recipe.classifier)
        )
        outlines = *examples, recipe.detector, unet, recipe.scenes.classifying
        errors = *outlines, recipe.unet, recipe.classifier, recipe.scenes.variance, recipe.settings.least_score
        depends_on = {
            "detector": (*examples, recipe.detector),
            "unet": (*examples, unet),
            "harvest": outlines,
            "classifier": (*outlines, classifier),
            "errors": errors,
            "variance": (*errors, recipe.variance),
            "screen": (*examples, recipe.screen),
        }
        folder = self.work / f"{stage}-{hashlib.sha256(repr(depends_on[stage]).encode()).hexdigest()[:8]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _corpus(self) -> corpus.Corpus:
        return corpus.mix(self._scenes("outlining"), self.recipe.data, self.data)

    @cached_property
    def _harvest(self) -> Harvest:
        def gather() -> Harvest:
            examples = corpus.mix(self._scenes("classifying"), self.recipe.data, self.data).examples
            detector, unet = _network(self.out / "detector.onnx"), _network(self.out / "unet-0.onnx")
            return harvest(self._stream("harvest"), track(examples, "Outlines for the classifiers"), detector, unet)

        return corpus.kept(self._folder("harvest") / "harvest.pickle", gather)

    def _scenes(self, purpose: str) -> list[corpus.Example]:
        self.work.mkdir(parents=True, exist_ok=True)
        return corpus.simulated_examples(self.recipe.seed, purpose, getattr(self.recipe.scenes, purpose), self.work)

    def _write(self, manifest: Manifest) -> None:
        (self.out / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")


def _network(path: Path) -> Network:
    return Network(path.read_bytes())
