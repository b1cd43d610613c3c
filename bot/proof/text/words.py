"""Whether one side's edit of a line lives on in a line that was edited further."""

import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Indel

from bot.proof.lazy import lazy
from bot.proof.text.lines import Lines, contains, stripped

_WORD = re.compile(rb"[\w\x80-\xff]+|[ \t]+|.", re.DOTALL)
_LONGEST_LINE = 4000  # Bytes. Comparing two lines takes the product of their lengths.
_LONGEST_BLEND = 20_000
_ALIKE = 0.6
_EDGE = b"\n\n"  # Stands for a line's start or end, since no word can equal it.


def nearest(line: bytes, among: Lines, limit: int = 4) -> list[bytes]:
    """The lines most like `line`, best first."""
    if len(line) > _LONGEST_LINE:
        return []
    ranked = process.extract(line, among, scorer=Indel.normalized_similarity, limit=limit)
    return [match for match, _, _ in ranked]


def alike(one: bytes, other: bytes) -> bool:
    return Indel.normalized_similarity(one.strip(), other.strip()) >= _ALIKE


class LineMatching:
    """Which of a hunk's new lines descend from which of its old ones, spacing aside."""

    def __init__(self, old: Lines, new: Lines) -> None:
        self._old, self._new = dict.fromkeys(stripped(old)), dict.fromkeys(stripped(new))

    def edited_version(self, line: bytes) -> bytes | None:
        """The new line that is this old one, edited or not."""
        if (text := line.strip()) in self._new:
            return text
        gone, came = self._changed
        heir = next((near for near in nearest(text, came, 1) if alike(text, near)), None)
        return heir if heir and nearest(heir, gone, 1) == [text] else None

    @lazy
    def unrelated_lines(self) -> list[bytes]:
        """The new lines that are like no old one."""
        gone, came = self._changed
        return [new for new in came if not any(alike(new, old) for old in nearest(new, gone, 1))]

    @lazy
    def _changed(self) -> tuple[list[bytes], list[bytes]]:
        gone = [text for text in self._old if text not in self._new]
        return gone, [text for text in self._new if text not in self._old]


def carries(old: bytes, new: bytes, found: bytes, *, untouched: bool = False) -> bool:
    """Whether `found` has the edit from `old` to `new`, whatever else it has.

    With `untouched`, the words around the edit must be as in `new` too.
    """
    before, after, now = (_WORD.findall(line) for line in (old, new, found))
    # The edit lies on a shortest way from the old line to the one found: none of it was undone.
    if Indel.distance(before, after) + Indel.distance(after, now) != Indel.distance(before, now):
        return False
    added = [op for op in Indel.opcodes(before, after) if op.tag == "insert"]
    stands = _stands_untouched if untouched else _stands_in_place
    return alike(new, found) and all(stands(after, op.dest_start, op.dest_end, now) for op in added)


def _stands_untouched(words: Lines, start: int, end: int, now: Lines) -> bool:
    """Whether words [start, end) stand in `now` between the same two words, spacing aside."""
    if not (edit := stripped(words[start:end])):
        return _stands_in_place(words, start, end, now)
    before, after = (_EDGE, *stripped(words[:start]))[-1], (*stripped(words[end:]), _EDGE)[0]
    return contains((_EDGE, *stripped(now), _EDGE), (before, *edit, after))


def _stands_in_place(words: Lines, start: int, end: int, now: Lines) -> bool:
    """Whether words [start, end) stand unbroken in `now`, beside one of their two neighbours."""
    words, now = (_EDGE, *words, _EDGE), (_EDGE, *now, _EDGE)
    return contains(now, words[start : end + 1]) or contains(now, words[start + 1 : end + 2])


def combines(old: bytes, edited: Sequence[bytes], found: bytes) -> bool:
    """Whether `found` is `old` with both of two edits and nothing else."""
    one, other = edited
    return (
        found not in (old, one, other)
        and len(found + old) == len(one + other) <= 2 * _LONGEST_BLEND
        and Counter(found + old) == Counter(one + other)
        and Indel.distance(one, found) <= Indel.distance(old, other)
        and Indel.distance(other, found) <= Indel.distance(old, one)
    )
