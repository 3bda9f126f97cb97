"""Every edit that can be asked for, as data. Points are (x, y) in the file's pixels, with y down."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab.tables import MAX_ID
from nanometrologia.particles import ParticleClass

MOST_POINTS = 10_000

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
Path = Annotated[list[Point], Field(min_length=1, max_length=MOST_POINTS)]
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=500_000, examples=[[12, 13]])]
Material = Literal["tio2", "silica"]
Radius = Annotated[float, Field(ge=0.1, le=2000, description="In pixels.")]


class Step(BaseModel):
    """What every edit, undo and redo may carry."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    base_revision: int | None = Field(
        default=None,
        ge=0,
        le=MAX_ID,
        description="The revision that the person was looking at. The edit is refused if a particle that it touches "
        "has changed since, and the answer holds every change since.",
    )
    key: str | None = Field(
        default=None,
        pattern=r"^[ -~]{1,64}$",
        description="Unique to this edit, so that sending it again applies nothing twice. Edits whose keys are the "
        "same up to a colon come from one editor and never conflict with each other.",
    )


class AddAt(Step):
    """The UNet outlines the particle under a point."""

    kind: Literal["add_at"]
    point: Point


class AddInBox(Step):
    """The UNet outlines the particle in a box, given as two opposite corners."""

    kind: Literal["add_in_box"]
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class Draw(Step):
    kind: Literal["draw"]
    outline: Path = Field(examples=[[[10, 10], [40, 12], [38, 40], [12, 36]]])


class Reshape(Step):
    kind: Literal["reshape"]
    particle_id: Id
    outline: Path


class Brush(Step):
    """Adds the stroke to a particle or, with no `particle_id`, makes a new one of it."""

    kind: Literal["brush"]
    particle_id: Id | None = None
    stroke: Path
    radius: Radius


class Erase(Step):
    kind: Literal["erase"]
    particle_ids: Ids
    stroke: Path
    radius: Radius


class Split(Step):
    kind: Literal["split"]
    particle_id: Id
    cut: Path


class Merge(Step):
    kind: Literal["merge"]
    particle_ids: Ids


class Delete(Step):
    kind: Literal["delete"]
    particle_ids: Ids


class SetClass(Step):
    kind: Literal["set_class"]
    particle_ids: Ids
    particle_class: ParticleClass


class Confirm(Step):
    """Makes the class that is shown a person's decision."""

    kind: Literal["confirm"]
    particle_ids: Ids


class SetScore(Step):
    kind: Literal["set_score"]
    particle_ids: Ids
    score: float = Field(ge=0, le=1)


class SetMaterial(Step):
    """It bears on the result when the method counts the TiO₂ only."""

    kind: Literal["set_material"]
    particle_ids: Ids
    material: Material


class Restore(Step):
    """Back to all that the model said of it. Takes apart a split or a merge; brings back a deleted particle."""

    kind: Literal["restore"]
    particle_ids: Ids


class RestoreAll(Step):
    kind: Literal["restore_all"]


class ExcludeRegion(Step):
    """Particles whose centre lies in it are not counted."""

    kind: Literal["exclude_region"]
    outline: Path


class IncludeRegion(Step):
    kind: Literal["include_region"]
    region_id: Id


class ExcludeImage(Step):
    kind: Literal["exclude_image"]


class IncludeImage(Step):
    kind: Literal["include_image"]


Drawing = AddAt | AddInBox | Draw | Reshape | Brush | Erase | Split | Merge
Marking = (
    Delete
    | SetClass
    | Confirm
    | SetScore
    | SetMaterial
    | Restore
    | RestoreAll
    | ExcludeRegion
    | IncludeRegion
    | ExcludeImage
    | IncludeImage
)
EditRequest = Annotated[Drawing | Marking, Field(discriminator="kind")]


def named_ids(request: Step) -> list[int]:
    """The particles that the request names, each once."""
    one = getattr(request, "particle_id", None)
    return [one] if one else list(dict.fromkeys(getattr(request, "particle_ids", ())))
