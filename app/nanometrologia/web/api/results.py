"""A sample's result, in parts."""

from typing import Annotated, Any

from fastapi import BackgroundTasks, Query, Request, Response
from pydantic import Field, create_model
from pydantic_core import to_json

from nanometrologia import exports, metrology
from nanometrologia.exports import SampleSummary
from nanometrologia.lab import headlines, listing, results, samples
from nanometrologia.lab.headlines import SampleHeadline
from nanometrologia.lab.listing import Outline, ParticleDetails, ParticleQuery
from nanometrologia.lab.tables import MAX_ID
from nanometrologia.metrology import (
    PARTICLE_COLUMNS,
    Chart,
    ChartName,
    Comparison,
    Measurand,
    Review,
    Status,
    Weighting,
)
from nanometrologia.metrology.listing import MAYBE_UNKNOWN
from nanometrologia.particles import ParticleClass
from nanometrologia.web.api.routing import Page, Paging, api_router, download, gives_file, name_for, saved_as
from nanometrologia.web.dependencies import Database, ImageRow, PathId, SampleRow

router = api_router("Results")

_TYPES = {"image": str, "id": int, "class": ParticleClass, "status": Status} | dict.fromkeys(
    ("under_10_px", "edited", "measured_whole"), bool
)
_FIELDS: dict[str, Any] = {
    name: (_TYPES.get(name, float | None if name in MAYBE_UNKNOWN else float), Field(description=meaning))
    for name, meaning in PARTICLE_COLUMNS.items()
}
ParticleRow: Any = create_model("ParticleRow", **_FIELDS, image_id=int)
OutlinedParticle: Any = create_model("OutlinedParticle", __base__=ParticleRow, outline=Outline)

SampleId = Annotated[int, Query(ge=1, le=MAX_ID)]


class ParticleSearch(Paging, ParticleQuery):
    pass


@router.get("/samples/{sample_id}/headline")
def get_headline(db: Database, sample: SampleRow) -> SampleHeadline:
    """The median, the nano fraction and the verdict: quick enough to ask for after each edit."""
    return headlines.headline_of(db, sample)


@router.get("/samples/{sample_id}/summary.json")
def get_summary(
    request: Request, response: Response, afterwards: BackgroundTasks, db: Database, sample: SampleRow
) -> SampleSummary:
    """Every statistic with its budget, the tally, the verdicts and the provenance, for the images that are ready."""
    afterwards.add_task(request.app.state.exporter.warm_up)  # whoever reads this may want the report next
    response.headers.update(saved_as(name_for(sample.name, "summary.json"), "inline"))
    return exports.summary(results.measured_sample(db, sample, with_outlines=False))


@router.get("/samples/{sample_id}/particles", response_model=Page[ParticleRow])
def list_particles(db: Database, sample: SampleRow, search: Annotated[ParticleSearch, Query()]) -> dict[str, Any]:
    """The rows of particles.csv, filtered and sorted."""
    result = results.result_of(db, sample)
    rows = listing.matching_rows(result, search)
    items = listing.particle_rows(result, rows[search.window])
    return {"items": items, "total": len(rows), "offset": search.offset, "limit": search.limit}


@router.get("/images/{image_id}/particles", response_model=list[OutlinedParticle])
def list_image_particles(db: Database, image: ImageRow) -> Response:
    """The whole list: the fields of particles.csv, and each outline."""
    # Checking each vertex against the model would take most of the time.
    return Response(to_json(listing.image_rows(db, image), inf_nan_mode="null"), media_type="application/json")


@router.get("/images/{image_id}/particles/{particle_id}")
def get_particle(
    db: Database, image: ImageRow, particle_id: PathId, measurand: Measurand = "feret_min_nm"
) -> ParticleDetails:
    """With its class probabilities, and the propagated density of one measurand."""
    return listing.details(db, image, particle_id, measurand)


@router.get("/samples/{sample_id}/charts/{name}.csv", **gives_file("text/csv"))
def chart_csv(
    db: Database,
    sample: SampleRow,
    name: ChartName,
    measurand: Measurand = "feret_min_nm",
    weighting: Weighting = "number",
    decimal_comma: bool = False,
) -> Response:
    content = exports.chart_csv(get_chart(db, sample, name, measurand, weighting), decimal_comma=decimal_comma)
    return download(content, "text/csv", sample.name, f"{name}.csv")


@router.get("/samples/{sample_id}/charts/{name}")
def get_chart(
    db: Database,
    sample: SampleRow,
    name: ChartName,
    measurand: Measurand = "feret_min_nm",
    weighting: Weighting = "number",
) -> Chart:
    return results.result_of(db, sample).chart(name, measurand, weighting)


@router.get("/samples/{sample_id}/review")
def get_review(db: Database, sample: SampleRow, limit: Annotated[int, Query(ge=1, le=10_000)] = 50) -> Review:
    """The particles most able to move the result, then a random audit. `image_key` is an image's id."""
    return results.result_of(db, sample).review(limit)


@router.get("/compare")
def compare(db: Database, first: SampleId, second: SampleId, measurand: Measurand = "feret_min_nm") -> Comparison:
    """The second sample's median minus the first's, with its interval. A shared calibration cancels."""
    one, other = (results.result_of(db, samples.find(db, sample_id)) for sample_id in (first, second))
    return metrology.compare(one, other, measurand)
