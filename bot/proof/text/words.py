"""Compare edits within a line: is a side's edit still there after the line was edited again?"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Indel

from bot.proof.lazy import lazy
from bot.proof.text.lines import Lines, contains, stripped
from bot.proof.text.numbers import keeps_numbers, keeps_versions

_WORD = re.compile(rb"[\w\x80-\xff]+|[ \t]+|.", re.DOTALL)
_LONGEST_LINE = 4000  # Bytes. Comparing two lines takes the product of their lengths.
_LONGEST_COMBINED = 20_000  # Bytes.
_LEAST_SIMILARITY = 0.6
_NAME = re.compile(rb"[A-Za-z_]\w*")
_STRING_OR_WORD = re.compile(rb""""[^"\n]*"|'[^'\n]*'|""" + _WORD.pattern, re.DOTALL)
# To swap one of these for another changes what the code does.
_KEYWORDS = frozenset(
    b"true false none null nil undefined yes no on off and or not if unless while until break "
    b"continue return yield raise public private protected".split()
)
_EDGE = b"\n\n"  # Stands for a line's start or end, since no word can equal it.


def nearest(line: bytes, among: Lines, limit: int = 4) -> list[bytes]:
    """The lines most like `line`, best first."""
    if len(line) > _LONGEST_LINE:
        return []
    ranked = process.extract(line, among, scorer=Indel.normalized_similarity, limit=limit)
    return [match for match, _, _ in ranked]


def alike(one: bytes, other: bytes) -> bool:
    return Indel.normalized_similarity(one.strip(), other.strip()) >= _LEAST_SIMILARITY


class LineMatching:
    """Which of a hunk's new lines are edits of which old ones, ignoring indentation.

    >>> matching = LineMatching(old=[b"retries = 1", b"pass"], new=[b"retries = 3", b"connect()"])
    >>> matching.edited_version(b"retries = 1"), matching.edited_version(b"pass")
    (b'retries = 3', None)
    >>> matching.unrelated_lines
    [b'connect()']
    """

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = dict.fromkeys(stripped(old)), dict.fromkeys(stripped(new))

    def edited_version(self, line: bytes) -> bytes | None:
        """What this old line became, if anything. Each must be the other's closest match."""
        if (text := line.strip()) in self._new:
            return text
        removed, added = self._changed
        edited = next((near for near in nearest(text, added, 1) if alike(text, near)), None)
        return edited if edited and nearest(edited, removed, 1) == [text] else None

    @lazy
    def unrelated_lines(self) -> list[bytes]:
        """The new lines that are like no old one."""
        removed, added = self._changed
        return [
            new for new in added if not any(alike(new, old) for old in nearest(new, removed, 1))
        ]

    @lazy
    def _changed(self) -> tuple[list[bytes], list[bytes]]:
        removed = [text for text in self._old if text not in self._new]
        return removed, [text for text in self._new if text not in self._old]


def contains_edit(old: bytes, new: bytes, found: bytes, *, untouched: bool = False) -> bool:
    """Whether `found` has the edit from `old` to `new`, whatever else it has.

    >>> contains_edit(b"get(url)", b"get(url, timeout)", found=b"fetch(url, timeout)")
    True
    >>> contains_edit(b"get(url)", b"get(url, timeout)", found=b"fetch(url)")
    False

    With `untouched`, the words on both sides of the edit must be as in `new` too.

    >>> edit = b"get(url)", b"get(url, timeout)"
    >>> contains_edit(*edit, b"get(uri, timeout)")
    True
    >>> contains_edit(*edit, b"get(uri, timeout)", untouched=True)
    False
    """
    before, after, now = (_WORD.findall(line) for line in (old, new, found))
    # If the distances add up, going from `new` to `found` undid no part of the edit.
    if Indel.distance(before, after) + Indel.distance(after, now) != Indel.distance(before, now):
        return False
    if not keeps_versions(old, new, found):
        return False
    added = [op for op in Indel.opcodes(before, after) if op.tag == "insert"]
    is_placed = _between_same_words if untouched else _beside_same_word
    return alike(new, found) and all(
        is_placed(after, op.dest_start, op.dest_end, now) for op in added
    )


def combines(old: bytes, edited: Sequence[bytes], found: bytes) -> bool:
    """Whether `found` is `old` with both of two edits and nothing else.

    >>> combines(b"f(a, b)", [b"f(A, b)", b"f(a, B)"], found=b"f(A, B)")
    True
    >>> combines(b"f(a, b)", [b"f(A, b)", b"f(a, B)"], found=b"f(A, B, c)")
    False
    """
    one, other = edited
    return (
        found not in (old, one, other)
        and len(found + old) == len(one + other) <= 2 * _LONGEST_COMBINED
        and Counter(found + old) == Counter(one + other)
        and Indel.distance(one, found) <= Indel.distance(old, other)
        and Indel.distance(other, found) <= Indel.distance(old, one)
        and all(keeps_numbers(old, new, found) for new in edited)
    )


def find_renames(old: Lines, new: Lines) -> dict[bytes, bytes]:
    """The names that were replaced at least twice, always by the same new name, and are gone.

    >>> find_renames([b"host = get()", b"use(host, a)"], [b"val = get()", b"use(val, b)"])
    {b'host': b'val'}
    """
    matching, swaps = LineMatching(old, new), Counter[tuple[bytes, bytes]]()
    for text in stripped(old):
        before = _STRING_OR_WORD.findall(text)
        after = _STRING_OR_WORD.findall(matching.edited_version(text) or b"")
        if len(before) == len(after):
            swaps.update(pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])
    had, has = (set(_STRING_OR_WORD.findall(b"\n".join(lines))) for lines in (old, new))
    ways = Counter(name for name, _ in swaps)
    return {
        name: to
        for (name, to), count in swaps.items()
        if count > 1 and ways[name] == 1 and name not in has and to not in had
        if all(_NAME.fullmatch(word) and word.lower() not in _KEYWORDS for word in (name, to))
    }


def renamed(line: bytes, renames: Mapping[bytes, bytes]) -> bytes:
    """The line with those names replaced, except in strings."""
    return b"".join(renames.get(word, word) for word in _STRING_OR_WORD.findall(line))


def _between_same_words(words: Lines, start: int, end: int, now: Lines) -> bool:
    """Whether words [start, end) are in `now` between the same two words, spacing aside."""
    if not (edit := stripped(words[start:end])):
        return _beside_same_word(words, start, end, now)
    before, after = (_EDGE, *stripped(words[:start]))[-1], (*stripped(words[end:]), _EDGE)[0]
    return contains((_EDGE, *stripped(now), _EDGE), (before, *edit, after))


def _beside_same_word(words: Lines, start: int, end: int, now: Lines) -> bool:
    """Whether words [start, end) are in `now`, next to one of their two neighbours."""
    words, now = (_EDGE, *words, _EDGE), (_EDGE, *now, _EDGE)
    return contains(now, words[start : end + 1]) or contains(now, words[start + 1 : end + 2])
