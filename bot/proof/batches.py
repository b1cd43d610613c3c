"""Spread a long list over the cores in batches, and hand the answers back in order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import parent_process
from typing import TypeVar

_Answer = TypeVar("_Answer")

_LARGEST_BATCH = 128  # Git keeps every object that it parses, so its memory grows with a batch.
_BATCHES_AHEAD = 8  # For each core. One slow batch must not leave the other cores idle.


def in_batches(
    work: Callable[[Sequence[str]], list[_Answer]], items: Sequence[str], *, in_processes: bool
) -> Iterator[_Answer]:
    cores = _usable_cores()
    size = min(_LARGEST_BATCH, len(items) // (4 * cores) + 1)
    pending: deque[Future[list[_Answer]]] = deque()
    pool: Executor = (
        ProcessPoolExecutor(cores, initializer=_follow_parent)
        if in_processes
        else ThreadPoolExecutor(cores)
    )
    try:
        for start in range(0, len(items), size):
            pending.append(pool.submit(work, items[start : start + size]))
            if len(pending) > _BATCHES_AHEAD * cores:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and don't outlive it even if it is killed."""

    def wait_and_exit() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
