"""The scripts, styles and fonts. Their address changes with their content, so a browser never asks twice."""

import hashlib
import mimetypes
from functools import cache

from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from nanometrologia.resources import resource_dir

FOREVER = "private, max-age=31536000, immutable"

_FOLDER = resource_dir("frontend") / "static"


@cache
def static_path() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in _FOLDER.rglob("*") if path.is_file()):
        digest.update(path.relative_to(_FOLDER).as_posix().encode() + path.read_bytes())
    return f"/static-{digest.hexdigest()[:12]}"


@cache
def scripts_in(folder: str) -> list[str]:
    """For a page to ask for them all at once, and not one import after another."""
    return sorted(path.name for path in (_FOLDER / folder).glob("*.js"))


def static_files() -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, which browsers will not run
    return GZipMiddleware(StaticFiles(directory=_FOLDER), compresslevel=1)
