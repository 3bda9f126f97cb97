"""Files to download, of a sample or of one image."""

import shutil

from fastapi import Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from nanometrologia import exports
from nanometrologia.exports import Language
from nanometrologia.lab import images, results
from nanometrologia.lab.editing.state import state_of
from nanometrologia.lab.exporter import FileKind
from nanometrologia.lab.tables import Sample
from nanometrologia.web.api.approvals import REPORT_NAMES, approved_report
from nanometrologia.web.api.routing import api_router, download, gives_file, name_for, saved_as
from nanometrologia.web.dependencies import Database, ImageRow, SampleRow

router = api_router("Files")

_ZIP = "application/zip"
_LARGE_FILES: dict[FileKind, tuple[str, str]] = {
    "report.pdf": ("application/pdf", "The report, in English or French: the frozen one, or a draft."),
    "workbook.xlsx": (
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "Sheets for the summary, particles, images, budget and method.",
    ),
    "annotations.json": ("application/json", "Every outline, as COCO."),
    "rois.zip": (_ZIP, "An ImageJ ROI set for each image."),
    "labels.zip": (_ZIP, "A 16-bit label TIFF for each image."),
    "overlays.zip": (_ZIP, "Each image with its outlines, as PNG."),
    "archive.zip": (_ZIP, "Originals, model output, edits, method and result, for `POST /samples/import`."),
}


def _written_elsewhere(request: Request, sample: Sample, kind: FileKind, language: Language = "en") -> Response:
    path = request.app.state.exporter.write(sample.id, kind, language)
    return FileResponse(
        path,
        media_type=_LARGE_FILES[kind][0],
        headers=saved_as(name_for(sample.name, REPORT_NAMES[language] if kind == "report.pdf" else kind)),
        background=BackgroundTask(shutil.rmtree, path.parent, ignore_errors=True),
    )


def _add_large_file(kind: FileKind, media_type: str, description: str) -> None:
    def plain(request: Request, sample: SampleRow) -> Response:
        return _written_elsewhere(request, sample, kind)

    def report(request: Request, db: Database, sample: SampleRow, language: Language = "en") -> Response:
        if sample.approved:
            return approved_report(db, sample, sample.approval_count, language)
        return _written_elsewhere(request, sample, kind, language)

    route = router.get(
        f"/samples/{{sample_id}}/{kind}", name=kind.replace(".", "_"), description=description, **gives_file(media_type)
    )
    route(report if kind == "report.pdf" else plain)


@router.get("/samples/{sample_id}/particles.csv", **gives_file("text/csv"))
def particles_csv(db: Database, sample: SampleRow, decimal_comma: bool = False) -> Response:
    """`decimal_comma` gives the form that French and German Excel opens."""
    content = exports.particles_csv(
        results.measured_sample(db, sample, with_outlines=False), decimal_comma=decimal_comma
    )
    return download(content, "text/csv", sample.name, "particles.csv")


for _kind, _about in _LARGE_FILES.items():
    _add_large_file(_kind, *_about)


@router.get("/images/{image_id}/original", **gives_file("application/octet-stream"))
def original_file(db: Database, image: ImageRow) -> Response:
    """Byte for byte as it was uploaded."""
    images.area_of(image)
    path = db.lab.originals.path(image.sample_id, image.checksum)
    return FileResponse(path, media_type="application/octet-stream", headers=saved_as(image.file_name))


@router.get("/images/{image_id}/overlay.png", **gives_file("image/png"))
def image_overlay(db: Database, image: ImageRow) -> Response:
    state, micrograph = state_of(db, image), images.picture_reader(db, image)()
    content = exports.overlay_png(micrograph, state.in_order(), list(state.regions.values()))
    return download(content, "image/png", exports.stem(image.name), "overlay.png")


@router.get("/images/{image_id}/rois.zip", **gives_file(_ZIP))
def image_rois(db: Database, image: ImageRow) -> Response:
    return download(exports.roi_zip(state_of(db, image).in_order()), _ZIP, exports.stem(image.name), "rois.zip")


@router.get("/images/{image_id}/labels.tif", **gives_file("image/tiff"))
def image_labels(db: Database, image: ImageRow) -> Response:
    content = exports.label_tiff(state_of(db, image).in_order(), (image.height, image.width), image.scale)
    return download(content, "image/tiff", exports.stem(image.name), "labels.tif")
