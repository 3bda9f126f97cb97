"""The pages. Each is a frame that its script fills from the public API."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from nanometrologia.exports.fonts import FONT_FOLDER
from nanometrologia.lab.accounts import credentials
from nanometrologia.web.api.routing import Route, needs
from nanometrologia.web.dependencies import Database, SampleRow
from nanometrologia.web.sessions import address_of, set_session
from nanometrologia.web.templates import render, sign_in_page

router = APIRouter(include_in_schema=False, route_class=Route)

SAMPLE_PAGES = ("images", "editor", "review", "results", "charts", "audit")


@router.get("/")
def home(request: Request) -> HTMLResponse:
    return render(request, "home.html", page="home")


@router.get("/compare")
def compare(request: Request) -> HTMLResponse:
    return render(request, "compare.html", page="compare")


@router.get("/methods")
def methods(request: Request) -> HTMLResponse:
    return render(request, "methods.html", page="methods")


@router.get("/models")
def models(request: Request) -> HTMLResponse:
    return render(request, "models.html", page="models")


@router.get("/sign-in", **needs("nobody"))
def sign_in(request: Request, db: Database, token: str | None = None) -> Response:
    if token is None:
        return sign_in_page(request)
    response = RedirectResponse(f"{db.lab.settings.base_path}/", 303)
    set_session(request, response, credentials.follow_link(db, token, address_of(request)))
    return response


@router.get("/invitation", **needs("nobody"))
def invitation(request: Request) -> HTMLResponse:
    return render(request, "invitation.html")


@router.get("/account")
def account(request: Request) -> HTMLResponse:
    return render(request, "account.html", page="account")


@router.get("/users", **needs("admin"))
def users(request: Request) -> HTMLResponse:
    return render(request, "users.html", page="users")


@router.get("/audit", **needs("admin"))
def trail(request: Request) -> HTMLResponse:
    return render(request, "trail.html", page="trail")


@router.get("/api/docs")
def api_documentation(request: Request) -> HTMLResponse:
    return render(request, "api.html", page="api")


@router.get("/fonts/cjk.ttf", **needs("nobody"))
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
