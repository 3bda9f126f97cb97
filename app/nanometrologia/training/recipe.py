"""The settings from which a model pack is trained."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.metrology import Validation
from nanometrologia.pipeline.pack import PackSettings


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RealSet(_Section):
    name: str
    weight: PositiveFloat
    hold_out_every: PositiveInt | None = None
    """Every n-th image in name order is kept out of training."""


class Data(_Section):
    real_sets: list[RealSet]
    real_share: float = Field(ge=0, le=1)


class Scenes(_Section):
    outlining: PositiveInt
    classifying: PositiveInt
    variance: PositiveInt
    test: PositiveInt


class Schedule(_Section):
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat


class EnsembleSchedule(Schedule):
    members: PositiveInt


class ClassifierSchedule(EnsembleSchedule):
    temperature: PositiveFloat
    """Divides the trained logits. An average of members is less sure than it is right, which a value below 1 mends."""


class ScreenSchedule(Schedule):
    views: PositiveInt


class Recipe(_Section):
    name: str
    seed: int
    warm_start: bool
    """Whether the networks start from the shipped ones. If not, the detector's backbone starts from ImageNet weights,
    which are downloaded from Hugging Face, and all else from random ones."""
    data: Data
    scenes: Scenes
    detector: Schedule
    unet: EnsembleSchedule
    classifier: ClassifierSchedule
    variance: Schedule
    screen: ScreenSchedule
    settings: PackSettings
    validation: Validation


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8")))
    except (OSError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise NanoMetrologIAError(f"{path} is not a usable recipe: {error}") from error
