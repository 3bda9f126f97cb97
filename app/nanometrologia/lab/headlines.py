"""The few figures that are always in view. Each sample stores its last ones, so that a list computes none."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sql
from pydantic import BaseModel, Field

from nanometrologia import __version__
from nanometrologia.lab import results, samples
from nanometrologia.lab.errors import NotFound, NotReady
from nanometrologia.lab.installation import Db, Lab
from nanometrologia.lab.tables import Sample
from nanometrologia.metrology import Estimate, Verdict

log = logging.getLogger(__name__)


class SampleHeadline(BaseModel):
    revision: int = Field(description="The sample's revision when this was computed.")
    images: int = Field(description="How many images are in the result.")
    reason: str | None = Field(default=None, description="Why there is none.")
    counted: int = 0
    d50: Estimate | None = Field(default=None, description="Median minimum Feret diameter in nm; null with too few.")
    fraction_below_100nm: Estimate | None = None
    verdict: Verdict | None = Field(default=None, description="Under the EU's definition of a nanomaterial.")


def headline_of(db: Db, sample: Sample) -> SampleHeadline:
    if sample.headline_revision == sample.revision:
        return SampleHeadline.model_validate(sample.headline)
    try:
        result = results.result_of(db, sample)
    except NotReady as error:
        headline = SampleHeadline(revision=sample.revision, images=0, reason=str(error))
    else:
        figures, in_result = result.headline, sum(not image.held_out for image in result.images)
        headline = SampleHeadline(
            revision=sample.revision, images=in_result, counted=figures.counted, verdict=figures.verdict
        )
        if not in_result:
            headline.reason = "Every image is unlike the training data. Accept those whose outlines are right."
        if figures.status == "ok":
            headline.d50, headline.fraction_below_100nm = figures.median, figures.fraction_below_100nm
    older = sql.update(Sample).where(Sample.id == sample.id, Sample.headline_revision < headline.revision)
    stored = headline.model_dump(mode="json")
    db.write_if_possible(
        older.values(headline=stored, headline_revision=headline.revision, headline_release=__version__)
    )
    return headline


def outdate_those_of_other_releases(db: Db) -> None:
    db.execute(sql.update(Sample).where(Sample.headline_release != __version__).values(headline_revision=-1))
    db.commit()


class Refresher:
    """Brings stored headlines up to date in the background, one at a time."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._thread = ThreadPoolExecutor(1, "headlines")
        self._waiting: set[int] = set()

    def catch_up(self, listed: Iterable[Sample]) -> None:
        for sample in listed:
            if sample.headline_revision != sample.revision and sample.id not in self._waiting:
                self._waiting.add(sample.id)
                self._thread.submit(self._refresh, sample.id)

    def _refresh(self, sample_id: int) -> None:
        self._waiting.discard(sample_id)
        try:
            with self._lab.session() as db:
                headline_of(db, samples.find(db, sample_id))
        except NotFound:
            pass
        except Exception:
            log.exception("The result of sample %s could not be computed.", sample_id)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
