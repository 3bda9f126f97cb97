"""Train a whole model pack from a recipe. Every stage keeps its result in the work folder and is not run twice."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import torch

from nanometrologia.pipeline.pack import MANIFEST, Manifest, ModelPack, load_pack
from nanometrologia.pipeline.runtime import Network
from nanometrologia.pipeline.view import CROP_PX
from nanometrologia.training import corpus, networks
from nanometrologia.training.classifier import Harvest, classifier_loss, harvest
from nanometrologia.training.detector import detector_loss
from nanometrologia.training.export import export, export_detector
from nanometrologia.training.loop import Trainer
from nanometrologia.training.recipe import Recipe
from nanometrologia.training.scoring import score_pack
from nanometrologia.training.segmenter import segmenter_loss
from nanometrologia.training.variance import collect_errors, fit_error_model

Kept = TypeVar("Kept")


@dataclass
class PackBuilder:
    recipe: Recipe
    data: Path | None
    work: Path
    out: Path

    def build(self) -> Manifest:
        self.work.mkdir(parents=True, exist_ok=True)
        self.out.mkdir(parents=True, exist_ok=True)
        detector = self.detector()
        unets = [self.unet(member) for member in range(self.recipe.unet.members)]
        classifiers = [self.classifier(member) for member in range(self.recipe.classifier.members)]
        variance = self.variance(detector, unets, classifiers)
        manifest = Manifest(
            name=self.recipe.name,
            detector=detector.name,
            unets=[path.name for path in unets],
            classifiers=[path.name for path in classifiers],
            variance=variance.name,
            sha256={
                path.name: hashlib.sha256(path.read_bytes()).hexdigest()
                for path in (detector, *unets, *classifiers, variance)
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
        build = partial(networks.detector, pretrained=schedule.pretrained)
        export_detector(self._fit("detector", build, detector_loss(self._corpus, schedule.batch), schedule), path)
        return path

    def unet(self, member: int) -> Path:
        name, schedule = f"unet-{member}", self.recipe.unet
        network = self._fit(name, networks.Segmenter, segmenter_loss(self._corpus, schedule.batch), schedule)
        return self._export(name, network, torch.rand(2, 2, CROP_PX, CROP_PX))

    def classifier(self, member: int) -> Path:
        name, schedule = f"classifier-{member}", self.recipe.classifier
        network = self._fit(name, networks.Classifier, classifier_loss(self._harvest, schedule.batch), schedule)
        return self._export(name, network, torch.rand(2, 2, CROP_PX, CROP_PX))

    def variance(self, detector: Path, unets: list[Path], classifiers: list[Path]) -> Path:
        draft = ModelPack(
            name=self.recipe.name,
            checksum="",
            detector=_network(detector),
            unets=[_network(path) for path in unets],
            classifiers=[_network(path) for path in classifiers],
            variance=Network(b""),  # not trained yet, and not run
            settings=self.recipe.settings,
            validation=self.recipe.validation,
            threads=torch.get_num_threads(),
        )
        rng = corpus.stream(self.recipe.seed, "errors", 0)
        errors = self._kept("errors", lambda: collect_errors(rng, self._scenes("variance"), draft))
        network = fit_error_model(Trainer(self.recipe.seed, self.work), errors, self.recipe.variance)
        return self._export("variance", network, torch.from_numpy(errors.features[:2]))

    @property
    def _fit(self) -> Callable[..., torch.nn.Module]:
        return Trainer(self.recipe.seed, self.work).fit

    @cached_property
    def _corpus(self) -> corpus.Corpus:
        return corpus.mix(self._scenes("outlining"), self.recipe.data, self.data)

    @cached_property
    def _harvest(self) -> Harvest:
        def gather() -> Harvest:
            examples = corpus.mix(self._scenes("classifying"), self.recipe.data, self.data).examples
            detector, unet = _network(self.out / "detector.onnx"), _network(self.out / "unet-0.onnx")
            return harvest(corpus.stream(self.recipe.seed, "harvest", 0), examples, detector, unet)

        return self._kept("harvest", gather)

    def _scenes(self, purpose: str) -> list[corpus.Example]:
        return corpus.simulated_examples(self.recipe.seed, purpose, getattr(self.recipe.scenes, purpose), self.work)

    def _kept(self, name: str, make: Callable[[], Kept]) -> Kept:
        return corpus.kept(self.work / f"{name}.pickle", make)

    def _export(self, name: str, network: torch.nn.Module, example: torch.Tensor) -> Path:
        export(network, example, self.out / f"{name}.onnx")
        return self.out / f"{name}.onnx"

    def _write(self, manifest: Manifest) -> None:
        (self.out / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")


def _network(path: Path) -> Network:
    return Network(path.read_bytes())
