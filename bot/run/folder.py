"""A run's folder on this machine, and the lock that shows whether its owner is alive."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from tenacity import retry, retry_if_result, stop_after_attempt, wait_fixed

from bot.locks import is_locked, try_lock
from bot.run.stops import RunBusy


@contextmanager
def own_folder(home: Path, run_id: str, *, take_over: bool) -> Iterator[Path]:
    """Hold the run's folder for as long as this process works in it.

    A frozen worker still holds its folder, so one that takes the run over uses the next.
    """
    for number in count():
        folder = home / "runs" / (f"{run_id}.{number}" if number else run_id)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("a") as lock:
            if _lock_with_retries(lock):
                yield folder
                return
        if not take_over:
            raise RunBusy(f"Run {run_id} is being advanced by another process.")


def is_owned(home: Path, run_id: str) -> bool:
    try:
        return is_locked(home / "runs" / run_id / "lock")
    except FileNotFoundError:
        return False


# `is_owned` holds the lock for an instant, which must not look like an owner.
@retry(
    retry=retry_if_result(lambda locked: not locked),
    stop=stop_after_attempt(5),
    wait=wait_fixed(0.05),
    retry_error_callback=lambda _: False,
)
def _lock_with_retries(lock: IO[str]) -> bool:
    return try_lock(lock)
