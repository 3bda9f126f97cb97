"""Processes that stop cleanly, and children that never outlive their parent, however it ends."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM both leave the block, and neither is an error."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def give_way(niceness: int) -> None:
    """Let other processes go first."""
    if sys.platform != "win32":
        os.nice(niceness)


def die_with_parent() -> None:
    """Call first in the child."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
