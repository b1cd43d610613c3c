"""Ask Linux which files and folders are opened, by any process, sandboxed or not."""

import ctypes
import os
import struct
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_IN_OPEN, _IN_Q_OVERFLOW, _IN_ISDIR = 0x20, 0x4000, 0x4000_0000
_EVENT = struct.Struct("iIII")  # Watch, mask, cookie, and the length of the name that follows.
_libc = ctypes.CDLL(None)


class Watch:
    """Covers what lies directly in the given folders. A folder's path ends in `/`, or is empty."""

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self._root, self.folders = root, frozenset(folders)
        self.opened: frozenset[str] | None = None  # None if unknown, as at a limit of the system.

    @contextmanager
    def recording(self) -> Iterator[None]:
        if (queue := _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
            yield
            return
        try:
            watches = {
                _libc.inotify_add_watch(queue, bytes(self._root / folder), _IN_OPEN): folder
                for folder in self.folders
            }
            yield
            self.opened = None if -1 in watches else _opened(queue, watches)
        finally:
            threading.Thread(target=os.close, args=(queue,)).start()  # It waits some 10 ms.


def _opened(queue: int, watches: dict[int, str]) -> frozenset[str] | None:
    paths = set()
    for watch, mask, name in _events(queue):
        if mask & _IN_Q_OVERFLOW:
            return None
        if mask & _IN_OPEN:
            paths.add(watches[watch] + name + ("/" if name and mask & _IN_ISDIR else ""))
    return frozenset(paths)


def _events(queue: int) -> Iterator[tuple[int, int, str]]:
    with suppress(BlockingIOError):
        while events := os.read(queue, 2**16):
            end = 0
            while end < len(events):
                watch, mask, _, length = _EVENT.unpack_from(events, end)
                end += _EVENT.size + length
                yield watch, mask, os.fsdecode(events[end - length : end].rstrip(b"\0"))
