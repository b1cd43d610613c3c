"""Shorten a diff to the lines that tell it from the base, and from the other side's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Prefix

from bot.report.text import BLOCK_CHARACTERS, BLOCK_LINES, BLOCK_WIDTH, clip, counted

_SIGNS = ("+", "-")
_LEAD = 40  # Characters kept ahead of a long line's first difference.
_MOST_COMPARED = 200  # Long lines, with one that is clipped.


def excerpt_of(patch: str, other: str = "") -> str:
    """`patch` for a comment or a check. `other` is the other side's change to the same place."""
    kept, room = [], BLOCK_CHARACTERS
    lines, others = _lines(patch), _lines(other)
    long = [line for line in (*lines, *others) if len(line) > BLOCK_WIDTH][:_MOST_COMPARED]
    for index in _most_telling_first(lines, others)[:BLOCK_LINES]:
        lines[index] = _narrowed(lines[index], long)
        room -= len(lines[index])
        if room < 0:
            break
        kept.append(index)
    return "\n".join(with_gaps(lines, set(kept)))


def telling_lines(patch: str, other: str, most: int) -> list[str]:
    """As `excerpt_of`, for where a line may be of any length."""
    lines = _lines(patch)
    return list(with_gaps(lines, set(_most_telling_first(lines, _lines(other))[:most])))


def _lines(patch: str) -> list[str]:
    return patch.removesuffix("\n").split("\n")


def _most_telling_first(lines: Sequence[str], others: Sequence[str]) -> list[int]:
    """Indexes. Of equally telling lines, added and removed ones take turns."""
    own, theirs = ({(line[:1], line[1:].strip()) for line in one} for one in (lines, others))
    seen: Counter[tuple[int, str]] = Counter()

    def rank(line: str) -> int:
        sign, text = line[:1], line[1:].strip()
        if sign not in _SIGNS:
            return 4
        if not text or ("+" if sign == "-" else "-", text) in own:
            return 3  # Only moved or indented.
        return 2 if (sign, text) in theirs else 1

    def order(index: int) -> tuple[int, int]:
        sign = lines[index][:1]
        kind = (rank(lines[index]) if index or sign in _SIGNS else 0, sign)
        seen[kind] += 1
        return kind[0], seen[kind]

    return sorted(range(len(lines)), key=order)


def _narrowed(line: str, long: Sequence[str]) -> str:
    """A long line from just before where it departs from the one that is most like it."""
    if len(line) <= BLOCK_WIDTH:
        return line
    text = line[1:]
    alike = (Prefix.similarity(text, one[1:]) for one in long if one[1:] != text)
    if (shared := max(alike, default=0)) < BLOCK_WIDTH - _LEAD:
        return clip(line, BLOCK_WIDTH)
    return clip(f"{line[0]}…{text[shared - _LEAD :]}", BLOCK_WIDTH)


def with_gaps(lines: Sequence[str], kept: set[int]) -> Iterator[str]:
    for is_kept, group in groupby(range(len(lines)), kept.__contains__):
        run = [lines[index] for index in group]
        yield from run if is_kept else [f"… {counted(len(run), 'more line')}"]
