"""Which words differ between two versions of some lines."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import groupby

from bot.proof.text.lines import shared_runs

# By the index of each line that changed, the indexes of its words that did.
Changes = dict[int, set[int]]

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_PAIRS = 10**7  # Of words, in one block. Beyond that, only its lines count as changed.


def changed_words(old: Sequence[str], new: Sequence[str]) -> tuple[Changes, Changes]:
    """What only `old` has, and what only `new` has.

    >>> changed_words(["a = 1", "b = 2"], ["a = 1", "b = 3"])
    ({1: {4}}, {1: {4}})
    """
    changes: tuple[Changes, Changes] = ({}, {})
    for blocks in _unshared(old, new):
        words = [
            [(n, at, word) for n in block for at, word in enumerate(_WORD.findall(lines[n]))]
            for lines, block in zip((old, new), blocks, strict=True)
        ]
        for found, block in zip(changes, blocks, strict=True):
            found.update((n, set()) for n in block)
        if len(words[0]) * len(words[1]) <= _MOST_PAIRS:
            for runs in _unshared(*([word for _, _, word in each] for each in words)):
                for found, each, run in zip(changes, words, runs, strict=True):
                    for n, at, _ in each[run.start : run.stop]:
                        found[n].add(at)
    return changes


def pieces(line: str, changed: Set[int]) -> Iterator[tuple[str, bool]]:
    """The line in runs, each with whether it changed. A space between two changes joins them."""
    words = _WORD.findall(line)

    def is_changed(at: int) -> bool:
        return at in changed or (words[at].isspace() and {at - 1, at + 1} <= changed)

    for differs, run in groupby(range(len(words)), is_changed):
        yield "".join(words[at] for at in run), differs


def _unshared(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[range, range]]:
    encoded = ([text.encode(errors="replace") for text in texts] for texts in (one, other))
    at, other_at = 0, 0
    for start, other_start, size in (*shared_runs(*encoded), (len(one), len(other), 0)):
        if (start, other_start) != (at, other_at):
            yield range(at, start), range(other_at, other_start)
        at, other_at = start + size, other_start + size
