"""Learn from the kernel, through inotify, which paths below a folder were written."""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

_libc = ctypes.CDLL(None)
_EVENT = struct.Struct("iIII")  # The watch, the kind, a cookie, and the length of the name.
# From inotify(7). A write through mmap shows only as IN_CLOSE_WRITE.
_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVE, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_WRITES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVE | _CREATE | _DELETE


class Watcher:
    """Watches the folders that exist when it is made. A new folder counts as one path."""

    def __init__(self, root: Path) -> None:
        self._written: set[str] = set()
        self._folders: dict[int, str] = {}  # By watch. Each is empty or ends in a slash.
        self._events = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._is_complete = self._events >= 0 and self._watch(root)
        self._watched = set(self._folders.values())

    def written(self) -> set[str] | None:
        """None where it can't tell: a limit of the kernel's was hit, or a folder itself changed."""
        with suppress(BlockingIOError):
            while self._is_complete:
                self._take(os.read(self._events, 2**16))
        return set(self._written) if self._is_complete else None

    def forget(self) -> None:
        """Count from now. Every new folder must be gone, since nothing watches it."""
        self.written()
        self._written.clear()

    def close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
        self._events, self._is_complete = -1, False

    def _watch(self, root: Path) -> bool:
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            watch = _libc.inotify_add_watch(self._events, bytes(root / folder), _WRITES)
            if watch < 0:
                return False
            self._folders[watch] = folder
            with os.scandir(root / folder) as entries:
                inner = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += (f"{folder}{name}/" for name in inner)
        return True

    def _take(self, events: bytes) -> None:
        offset = 0
        while offset < len(events):
            watch, _, _, length = _EVENT.unpack_from(events, offset)
            offset += _EVENT.size + length
            name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
            path = self._folders.get(watch, "") + name
            # An event without a name is an overflow, or concerns the watched folder itself.
            if not name or f"{path}/" in self._watched:
                self._is_complete = False
            self._written.add(path)
