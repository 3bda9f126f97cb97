"""Rendering the pages' frames."""

from functools import cache

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from nanometrologia import __version__
from nanometrologia.resources import resource_dir


@cache
def _environment() -> Environment:
    return Environment(loader=FileSystemLoader(resource_dir("frontend") / "templates"), autoescape=True)


def render(request: Request, name: str, *, status_code: int = 200, **context: object) -> HTMLResponse:
    """Every template also gets `base`, the sub-path of every URL, `user` and `version`."""
    shared = {"base": request.scope["root_path"], "user": request.scope.get("user"), "version": __version__}
    return HTMLResponse(_environment().get_template(name).render(shared | context), status_code)
