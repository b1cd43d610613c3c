"""A side's hunks, and where they meet the other side's.

A *region* is a group of hunks, of either side, with no unchanged line between them. It is
*disputed* if the sides changed it in different ways, which is where git reports a conflict.
A hunk's *counterparts* are the other side's hunks that it overlaps or touches in such a region.

    base    a / b / c / d / e
    ours    a / X / c / d / Z
    theirs  a / b / Y / d / e

>>> x = Hunk("branch", 1, 1, old=(b"b",), new=(b"X",))
>>> y = Hunk("main", 2, 2, old=(b"c",), new=(b"Y",))
>>> z = Hunk("branch", 4, 4, old=(b"e",), new=(b"Z",))
>>> regions = find_regions([x, y, z])
>>> [(region.start, region.end, region.is_disputed) for region in regions]
[(1, 3, True), (4, 5, False)]
>>> find_counterparts(regions) == {x: [y], y: [x]}
True
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Side, other_side
from bot.proof.text.lines import Lines, nonblank


@dataclass(frozen=True, eq=False)
class Hunk:
    """One side replaced `old`, which starts at line `start` of the base, with `new`."""

    side: Side
    start: int
    new_start: int  # In that side's own version.
    old: tuple[bytes, ...]
    new: tuple[bytes, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.old)

    @property
    def only_deletes(self) -> bool:
        """Whether it removes some text and adds none, blank lines aside."""
        return bool(nonblank(self.old)) and not nonblank(self.new)

    def applied_to(self, lines: Lines) -> tuple[bytes, ...]:
        return (*lines[: self.start], *self.new, *lines[self.end :])

    def touches(self, other: "Hunk") -> bool:
        """Whether no unchanged line separates the two."""
        return self.start <= other.end and other.start <= self.end

    def overlaps(self, other: "Hunk") -> bool:
        """Whether both changed the same line of the base."""
        return max(self.start, other.start) < min(self.end, other.end)


@dataclass(frozen=True)
class Region:
    """Lines [start, end) of the base, and the hunks in them. Git merges these as one."""

    start: int
    end: int
    hunks: tuple[Hunk, ...]

    @lazy
    def is_disputed(self) -> bool:
        """Whether the sides changed it in different ways."""
        return len({(hunk.start, hunk.end, hunk.new) for hunk in self.hunks}) > 1

    def version(self, base: Lines, side: Side | None) -> tuple[bytes, ...]:
        """These lines as one side has them or, for None, as the base has."""
        lines: list[bytes] = []
        position = self.start
        for hunk in self.hunks:
            if hunk.side == side:
                lines += (*base[position : hunk.start], *hunk.new)
                position = hunk.end
        return (*lines, *base[position : self.end])

    def merged(self, base: Lines) -> tuple[bytes, ...]:
        """These lines with every hunk applied; if disputed, one version after the other."""
        if not self.is_disputed:
            return self.hunks[0].new
        first, second = sorted(self.version(base, side) for side in SIDES)
        return first + second


def side_hunks(
    side: Side, base: Lines, changed: Lines, spans: Iterable[tuple[int, int, int, int]]
) -> list[Hunk]:
    """The hunks that turn `base` into `changed`, given the line ranges of their diff."""
    return [
        Hunk(side, start, new_start, tuple(base[start:end]), tuple(changed[new_start:new_end]))
        for start, end, new_start, new_end in spans
    ]


def find_regions(hunks: Iterable[Hunk]) -> list[Region]:
    """Both sides' hunks, grouped where they overlap or touch, in the base's order."""
    groups: list[list[Hunk]] = []
    group_end = -1
    for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.end, hunk.new)):
        if hunk.start > group_end:
            groups.append([])
        groups[-1].append(hunk)
        group_end = max(group_end, hunk.end)
    return [Region(group[0].start, max(h.end for h in group), tuple(group)) for group in groups]


def find_counterparts(regions: Sequence[Region]) -> dict[Hunk, list[Hunk]]:
    """The counterparts of each hunk in a disputed region. No other hunk is a key."""
    counterparts: dict[Hunk, list[Hunk]] = {}
    for region in regions:
        if region.is_disputed:
            counterparts |= {hunk: [] for hunk in region.hunks}
            latest: dict[Side, Hunk] = {}
            for hunk in region.hunks:
                # One side's hunks never touch each other, so only its latest can reach this one.
                if (counterpart := latest.get(other_side(hunk.side))) and counterpart.touches(hunk):
                    counterparts[hunk].append(counterpart)
                    counterparts[counterpart].append(hunk)
                latest[hunk.side] = hunk
    return counterparts
