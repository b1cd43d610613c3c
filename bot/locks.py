"""Locks on files. The kernel frees one when its holder dies, however it dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Wait for the lock, and hold it."""
    with file.open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


@contextmanager
def locked_if_free(file: Path) -> Iterator[bool]:
    """Hold the lock unless someone else does, and say which."""
    with file.open("a") as stream:
        yield try_lock(stream)


def is_locked(file: Path) -> bool:
    """Raises FileNotFoundError where there is no such file."""
    with file.open() as stream:
        return not try_lock(stream, shared=True)


def try_lock(stream: IO[str], *, shared: bool = False) -> bool:
    """The lock lasts until `stream` is closed."""
    try:
        fcntl.flock(stream, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
