"""Working on the chunks of a table on all cores."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

A = TypeVar("A")
B = TypeVar("B")


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


_blas_is_limited = threading.Lock()


@contextmanager
def _single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads would compete with ours. Their number is one setting for the whole process.

    So of concurrent passes only the first lowers it, and that one puts it back. A later pass would save the
    lowered number, and restore that for good.
    """
    if not _blas_is_limited.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _blas_is_limited.release()


def on_all_cores(function: Callable[[A], B], items: Iterable[A]) -> Generator[B, None, None]:
    """Results in order, with few items in memory at a time. A caller that may stop early must close it."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or (cores := _cores()) < 2:
        yield from map(function, chain(first, remaining))
        return
    from concurrent.futures import ThreadPoolExecutor

    # This thread works too, so that there are no more busy threads than cores.
    with _single_threaded_blas(), ThreadPoolExecutor(cores - 1) as pool:
        waiting: deque[_Job[B]] = deque()
        for item in chain((first.pop(0) for _ in range(2)), remaining):
            waiting.append(_Job(work := partial(function, item), pool.submit(work)))
            # With a second item ready for each core, none is idle while this thread is busy.
            if len(waiting) >= 2 * cores:
                yield _first_result(waiting)
        while waiting:
            yield _first_result(waiting)


@dataclass
class _Job(Generic[B]):
    work: Callable[[], B]
    future: Future[B]

    def take_over(self) -> None:
        """Do the work in this thread, unless another has begun it."""
        if self.future.cancel():
            self.future = type(self.future)()
            try:
                self.future.set_result(self.work())
            except Exception as error:
                # It is raised when its result is due, so that the fault of the earliest item is reported.
                self.future.set_exception(error)


def _first_result(waiting: deque[_Job[B]]) -> B:
    first = waiting.popleft()
    for job in waiting:
        if not first.future.done():
            job.take_over()
    return first.future.result()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
