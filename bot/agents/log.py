"""A bounded, redacted copy of a command's output."""

from io import BufferedIOBase

from bot.agents.secrets import Secrets

_KEPT_BYTES = 1 << 20  # Of the start, and again of the end.
_TAIL_BYTES = 16_000


class Log:
    """Writes the start as it comes, in whole lines, and holds the end back until `finish`."""

    def __init__(self, file: BufferedIOBase, secrets: Secrets) -> None:
        self._file = file
        self._secrets = secrets
        self._room = _KEPT_BYTES
        self._pending = bytearray()
        self._left_out = 0
        self._tail = b""

    def add(self, data: bytes) -> None:
        self._pending += data
        if lines := self._pending.rfind(b"\n", 0, self._room) + 1:
            self._write(self._redacted(self._pending[:lines]))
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
        rest = self._redacted(self._pending)
        if self._left_out:
            # The cut may have gone through a secret, whose remainder nothing would recognise.
            margin = self._secrets.longest
            rest = f"gantry: {self._left_out + margin:,} bytes left out\n{rest[margin:]}"
        self._write(rest)
        return self._tail.decode(errors="ignore")

    def _redacted(self, data: bytearray) -> str:
        # PostgreSQL, which may store the tail, has no NUL in text.
        return self._secrets.redact(data.replace(b"\0", b"").decode(errors="replace"))

    def _write(self, text: str) -> None:
        data = text.encode()
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        self._file.write(data)
        self._file.flush()
