"""Whether a hunk survives in the result lines that stand in its place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Side
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import (
    Lines,
    align,
    contains,
    nonblank,
    shared_length,
    shared_start,
    stripped,
)
from bot.proof.text.windows import Window
from bot.proof.text.words import LineMatching, carries, combines, nearest

Counterparts = Mapping[Hunk, Sequence[Hunk]]

_SEARCHED = 300  # How many lines from its place an edited line is looked for.

_FEWEST_OWN_LINES = 2  # Single lines, such as imports, are entries of a list and stand alone.


@dataclass(frozen=True)
class Absence:
    """How a hunk is absent. At least one of the two holds."""

    lacks_new: bool
    keeps_old: bool


@dataclass(frozen=True)
class Survival:
    absent: Mapping[Hunk, Absence]
    blended: frozenset[bytes]  # Result lines that hold the work of both sides.
    excused: frozenset[Hunk] = frozenset()  # They re-indent lines that the other side took away.


def find_survivors(window: Window, counterparts: Counterparts) -> Survival:
    if (plain := _plain_outcome(window)) is not None:
        return Survival(plain, frozenset())
    if _is_exact_blend(window):
        return Survival({}, frozenset(window.found))
    views = [_SideView(window, side, counterparts) for side in SIDES]
    lacking = {hunk for view in views for hunk in view.hunks if not view.has_new_lines(hunk)}
    lacking |= set(incomplete_insertions(window, counterparts))
    absent, blended = {}, set()
    for view in views:
        for hunk in view.hunks:
            met = [
                counterpart
                for counterpart in counterparts.get(hunk, ())
                if counterpart.overlaps(hunk)
            ]
            if nonblank(hunk.new) and hunk not in lacking:
                # What is left of a rival that is itself in question is no second question.
                met = [counterpart for counterpart in met if counterpart not in lacking]
            keeps_old = view.has_old_lines(hunk) or any(view.has_rewrite(hunk, r) for r in met)
            if hunk in lacking or keeps_old:
                absent[hunk] = Absence(hunk in lacking, keeps_old)
        if any(hunk in counterparts for hunk in view.hunks):
            blended |= {window.found[index] for index in view.stand_ins}
    excused = frozenset(hunk for view in views for hunk, lines in view.moot.items() if lines)
    return Survival(absent, frozenset(blended), excused)


def _is_exact_blend(window: Window) -> bool:
    """Whether the result has both sides' edits and no other, however they broke the lines."""
    if not any(region.is_disputed for region in window.regions):
        return False
    old, *edited = (b"".join(window.version(side)) for side in (None, *SIDES))
    return combines(old, edited, b"".join(window.found))


def _plain_outcome(window: Window) -> dict[Hunk, Absence] | None:
    """The answer for an undisputed region that the result took or left as a whole."""
    if len(window.regions) != 1 or window.kept or window.regions[0].is_disputed:
        return None
    first = window.hunks[0]
    if window.found == first.old:
        return dict.fromkeys(window.hunks, Absence(bool(first.new), bool(first.old)))
    return {} if window.found == first.new else None


class _SideView:
    """A window as one side sees it."""

    def __init__(self, window: Window, side: Side, counterparts: Counterparts) -> None:
        self._window, self._counterparts = window, counterparts
        self.hunks = [hunk for hunk in window.hunks if hunk.side == side]
        self._others = [hunk for hunk in window.hunks if hunk.side != side]
        self._kept = [window.base[index] for index in window.kept]

    def has_new_lines(self, hunk: Hunk) -> bool:
        """Whether the hunk's lines add their full length to what the result shares with its side.

        That holds only if they stand in order, in place, and beyond any copies nearby.
        """
        due = self._due[hunk]
        if not self._read_set.issuperset(due):
            return False
        if not due or self._unmatched.isdisjoint((hunk, None)):
            return True
        rest = [line for owner, line in self._outline if owner is not hunk]
        return self._shared - shared_length(rest, self._read) == len(due)

    def has_old_lines(self, hunk: Hunk) -> bool:
        """Whether a line that the hunk removed is back as it was."""
        removed = stripped(hunk.old) or ([] if nonblank(hunk.new) else [b""] * len(hunk.old))
        return any(self._unwritten[line] for line in removed)

    def has_rewrite(self, hunk: Hunk, counterpart: Hunk) -> bool:
        """Whether a line that the hunk removed is back as the other side left it."""
        kin = self._kinship[counterpart]
        heirs = [kin.edited_version(line) for line in nonblank(_common_old(hunk, counterpart))]
        if any(heir and self._undeleted[heir] for heir in heirs):
            return True
        # One side deleted what the other replaced.
        return (
            None in heirs and hunk.only_deletes and any(map(self._spare.get, kin.unrelated_lines))
        )

    @lazy
    def _kinship(self) -> dict[Hunk, LineMatching]:
        return {hunk: LineMatching(hunk.old, hunk.new) for hunk in self._others}

    @lazy
    def _due(self) -> dict[Hunk, list[bytes]]:
        """The lines by which each hunk is recognised. Blank ones count only if they are all."""
        return {
            hunk: [line for line in nonblank(hunk.new) or hunk.new if line not in moot]
            for hunk, moot in self.moot.items()
        }

    @lazy
    def moot(self) -> dict[Hunk, set[bytes]]:
        return {hunk: self._moot_lines(hunk) for hunk in self.hunks}

    def _moot_lines(self, hunk: Hunk) -> set[bytes]:
        """Lines that the hunk only re-indented, and that the other side took away."""
        gone = set()
        for counterpart in self._counterparts.get(hunk, ()):
            written = (line for line in counterpart.new if not line.isspace())
            if counterpart.overlaps(hunk) and self._found_set.isdisjoint(written):
                gone |= set(stripped(_common_old(hunk, counterpart))) - set(
                    stripped(counterpart.new)
                )
        return {line for line in hunk.new if line.strip() in gone and line not in self._found_set}

    @lazy
    def stand_ins(self) -> dict[int, bytes]:
        """Result lines that are one of this side's lines, re-indented or edited further."""
        unclaimed = _Unclaimed(self._window.found)
        for line in self._kept:
            unclaimed.take(line)
        lacking: dict[Hunk, list[tuple[bytes, int]]] = defaultdict(list)
        near = 0  # Where the last line that was found stands.
        for hunk in self.hunks:
            for line in nonblank(hunk.new):
                if (index := unclaimed.take(line)) is None:
                    lacking[hunk].append((line, near))
                else:
                    near = index
        stand_ins = {}
        for hunk, lines in lacking.items():
            due = set(self._due[hunk])
            for line, near in lines:
                match = self._stand_in(hunk, line, unclaimed, near)
                if match and (index := unclaimed.take(match)) is not None:
                    stand_ins[index] = line
                elif line in due:
                    break  # The hunk is absent whatever became of its other lines.
        return stand_ins

    def _stand_in(
        self, hunk: Hunk, line: bytes, unclaimed: "_Unclaimed", near: int
    ) -> bytes | None:
        twins = unclaimed.twins(line)
        if line.strip() not in self._removed_bare and twins:
            return twins[0]
        origins = self._removed_bare.get(line.strip()) or nearest(line, hunk.old)
        for found, old in product(twins or nearest(line, unclaimed.around(near)), origins):
            # In a line that the other side wrote, the same words may mean something else.
            if carries(old, line, found, untouched=found in self._others_wrote):
                return found
            theirs = [
                new for counterpart in self._counterparts.get(hunk, ()) for new in counterpart.new
            ]
            if any(combines(old, (line, other), found) for other in nearest(found, theirs)):
                return found
        return None

    @lazy
    def _removed_bare(self) -> dict[bytes, list[bytes]]:
        """This side's removed lines by their text. To add one again is to change its spacing."""
        removed = defaultdict(list)
        for line in dict.fromkeys(line for hunk in self.hunks for line in hunk.old):
            removed[line.strip()].append(line)
        return dict(removed)

    @lazy
    def _others_wrote(self) -> set[bytes]:
        return {line for hunk in self._others for line in hunk.new}

    @lazy
    def _found_set(self) -> set[bytes]:
        return set(self._window.found)

    @lazy
    def _read(self) -> list[bytes]:
        """The result's lines, each stand-in read as the line that it stands for."""
        return [self.stand_ins.get(index, line) for index, line in enumerate(self._window.found)]

    @lazy
    def _read_set(self) -> set[bytes]:
        return set(self._read)

    @lazy
    def _outline(self) -> list[tuple[Hunk | None, bytes]]:
        """The unchanged lines and this side's own, in order, each with its hunk."""
        # A blank line is placed too freely to say where a hunk's other lines belong.
        with_blanks = any(hunk.new and not nonblank(hunk.new) for hunk in self.hunks)
        outline: list[tuple[Hunk | None, bytes]] = []
        for stretch, region in self._window.stretches():
            kept = self._window.base[stretch.start : stretch.stop]
            outline += [(None, line) for line in (kept if with_blanks else nonblank(kept))]
            for hunk in region.hunks if region else ():
                outline += [(hunk, line) for line in self._due.get(hunk, ())]
        return outline

    @lazy
    def _unmatched(self) -> set[Hunk | None]:
        matched = align([line for _, line in self._outline], self._read)
        return {owner for index, (owner, _) in enumerate(self._outline) if index not in matched}

    @lazy
    def _shared(self) -> int:
        return shared_length([line for _, line in self._outline], self._read)

    @lazy
    def _spare(self) -> Counter[bytes]:
        """The result's lines beyond the unchanged ones and this side's own."""
        own = [line for hunk in self.hunks for line in hunk.new]
        return _tally(self._read) - _tally(self._kept + own)

    @lazy
    def _unwritten(self) -> Counter[bytes]:
        """Those of the spare lines that the other side didn't add either."""
        own = _tally(line for hunk in self.hunks for line in hunk.new)
        return self._spare - (_tally(line for hunk in self._others for line in hunk.new) - own)

    @lazy
    def _undeleted(self) -> Counter[bytes]:
        """The spare lines, less the other side's copies that this side left alone."""
        theirs = _tally(line for hunk in self._others for line in hunk.new)
        removed = _tally(line for hunk in self.hunks for line in hunk.old)
        copies = Counter({text: theirs[text] - count for text, count in removed.items()})
        return self._spare - +copies


def _common_old(hunk: Hunk, counterpart: Hunk) -> Lines:
    return counterpart.old[max(hunk.start - counterpart.start, 0) : hunk.end - counterpart.start]


def _tally(lines: Iterable[bytes]) -> Counter[bytes]:
    return Counter(map(bytes.strip, lines))


class _Unclaimed:
    """The result's lines that nothing has accounted for yet."""

    def __init__(self, found: Lines) -> None:
        self._found = found
        self._places: dict[bytes, list[int]] = defaultdict(list)
        self._spellings: dict[bytes, dict[bytes, None]] = defaultdict(dict)
        for index, line in reversed(list(enumerate(found))):
            self._places[line].append(index)
        for line in found:
            self._spellings[line.strip()][line] = None

    def take(self, line: bytes) -> int | None:
        places = self._places.get(line)
        return places.pop() if places else None

    def twins(self, line: bytes) -> list[bytes]:
        """Lines that differ from `line` in indentation or ending alone."""
        return [twin for twin in self._spellings.get(line.strip(), ()) if self._places[twin]]

    def around(self, index: int) -> list[bytes]:
        nearby = self._found[max(index - _SEARCHED, 0) : index + _SEARCHED]
        return [line for line in dict.fromkeys(nearby) if self._places[line]]


def incomplete_insertions(
    window: Window, counterparts: Mapping[Hunk, Sequence[Hunk]]
) -> Iterator[Hunk]:
    for first in window.hunks:
        for second in () if nonblank(first.old) else counterparts.get(first, ()):
            if not nonblank(second.old):
                yield from _incomplete_in_this_order(first, second, window.found)


def _incomplete_in_this_order(first: Hunk, second: Hunk, found: Lines) -> Iterator[Hunk]:
    one, other = stripped(first.new), stripped(second.new)
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    own = min(len(one), len(other)) - head - tail
    # Where more is shared than not, as under a changelog's heading, the sides made one change.
    if not 0 < head + tail <= own or own < _FEWEST_OWN_LINES:
        return
    if contains(stripped(found), one[: len(one) - tail] + other[head:]):
        yield from [first] if tail else []
        yield from [second] if head else []
