"""Decide whether each hunk of a window is present in the result.

A hunk is absent if the result lacks its new lines or keeps its old ones. The new lines still count
if they were re-indented or combined with the other side's edit, and the old ones still count if
they are there as the other side rewrote them. Each rule has an example where it is applied.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product, takewhile

from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Side
from bot.proof.text.hunks import Hunk
from bot.proof.text.items import joins_items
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
from bot.proof.text.words import (
    LineMatching,
    combines,
    contains_edit,
    find_renames,
    nearest,
    renamed,
)

Counterparts = Mapping[Hunk, Sequence[Hunk]]

_SEARCH_RADIUS = 300  # How many lines from its place an edited line is looked for.
_MOST_RENAMED = 600  # Lines. Matching old lines with new ones takes quadratic time.
_FEWEST_OWN_LINES = 2  # One differing line, such as an import, is a list entry and not a block.


@dataclass(frozen=True)
class Absence:
    """How a hunk is absent. At least one of the two holds."""

    lacks_new: bool
    keeps_old: bool


@dataclass(frozen=True)
class Survival:
    absent: Mapping[Hunk, Absence]
    blended: frozenset[bytes]  # Result lines that hold the work of both sides.
    # Hunks that re-indent lines which the other side removed. The result may lack those lines,
    # unless they turn out to have been moved.
    excused: frozenset[Hunk] = frozenset()


def find_survivors(window: Window, counterparts: Counterparts) -> Survival:
    """Judge every hunk in the window.

    If one side's new lines are all there, a part of the other's beside them is one finding:

        base    retries = 1 / delay = 1
        ours    use_defaults()
        theirs  retries = 3 / delay = 5
        result  use_defaults() / retries = 3   -> theirs contested
    """
    if (plain := _whole_region_outcome(window)) is not None:
        return Survival(plain, frozenset())
    if _combines_both_sides(window) or _joins_one_list(window):
        return Survival({}, frozenset(window.found))
    views = [_SideView(window, side, counterparts) for side in SIDES]
    lacking = {hunk for view in views for hunk in view.hunks if not view.has_new_lines(hunk)}
    lacking |= set(incomplete_insertions(window, counterparts))
    absent, blended = {}, set()
    for view in views:
        for hunk in view.hunks:
            beside = counterparts.get(hunk, ())
            if any(_same_blank_lines_removed(hunk, other, window.found) for other in beside):
                continue
            overlapping = [other for other in beside if other.overlaps(hunk)]
            if nonblank(hunk.new) and hunk not in lacking:
                # A counterpart that lacks lines is already reported: don't report this hunk too.
                overlapping = [other for other in overlapping if other not in lacking]
            keeps_old = view.has_old_lines(hunk) or any(
                view.has_rewrite(hunk, other) for other in overlapping
            )
            if hunk in lacking or keeps_old:
                absent[hunk] = Absence(hunk in lacking, keeps_old)
        if any(hunk in counterparts for hunk in view.hunks):
            blended |= {window.found[index] for index in view.variants}
    excused = frozenset(
        hunk for view in views for hunk, lines in view.excused_lines.items() if lines
    )
    return Survival(absent, frozenset(blended), excused)


def _whole_region_outcome(window: Window) -> dict[Hunk, Absence] | None:
    """The absent hunks, if the window is one undisputed region, wholly applied or wholly not."""
    if len(window.regions) != 1 or window.kept or window.regions[0].is_disputed:
        return None
    first = window.hunks[0]
    if window.found == first.old:
        return dict.fromkeys(window.hunks, Absence(bool(first.new), bool(first.old)))
    return {} if window.found == first.new else None


def _combines_both_sides(window: Window) -> bool:
    """Whether the result has both sides' edits and no other, even within one line.

    base    f(a, b)
    ours    f(A, b)
    theirs  f(a, B)
    result  f(A, B)   -> no findings
    result  f(A, b)   -> theirs contested
    """
    if not any(region.is_disputed for region in window.regions):
        return False
    old, *edited = (b"".join(window.version(side)) for side in (None, *SIDES))
    return combines(old, edited, b"".join(window.found))


def _joins_one_list(window: Window) -> bool:
    """Whether one line became a list with both sides' items, on any number of lines.

    base    import a
    ours    import (a, b)
    theirs  import (a, c)
    result  import ( / ··a, / ··b, / ··c, / )   -> no findings
    result  import ( / ··a, / ··b, / ··b, / )   -> ours contested, theirs contested, foreign
    """
    if len(window.regions) != 1 or not (region := window.regions[0]).is_disputed:
        return False
    old, one, other = (region.version(window.base, side) for side in (None, *SIDES))
    if len(old) > 1 or (not old and max(len(one), len(other)) > 1):
        return False
    # A mere choice among the sides' lines may have run two blocks together, so lines judge that.
    if set(window.found) <= {*one, *other, *window.version(None)}:
        return False
    base, *edited = (b"".join(window.version(side)) for side in (None, *SIDES))
    return joins_items(base, edited, b"".join(window.found))


def _same_blank_lines_removed(hunk: Hunk, counterpart: Hunk, found: Lines) -> bool:
    """Whether the other side made the same gap as much smaller, and the result has its version.

    Of two blank lines, one side's diff may name the first and the other's the second:

        base    a / b / · / · / c
        ours    a / b / · / c
        theirs  a / X / · / c
        result  a / X / · / c   -> no findings

        base    a / b / · / · / c
        ours    a / b / · / c
        theirs  a / X / Y / · / · / c
        result  a / X / Y / · / · / c   -> ours dropped
    """
    if hunk.new or nonblank(hunk.old):
        return False
    old, new = (
        len(list(takewhile(bytes.isspace, reversed(lines))))
        for lines in (counterpart.old, counterpart.new)
    )
    is_same_gap = counterpart.end == hunk.start and old - new >= len(hunk.old)
    return is_same_gap and tuple(found) == counterpart.new + hunk.old


def incomplete_insertions(
    window: Window, counterparts: Mapping[Hunk, Sequence[Hunk]]
) -> Iterator[Hunk]:
    """Insertions that lost their first or last lines because the other side's has the same.

    Git hoists lines that both sides share out of a conflict. Keeping both halves of that conflict
    then leaves one copy of those lines, where each block needs its own:

        base    top
        ours    top / if a / f() / end
        theirs  top / if b / g() / end
        result  top / if a / f() / end / if b / g() / end   -> no findings
        result  top / if a / f() / if b / g() / end         -> ours contested
    """
    for first in window.hunks:
        for second in () if nonblank(first.old) else counterparts.get(first, ()):
            if not nonblank(second.old):
                yield from _incomplete_in_this_order(first, second, window.found)


def _incomplete_in_this_order(first: Hunk, second: Hunk, found: Lines) -> Iterator[Hunk]:
    one, other = stripped(first.new), stripped(second.new)
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    own = min(len(one), len(other)) - head - tail
    # If most lines are shared, as under a changelog's heading, one copy of them is right.
    if not 0 < head + tail <= own or own < _FEWEST_OWN_LINES:
        return
    if contains(stripped(found), one[: len(one) - tail] + other[head:]):
        yield from [first] if tail else []
        yield from [second] if head else []


class _SideView:
    """The checks for one side's hunks in a window."""

    def __init__(self, window: Window, side: Side, counterparts: Counterparts) -> None:
        self._window, self._counterparts = window, counterparts
        self.hunks = [hunk for hunk in window.hunks if hunk.side == side]
        self._others = [hunk for hunk in window.hunks if hunk.side != side]
        self._kept = [window.base[index] for index in window.kept]

    def has_new_lines(self, hunk: Hunk) -> bool:
        """Whether the hunk's new lines are all there, in order and in place.

        base    a / b
        ours    a / X / Y / b
        theirs  a / b
        result  a / X / Y / b   -> no findings
        result  a / X / b       -> ours dropped
        result  a / Y / X / b   -> ours contested
        """
        required = self._required[hunk]
        if not self._normalised_set.issuperset(required):
            return False
        if not required or self._unaligned.isdisjoint((hunk, None)):
            return True
        # Each line must lengthen the common subsequence, so a nearby copy can't count twice.
        rest = [line for owner, line in self._expected if owner is not hunk]
        return self._shared_length - shared_length(rest, self._normalised) == len(required)

    def has_old_lines(self, hunk: Hunk) -> bool:
        """Whether a line that the hunk removed is back as it was.

        base    a / old / b
        ours    a / new / b
        theirs  a / old / b
        result  a / old / new / b   -> ours dropped
        """
        removed = stripped(hunk.old) or ([] if nonblank(hunk.new) else [b""] * len(hunk.old))
        return any(self._surplus_of_neither_side[line] for line in removed)

    def has_rewrite(self, hunk: Hunk, counterpart: Hunk) -> bool:
        """Whether a line that the hunk removed is back as the other side rewrote it.

        base    a / retries = 1 / b
        ours    a / b
        theirs  a / retries = 3 / b
        result  a / retries = 3 / b   -> ours contested
        """
        matching = self._line_matchings[counterpart]
        rewrites = [
            matching.edited_version(line) for line in nonblank(_removed_by_both(hunk, counterpart))
        ]
        if any(text and self._surplus_less_copies[text] for text in rewrites):
            return True
        # This side deleted lines, and the result has the other side's unrelated replacement.
        return (
            None in rewrites
            and hunk.only_deletes
            and any(map(self._surplus.get, matching.unrelated_lines))
        )

    @lazy
    def _line_matchings(self) -> dict[Hunk, LineMatching]:
        return {hunk: LineMatching(hunk.old, hunk.new) for hunk in self._others}

    @lazy
    def _required(self) -> dict[Hunk, list[bytes]]:
        """The lines that each hunk needs in the result. Blank ones count only if all are."""
        return {
            hunk: [line for line in nonblank(hunk.new) or hunk.new if line not in excused]
            for hunk, excused in self.excused_lines.items()
        }

    @lazy
    def excused_lines(self) -> dict[Hunk, set[bytes]]:
        return {hunk: self._excused_lines_of(hunk) for hunk in self.hunks}

    def _excused_lines_of(self, hunk: Hunk) -> set[bytes]:
        """Lines that the hunk only re-indented and the other side removed. They may be missing.

        base    a() / b()
        ours    if x: / ··a() / ··b()
        theirs  a()
        result  if x: / ··a()   -> no findings
        """
        removed = set()
        for counterpart in self._counterparts.get(hunk, ()):
            written = (line for line in counterpart.new if not line.isspace())
            if counterpart.overlaps(hunk) and self._found_set.isdisjoint(written):
                by_both = stripped(_removed_by_both(hunk, counterpart))
                removed |= set(by_both) - set(stripped(counterpart.new))
        return {
            line for line in hunk.new if line.strip() in removed and line not in self._found_set
        }

    @lazy
    def variants(self) -> dict[int, bytes]:
        """This side's lines that the result has in another form, by their index in `found`."""
        unmatched = _UnmatchedLines(self._window.found)
        for line in self._kept:
            unmatched.take(line)
        lacking: dict[Hunk, list[tuple[bytes, int]]] = defaultdict(list)
        near = 0  # The index of the last line that was found.
        for hunk in self.hunks:
            for line in nonblank(hunk.new):
                if (index := unmatched.take(line)) is None:
                    lacking[hunk].append((line, near))
                else:
                    near = index
        variants = {}
        for hunk, lines in lacking.items():
            required = set(self._required[hunk])
            for line, near in lines:
                match = self._find_variant(hunk, line, unmatched, near)
                if match and (index := unmatched.take(match)) is not None:
                    variants[index] = line
                elif line in required:
                    break  # The hunk is absent whatever became of its other lines.
        return variants

    def _find_variant(
        self, hunk: Hunk, line: bytes, unmatched: "_UnmatchedLines", near: int
    ) -> bytes | None:
        """A result line that is `line` re-indented, or edited further.

        Re-indented, because the other side wrapped the code in a block:

            base    a()
            ours    a() / b()
            theirs  if x: / ··a()
            result  if x: / ··a() / ··b()   -> no findings

        Edited further, by the other side and by the resolver:

            base    page = get(url)
            ours    page = get(url, timeout)
            theirs  body = get(url)
            result  body = http.get(url, timeout)   -> no findings
        """
        respaced = unmatched.respaced(line)
        if line.strip() not in self._removed_by_text and respaced:
            return respaced[0]
        origins = self._removed_by_text.get(line.strip()) or nearest(line, hunk.old)
        for found, old in product(respaced or nearest(line, unmatched.around(near)), origins):
            # In a line that the other side wrote, the same words may mean something else.
            if contains_edit(old, line, found, untouched=found in self._other_side_lines):
                return found
            theirs = [new for one in self._counterparts.get(hunk, ()) for new in one.new]
            for other in nearest(found, theirs):
                if combines(old, (line, other), found) or joins_items(old, (line, other), found):
                    return found
        return self._with_renames(hunk, line, unmatched)

    def _with_renames(self, hunk: Hunk, line: bytes, unmatched: "_UnmatchedLines") -> bytes | None:
        """A result line that is `line` with the names that the other side gave things there.

        base    host = get() / check(host)
        ours    host = get() / check(host) / log(host)
        theirs  name = get() / check(name)
        result  name = get() / check(name) / log(name)   -> no findings
        result  name = get() / check(name) / log(port)   -> ours contested, foreign
        """
        if hunk not in self._counterparts or not self._renames:
            return None
        # Spacing aside, a line that this side had already must not pass for its re-indent.
        if line.strip() in self._removed_by_text:
            return None
        candidates = unmatched.respaced(renamed(line, self._renames))
        return next((found for found in candidates if found not in self._other_side_lines), None)

    @lazy
    def _renames(self) -> dict[bytes, bytes]:
        old = [line for hunk in self._others for line in hunk.old]
        new = [line for hunk in self._others for line in hunk.new]
        return find_renames(old, new) if len(old) + len(new) <= _MOST_RENAMED else {}

    @lazy
    def _removed_by_text(self) -> dict[bytes, list[bytes]]:
        """This side's removed lines by stripped text. Adding one again only changed its spacing."""
        removed = defaultdict(list)
        for line in dict.fromkeys(line for hunk in self.hunks for line in hunk.old):
            removed[line.strip()].append(line)
        return dict(removed)

    @lazy
    def _other_side_lines(self) -> set[bytes]:
        return {line for hunk in self._others for line in hunk.new}

    @lazy
    def _found_set(self) -> set[bytes]:
        return set(self._window.found)

    @lazy
    def _normalised(self) -> list[bytes]:
        """The result's lines, with each variant replaced by the line as this side wrote it."""
        return [self.variants.get(index, line) for index, line in enumerate(self._window.found)]

    @lazy
    def _normalised_set(self) -> set[bytes]:
        return set(self._normalised)

    @lazy
    def _expected(self) -> list[tuple[Hunk | None, bytes]]:
        """The unchanged lines and this side's own, in order, each with its hunk."""
        # A blank line is placed too freely to say where a hunk's other lines belong.
        with_blanks = any(hunk.new and not nonblank(hunk.new) for hunk in self.hunks)
        expected: list[tuple[Hunk | None, bytes]] = []
        for stretch, region in self._window.stretches():
            kept = self._window.base[stretch.start : stretch.stop]
            expected += [(None, line) for line in (kept if with_blanks else nonblank(kept))]
            for hunk in region.hunks if region else ():
                expected += [(hunk, line) for line in self._required.get(hunk, ())]
        return expected

    @lazy
    def _unaligned(self) -> set[Hunk | None]:
        """The hunks with a line that doesn't align with the result; None for an unchanged line."""
        matched = align([line for _, line in self._expected], self._normalised)
        return {owner for index, (owner, _) in enumerate(self._expected) if index not in matched}

    @lazy
    def _shared_length(self) -> int:
        return shared_length([line for _, line in self._expected], self._normalised)

    @lazy
    def _surplus(self) -> Counter[bytes]:
        """The result's lines beyond the unchanged ones and this side's own."""
        own = [line for hunk in self.hunks for line in hunk.new]
        return _count_stripped(self._normalised) - _count_stripped(self._kept + own)

    @lazy
    def _surplus_of_neither_side(self) -> Counter[bytes]:
        """The surplus lines that the other side didn't add either."""
        own = _count_stripped(line for hunk in self.hunks for line in hunk.new)
        return self._surplus - (
            _count_stripped(line for hunk in self._others for line in hunk.new) - own
        )

    @lazy
    def _surplus_less_copies(self) -> Counter[bytes]:
        """The surplus lines, less copies that the other side added beyond those removed here."""
        theirs = _count_stripped(line for hunk in self._others for line in hunk.new)
        removed = _count_stripped(line for hunk in self.hunks for line in hunk.old)
        copies = Counter({text: theirs[text] - count for text, count in removed.items()})
        return self._surplus - +copies


class _UnmatchedLines:
    """The result's lines that have not been matched to an expected line yet."""

    def __init__(self, found: Lines) -> None:
        self._found = found
        self._places: dict[bytes, list[int]] = defaultdict(list)
        self._by_text: dict[bytes, dict[bytes, None]] = defaultdict(dict)
        for index, line in reversed(list(enumerate(found))):
            self._places[line].append(index)
        for line in found:
            self._by_text[line.strip()][line] = None

    def take(self, line: bytes) -> int | None:
        """Mark the first unmatched copy of `line` as matched, and return its index."""
        places = self._places.get(line)
        return places.pop() if places else None

    def respaced(self, line: bytes) -> list[bytes]:
        """Lines that differ from `line` in indentation or ending alone."""
        return [other for other in self._by_text.get(line.strip(), ()) if self._places[other]]

    def around(self, index: int) -> list[bytes]:
        nearby = self._found[max(index - _SEARCH_RADIUS, 0) : index + _SEARCH_RADIUS]
        return [line for line in dict.fromkeys(nearby) if self._places[line]]


def _removed_by_both(hunk: Hunk, counterpart: Hunk) -> Lines:
    return counterpart.old[max(hunk.start - counterpart.start, 0) : hunk.end - counterpart.start]


def _count_stripped(lines: Iterable[bytes]) -> Counter[bytes]:
    return Counter(map(bytes.strip, lines))
