"""Running the application with its worker until it is told to stop."""

import gc
import logging
import socket
import threading
import webbrowser
from contextlib import nullcontext

import uvicorn

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import accounts, database, headlines
from nanometrologia.lab.exporter import laboratory_of
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.processes import until_stopped
from nanometrologia.lab.worker import supervised_worker
from nanometrologia.pipeline import load_pack
from nanometrologia.settings import Settings
from nanometrologia.web.app import create_app

_USUAL_PORTS = range(8000, 8020)


def run(settings: Settings, host: str, port: int | None, *, open_browser: bool, analyse: bool) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # A bad pack or logo is told now, and not at the first image or report.
    load_pack(settings.model)
    if settings.laboratory_logo:
        laboratory_of(settings)
    listener = _listen(host, port)
    lab = Lab.open(settings)
    lab.queue.migrate()
    lab.originals.sweep_scratch()
    with lab.session() as db:
        headlines.outdate_all(db)
    with until_stopped(), supervised_worker(lab, "server") if analyse else nullcontext():
        # There is no access log: the sign-in link would be in it.
        config = uvicorn.Config(
            create_app(lab),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        gc.freeze()  # or each full collection would walk every library's objects, in the middle of someone's edit
        _invite(lab, str(settings.public_url or _address(listener)).rstrip("/"), open_browser)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    for candidate in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server(
                (host, candidate), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            cause = error.strerror
        else:
            # Connections inherit this. Without it, a small answer can wait 40 ms for the acknowledgement of its head.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise NanoMetrologIAError(f"The server cannot listen on {host}, port {candidate}: {cause}. Try another --port.")


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _invite(lab: Lab, url: str, open_browser: bool) -> None:
    with lab.session() as db:
        owner = accounts.owner(db)
        accounts.revoke_links(db, owner)
        print(
            f"NanoMetrologIA keeps its data in {database.data_dir(lab.settings)}. Ctrl-C stops it.\n"
            f"Open this link to sign in, and keep it to yourself:\n\n"
            f"    {url}/sign-in?token={accounts.issue(db, owner, 'link')}\n",
            flush=True,
        )
        if open_browser:
            # Other users of this computer can read a browser's arguments, so its link works only once.
            link = f"{url}/sign-in?token={accounts.issue(db, owner, 'single_use_link')}"
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
