"""Find the secrets that a change adds, in the same memory however large its files are."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Protocol

from bot.agents.secrets import Secrets
from bot.git.diff import FileChange
from bot.git.objects import SUBMODULE, TreeEntry

_PIECE_BYTES = 2**20


class Blobs(Protocol):
    def blocks(self, name: str) -> Iterator[bytes]: ...


def adds_secret(objects: Blobs, secrets: Secrets, change: FileChange) -> bool:
    """In its path, or in a line that the file didn't have. A test may hold a made-up token."""
    if not change.new:
        return False
    if secrets.found_in(change.path.encode(errors="replace")):
        return True
    # Each of these reads to the end, which the reader needs.
    if not sum(1 for _ in _suspects(objects, secrets, change.new)):
        return False
    old_lines = (line for lines in _suspects(objects, secrets, change.old) for line in lines)
    known = {_digest(line) for line in old_lines if secrets.found_in(line)}
    new_texts = (
        b"\n".join(line for line in lines if not known or _digest(line) not in known)
        for lines in _suspects(objects, secrets, change.new)
    )
    return sum(map(secrets.found_in, new_texts)) > 0


def _suspects(objects: Blobs, secrets: Secrets, version: TreeEntry | None) -> Iterator[list[bytes]]:
    """The lines of each piece of the file that holds a secret."""
    if version and version.mode != SUBMODULE:
        pieces = _overlapping(objects.blocks(version.object), secrets.longest)
        yield from (piece.split(b"\n") for piece in pieces if secrets.found_in(piece))


def _overlapping(blocks: Iterable[bytes], overlap: int) -> Iterator[bytes]:
    """Pieces such that any `overlap` bytes in a row lie within one. Only huge lines are cut."""
    held = b""
    for block in blocks:
        if len(held) > _PIECE_BYTES:
            end = held.rfind(b"\n", _PIECE_BYTES // 2) + 1 or len(held)
            yield held[:end]
            start = max(end - overlap, 0)
            held = held[held.rfind(b"\n", max(start - _PIECE_BYTES // 4, 0), start) + 1 or start :]
        held += block
    yield held


def _digest(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()
