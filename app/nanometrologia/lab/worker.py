"""The analyses run in a child process, so that one that crashes or runs out of memory takes nothing else down.

The supervisor keeps the child on the roster. The child takes jobs, and looks after those that others have left.
"""

import logging
import math
import os
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.exc import DBAPIError

from nanometrologia.lab import analyses, passes, roster
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.logs import start_logging
from nanometrologia.lab.processes import SPAWN, die_with_parent
from nanometrologia.settings import Settings

log = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 6
_ROUND_S = 1


@contextmanager
def supervised_worker(lab: Lab) -> Iterator[None]:
    """Keep a worker running. A job that it is on when the block ends goes back to the queue."""
    stop = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(lab, stop))
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _supervise(lab: Lab, stop: threading.Event) -> None:
    def wrote(change: Callable[..., None], *arguments: str) -> bool:
        try:
            with lab.session() as db:
                change(db, *arguments)
        except DBAPIError as error:
            log.warning("The roster of workers cannot be written: %s", error.orig)
            return False
        return True

    while not stop.is_set():
        name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        if not wrote(roster.beat, name):
            stop.wait(_ROUND_S)
            continue
        child = SPAWN.Process(target=_work, args=(lab.settings, name), daemon=True)
        child.start()
        beaten_at = time.monotonic()
        while child.is_alive() and not stop.wait(0.2):
            if time.monotonic() - beaten_at > lab.settings.worker_timeout_s / _BEATS_PER_TIMEOUT:
                wrote(roster.beat, name)
                beaten_at = time.monotonic()
        child.kill()
        child.join()
        # A signal to the whole group ends the child before the parent has begun to stop.
        if not stop.wait(1):
            log.warning("The worker %s ended with status %s, and another is being started.", name, child.exitcode)
        wrote(roster.strike, name, "stopped" if stop.is_set() else "died")


def _work(settings: Settings, name: str) -> None:
    die_with_parent()
    if sys.platform != "win32":
        os.nice(5)  # pages and edits come first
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
