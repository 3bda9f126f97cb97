"""How far people's edits have moved the median, for the sample and image by image."""

from pydantic import BaseModel, Field

from nanometrologia.lab import results
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Sample
from nanometrologia.metrology import Result


class Shift(BaseModel):
    edits: int = Field(description="Those in force: not undone, and not swept away by `restore_all`.")
    authors: list[str]
    model_d50_nm: float | None = Field(description="Median minimum Feret diameter of the model's output alone.")
    d50_nm: float | None = Field(description="The same after the edits. Null with too few particles.")


class ImageShift(Shift):
    image_id: int
    name: str


class EditEffect(Shift):
    u_nm: float | None = Field(description="The standard uncertainty of `d50_nm`, to judge the shift by.")
    images: list[ImageShift] = Field(description="Those with an edit in force.")


def edit_effect(db: Db, sample: Sample) -> EditEffect:
    selection = results.select_images(db, sample.id)
    edited, edits = results.result_of(db, sample, selection), results.edits_in_force(db, selection)
    unedited = results.result_of(db, sample, selection, edited=False) if any(edits.values()) else edited
    before, after, median = _medians(unedited), _medians(edited), edited.estimate("feret_min_nm", "d50")
    images = [
        ImageShift(
            image_id=image.id,
            name=name,
            edits=len(edits[image.id]),
            authors=sorted({entry.author for entry in edits[image.id]}),
            model_d50_nm=before.get(name),
            d50_nm=after.get(name),
        )
        for name, image in selection.measured.items()
        if edits[image.id]
    ]
    return EditEffect(
        edits=sum(image.edits for image in images),
        authors=sorted({author for image in images for author in image.authors}),
        model_d50_nm=unedited.estimate("feret_min_nm", "d50").value,
        d50_nm=median.value,
        u_nm=median.u,
        images=images,
    )


def _medians(result: Result) -> dict:
    return {row["image"]: row["median"] for row in result.chart("images").rows()}
