"""Find where one side moved the code that the other side edited."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from bot.proof.hunks import Hunk
from bot.proof.lines import Lines, inked

_REACH = 8  # Lines of context compared on each side of a hunk.
_FEWEST_LINES = 2  # Less than this much of the same text is coincidence and not a move.
_FEWEST_BYTES = 20
_MOST_COPIES = 200  # A line this common tells no place from another.


@dataclass(frozen=True)
class Rewrite:
    """A file's lines before or after the moving side's work, and which of them it changed."""

    path: str
    lines: Lines
    changed: frozenset[int]

    @cached_property
    def texts(self) -> list[bytes]:
        return [line.strip() for line in self.lines]

    @cached_property
    def places(self) -> dict[bytes, list[int]]:
        places = defaultdict(list)
        for index in sorted(self.changed):
            places[self.texts[index]].append(index)
        return dict(places)


@dataclass(frozen=True)
class Place:
    """Where a hunk's old lines and their neighbours stand after a move."""

    path: str
    hunk: Hunk  # The same edit, made at this place.
    evidence: int  # Bytes of moved text that match.
    is_enclosed: bool  # Whether the edit plainly belongs to the code that moved.


def landmark(hunk: Hunk, source: Rewrite) -> int | None:
    """The line by which to look for the hunk's code: its longest, or its nearest neighbour."""
    inside = [index for index in range(hunk.start, hunk.end) if source.texts[index]]
    if inside:
        candidates = inside
    else:
        before = range(hunk.start - 1, max(hunk.start - _REACH, 0) - 1, -1)
        after = range(hunk.end, min(hunk.end + _REACH, len(source.lines)))
        nearest = (next((i for i in way if source.texts[i]), None) for way in (before, after))
        candidates = [index for index in nearest if index is not None]
    moved = [index for index in candidates if index in source.changed]
    return max(moved, key=lambda index: len(source.texts[index]), default=None)


def find_places(hunk: Hunk, source: Rewrite, targets: Sequence[Rewrite]) -> list[Place]:
    """The places where the hunk's code may have gone. Far weaker matches are left out."""
    places = list(_matches(hunk, source, targets))
    best = max((place.evidence for place in places), default=0)
    return [place for place in places if place.evidence * 2 > best]


def _matches(hunk: Hunk, source: Rewrite, targets: Sequence[Rewrite]) -> Iterator[Place]:
    if (mark := landmark(hunk, source)) is None:
        return
    for target in targets:
        for index in target.places.get(source.texts[mark], [])[:_MOST_COPIES]:
            if place := _match(hunk, source, target, index - mark):
                yield place


def _match(hunk: Hunk, source: Rewrite, target: Rewrite, shift: int) -> Place | None:
    def agrees(index: int) -> bool:
        is_inside = 0 <= index < len(source.lines) and 0 <= index + shift < len(target.lines)
        return is_inside and source.texts[index] == target.texts[index + shift]

    own = range(hunk.start, hunk.end)
    if not all(map(agrees, own)) or not 0 <= hunk.start + shift <= len(target.lines):
        return None
    before = list(takewhile(agrees, range(hunk.start - 1, hunk.start - 1 - _REACH, -1)))
    after = list(takewhile(agrees, range(hunk.end, hunk.end + _REACH)))
    moved = [
        index
        for index in (*before, *own, *after)
        if source.texts[index] and index in source.changed and index + shift in target.changed
    ]
    evidence = sum(len(source.texts[index]) for index in moved)
    if len(moved) < _FEWEST_LINES or evidence < _FEWEST_BYTES:
        return None
    pairs = [(source.lines[index], target.lines[index + shift]) for index in moved]
    new = _reindent(hunk.new, pairs)
    start = hunk.start + shift
    old = tuple(target.lines[start : start + len(hunk.old)])
    is_enclosed = new is not None and _is_enclosed(hunk, source, moved)
    carried = Hunk(hunk.side, start, start, old, hunk.new if new is None else new)
    return Place(target.path, carried, evidence, is_enclosed)


def _is_enclosed(hunk: Hunk, source: Rewrite, moved: Sequence[int]) -> bool:
    """An insertion at the edge of moved code may as well belong to what stayed behind."""
    follows, precedes = min(moved) < hunk.start, max(moved) >= hunk.end
    if inked(hunk.old) or (follows and precedes):
        return True
    if not (follows and hunk.new and source.texts[hunk.start - 1]):
        return False
    is_last_of_paragraph = not any(source.texts[hunk.end : hunk.end + 1])
    return is_last_of_paragraph and hunk.new[0][:1] in b" \t" and not hunk.new[0].isspace()


def _reindent(lines: Lines, pairs: Sequence[tuple[bytes, bytes]]) -> tuple[bytes, ...] | None:
    """`lines` shifted and ended as the moved ones were, or None if those changed unevenly."""
    shifts = {_shift(_indent(old), _indent(new)) for old, new in pairs}
    endings = {(_ending(old), _ending(new)) for old, new in pairs if _ending(old) and _ending(new)}
    if len(shifts) != 1 or len(endings) != 1:
        return None
    (lost, gained), (old_ending, new_ending) = shifts.pop(), endings.pop()
    if not all(line.startswith(lost) for line in inked(lines)):
        return None
    shifted = (line if line.isspace() else gained + line.removeprefix(lost) for line in lines)
    if old_ending == new_ending:
        return tuple(shifted)
    return tuple(line.removesuffix(old_ending) + new_ending for line in shifted)


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def _ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]


def _shift(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """The indentation that a line lost and gained at its front."""
    while old and old[-1:] == new[-1:]:
        old, new = old[:-1], new[:-1]
    return old, new
