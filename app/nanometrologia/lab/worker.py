"""The analyses run in a child process, so that one that crashes or runs out of memory takes nothing else down."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from nanometrologia.lab import analyses, passes
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.processes import SPAWN, die_with_parent
from nanometrologia.settings import Settings

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker(lab: Lab, name: str) -> Iterator[None]:
    """Keep a worker running. One that is stopped in mid-job takes that job up again under the same name."""
    stop = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(lab, name, stop))
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _supervise(lab: Lab, name: str, stop: threading.Event) -> None:
    while True:
        child = SPAWN.Process(target=_work, args=(lab.settings, name), daemon=True)
        child.start()
        while child.is_alive() and not stop.wait(0.2):
            pass
        child.kill()
        child.join()
        # A signal to the whole group ends the child before the parent has begun to stop.
        if stop.wait(1):
            return
        log.warning("The worker ended with status %s and is being started again.", child.exitcode)
        try:
            with lab.session() as db:
                analyses.count_death(db, name)
        except SQLAlchemyError:
            log.exception("The worker's end could not be recorded.")


def _work(settings: Settings, name: str) -> None:
    die_with_parent()
    lab = Lab(settings)
    lab.queue.work(name, partial(passes.run, lab, name))
    threading.Event().wait()
