"""Put one hunk back without disturbing anything that the resolver wrote.

A hunk that can be put back is `dropped`, and one that can't is `contested`:

    base    a / b / c
    ours    a / X / Y / c
    theirs  a / b / c
    result  a / b / c       -> ours dropped (not applied)
    result  a / X / c       -> ours dropped (half applied)
    result  a / N / c       -> ours contested, foreign (the resolver rewrote the line)
    result  a / c           -> ours contested (the resolver deleted it)
"""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import Lines, align, nonblank, shared_length, stripped
from bot.proof.text.windows import Window
from bot.proof.text.words import alike, nearest


class LineEdit(NamedTuple):
    """Replace lines [start, end) of the result with `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    def fits(self, result: Lines) -> bool:
        """Whether no line would be joined to the next for want of a final newline."""
        around = (*result[max(self.start - 1, 0) : self.start], *self.lines)
        joined = around if self.end < len(result) else around[:-1]
        return all(line.endswith(b"\n") for line in joined)

    def changes(self, result: Lines) -> bool:
        return tuple(result[self.start : self.end]) != self.lines


def apply_edits(result: Lines, edits: Iterable[LineEdit]) -> bytes:
    r"""The result's content after edits that don't overlap.

    >>> apply_edits([b"a\n", b"b\n", b"c\n"], [LineEdit(1, 2, (b"X\n", b"Y\n"))])
    b'a\nX\nY\nc\n'
    """
    lines: list[bytes] = []
    position = 0
    for edit in sorted(set(edits)):
        lines += (*result[position : edit.start], *edit.lines)
        position = edit.end
    return b"".join((*lines, *result[position:]))


def plan_edits(window: Window, absent: Collection[Hunk]) -> dict[Hunk, LineEdit]:
    """An edit for each absent, undisputed hunk whose place in the result is beyond doubt."""
    # Align twice. A hunk that is wholly missing is easiest to place against lines without it,
    # and a half-applied one against lines with it.
    alignments = [_ExpectedLines(window, undone) for undone in (absent, ())]
    edits = {}
    for hunk in absent:
        places = (expected.place_of(hunk) for expected in alignments if hunk in expected.ranges)
        if place := next(filter(None, places), None):
            edits[hunk] = LineEdit(window.at + place[0], window.at + place[1], hunk.new)
    return edits


class _ExpectedLines:
    """A window with every hunk applied except `undone`, aligned with the result's lines."""

    def __init__(self, window: Window, undone: Collection[Hunk]) -> None:
        self.ranges: dict[Hunk, range] = {}
        lines: list[bytes] = []
        for stretch, region in window.stretches():
            lines += window.base[stretch.start : stretch.stop]
            if region:
                start, first = len(lines), region.hunks[0]
                is_undone = first in undone and not region.is_disputed
                lines += first.old if is_undone else region.merged(window.base)
                if not region.is_disputed:
                    self.ranges |= dict.fromkeys(region.hunks, range(start, len(lines)))
        self._found = window.found
        self._places = {-1: -1, len(lines): len(window.found), **align(lines, window.found)}
        placed = set(self._places.values())
        # The lines of a dispute may stand in any order.
        disputed = {n for r in window.regions if r.is_disputed for h in r.hunks for n in h.new}
        self._resolver_lines = {
            index: line
            for index, line in enumerate(window.found)
            if index not in placed and line not in disputed
        }

    def place_of(self, hunk: Hunk) -> tuple[int, int] | None:
        """The range of the window's result lines that the hunk's new lines should replace."""
        place = self._between_neighbours(hunk) or self._old_lines(hunk)
        if place is None:
            return None
        # Something like the hunk's lines close by may be the resolver's own version of them.
        outside = [line for i, line in self._resolver_lines.items() if not place[0] <= i < place[1]]
        resembles = (alike(n, near) for n in stripped(hunk.new) for near in nearest(n, outside, 1))
        return None if any(resembles) else place

    def _between_neighbours(self, hunk: Hunk) -> tuple[int, int] | None:
        span = self.ranges[hunk]
        before, after = self._places.get(span.start - 1), self._places.get(span.stop)
        if before is None or after is None:
            return None
        return (
            (before + 1, after)
            if _is_partly_applied(hunk, self._found[before + 1 : after])
            else None
        )

    def _old_lines(self, hunk: Hunk) -> tuple[int, int] | None:
        start = self._places.get(self.ranges[hunk].start) if self.ranges[hunk] else None
        if start is None or not nonblank(hunk.old):
            return None
        end = start + len(hunk.old)
        return (start, end) if self._found[start:end] == hunk.old else None


def _is_partly_applied(hunk: Hunk, lines: Lines) -> bool:
    """Whether `lines` are the hunk unapplied or half applied, with nothing of the resolver's."""
    if lines == hunk.old:
        return True
    old = set(hunk.old)
    applied = [line for line in lines if line not in old]
    return (
        # If no text is left where there was some, the resolver deleted the code.
        bool(nonblank(lines) or not nonblank(hunk.old))
        and Counter(lines) <= Counter(hunk.old + hunk.new)
        and shared_length(applied, hunk.new) == len(applied)
    )
