"""Importing a command's libraries without the garbage collector walking through them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What is made inside is never looked at again: neither in the middle of someone's edit, nor at the exit.

    The walks would add a third to the imports' time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
