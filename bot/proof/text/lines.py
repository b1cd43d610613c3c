"""Lines of bytes, and the few ways in which the proof compares them."""

import io
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq

from rapidfuzz.distance import LCSseq, Levenshtein

Lines = Sequence[bytes]

_LARGEST_TABLE = 10**8  # Cells. Finding a longest common subsequence takes a bit for each.
_BINARY_CHECK_BYTES = 8000  # Git calls a file binary if it has a NUL in this many bytes.


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:_BINARY_CHECK_BYTES]


def split_lines(content: bytes) -> tuple[bytes, ...]:
    """Lines with their endings. As in git, only a line feed ends one."""
    return tuple(io.BytesIO(content))


def nonblank(lines: Iterable[bytes]) -> list[bytes]:
    """The lines that are not blank."""
    return [line for line in lines if not line.isspace()]


def stripped(lines: Iterable[bytes]) -> list[bytes]:
    """The lines that are not blank, without indentation or endings."""
    return list(filter(None, map(bytes.strip, lines)))


def indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def shared_runs(one: Lines, other: Lines) -> list[tuple[int, int, int]]:
    """The runs of lines that both have, in order, as (start in one, start in other, length)."""
    if len(one) * len(other) <= _LARGEST_TABLE:
        edits = LCSseq.editops(one, other)
    else:
        edits = Levenshtein.editops(one, other, score_hint=1)
    return [(run.a, run.b, run.size) for run in edits.as_matching_blocks() if run.size]


def align(one: Lines, other: Lines) -> dict[int, int]:
    """Map the index of each line of `one` that `other` also has to its index there."""
    return {a + i: b + i for a, b, size in shared_runs(one, other) for i in range(size)}


def shared_start(one: Iterable[bytes], other: Iterable[bytes]) -> int:
    """The length of the common prefix."""
    return sum(takewhile(bool, map(eq, one, other)))


def shared_length(one: Lines, other: Lines) -> int:
    """The length of the longest common subsequence."""
    return LCSseq.similarity(one, other)


def contains(whole: Lines, part: Lines) -> bool:
    """Whether `part` is a contiguous run of `whole`."""
    return b"\0".join((b"", *part, b"")) in b"\0".join((b"", *whole, b""))
