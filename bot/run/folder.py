"""A run's folder on this machine, and the lock that shows whether its owner is alive."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from tenacity import retry, retry_if_result, stop_after_attempt, wait_fixed

from bot.git.worktree import remove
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


def delete_checkout(folder: Path, *, keep_git: bool) -> None:
    """Leave the logs, and with `keep_git` the commits that a resume may need."""
    spent = folder / "spent"
    for name in ("tree", "scratch", "outsiders.json", *(() if keep_git else ("git",))):
        delete(spent)
        if (folder / name).exists():
            (folder / name).rename(spent)  # Or a resume could take half a tree for deletions.
    delete(spent)


def delete(path: Path) -> None:
    """Also where a build has left read-only folders, as Go and Bazel do."""
    try:
        remove(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, names, _ in os.walk(path):
            for folder in (Path(parent, name) for name in names):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        remove(path)


# `is_owned` holds the lock for an instant, which must not look like an owner.
@retry(
    retry=retry_if_result(lambda locked: not locked),
    stop=stop_after_attempt(5),
    wait=wait_fixed(0.05),
    retry_error_callback=lambda _: False,
)
def _lock_with_retries(lock: IO[str]) -> bool:
    return try_lock(lock)
