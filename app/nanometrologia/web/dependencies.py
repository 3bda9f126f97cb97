"""What routes ask for: a session, the user, and the rows that the address names."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path, Request

from nanometrologia.lab import images, samples
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import MAX_ID, Credential, Image, Sample, User

PathId = Annotated[int, Path(ge=1, le=MAX_ID, examples=[1])]


def _session(request: Request) -> Iterator[Db]:
    with request.app.state.lab.session(request.user.name if "user" in request.scope else "") as db:
        yield db


async def _user(request: Request) -> User:
    return request.scope["user"]


async def _credential(request: Request) -> Credential:
    return request.scope["auth"]


Database = Annotated[Db, Depends(_session, scope="function")]
CurrentUser = Annotated[User, Depends(_user)]
UsedCredential = Annotated[Credential, Depends(_credential)]


def _sample(db: Database, sample_id: PathId) -> Sample:
    return samples.find(db, sample_id)


def _image(db: Database, image_id: PathId) -> Image:
    return images.find(db, image_id)


SampleRow = Annotated[Sample, Depends(_sample)]
ImageRow = Annotated[Image, Depends(_image)]
