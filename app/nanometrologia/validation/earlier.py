"""An earlier validation to compare with. Only what every version writes is read."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.validation.labelled import LabelledImage


class NotComparable(NanoMetrologIAError):
    """A file is not an earlier validation on the same images."""


class _Named(BaseModel):
    name: str
    checksum: str


class _Group(BaseModel):
    reference: int


class Run(BaseModel):
    version: str
    model: _Named
    method: dict[str, object]
    full_uncertainty: bool
    headline: dict[str, float | None]
    by_class: dict[str, _Group]
    images: list[_Named]


def read_earlier(path: Path, images: Sequence[LabelledImage]) -> Run:
    try:
        run = Run.model_validate_json(path.read_bytes())
    except OSError as error:
        raise NotComparable(f"{path} cannot be opened: {error.strerror}.") from None
    except ValidationError:
        raise NotComparable(f"{path} is not the validation.json of an earlier evaluation.") from None
    then, now = ({one.checksum: one.name for one in each} for each in (run.images, [i.micrograph for i in images]))
    if odd := sorted((then | now)[checksum] for checksum in then.keys() ^ now.keys()):
        raise NotComparable(f"{path} was made on other images: {odd[0]} is in only one of the two sets.")
    return run
