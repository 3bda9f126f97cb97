"""From any error to the one shape that the API answers with, or to a page."""

import errno
import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import errors, logs
from nanometrologia.web.templates import render, sign_in_page

log = logging.getLogger(__name__)

API = "/api/v1"

_KINDS: dict[type[Exception], tuple[int, str]] = {
    errors.Unauthorized: (401, "unauthorized"),
    errors.Forbidden: (403, "forbidden"),
    errors.NotFound: (404, "not_found"),
    errors.Conflict: (409, "conflict"),
    errors.NotReady: (409, "not_ready"),
    errors.NothingToUndo: (409, "nothing_to_undo"),
    errors.NothingToRedo: (409, "nothing_to_redo"),
    errors.TooLarge: (413, "too_large"),
    errors.Throttled: (429, "throttled"),
    errors.Unavailable: (503, "unavailable"),
}
_HTTP_CODES = {400: "bad_request", 404: "not_found", 405: "method_not_allowed", 413: "too_large"}
_ADVICE = {
    "Not Found": "There is nothing at this address. The API's routes are listed at /api/docs.",
    "Method Not Allowed": "This address does not take that method. The API's routes are listed at /api/docs.",
}


class Problem(BaseModel):
    code: str = Field(description="Stable, for scripts.", examples=["not_found"])
    message: str = Field(description="What happened, and what to do next.")


class ErrorBody(BaseModel):
    error: Problem


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": description}
    for status, description in {
        400: "The body cannot be parsed.",
        401: "The token is missing, wrong or revoked.",
        403: "Your role does not allow this.",
        404: "There is no such thing.",
        409: "Not in the present state: see `code`.",
        413: "Past a stated limit.",
        422: "A value cannot be used.",
    }.items()
}


def install_handlers(app: FastAPI) -> None:
    """The guard answers for every other exception."""
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, error_response)


def error_response(request: Request, error: Exception) -> Response:
    status, code, message = _describe(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if request.scope["path"].removeprefix(request.scope["root_path"]).startswith((API, "/ready", "/metrics")):
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        body = json.dumps({"error": {"code": code, "message": message}})
        return Response(body, status, headers, "application/json")
    if status == 401:
        return sign_in_page(request, status_code=status, message=message if "token" in request.query_params else None)
    if isinstance(error, RequestValidationError) or message == _ADVICE["Not Found"]:
        status, message = 404, "There is no such page. Check the address."
    return render(request, "error.html", status_code=status, status=status, message=message)


def _describe(error: Exception) -> tuple[int, str, str]:
    match error:
        case NanoMetrologIAError():
            return *_KINDS.get(type(error), (422, "invalid")), str(error)
        case RequestValidationError():
            return 422, "invalid", " ".join(_sentence(fault) for fault in error.errors()[:5])
        case HTTPException(__cause__=OSError() as cause):  # FastAPI blames the body for a failure to store it
            return _describe(cause)
        case HTTPException():
            code = _HTTP_CODES.get(error.status_code) or HTTPStatus(error.status_code).name.lower()
            return error.status_code, code, _ADVICE.get(error.detail, error.detail)
        case ObjectDeletedError() | StaleDataError():
            return 404, "not_found", "Someone has just deleted this. Reload the list."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return 507, "disk_full", "The server's disk is full, so this was not done. Free some space and try again."
        case OperationalError():
            log.error("The database failed: %s", error.orig)
            return 503, "unavailable", "The database is busy, full or out of reach, so this was not done. Try again."
    log.error("The request failed.", exc_info=error)
    return 500, "server_error", f"The server failed at this request. Its log has the details, under {logs.about.get()}."


def _sentence(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return "The body is not valid JSON."
    if isinstance(fault.get("input"), bytes):
        return "Send the body as JSON, with the header Content-Type: application/json."
    place = ".".join(str(part)[:60] for part in fault["loc"][1:]) or fault["loc"][0]
    return f"{place}: {fault['msg'].removeprefix('Value error, ').rstrip('.')[:500]}."
