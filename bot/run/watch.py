"""Ask Linux which files and folders are opened, by any process, sandboxed or not."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.inotify import IN_ISDIR, IN_OPEN, IN_Q_OVERFLOW, add_watch, open_queue, read_events


class Watch:
    """Covers what lies directly in the given folders. A folder's path ends in `/`, or is empty."""

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self._root, self.folders = root, frozenset(folders)
        self.opened: frozenset[str] | None = None  # None if unknown, as at a limit of the system.

    @contextmanager
    def recording(self) -> Iterator[None]:
        if (queue := open_queue()) < 0:
            yield
            return
        try:
            watches = {
                add_watch(queue, self._root / folder, IN_OPEN): folder for folder in self.folders
            }
            yield
            self.opened = None if -1 in watches else _opened(queue, watches)
        finally:
            threading.Thread(target=os.close, args=(queue,)).start()  # It waits some 10 ms.


def _opened(queue: int, watches: dict[int, str]) -> frozenset[str] | None:
    paths = set()
    for watch, mask, name in read_events(queue):
        if mask & IN_Q_OVERFLOW:
            return None
        if mask & IN_OPEN:
            paths.add(watches[watch] + name + ("/" if name and mask & IN_ISDIR else ""))
    return frozenset(paths)
