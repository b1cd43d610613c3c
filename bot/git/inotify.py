"""Linux's inotify, which the standard library lacks. The names are those of inotify(7)."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_OPEN = 0x2, 0x4, 0x8, 0x20
IN_MOVE, IN_CREATE, IN_DELETE = 0xC0, 0x100, 0x200
IN_Q_OVERFLOW, IN_ISDIR = 0x4000, 0x4000_0000

_EVENT = struct.Struct("iIII")  # Watch, mask, cookie, and the length of the name that follows.
_libc = ctypes.CDLL(None)


def open_queue() -> int:
    """A file descriptor, or -1 at a limit of the system."""
    return int(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))


def add_watch(queue: int, folder: Path, mask: int) -> int:
    """The watch's number, or -1 where it can't be set."""
    return int(_libc.inotify_add_watch(queue, bytes(folder), mask))


def read_events(queue: int) -> Iterator[tuple[int, int, str]]:
    """The watch, mask and name of each event so far."""
    with suppress(BlockingIOError):
        while events := os.read(queue, 2**16):
            end = 0
            while end < len(events):
                watch, mask, _, length = _EVENT.unpack_from(events, end)
                end += _EVENT.size + length
                yield watch, mask, os.fsdecode(events[end - length : end].rstrip(b"\0"))
