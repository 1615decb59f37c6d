"""Runs a function over a stream of items on all cores, in order, holding only a few at a time."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sonocut.errors import SonoCutError

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def _start_worker() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    # A worker has one core. The first limit reaches the libraries loaded so far, and the second those to come.
    threadpool_limits(1)
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def _pool(jobs: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)


def in_parallel(
    work: Callable[[Item], Answer], items: Iterable[Item], jobs: int | None, crashed: Callable[[Item], Answer]
) -> Iterator[Answer]:
    """`work` for each item. An item that kills its process, as a decoder can on a damaged file, gets `crashed`."""
    if jobs is None:
        jobs = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise SonoCutError("--jobs must be at least 1.")
    pool, source = _pool(jobs), iter(items)
    waiting: deque[tuple[Item, Future[Answer] | None]] = deque()

    def submit(item: Item) -> Future[Answer] | None:
        try:
            return pool.submit(work, item)
        except BrokenProcessPool:
            return None

    try:
        while True:
            waiting.extend(
                (item, submit(item)) for _, item in zip(range(4 * jobs - len(waiting)), source, strict=False)
            )
            if not waiting:
                return
            item, future = waiting.popleft()
            if future and not isinstance(future.exception(), BrokenProcessPool):
                yield future.result()
                continue
            pool.shutdown()
            with _pool(1) as alone:  # any of the items in flight may have been the cause
                again = alone.submit(work, item)
                yield crashed(item) if isinstance(again.exception(), BrokenProcessPool) else again.result()
            pool = _pool(jobs)
            waiting = deque((item, submit(item)) for item, _ in waiting)
    finally:
        pool.shutdown(cancel_futures=True)
