"""The application: its routes behind the guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI

from nanometrologia import __version__
from nanometrologia.lab.exporter import Exporter
from nanometrologia.lab.headlines import Refresher
from nanometrologia.lab.installation import Lab
from nanometrologia.web import monitoring, pages
from nanometrologia.web.api import (
    about,
    account,
    approvals,
    audit,
    editing,
    files,
    images,
    methods,
    packs,
    pictures,
    results,
    samples,
    tunings,
    uploads,
    users,
)
from nanometrologia.web.errors import API, install_handlers
from nanometrologia.web.guard import Guard
from nanometrologia.web.static import static_files, static_path

_DESCRIPTION = (
    "All that the pages can do. Make a token on your account's page or with `nanometrologia token create`, and send "
    "it as `Authorization: Bearer TOKEN`. Sizes are in nm. Points are (x, y) in the file's pixels, with y down."
)


def create_app(lab: Lab) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(app.state.exporter), closing(app.state.headlines):
            yield

    app = FastAPI(
        title="NanoMetrologIA",
        version=__version__,
        description=_DESCRIPTION,
        openapi_url=f"{API}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        telemetry={
            "tracing": False,
            "metrics": False,
            "logs": False,
            "operation_spans": False,
            "auto_configure": False,
        },
    )
    app.state.lab, app.state.exporter, app.state.headlines = lab, Exporter(lab), Refresher(lab)
    app.state.metrics = monitoring.Metrics(lab)
    app.mount(static_path(), static_files)
    measuring = (uploads, samples, images, pictures, editing, results, files, methods)
    for module in (*measuring, packs, tunings, approvals, audit, account, users, about, pages, monitoring):
        # `include_router` would build each route again at the first request, and hold up the others meanwhile.
        app.router.routes += module.router.routes
    install_handlers(app)
    app.add_middleware(Guard, lab=lab)
    app.add_middleware(monitoring.Observer, metrics=app.state.metrics)
    return app
