"""Work on several threads, with results in order and a bounded backlog."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")

BACKLOG_PER_WORKER = 4


def ordered_map(work: Callable[[Job], Done], jobs: Iterable[Job], workers: int) -> Iterator[Done]:
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Done]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            while running and (len(running) >= BACKLOG_PER_WORKER * workers or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def prefetched(items: Iterator[Done]) -> Generator[Done, None, None]:
    """The same items, each made on another thread while the ones before it are in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque(pool.submit(next, items) for _ in range(BACKLOG_PER_WORKER))
        while not isinstance(coming[0].exception(), StopIteration):
            coming.append(pool.submit(next, items))
            yield coming.popleft().result()
