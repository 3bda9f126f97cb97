"""A model pack: a folder of networks and the manifest that vouches for them."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.metrology import Validation
from nanometrologia.pipeline.runtime import Network
from nanometrologia.resources import resource_dir

MANIFEST = "manifest.json"
MOST_THREADS = 8


class BadModelPack(NanoMetrologIAError):
    pass


class PackSettings(BaseModel):
    least_score: float = Field(ge=0, le=1)
    """Detections below this are dropped."""
    error_scale: float = Field(gt=0)
    """Multiplies the learned error of a particle's size."""


class Manifest(BaseModel):
    format: Literal[1] = 1
    name: str
    detector: str
    unets: list[str] = Field(min_length=1)
    classifiers: list[str] = Field(min_length=1)
    variance: str
    screen: str
    sha256: dict[str, str]
    settings: PackSettings
    validation: Validation
    training: dict[str, Any]
    scores: dict[str, Any]


@dataclass(frozen=True)
class ModelPack:
    name: str
    checksum: str
    """SHA-256 of all in the manifest that bears on a result: the networks' own checksums and the settings."""
    detector: Network
    unets: list[Network]
    classifiers: list[Network]
    variance: Network
    screen: Network
    settings: PackSettings
    validation: Validation
    threads: int


@lru_cache(maxsize=4)
def load_pack(path: Path | None = None, threads: int | None = None) -> ModelPack:
    """The shipped pack unless `path` names another. `threads` defaults to one for each core, and at most 8."""
    folder = Path(path or resource_dir("models"))
    threads = threads or min(os.cpu_count() or 1, MOST_THREADS)

    def network(name: str, sharing: int = 1) -> Network:
        model = (folder / name).read_bytes()
        if hashlib.sha256(model).hexdigest() != manifest.sha256.get(name):
            raise BadModelPack(f"{folder / name} does not match its checksum in {MANIFEST}. Copy the pack again.")
        return Network(model, sharing)

    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        # A default that a later release adds must not change the checksum by which results know their pack.
        stated = manifest.model_dump_json(exclude={"training", "scores"}, exclude_unset=True)
        return ModelPack(
            name=manifest.name,
            checksum=hashlib.sha256(stated.encode()).hexdigest(),
            detector=network(manifest.detector, threads),
            unets=[network(name) for name in manifest.unets],
            classifiers=[network(name) for name in manifest.classifiers],
            variance=network(manifest.variance),
            screen=network(manifest.screen, threads),
            settings=manifest.settings,
            validation=manifest.validation,
            threads=threads,
        )
    except (OSError, ValidationError) as error:
        raise BadModelPack(f"{folder} is not a model pack: {error}") from error
