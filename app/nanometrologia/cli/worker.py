"""`nanometrologia worker`."""

import time

import typer


def worker() -> None:
    """Analyse queued images, from the same database and data folder as the server."""
    from nanometrologia.lab.installation import Lab
    from nanometrologia.lab.logs import start_logging
    from nanometrologia.lab.processes import until_stopped
    from nanometrologia.lab.worker import supervised_worker
    from nanometrologia.settings import read_settings

    start_logging(settings := read_settings())
    lab = Lab.open(settings)
    lab.pack()  # a bad one is told now, and not by failing every image
    lab.queue.migrate()
    with until_stopped(), supervised_worker(lab):
        typer.echo("The worker is running. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
