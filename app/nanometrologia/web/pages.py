"""The pages. Each is a frame that its script fills from the public API."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from nanometrologia.exports.fonts import FONT_FOLDER
from nanometrologia.web.dependencies import SampleRow
from nanometrologia.web.templates import render

router = APIRouter(include_in_schema=False)

SAMPLE_PAGES = ("images", "editor", "review", "results", "charts")


@router.get("/")
def home(request: Request) -> HTMLResponse:
    return render(request, "home.html", page="home")


@router.get("/compare")
def compare(request: Request) -> HTMLResponse:
    return render(request, "compare.html", page="compare")


@router.get("/methods")
def methods(request: Request) -> HTMLResponse:
    return render(request, "methods.html", page="methods")


@router.get("/api/docs")
def api_documentation(request: Request) -> HTMLResponse:
    return render(request, "api.html", page="api")


@router.get("/fonts/cjk.ttf")
def cjk_font() -> FileResponse:
    """The report's own, so that a Chinese name is readable on a computer that has no such font."""
    return FileResponse(FONT_FOLDER / "DroidSansFallback.ttf", headers={"Cache-Control": "private, max-age=604800"})


@router.get("/samples/{sample_id}")
def sample_start(sample: SampleRow) -> RedirectResponse:
    return RedirectResponse(f"{sample.id}/images")


@router.get("/samples/{sample_id}/{page}")
def sample_page(request: Request, sample: SampleRow, page: str) -> HTMLResponse:
    if page not in SAMPLE_PAGES:
        raise HTTPException(404, "There is no such page. Check the address.")
    return render(request, f"{page}.html", page=page, sample=sample)
