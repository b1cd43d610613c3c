"""Learn from the kernel, through inotify, which paths below a folder were written."""

import os
from pathlib import Path

from bot.git import inotify

# A write through mmap shows only as IN_CLOSE_WRITE.
_EDITS = inotify.IN_MODIFY | inotify.IN_ATTRIB | inotify.IN_CLOSE_WRITE
_WRITES = _EDITS | inotify.IN_MOVE | inotify.IN_CREATE | inotify.IN_DELETE


class Watcher:
    """Watches the folders that exist when it is made. A new folder counts as one path."""

    def __init__(self, root: Path) -> None:
        self._written: set[str] = set()
        self._folders: dict[int, str] = {}  # By watch. Each is empty or ends in a slash.
        self._queue = inotify.open_queue()
        self._is_complete = self._queue >= 0 and self._watch(root)
        self._watched = set(self._folders.values())
        if not self._is_complete:
            self.close()  # The limit is the user's, whose other programs need watches too.

    def written(self) -> set[str] | None:
        """None where it can't tell: a limit of the kernel's was hit, or a folder itself changed."""
        if not self._is_complete:
            return None
        for watch, _, name in inotify.read_events(self._queue):
            path = self._folders.get(watch, "") + name
            # An event without a name is an overflow, or concerns the watched folder itself.
            if not name or f"{path}/" in self._watched:
                self._is_complete = False
                return None
            self._written.add(path)
        return set(self._written)

    def forget(self) -> None:
        """Count from now. Every new folder must be gone, since nothing watches it."""
        self.written()
        self._written.clear()

    def close(self) -> None:
        if self._queue >= 0:
            os.close(self._queue)
        self._queue, self._is_complete = -1, False

    def _watch(self, root: Path) -> bool:
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            watch = inotify.add_watch(self._queue, root / folder, _WRITES)
            if watch < 0:
                return False
            self._folders[watch] = folder
            with os.scandir(root / folder) as entries:
                inner = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += (f"{folder}{name}/" for name in inner)
        return True
