"""A bounded, redacted copy of a command's output."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase

from bot.agents.secrets import Secrets

_KEPT_BYTES = 1 << 20  # Of the start, and again of the end.
_TAIL_BYTES = 16_000
_FEED_SECONDS = 0.5


class Feed:
    """The lines that nobody has been shown yet.

    Only whole lines leave it, so a secret that straddles two writes is still recognised. Where more
    comes than is taken, whole lines are dropped.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._lock = threading.Lock()
        self._pending = bytearray()
        self._left_out = 0

    def add(self, data: bytes) -> None:
        with self._lock:
            self._pending += data
            if (excess := len(self._pending) - _KEPT_BYTES) > 0:
                del self._pending[:excess]
                self._left_out += excess

    def take(self) -> bytes:
        with self._lock:
            if not (end := self._pending.rfind(b"\n") + 1):
                return b""
            lines, left_out, self._left_out = self._pending[:end], self._left_out, 0
            del self._pending[:end]
        if not left_out:
            return _redacted(lines, self._secrets).encode()
        cut = lines.index(b"\n") + 1
        return (_gap(left_out + cut) + _redacted(lines[cut:], self._secrets)).encode()


@contextmanager
def feeding(secrets: Secrets, listener: Callable[[bytes], None] | None) -> Iterator[Feed | None]:
    """A feed whose lines go to `listener` from another thread, so that it holds up no command."""
    if not listener:
        yield None
        return
    feed, ended = Feed(secrets), threading.Event()

    def pass_on() -> None:
        while not ended.wait(_FEED_SECONDS):
            if lines := feed.take():
                listener(lines)

    thread = threading.Thread(target=pass_on, daemon=True)
    thread.start()
    try:
        yield feed
    finally:
        ended.set()
        thread.join()


class Log:
    """Writes the start as it comes, in whole lines, and holds the end back until `finish`."""

    def __init__(self, file: BufferedIOBase, secrets: Secrets, feed: Feed | None = None) -> None:
        self._file = file
        self._feed = feed
        self._secrets = secrets
        self._room = _KEPT_BYTES
        self._pending = bytearray()
        self._left_out = 0
        self._tail = b""

    def add(self, data: bytes) -> None:
        if self._feed:
            self._feed.add(data)
        self._pending += data
        if lines := self._pending.rfind(b"\n", 0, self._room) + 1:
            self._write(_redacted(self._pending[:lines], self._secrets))
            del self._pending[:lines]
            self._room -= lines
        if (excess := len(self._pending) - _KEPT_BYTES) > 0:
            del self._pending[:excess]
            self._left_out += excess
            self._room = 0

    def note(self, sentence: str) -> None:
        """Add a line of Gantry's own."""
        gap = "\n" if self._pending and not self._pending.endswith(b"\n") else ""
        self.add(f"{gap}gantry: {sentence}\n".encode(errors="replace"))

    def finish(self, last_word: str) -> str:
        """Write what was held back, and return the end of the log."""
        if last_word:
            self.note(last_word)
        rest = _redacted(self._pending, self._secrets)
        if self._left_out:
            # The cut may have gone through a secret, whose remainder nothing would recognise.
            margin = self._secrets.longest
            rest = _gap(self._left_out + margin) + rest[margin:]
        self._write(rest)
        return self._tail.decode(errors="ignore")

    def _write(self, text: str) -> None:
        data = text.encode()
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        self._file.write(data)
        self._file.flush()


def _redacted(data: bytearray, secrets: Secrets) -> str:
    # PostgreSQL, which may store the tail, has no NUL in text.
    return secrets.redact(data.replace(b"\0", b"").decode(errors="replace"))


def _gap(size: int) -> str:
    return f"gantry: {size:,} bytes left out\n"
