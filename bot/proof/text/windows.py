"""Find which lines of the result belong to each region.

A *window* is a range of base lines together with the result's lines in the same place. Base and
result are cut into windows at *anchors*: unchanged lines that can be matched with certainty.
Each hunk is judged in its own window, so an equal line elsewhere in the file can't hide its loss:

    base    a / b / c / log()
    ours    a / log() / b / c / log()
    theirs  a / b / c / log()
    result  a / b / c / log()   -> ours dropped

An edit of the resolver's gets a window too. Here one side's `X` was lost, and `N` is new:

>>> from bot.proof.text.hunks import find_regions
>>> regions = find_regions([Hunk("main", 1, 1, old=(b"b",), new=(b"X",))])
>>> for window in find_windows(b"a b c d".split(), regions, b"a b c N d".split()):
...     print(window.start, window.end, window.found)
1 2 (b'b',)
3 3 (b'N',)
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Side
from bot.proof.text.hunks import Hunk, Region
from bot.proof.text.lines import Lines, shared_runs, shared_start

_PASSES = 3  # A line that is common in a file is often unique in a part of it.
_LONG_RUN = 8  # Matching lines. Inside a longer run, an anchor need not be unique.
_MARGIN = 40  # Lines of context kept when the file's unchanged start and end are skipped.
_MOST_STARTS = 64  # Bounds the work on text that repeats itself.


@dataclass(frozen=True)
class Window:
    """Lines [start, end) of the base, and `found`, which the result has there from line `at`."""

    base: Lines
    start: int
    end: int
    regions: Sequence[Region]
    at: int
    found: tuple[bytes, ...]

    @lazy
    def hunks(self) -> list[Hunk]:
        return [hunk for region in self.regions for hunk in region.hunks]

    def stretches(self) -> Iterator[tuple[range, Region | None]]:
        """Each run of unchanged base lines, with the region that follows it."""
        position = self.start
        for region in self.regions:
            yield range(position, region.start), region
            position = region.end
        yield range(position, self.end), None

    def version(self, side: Side | None) -> Iterator[bytes]:
        """These lines as one side has them or, for None, as the base has."""
        parts: list[Lines] = []
        for stretch, region in self.stretches():
            parts.append(self.base[stretch.start : stretch.stop])
            parts.append(region.version(self.base, side) if region else ())
        return chain.from_iterable(parts)

    @lazy
    def kept(self) -> list[int]:
        """The base lines that neither side changed."""
        return [index for stretch, _ in self.stretches() for index in stretch]

    @lazy
    def expected(self) -> list[tuple[int | None, bytes]]:
        """The lines with every hunk applied, each with its base index (None if a side wrote it)."""
        lines: list[tuple[int | None, bytes]] = []
        for stretch, region in self.stretches():
            lines += [(index, self.base[index]) for index in stretch]
            lines += [(None, line) for line in region.merged(self.base)] if region else []
        return lines


def find_windows(base: Lines, regions: Sequence[Region], result: Lines) -> Iterator[Window]:
    """The smallest windows that hold every region and every edit of the resolver's."""
    # Most of a long file, such as a changelog's past, is far from any change and needs no anchors.
    before, after = (regions[0].start, len(base) - regions[-1].end) if regions else (0, 0)
    head = max(min(shared_start(base, result), before) - _MARGIN, 0)
    same_end = shared_start(reversed(base), reversed(result))
    tail = max(min(same_end, after, len(result) - head) - _MARGIN, 0)
    found = tuple(result[head : len(result) - tail])
    return _narrow(Window(base, head, len(base) - tail, regions, head, found), _PASSES)


def _narrow(window: Window, passes: int) -> Iterator[Window]:
    if (parts := _split_exactly(window)) is not None:
        yield from parts
    elif passes and (anchors := _unique_anchors(window) or _run_anchors(window)):
        for part in _cut(window, anchors):
            yield from _narrow(part, passes - 1)
    else:
        yield window


def _split_exactly(window: Window) -> list[Window] | None:
    """One window per region, if the result only picks a known version of each region."""
    base, found = window.base, window.found
    choices: list[dict[int, int]] = []  # Per region: each possible end in `found` -> its start.
    ends: Sequence[int] = [0]
    for stretch, region in window.stretches():
        kept = tuple(base[stretch.start : stretch.stop])
        starts = [end + len(kept) for end in ends if found[end : end + len(kept)] == kept]
        if not starts:
            return None
        if region:
            choices.append(_matching_versions(base, region, found, starts[:_MOST_STARTS]))
            ends = list(choices[-1])
    if len(found) not in starts:
        return None
    # All of `found` is explained. Walk back to see which choice led there.
    parts, next_start, found_start = [], window.end, len(found)
    for region, start_by_end in zip(reversed(window.regions), reversed(choices), strict=True):
        end = found_start - (next_start - region.end)
        next_start, found_start = region.start, start_by_end[end]
        place = (window.at + found_start, found[found_start:end])
        parts.append(Window(base, region.start, region.end, [region], *place))
    return parts[::-1]


def _matching_versions(
    base: Lines, region: Region, found: Lines, starts: Sequence[int]
) -> dict[int, int]:
    """Where a version of the region ends in `found`, if it begins at one of `starts`."""
    versions = sorted({region.version(base, side) for side in (*SIDES, None)})
    start_by_end: dict[int, int] = {}
    for start in starts:
        for version in (region.merged(base), *versions):
            if found[start : start + len(version)] == version:
                start_by_end.setdefault(start + len(version), start)
    return start_by_end


def _unique_anchors(window: Window) -> list[tuple[int, int]]:
    """Unchanged lines that occur only once, as (index in the base, index in `found`)."""
    written = Counter(window.base[window.start : window.end])
    for hunk in window.hunks:
        written.update(hunk.new)
    in_result = Counter(window.found)
    base = window.base
    places = {
        line: index
        for index in window.kept
        if written[line := base[index]] == 1 == in_result.get(line) and not line.isspace()
    }
    before = list(places)
    after = [(line, index) for index, line in enumerate(window.found) if line in places]
    return [
        (places[line], index)
        for _, start, size in shared_runs(before, [line for line, _ in after])
        for line, index in after[start : start + size]
    ]


def _run_anchors(window: Window) -> list[tuple[int, int]]:
    """Unchanged lines deep inside a long stretch that the resolver left alone."""
    margin = _LONG_RUN // 2
    runs = shared_runs([line for _, line in window.expected], window.found)
    return [
        (index, found_start + offset)
        for start, found_start, size in runs
        for offset in range(margin, size - margin)
        if (index := window.expected[start + offset][0]) is not None
    ]


def _cut(window: Window, anchors: Sequence[tuple[int, int]]) -> Iterator[Window]:
    """The windows between the anchors, less those in which nobody changed anything."""
    regions = list(reversed(window.regions))
    start, at = window.start, 0
    for end, found_end in (*anchors, (window.end, len(window.found))):
        if start == end and at == found_end and not (regions and regions[-1].end <= end):
            start, at = end + 1, found_end + 1  # By far the commonest: two anchors in a row.
            continue
        inside = []
        while regions and regions[-1].end <= end:
            inside.append(regions.pop())
        found = window.found[at:found_end]
        if inside or found != tuple(window.base[start:end]):
            yield Window(window.base, start, end, inside, window.at + at, found)
        start, at = end + 1, found_end + 1
