"""Rendering the pages' frames."""

from functools import cache

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from nanometrologia import __version__
from nanometrologia.lab import accounts
from nanometrologia.lab.accounts import passwords
from nanometrologia.resources import resource_dir
from nanometrologia.web.static import scripts_in, static_path


@cache
def _environment() -> Environment:
    return Environment(loader=FileSystemLoader(resource_dir("frontend") / "templates"), autoescape=True)


def render(request: Request, name: str, *, status_code: int = 200, **context: object) -> HTMLResponse:
    """Every template also gets `base`, the sub-path of every URL, `static`, `scripts`, `user`, `may` and `version`."""
    user = request.scope.get("user")
    shared = {
        "base": request.scope["root_path"],
        "static": request.scope["root_path"] + static_path(),
        "scripts": scripts_in,
        "user": user,
        "may": lambda role: user is not None and accounts.has_role(user, role),
        "version": __version__,
    }
    return HTMLResponse(_environment().get_template(name).render(shared | context), status_code)


def sign_in_page(request: Request, *, status_code: int = 200, message: str | None = None) -> HTMLResponse:
    with request.app.state.lab.session() as db:
        with_password = passwords.in_use(db)
    return render(request, "sign_in.html", status_code=status_code, message=message, with_password=with_password)
