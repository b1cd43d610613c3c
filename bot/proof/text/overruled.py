"""Find hunks that only seem present, because the other side's lines stand in for theirs.

`survival` asks whether a hunk's lines are there. In a conflict they can all be there while the
change is not, since the other side has the same lines, only edited, re-indented or moved. What
such a hunk changed is the lines' order, their number or their depth. It is *overruled* if the
result has one of those as the other side has it, and not as the hunk made it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Side, other_side
from bot.proof.text.hunks import Hunk, find_regions
from bot.proof.text.lines import Lines, indent, stripped
from bot.proof.text.windows import Window
from bot.proof.text.words import LineMatching

Aspect = Literal["order", "number", "indentation"]

_MOST_COPIES = 3  # A line that is more common, such as a bracket, comes and goes with other code.
_MOST_KEPT = 2 * _MOST_COPIES  # In the result, which has the copies that the sides added too.
_NEIGHBOURS = 8  # A line's order is checked against this many lines before and after it.
_MOST_SEARCHED = 30
_MOST_MATCHED = 600  # Lines. Matching old lines with new ones takes quadratic time.
_SHORTEST_DISTINCTIVE = 16  # Bytes. A shorter line is too likely to be written again by chance.


@dataclass(frozen=True)
class Overruled:
    aspect: Aspect
    line: int  # In the result, from 0.


def find_overruled(
    base: Lines, windows: Mapping[Hunk, Window], result: Lines, settled: Collection[Hunk]
) -> dict[Hunk, Overruled]:
    """The overruled hunks of one file. The lines of `settled` hunks aren't looked at again."""
    disputed = [
        window
        for window in {id(window): window for window in windows.values()}.values()
        if any(region.is_disputed for region in window.regions)
        if not all(hunk in settled for hunk in window.hunks)
    ]
    if not disputed:
        return {}
    file = Window(base, 0, len(base), find_regions(windows), 0, tuple(result))
    in_base = _Version(base)
    origins = _origins(file, in_base, disputed)
    in_file = _Versions(file, in_base, origins)
    reported = {(hunk.side, text) for hunk in settled for text in in_file.texts(hunk)}
    found = {}
    for window in disputed:
        in_window = _Versions(window, _Version(base[window.start : window.end]), origins)
        for hunk in window.hunks:
            texts = [text for text in in_file.texts(hunk) if (hunk.side, text) not in reported]
            if texts and (loss := next(_losses(hunk, texts, in_window, in_file), None)):
                found[hunk] = loss
                reported |= {(hunk.side, text) for text in texts}
    return found


def _losses(
    hunk: Hunk, texts: Lines, in_window: "_Versions", in_file: "_Versions"
) -> Iterator[Overruled]:
    side = hunk.side
    # If the resolver took the rest of the hunk, one odd line is most often a shared `else:` or
    # heading. Only its order counts then.
    is_untaken = in_window.shows_nothing_of(hunk)
    for text in filter(in_window.is_rare, texts):
        if is_untaken and in_window.lost_number(side, text):
            yield Overruled("number", in_window.line_of(text))
        elif in_window.lost_order(side, text):
            yield Overruled("order", in_window.line_of(text))
        elif is_untaken and all(one.lost_indentation(side, text) for one in (in_window, in_file)):
            yield Overruled("indentation", in_window.line_of(text))
    # The other side may have moved a line of the base out of the window.
    for text in filter(in_file.is_rare, filter(in_file.base.count, texts)):
        if is_untaken and in_file.lost_number(side, text) and in_file.is_telling(hunk, text):
            yield Overruled("number", in_file.line_of(text))
        elif in_file.lost_order(side, text):
            yield Overruled("order", in_file.line_of(text))
        elif is_untaken and in_file.lost_indentation(side, text):
            yield Overruled("indentation", in_file.line_of(text))


def _origins(file: Window, base: "_Version", disputed: Sequence[Window]) -> dict[bytes, bytes]:
    """The base's text for each line that a side edited, if the other has that line just once.

    If the other side deleted it, or has both forms, the two are better taken as different lines.
    """
    found = {side: list(_edits(file, disputed, side)) for side in SIDES}
    if not any(found.values()):
        return {}
    sides = {side: _SideVersion(file, base, side) for side in SIDES}
    edits = {
        side: {
            edited: text
            for text, edited in found[side]
            if not base.count(edited) and sides[side].count(edited) == 1
        }
        for side in SIDES
    }
    origins: dict[bytes, bytes] = {}
    for side in SIDES:
        other, also_edited = sides[other_side(side)], set(edits[other_side(side)].values())
        for edited, text in edits[side].items():
            has_old, has_new = other.count(text) >= base.count(text), other.count(edited) > 0
            if text in also_edited or has_old != has_new:
                origins[edited] = min(text, origins.get(edited, text))
    return origins


def _edits(file: Window, disputed: Sequence[Window], side: Side) -> Iterator[tuple[bytes, bytes]]:
    """A side's old and new text of each line that it edited in a dispute, in place or not."""
    anywhere = _matching([hunk for hunk in file.hunks if hunk.side == side])
    for hunk in (hunk for window in disputed for hunk in window.hunks if hunk.side == side):
        in_place = _matching([hunk])
        for text in stripped(hunk.old):
            if edited := in_place.edited_version(text) or anywhere.edited_version(text):
                yield text, edited


def _matching(hunks: Sequence[Hunk]) -> LineMatching:
    old = [line for hunk in hunks for line in hunk.old]
    new = [line for hunk in hunks for line in hunk.new]
    return LineMatching(old, new if len(old) + len(new) <= _MOST_MATCHED else ())


class _Version:
    """Where each text stands. An edited line goes by the text that `origins` gives it."""

    def __init__(self, lines: Lines, origins: Mapping[bytes, bytes] = {}) -> None:
        self._lines, self._origins = lines, origins
        self._places: dict[bytes, list[int]] = {}

    @lazy
    def _texts(self) -> list[bytes]:
        return self._texts_of(self._lines)

    def _texts_of(self, lines: Iterable[bytes]) -> list[bytes]:
        texts = list(map(bytes.strip, lines))
        return list(map(self._origins.get, texts, texts)) if self._origins else texts

    @lazy
    def _counts(self) -> Counter[bytes]:
        return Counter(self._texts)

    def count(self, text: bytes) -> int:
        return self._counts.get(text, 0)

    def places(self, text: bytes) -> list[int]:
        """Most files are asked for a few lines, and searching for those beats indexing all."""
        if text not in self._places and self.count(text):
            if len(self._places) < _MOST_SEARCHED:
                found = self._places[text] = [self._texts.index(text)]
                while len(found) < self.count(text):
                    found.append(self._texts.index(text, found[-1] + 1))
            else:
                self._places = {each: [] for each in self._counts}
                for index, each in enumerate(self._texts):
                    self._places[each].append(index)
        return self._places.get(text, [])

    def order(self, text: bytes, other: bytes) -> tuple[bool, bool]:
        """Whether a copy of `text` comes before one of `other`, and whether one comes after."""
        ones, others = self.places(text), self.places(other)
        return (ones[0] < others[-1], ones[-1] > others[0]) if ones and others else (False, False)

    def indents(self, text: bytes) -> Counter[bytes]:
        return Counter(indent(self._lines[index]) for index in self.places(text))

    def neighbours(self, text: bytes) -> Iterator[bytes]:
        for index in self.places(text):
            yield from self._texts[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]


class _SideVersion(_Version):
    """The base's version with one side's hunks. Only their lines are stripped and counted again."""

    def __init__(
        self, window: Window, base: _Version, side: Side, origins: Mapping[bytes, bytes] = {}
    ) -> None:
        super().__init__(list(window.version(side)), origins)
        self._start, self._base = window.start, base
        self._hunks = [hunk for hunk in window.hunks if hunk.side == side]

    @lazy
    def _texts(self) -> list[bytes]:
        texts, position = [], 0
        for hunk in self._hunks:
            texts += self._base._texts[position : hunk.start - self._start]
            texts += self._texts_of(hunk.new)
            position = hunk.end - self._start
        return texts + self._base._texts[position:]

    @lazy
    def _counts(self) -> Counter[bytes]:
        counts = self._base._counts.copy()
        counts.update(self._texts_of(line for hunk in self._hunks for line in hunk.new))
        counts.subtract(line.strip() for hunk in self._hunks for line in hunk.old)
        return counts


class _Versions:
    """A window's lines in the base, on both sides and in the result."""

    def __init__(self, window: Window, base: _Version, origins: Mapping[bytes, bytes]) -> None:
        self._at, self._origins = window.at, origins
        self.base = base  # It has no edited line, so it needs no `origins`.
        self._sides = {side: _SideVersion(window, base, side, origins) for side in SIDES}
        self._result = _Version(window.found, origins)

    def texts(self, hunk: Hunk) -> list[bytes]:
        """What the hunk's lines go by, each once."""
        return list(dict.fromkeys(self._origins.get(t, t) for t in stripped(hunk.new + hunk.old)))

    def line_of(self, text: bytes) -> int:
        return self._at + self._result.places(text)[0]

    def is_rare(self, text: bytes) -> bool:
        """Whether the result has the line, and few enough copies to tell it by its text."""
        return self.base.count(text) <= _MOST_COPIES and 0 < self._result.count(text) <= _MOST_KEPT

    def shows_nothing_of(self, hunk: Hunk) -> bool:
        """Whether each of the hunk's lines stands just as often as the other side has it."""
        other = self._sides[other_side(hunk.side)]
        return all(self._result.count(text) == other.count(text) for text in self.texts(hunk))

    def is_telling(self, hunk: Hunk, text: bytes) -> bool:
        """Whether the line's number is no accident: it is distinctive, or all the hunk changed."""
        if len(text) >= _SHORTEST_DISTINCTIVE and self.base.count(text) == 1:
            return True
        old, new = (Counter(stripped(lines)) for lines in (hunk.old, hunk.new))
        return len((old - new) + (new - old)) <= 1

    def lost_number(self, side: Side, text: bytes) -> bool:
        """Whether the result lacks a copy that this side added, or has one that it removed.

        One line can't be both the other side's re-indented one and this side's new one:

            base    a / step() / b
            ours    a / if x: / ··step() / b
            theirs  a / step() / step() / b
            result  a / if x: / ··step() / b   -> theirs contested

        Both sides took a line from its place, but one only moved it:

            base    a / b / c / d
            ours    c / b / a / d
            theirs  a / c / d
            result  c / b / a / d   -> theirs contested
        """
        base, own, other, result = self._counts(side, text)
        return result == other and (own - base) * (own - result) > 0

    def lost_order(self, side: Side, text: bytes) -> bool:
        """Whether this side put the line before or after another, and the result does not.

        base    delete(order) / check(user)
        ours    delete(order) / check(user, "write")
        theirs  check(user) / delete(order)
        result  check(user, "write") / delete(order)   -> no findings
        result  delete(order) / check(user, "write")   -> theirs contested
        """
        _, own_count, *counts = self._counts(side, text)
        if counts != [own_count, own_count]:
            return False
        for near in {*self._sides[side].neighbours(text), *self.base.neighbours(text)}:
            if near in (text, b"") or not self.is_rare(near):
                continue
            if self.base.order(text, near) != self._sides[side].order(text, near):
                orders = zip(*(one.order(text, near) for one in self._all(side)), strict=True)
                is_lost = any(base == other == result != own for base, own, other, result in orders)
                if is_lost and len(set(self._counts(side, near))) == 1:
                    return True
        return False

    def lost_indentation(self, side: Side, text: bytes) -> bool:
        """Whether this side re-indented the line, and the result has it as the other side has.

        base    a / b / c
        ours    b / a / c
        theirs  ··a / b / c
        result  b / a / c   -> theirs contested
        """
        base, own, other, result = (version.indents(text) for version in self._all(side))
        is_missing = any(result[depth] < own[depth] for depth in own - base)
        return is_missing and result == other and result.total() >= own.total()

    def _all(self, side: Side) -> tuple[_Version, _Version, _Version, _Version]:
        return self.base, self._sides[side], self._sides[other_side(side)], self._result

    def _counts(self, side: Side, text: bytes) -> list[int]:
        return [version.count(text) for version in self._all(side)]
