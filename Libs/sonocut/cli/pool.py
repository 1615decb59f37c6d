"""Runs a function over a stream of items on all cores, in order, holding only a few at a time."""

import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sonocut.errors import SonoCutError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CRASHED = "Its process crashed; the file may be damaged."

_WAITING_PER_WORKER = 8
"""Parcels."""
_QUICK_SECONDS = 0.1
_QUICK_PARCEL = 6
"""So many items travel together while each takes less than that."""
_MOST_WORKERS = 61
"""Windows allows no more."""
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def worker_count(jobs: int | None) -> int:
    """How many processes to use: one a core, unless the user says."""
    if jobs is None:
        jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise SonoCutError("--jobs must be at least 1.")
    return min(jobs, _MOST_WORKERS)


def in_parallel(
    work: Callable[[Item], Answer], items: Iterable[Item], jobs: int | None, crashed: Callable[[Item], Answer]
) -> Iterator[Answer]:
    """`work` for each item. An item that kills its process, as a decoder can on a damaged file, gets `crashed`."""
    workers = worker_count(jobs)
    pool = _new_pool(workers)
    parcels = _parcels(items, workers)
    waiting: deque[tuple[list[Item], Future[list[Answer]]]] = deque()
    try:
        while True:
            room = _WAITING_PER_WORKER * workers - len(waiting)
            for parcel in itertools.islice(parcels, room):
                waiting.append((parcel, _submit(pool, work, parcel)))
            if not waiting:
                return

            parcel, future = waiting.popleft()
            if not _has_crashed(future):
                yield from future.result()
                continue

            # Any of the items in flight may have been the cause, so each of these is tried again by itself.
            pool.shutdown()
            for item in parcel:
                yield _alone(work, item, crashed)
            pool = _new_pool(workers)
            waiting = deque((parcel, _submit(pool, work, parcel)) for parcel, _ in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _parcels(items: Iterable[Item], workers: int) -> Iterator[list[Item]]:
    """The items one at a time or, once they prove quick, several: handing one over costs about a millisecond."""
    unstarted = iter(items)
    start, handed_out = time.monotonic(), 0
    size = 1
    while parcel := list(itertools.islice(unstarted, size)):
        yield parcel
        handed_out += len(parcel)
        finished = handed_out - _WAITING_PER_WORKER * workers  # roughly: the last ones are still waiting
        are_quick = (time.monotonic() - start) * workers < finished * _QUICK_SECONDS
        size = _QUICK_PARCEL if are_quick else 1


def _work_through(work: Callable[[Item], Answer], parcel: list[Item]) -> list[Answer]:
    return [work(item) for item in parcel]


def _alone(work: Callable[[Item], Answer], item: Item, crashed: Callable[[Item], Answer]) -> Answer:
    with _new_pool(1) as pool:
        future = _submit(pool, work, [item])
        return crashed(item) if _has_crashed(future) else future.result()[0]


def _submit(pool: ProcessPoolExecutor, work: Callable[[Item], Answer], parcel: list[Item]) -> Future[list[Answer]]:
    """The parcel's future. In a pool that is broken already, it has crashed like the others."""
    try:
        return pool.submit(_work_through, work, parcel)
    except BrokenProcessPool as error:
        future: Future[list[Answer]] = Future()
        future.set_exception(error)
        return future


def _has_crashed(future: Future[Answer]) -> bool:
    return isinstance(future.exception(), BrokenProcessPool)


def _new_pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    # The main process answers Ctrl+C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    # A worker has one core. The first limit reaches the libraries loaded so far, and the second those to come.
    threadpool_limits(1)
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
