"""Ask Linux which files and folders any process opens or alters, sandboxed or not."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.git.inotify import IN_ISDIR, IN_OPEN, IN_Q_OVERFLOW, add_watch, open_queue, read_events


class Watch:
    """Covers what lies directly in the given folders. A folder's path ends in `/`, or is empty."""

    def __init__(self, root: Path, folders: Iterable[str], events: int = IN_OPEN) -> None:
        self._root, self.folders, self._events = root, frozenset(folders), events
        self.seen: frozenset[str] | None = None  # None if unknown, as at a limit of the system.

    @contextmanager
    def recording(self) -> Iterator[None]:
        queue = open_queue()
        if queue < 0 or not (watches := self._add_watches(queue)):
            if queue >= 0:
                os.close(queue)  # The command may need the watches that this holds.
            yield
            return
        try:
            yield
            self.seen = self._read(queue, watches)
        finally:
            threading.Thread(target=os.close, args=(queue,)).start()  # It waits some 10 ms.

    def _add_watches(self, queue: int) -> dict[int, str] | None:
        # Some file systems take a watch, and then report nothing.
        add_watch(queue, self._root, IN_OPEN)
        with suppress(OSError):
            os.close(os.open(self._root, os.O_RDONLY))
        if not list(read_events(queue)):
            return None
        watches = {}
        for folder in self.folders:
            if (watch := add_watch(queue, self._root / folder, self._events)) < 0:
                return None
            watches[watch] = folder
        return watches

    def _read(self, queue: int, watches: dict[int, str]) -> frozenset[str] | None:
        paths = set()
        for watch, mask, name in read_events(queue):
            if mask & IN_Q_OVERFLOW:
                return None
            if mask & self._events:
                paths.add(watches[watch] + name + ("/" if name and mask & IN_ISDIR else ""))
        return frozenset(paths)
