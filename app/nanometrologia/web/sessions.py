"""Signing in with a link."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse

from nanometrologia.lab import accounts
from nanometrologia.web.dependencies import Database
from nanometrologia.web.guard import cookie_name

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
def sign_in(request: Request, db: Database, token: str = "") -> RedirectResponse:
    home, public_url = f"{db.lab.settings.base_path}/", db.lab.settings.public_url
    response = RedirectResponse(home, 303)
    response.set_cookie(
        cookie_name(request),
        accounts.start_session(db, token),
        max_age=int(accounts.SESSION_LIFETIME.total_seconds()),
        path=home,
        secure=public_url is not None and public_url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
    return response
