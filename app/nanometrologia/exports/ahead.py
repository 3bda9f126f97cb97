"""Work on the next images in threads. Decoders, OpenCV and the compressors all release the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def ahead(jobs: Iterable[Callable[[], Result]], threads: int = 2) -> Iterator[Future[Result]]:
    """Each job's future, in order. Only `threads` more are started, so memory does not grow with their number.

    `jobs` itself is iterated in the caller's thread.
    """
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[Result]] = deque()
        for job in jobs:
            started.append(pool.submit(job))
            if len(started) > threads:
                yield started.popleft()
        while started:
            yield started.popleft()
