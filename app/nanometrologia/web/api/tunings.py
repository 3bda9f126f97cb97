"""Fine-tuning the chosen pack on reviewed images."""

from datetime import datetime

from pydantic import BaseModel, Field

from nanometrologia.lab import reviews, tunings
from nanometrologia.lab.tables import Tuning, TuningStatus
from nanometrologia.web.api.routing import Page, PageWanted, api_router
from nanometrologia.web.dependencies import Database, PathId

router = api_router("Fine-tuning")


class TuningOut(BaseModel):
    id: int
    name: str
    created_at: datetime
    created_by: str
    base_name: str = Field(description="Of the pack that it starts from.")
    image_count: int
    minutes: float
    status: TuningStatus
    progress: float = Field(description="From 0 to 1.")
    stage: str
    error: str | None
    pack_id: int | None = Field(description="The pack that it made, until that is deleted.")

    @classmethod
    def of(cls, tuning: Tuning) -> "TuningOut":
        return cls.model_validate(vars(tuning) | {"image_count": len(tuning.image_ids)})


class Source(BaseModel):
    id: int
    name: str
    images: int
    particles: int


class Options(BaseModel):
    unavailable: str | None = Field(description="Why no fine-tuning can start, such as a missing `train` extra.")
    least_images: int = tunings.LEAST_IMAGES
    samples: list[Source] = Field(description="Those with reviewed images, and how many.")


@router.get("/tunings/options")
def tuning_options(db: Database) -> Options:
    sources = [Source(**row) for row in reviews.by_sample(db)]
    return Options(unavailable=tunings.why_unavailable(db), samples=sources)


@router.post("/tunings", status_code=202)
def start_tuning(db: Database, body: tunings.NewTuning) -> TuningOut:
    """It starts from the chosen pack, and adds a new one that nothing uses until a person chooses it."""
    return TuningOut.of(tunings.find(db, tunings.request(db, body).id))


@router.get("/tunings")
def list_tunings(db: Database, page: PageWanted) -> Page[TuningOut]:
    """The newest first."""
    found, total = tunings.newest_first(db, offset=page.offset, limit=page.limit)
    return Page(items=[TuningOut.of(one) for one in found], total=total, offset=page.offset, limit=page.limit)


@router.get("/tunings/{tuning_id}")
def get_tuning(db: Database, tuning_id: PathId) -> TuningOut:
    return TuningOut.of(tunings.find(db, tuning_id))


@router.post("/tunings/{tuning_id}/cancel")
def cancel_tuning(db: Database, tuning_id: PathId) -> TuningOut:
    tunings.cancel(db, tunings.find(db, tuning_id))
    return get_tuning(db, tuning_id)
