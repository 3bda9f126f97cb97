"""Running the application with its worker until it is told to stop."""

import socket
import tempfile
import threading
import webbrowser
from contextlib import nullcontext

import uvicorn

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import database, headlines
from nanometrologia.lab.accounts import credentials, passwords, users
from nanometrologia.lab.exporter import laboratory_of
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.logs import start_logging
from nanometrologia.lab.processes import until_stopped
from nanometrologia.lab.worker import supervised_worker
from nanometrologia.settings import Settings
from nanometrologia.web.app import create_app

_USUAL_PORTS = range(8000, 8020)


def run(
    settings: Settings, host: str, port: int | None, *, open_browser: bool, analyse: bool, with_link: bool | None
) -> None:
    start_logging(settings)
    listener = _listen(host, port)
    lab = Lab.open(settings)
    # A bad pack or logo is told now, and not at the first image or report.
    lab.pack()
    if settings.laboratory_logo:
        laboratory_of(settings)
    lab.queue.migrate()
    lab.originals.sweep_scratch()
    tempfile.tempdir = str(lab.originals.scratch)  # uploads wait there, and the system's folder may be in memory
    with lab.session() as db:
        headlines.outdate_those_of_other_releases(db)
    with until_stopped(), supervised_worker(lab) if analyse else nullcontext():
        config = uvicorn.Config(
            create_app(lab),
            log_config=None,
            access_log=False,  # it would show the sign-in link
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        _welcome(lab, str(settings.public_url or _address(listener)).rstrip("/"), with_link, open_browser)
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


def _welcome(lab: Lab, url: str, with_link: bool | None, open_browser: bool) -> None:
    """A shared server's output goes to a log, where no link belongs."""
    lines = [f"NanoMetrologIA runs at {url}/ and keeps its data in {database.data_dir(lab.settings)}. Ctrl-C stops it."]
    with lab.session() as db:
        credentials.revoke_links(db)
        admin = users.first_admin(db)
        if with_link is None:
            with_link = not lab.settings.public_url and not (admin and admin.password_hash)
        page = f"{url}/"
        if with_link:
            link = f"{url}/sign-in?token={credentials.issue(db, admin := users.owner(db), 'link')}"
            lines.append(f"Open this link to sign in, and keep it to yourself:\n\n    {link}\n")
            if open_browser:  # other users of this computer can read a browser's arguments, so its link works only once
                page = f"{url}/sign-in?token={credentials.issue(db, admin, 'single_use_link')}"
        elif admin is None:
            lines.append("There is no admin yet. Make one with `nanometrologia user add NAME --role admin`.")
        elif not passwords.in_use(db):
            lines.append(f"Nobody has a password yet. Set one with `nanometrologia user password {admin.name}`.")
    print("\n".join(lines), flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
