"""Overlapping requests whose results are needed in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 6


def in_order(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, running a few items ahead of the reader and no further."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) == _AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
