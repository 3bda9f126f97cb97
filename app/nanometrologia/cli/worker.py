"""`nanometrologia worker`."""

import socket
import time
from typing import Annotated

import typer


def worker(
    name: Annotated[
        str | None, typer.Option(help="Its own among the workers, and the same at each start. Default: the host's.")
    ] = None,
) -> None:
    """Analyse queued images, from the same database and data folder as the server."""
    from nanometrologia.lab.installation import Lab
    from nanometrologia.lab.processes import until_stopped
    from nanometrologia.lab.worker import supervised_worker
    from nanometrologia.settings import read_settings

    name = name or socket.gethostname()
    lab = Lab.open(read_settings())
    lab.queue.migrate()
    with until_stopped(), supervised_worker(lab, f"worker {name}"):
        typer.echo(f"The worker {name} is running. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
