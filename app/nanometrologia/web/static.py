"""The scripts, styles and fonts. Their address changes with their content, so a browser never asks twice."""

import gzip
import hashlib
from functools import cache
from pathlib import PurePosixPath

from fastapi import HTTPException, Request, Response
from starlette.routing import Route, Router

from nanometrologia.resources import resource_dir

FOREVER = "private, max-age=31536000, immutable"

# Not from `mimetypes`: Windows' registry may call a script text/plain, which browsers will not run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


@cache
def _contents() -> dict[str, bytes]:
    """In memory, since a page asks for sixty at once, and each read from the disk would wait for a thread."""
    folder = resource_dir("frontend") / "static"
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_contents()[name], compresslevel=1)


@cache
def static_path() -> str:
    digest = hashlib.sha256()
    for name, content in _contents().items():
        digest.update(name.encode() + content)
    return f"/static-{digest.hexdigest()[:12]}"


@cache
def scripts_in(folder: str) -> list[str]:
    """For a page to ask for them all at once, and not one import after another."""
    return [path.name for path in map(PurePosixPath, _contents()) if path.match(f"{folder}/*.js")]


async def _static_file(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _contents():
        raise HTTPException(404)
    content, headers = _contents()[name], {"Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = _compressed(name), "gzip"
    return Response(content, headers=headers, media_type=_TYPES.get(PurePosixPath(name).suffix, "text/plain"))


static_files = Router([Route("/{name:path}", _static_file)], redirect_slashes=False)
