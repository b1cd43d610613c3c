"""Lines of bytes, and the few ways in which the proof compares them."""

import io
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from rapidfuzz.distance import LCSseq, Levenshtein

Lines = Sequence[bytes]

_LARGEST_TABLE = 10**8  # Cells. A longest common subsequence keeps a bit for each.
_SNIFFED = 8000  # Git calls a file binary if it has a NUL in this many bytes.


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED]


def split_lines(content: bytes) -> tuple[bytes, ...]:
    """Lines with their endings. As in git, only a line feed ends one."""
    return tuple(io.BytesIO(content))


def nonblank(lines: Iterable[bytes]) -> list[bytes]:
    """The lines that are not blank."""
    return [line for line in lines if not line.isspace()]


def stripped(lines: Iterable[bytes]) -> list[bytes]:
    """The lines that are not blank, without indentation or endings."""
    return [text for line in lines if (text := line.strip())]


def shared_runs(one: Lines, other: Lines) -> list[tuple[int, int, int]]:
    """Stretches that the two have in common, in order: start in each, and length."""
    if len(one) * len(other) <= _LARGEST_TABLE:
        edits = LCSseq.editops(one, other)
    else:
        edits = Levenshtein.editops(one, other, score_hint=1)
    return [(run.a, run.b, run.size) for run in edits.as_matching_blocks() if run.size]


def align(one: Lines, other: Lines) -> dict[int, int]:
    """Where each line of `one` that survives stands in `other`."""
    return {a + i: b + i for a, b, size in shared_runs(one, other) for i in range(size)}


def shared_start(one: Iterable[bytes], other: Iterable[bytes]) -> int:
    """How many lines the two begin with alike."""
    return sum(takewhile(bool, map(eq, one, other)))


def shared_length(one: Lines, other: Lines) -> int:
    return LCSseq.similarity(one, other)


def contains(whole: Lines, part: Lines) -> bool:
    """Whether `part` stands in `whole` unbroken."""
    return b"\0".join((b"", *part, b"")) in b"\0".join((b"", *whole, b""))
