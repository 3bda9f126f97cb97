"""The analyses run in a child process, so that one that crashes or runs out of memory takes nothing else down.

The supervisor keeps the child on the roster. The child takes jobs, and looks after those that others have left.
"""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.exc import DBAPIError

from nanometrologia.lab import analyses, passes, roster, trainer
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.logs import start_logging
from nanometrologia.lab.processes import SPAWN, die_with_parent, give_way
from nanometrologia.settings import Settings

log = logging.getLogger(__name__)

_ROUND_S = 1


@contextmanager
def supervised_worker(lab: Lab) -> Iterator[None]:
    """Keep a worker running, and a trainer beside it. A job that is cut short by the block's end waits again."""
    stop = threading.Event()
    supervisors = [threading.Thread(target=one, args=(lab, stop)) for one in (_supervise, trainer.supervise)]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        stop.set()
        for supervisor in supervisors:
            supervisor.join()


def _supervise(lab: Lab, stop: threading.Event) -> None:
    while not stop.is_set():
        pulse = roster.Pulse(lab)
        if not pulse.beat_if_due():
            stop.wait(_ROUND_S)
            continue
        child = SPAWN.Process(target=_work, args=(lab.settings, pulse.name), daemon=True)
        child.start()
        while child.is_alive() and not stop.wait(0.2):
            pulse.beat_if_due()
        child.kill()
        child.join()
        # A signal to the whole group ends the child before the parent has begun to stop.
        if not stop.wait(1):
            log.warning("The worker %s ended with status %s, and another is being started.", pulse.name, child.exitcode)
        pulse.end("stopped" if stop.is_set() else "died")


def _work(settings: Settings, name: str) -> None:
    die_with_parent()
    give_way(5)  # pages and edits come first
    start_logging(settings)
    lab = Lab(settings)
    lab.queue.work(name, partial(passes.run, lab, name))
    log.info("The worker %s is taking jobs.", name)
    failed_at = -math.inf
    while True:
        try:
            # After an outage, the others have had no chance to be heard.
            if time.monotonic() - failed_at > settings.worker_timeout_s:
                _give_up_on_the_silent(lab, name)
            _take_over(lab)
        except DBAPIError:
            failed_at = time.monotonic()
        time.sleep(_ROUND_S)


def _give_up_on_the_silent(lab: Lab, own_name: str) -> None:
    with lab.session() as db:
        for name in roster.silent(db) - {own_name}:
            log.warning("The worker %s has gone silent, so its job is being taken over.", name)
            roster.strike(db, name, "vanished")


def _take_over(lab: Lab) -> None:
    """The order of the reads matters: whatever starts meanwhile must not look abandoned."""
    with lab.session() as db:
        unfinished = analyses.unfinished(db)
        lab.queue.recover(lab.queue.holders() - roster.listed(db))
        lab.queue.recover_own()
        if unfinished and lab.queue.is_empty():
            analyses.enqueue_forgotten(db, unfinished)
