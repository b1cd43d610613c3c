"""A run's folder on this machine, and the lock that shows whether its owner is alive."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from tenacity import retry, retry_if_result, stop_after_attempt, wait_fixed

from bot.run.stops import RunBusy


@contextmanager
def own_folder(home: Path, run_id: str, *, take_over: bool) -> Iterator[Path]:
    """Hold the run's folder. The system frees the lock when its holder dies, however it dies.

    A frozen worker still holds its folder, so one that takes the run over uses the next.
    """
    for number in count():
        folder = home / "runs" / (f"{run_id}.{number}" if number else run_id)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("a") as lock:
            if _lock_patiently(lock):
                yield folder
                return
        if not take_over:
            raise RunBusy(f"Run {run_id} is being advanced by another process.")


def is_owned(home: Path, run_id: str) -> bool:
    try:
        with (home / "runs" / run_id / "lock").open() as lock:
            return not _try_lock(lock, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


# `is_owned` holds the lock for an instant, which must not look like an owner.
@retry(
    retry=retry_if_result(lambda locked: not locked),
    stop=stop_after_attempt(5),
    wait=wait_fixed(0.05),
    retry_error_callback=lambda _: False,
)
def _lock_patiently(lock: IO[str]) -> bool:
    return _try_lock(lock, fcntl.LOCK_EX)


def _try_lock(lock: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
