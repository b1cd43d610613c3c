"""Keep secrets out of logs, reports and commits."""

import base64
import json
import os
import re
import threading
from collections.abc import Iterable, Iterator
from urllib.parse import quote

SHORTEST = 8  # Hiding anything shorter would garble ordinary text, and give the value away.
_REDACTED = "[redacted]"
_GITHUB_TOKEN = (
    r"gh[pousr]_[A-Za-z0-9]{36,255}"
    r"|ghs_\d{1,12}_[\w-]{16,300}\.[\w-]{16,1400}\.[\w-]{16,700}"  # With the App's id and a JWT.
    r"|github_pat_\w{60,255}"
)
_TOKEN_IN_TEXT = re.compile(_GITHUB_TOKEN, re.ASCII)
_TOKEN_IN_BYTES = re.compile(_GITHUB_TOKEN.encode())
_LONGEST_TOKEN = 2500
_KEY_MATERIAL = re.compile(r"[\w+/=-]{32,}")


class Secrets:
    """Known values in their common encodings, and anything shaped like a GitHub token."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._to_redact: list[str] = []
        self._leak_evidence: list[bytes] = []
        self._lock = threading.Lock()
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        value = value.strip()
        if len(value) < SHORTEST:
            return
        # Output is redacted line by line, so each line of a key file is hidden by itself. A line
        # such as a PEM header is no evidence of a leak, though.
        lines = {line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST}
        evidence = {*_encodings(value), *filter(_KEY_MATERIAL.fullmatch, lines)}
        with self._lock:
            self._leak_evidence = list({*self._leak_evidence, *map(os.fsencode, evidence)})
            self._to_redact = sorted({*self._to_redact, *evidence, *lines}, key=len, reverse=True)

    @property
    def longest(self) -> int:
        """How far from a cut in some text a piece of a secret may reach."""
        return max([_LONGEST_TOKEN, *map(len, self._to_redact[:1])])

    def redact(self, text: str) -> str:
        for value in self._to_redact:
            text = text.replace(value, _REDACTED)
        return _TOKEN_IN_TEXT.sub(_REDACTED, text)

    def found_in(self, data: bytes) -> bool:
        return self.known_in(data) or bool(_TOKEN_IN_BYTES.search(data))

    def known_in(self, data: bytes) -> bool:
        """Whether `data` holds one of the values, and not merely something shaped like a token."""
        return any(value in data for value in self._leak_evidence)


def tokens_in(data: bytes) -> set[bytes]:
    """Everything that is shaped like a GitHub token."""
    return set(_TOKEN_IN_BYTES.findall(data))


def _encodings(value: str) -> Iterator[str]:
    raw = os.fsencode(value)
    yield value
    yield json.dumps(value)[1:-1]
    yield json.dumps(value, ensure_ascii=False)[1:-1]
    yield quote(raw, safe="")
    # Inside longer base64, as in a Basic header, the value may start at any of three offsets.
    for offset in range(3):
        whole_groups = raw[offset : len(raw) - (len(raw) - offset) % 3]
        if len(encoded := base64.b64encode(whole_groups).decode()) >= SHORTEST:
            yield encoded
