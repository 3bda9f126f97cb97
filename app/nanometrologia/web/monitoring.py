"""What an operator sees: health, readiness, metrics, and a log line with an ID for each request."""

import logging
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from typing import get_args
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nanometrologia.lab import images, logs, roster
from nanometrologia.lab.errors import Unavailable
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import ImageStatus
from nanometrologia.web.api.routing import Route, needs
from nanometrologia.web.dependencies import Database

log = logging.getLogger(__name__)

router = APIRouter(include_in_schema=False, route_class=Route)

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_PROBES = ("/health", "/ready")


@router.get("/health", **needs("nobody"))
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/ready", **needs("nobody"))
def ready(db: Database) -> dict[str, str]:
    """The database answers too, and the data folder takes a file."""
    roster.listed(db)
    try:
        with tempfile.TemporaryFile(dir=db.lab.originals.scratch, buffering=0) as file:
            file.write(b"ready")
    except OSError as error:
        raise Unavailable(f"The data folder cannot be written: {error.strerror}.") from None
    return {"status": "ready"}


@router.get("/metrics")
def metrics(request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


class Metrics(Collector):
    def __init__(self, lab: Lab) -> None:
        self._lab, self.registry = lab, CollectorRegistry()
        self.requests = Histogram(
            "nanometrologia_request_seconds",
            "Time to the end of the answer",
            ["method", "route", "status"],
            buckets=(0.02, 0.1, 0.5, 2, 10, 60),
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._lab.session() as db:
            counts, workers = images.by_status(db), roster.alive(db)
        gauge = GaugeMetricFamily("nanometrologia_images", "Images, by status", labels=["status"])
        for status in get_args(ImageStatus):
            gauge.add_metric([status], counts.get(status, 0))
        yield gauge
        yield GaugeMetricFamily("nanometrologia_workers", "Workers that are alive", len(workers))
        free = shutil.disk_usage(self._lab.originals.scratch).free
        yield GaugeMetricFamily("nanometrologia_free_bytes", "Room left for the data folder", free)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if re.fullmatch(r"[\w-]{1,64}", given, re.ASCII) else secrets.token_hex(6)
        logs.about.set(request_id)
        started, status = time.perf_counter(), 499  # as nginx has it: the client left first

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds, route = time.perf_counter() - started, getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._metrics.requests.labels(method, route, status).observe(seconds)
            if status != 200 or route not in _PROBES:
                # With no query, since that of a sign-in link is a secret.
                path, user = quote(scope["path"][:200], errors="replace"), getattr(scope.get("user"), "id", "-")
                level = logging.WARNING if status >= 500 else logging.INFO
                log.log(level, "%s %s %s %.0f ms user=%s", method, path, status, 1000 * seconds, user)
