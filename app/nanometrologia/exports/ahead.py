"""Work on the next images in threads. Decoders, networks, OpenCV and the compressors all release the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_THREADS = 2


def ahead(jobs: Iterable[Callable[[], Result]]) -> Iterator[Future[Result]]:
    """Each job's future, in order. Only two more are started, so memory does not grow with their number.

    `jobs` itself is iterated in the caller's thread. The caller takes each result before it asks for the next.
    """
    pool = ThreadPoolExecutor(_THREADS)
    try:
        started: deque[Future[Result]] = deque()
        for job in jobs:
            started.append(pool.submit(job))
            if len(started) > _THREADS:
                yield started.popleft()
        while started:
            yield started.popleft()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C waits for nothing
