"""Tell a full disk from a failing command."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MIN_FREE_BYTES = 1 << 20


class DiskFullError(OSError):
    def __init__(self, folder: Path) -> None:
        super().__init__(errno.ENOSPC, "No space left on device", str(folder))

    def __str__(self) -> str:
        return f"The disk that holds {self.filename} is full. Free some space, then resume."


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and not isinstance(error, DiskFullError):
            raise DiskFullError(folder) from error
        raise


def require_space(*folders: Path) -> None:
    for folder in folders:
        usage = shutil.disk_usage(folder)
        # Some network file systems report no size at all.
        if usage.total and usage.free < _MIN_FREE_BYTES:
            raise DiskFullError(folder)
