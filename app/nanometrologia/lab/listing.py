"""Measured particles for people and scripts: a sample's filtered table, an image's rows, one particle in full."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import results, samples
from nanometrologia.lab.editing.state import state_of
from nanometrologia.lab.errors import NotReady
from nanometrologia.lab.installation import Db
from nanometrologia.lab.measured import measured_image
from nanometrologia.lab.tables import MAX_ID, Image
from nanometrologia.metrology import (
    LABELS,
    PARTICLE_COLUMNS,
    Measurand,
    ParticleDensity,
    Result,
    Status,
    evaluate,
    particle_density,
    whole_outline,
)
from nanometrologia.particles import CLASSES, ParticleClass

Column: Any = Literal[tuple(PARTICLE_COLUMNS)]
Outline = Annotated[list[tuple[float, float]], Field(description="An open ring of (x, y) in the file's pixels.")]


class ParticleQuery(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image_id: int | None = Field(default=None, ge=1, le=MAX_ID)
    particle_class: ParticleClass | None = Field(default=None, alias="class")
    status: Status | None = None
    counted: bool | None = None
    edited: bool | None = None
    measurand: Measurand = Field(default="feret_min_nm", description="The one that `min` and `max` bound.")
    min: float | None = Field(default=None, description="Inclusive.")
    max: float | None = Field(default=None, description="Exclusive.")
    sort: Column | None = Field(default=None, description="By image and id if left out.")
    descending: bool = False


def matching_rows(result: Result, query: ParticleQuery) -> np.ndarray:
    """Indices into the result's columns, in the order asked for."""
    columns = result.particle_columns
    chosen = np.ones(len(columns["id"]), bool)
    for values, wanted in (
        (result.particle_image_keys, query.image_id),
        (columns["class"], query.particle_class),
        (columns["status"], query.status),
        (columns["weight"] > 0, query.counted),
        (columns["edited"], query.edited),
    ):
        if wanted is not None:
            chosen &= values == wanted
    if query.min is not None:
        chosen &= columns[query.measurand] >= query.min
    if query.max is not None:
        chosen &= columns[query.measurand] < query.max
    rows = np.flatnonzero(chosen)
    if query.sort not in (None, "image"):  # the columns are by image already
        rows = rows[columns[query.sort][rows].argsort(kind="stable")]
    return rows[::-1] if query.descending else rows


def particle_rows(result: Result, indices: np.ndarray | None = None) -> list[dict[str, Any]]:
    rows = result.particle_rows(indices)
    for row in rows:
        row["image_id"] = row.pop("image_key")
    return rows


def image_result(db: Db, image: Image, **changes: Any) -> Result:
    """Quick enough for the editor. Its weights are the sample's, unless the image repeats another."""
    measured = replace(measured_image(db, image), **changes)
    return evaluate([measured], samples.method_of(image.sample))


def image_rows(db: Db, image: Image) -> list[dict[str, Any]]:
    """The image's part of particles.csv, with the outlines."""
    if reason := results.why_left_out(image):
        raise NotReady(reason)
    particles, result = state_of(db, image).particles, results.result_of(db, image.sample)
    rows = particle_rows(result, matching_rows(result, ParticleQuery(image_id=image.id)))
    return [row | {"outline": particles[row["id"]].outline.tolist()} for row in rows]


class Size(BaseModel):
    value: float
    u: float | None = Field(description="Standard uncertainty.")


class ParticleDetails(BaseModel):
    id: int
    outline: Outline
    model_outline: Outline | None = Field(description="Null for a particle that a person made.")
    whole_outline: Outline | None = Field(description="Of a partly hidden one: with the parts that neighbours hide.")
    whole_ecd_nm: float | None
    whole_feret_min_nm: float | None
    measured_whole: bool = Field(description="Whether `sizes` are those of the whole outline.")
    probabilities: dict[ParticleClass, float]
    p_silica: float = Field(description="The probability that it is a silica sphere of the matrix, and not TiO₂.")
    status: Status
    weight: float = Field(description="What it counts for in the result; 0 if it is not counted.")
    unit: Literal["nm", "px"] = Field(description="Of the sizes: pixels while the image has no scale.")
    sizes: dict[Measurand, Size]
    density: ParticleDensity | None = Field(description="Null while the image has no scale.")


def details(db: Db, image: Image, particle_id: int, measurand: Measurand) -> ParticleDetails:
    state = state_of(db, image)
    particle, original, result = state.particle(particle_id), state.model.get(particle_id), image_result(db, image)
    (row,) = result.particle_rows(np.flatnonzero(result.particle_columns["id"] == particle_id))
    if not results.why_left_out(image) and results.result_of(db, image.sample).is_repeat(image.id):
        row |= {"status": "repeated_image", "weight": 0.0}
    whole = whole_outline(particle)
    return ParticleDetails(
        id=particle_id,
        outline=particle.outline.tolist(),
        model_outline=original.outline.tolist() if original else None,
        whole_outline=None if whole is None else whole.tolist(),
        whole_ecd_nm=row["whole_ecd_nm"],
        whole_feret_min_nm=row["whole_feret_min_nm"],
        measured_whole=row["measured_whole"],
        probabilities=dict(zip(CLASSES, particle.probabilities.tolist(), strict=True)),
        p_silica=particle.p_silica,
        status=row["status"],
        weight=row["weight"],
        unit="nm" if image.scale else "px",
        sizes={name: Size(value=row[name], u=row[f"u_{name}"]) for name in LABELS},
        density=(
            particle_density(result.images[0], particle_id, measurand, result.method, result.pack)
            if image.scale
            else None
        ),
    )
