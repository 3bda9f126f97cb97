"""The ways in: files into a sample, files to a result in one call, an archive and the example."""

from typing import Annotated

from fastapi import File, Form, UploadFile
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from nanometrologia import exports
from nanometrologia.exports import SampleSummary
from nanometrologia.lab import archive, corrections, example, results, samples, uploads
from nanometrologia.lab.errors import Invalid, NotReady
from nanometrologia.lab.tables import MAX_ID
from nanometrologia.lab.text import Line
from nanometrologia.lab.uploads import Upload
from nanometrologia.web.api.images import ImageOut
from nanometrologia.web.api.routing import api_router
from nanometrologia.web.api.samples import SampleOut, progress
from nanometrologia.web.dependencies import CurrentUser, Database, SampleRow

router = api_router("Uploads")

Files = Annotated[list[UploadFile], File(description="Images, with any .txt or .hdr side files.")]
PixelSize = Annotated[Line, Form(description="For images that state none. In nm unless it has a unit: `0.5 µm`.")]


class UploadedImage(ImageOut):
    duplicate: bool = Field(description="The sample already had this file, which counts once.")


class Measured(SampleSummary):
    sample_id: int


def _upload(file: UploadFile) -> Upload:
    return Upload.named(file.filename or "", file.file)


@router.post("/samples/{sample_id}/images", status_code=201)
def upload_images(
    db: Database, user: CurrentUser, sample: SampleRow, files: Files, pixel_size: PixelSize = ""
) -> list[UploadedImage]:
    """The analysis starts at once. A file that cannot be read is listed as `refused`, and the others go on."""
    scale = corrections.typed_scale(user, pixel_size) if pixel_size else None
    taken = uploads.add_files(db, sample.id, [_upload(file) for file in files], scale)
    return [UploadedImage.of(one.image, duplicate=one.duplicate) for one in taken]


@router.post("/measure")
async def measure(
    db: Database,
    user: CurrentUser,
    files: Files,
    name: Annotated[Line, Form(description="Of the new sample. Default: the first file's.")] = "",
    pixel_size: PixelSize = "",
    method_id: Annotated[int | None, Form(ge=1, le=MAX_ID)] = None,
) -> Measured:
    """Make a sample of the files, wait for its analysis, and give its summary.json with its id."""

    def start() -> int:
        scale = corrections.typed_scale(user, pixel_size) if pixel_size else None
        chosen = [_upload(file) for file in files]
        fields = samples.NewSample(name=name or chosen[0].name[:200].strip() or "unnamed", method_id=method_id)
        new_id = samples.create(db, user, fields).id
        taken = uploads.add_files(db, new_id, chosen, scale)
        if all(one.image.status == "refused" for one in taken):
            reasons = " ".join(str(one.image.error) for one in taken[:5])
            samples.delete(db, user, samples.find(db, new_id))
            raise Invalid(reasons or "Send an image with the side files.")
        db.close()  # so that no connection is held through the wait
        return new_id

    def finish() -> Measured:
        try:
            measured = results.measured_sample(db, samples.find(db, sample_id), with_outlines=False)
        except NotReady as error:
            raise Invalid(f"Nothing was measured. {error} The files are kept as sample {sample_id}.") from None
        return Measured(**dict(exports.summary(measured)), sample_id=sample_id)

    sample_id = await run_in_threadpool(start)
    async for _ in progress(db.lab, sample_id):
        pass
    return await run_in_threadpool(finish)


@router.post("/samples/import", status_code=201)
def open_archive(db: Database, user: CurrentUser, file: UploadFile) -> SampleOut:
    """Open an archive.zip, from this installation or another, as a new sample."""
    upload = _upload(file)
    return SampleOut.of(db, archive.open_archive(db, user, upload.name, upload.stream))


@router.post("/samples/example", status_code=201)
def create_example(db: Database, user: CurrentUser) -> SampleOut:
    """A new sample of simulated images."""
    return SampleOut.of(db, example.create_example(db, user))
