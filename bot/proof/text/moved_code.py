r"""Find where one side (the moving side) moved the code that the other side edited.

A few of the lines that the moving side removed around the hunk are looked up among the lines that
it added. Each hit is checked for an exact match of the surrounding code, ignoring indentation,
or failing that for a rough one. Here the code went into a class, so the edit is indented too:

>>> old = [b"def total(order):\n", b"  return sum(order)\n"]
>>> new = [b"class Shop:\n", b"  def total(order):\n", b"    return sum(order)\n"]
>>> source = ChangedFile("old.py", old, changed=frozenset({0, 1}))
>>> target = ChangedFile("new.py", new, changed=frozenset({0, 1, 2}))
>>> added_lines = {text: [(target, index)] for index, text in enumerate(target.texts)}
>>> edit = Hunk("main", 1, 1, old=(old[1],), new=(b"  return fsum(order)\n",))
>>> [place] = find_destinations(edit, source, added_lines)
>>> place.target.path, place.start, place.hunk.new, place.is_certain
('new.py', 2, (b'    return fsum(order)\n',), True)
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.proof.lazy import lazy
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import Lines, align, indent, nonblank
from bot.proof.text.words import alike, nearest

_CONTEXT = 8  # Lines of context compared on each side of a hunk.
_FEWEST_LINES = 2  # Less than this much of the same text is coincidence and not a move.
_FEWEST_BYTES = 20
_SURE_LINES = 4  # This many matching lines are never taken for boilerplate.
_FEWEST_ROUGH_LINES = 3  # For code that changed as it moved.
_SEARCH_RADIUS = 100  # How many lines from its place a line edited in place is looked for.


@dataclass(frozen=True, eq=False)
class ChangedFile:
    """A file's lines before or after the moving side's work, and which of them it changed."""

    path: str
    lines: Lines
    changed: frozenset[int]

    @lazy
    def texts(self) -> list[bytes]:
        return list(map(bytes.strip, self.lines))

    def changed_nonblank(self, indexes: Iterable[int]) -> list[int]:
        return list(filter(self.is_changed_nonblank, indexes))

    def is_changed_nonblank(self, index: int) -> bool:
        """Whether the side changed this line, and it is not blank."""
        return index in self.changed and bool(self.texts[index])


@dataclass(frozen=True)
class Destination:
    """Lines [start, end) of `target`, where a hunk's code stands after a move."""

    target: ChangedFile
    start: int
    end: int
    original: tuple[bytes, ...]  # What would stand there had the code only moved.
    hunk: Hunk  # The same edit, made to `original`.
    evidence: int  # Bytes of moved text that match.
    is_certain: bool  # Whether the code is unchanged, and the edit plainly belongs to it.

    @property
    def lines(self) -> tuple[bytes, ...]:
        return tuple(self.target.lines[self.start : self.end])


# For each stripped line, the files and indexes at which the moving side added it.
AddedLines = Mapping[bytes, Sequence[tuple[ChangedFile, int]]]
_Matcher = Callable[[Hunk, ChangedFile, ChangedFile, int], Destination | None]


def may_have_moved(hunk: Hunk, source: ChangedFile, in_place: Sequence[Hunk]) -> bool:
    """Whether enough lines around the hunk were removed, not just edited in place."""
    around = source.changed_nonblank(range(hunk.start - _CONTEXT, hunk.end + _CONTEXT))
    gone = (
        line
        for index in around
        for line in [source.lines[index]]
        if not any(alike(line, near) for near in nearest(line, _written_near(index, in_place), 1))
    )
    return len(list(islice(gone, _FEWEST_LINES))) == _FEWEST_LINES


def _written_near(index: int, hunks: Sequence[Hunk]) -> list[bytes]:
    """The new lines near a base line's place. Comparing with all would take quadratic time."""
    following = bisect_right(hunks, index, key=lambda hunk: hunk.start)
    return [
        line
        for hunk in hunks[max(following - _CONTEXT, 0) : following + _CONTEXT]
        for offset in [min(max(index - hunk.start, 0), len(hunk.new))]
        for line in hunk.new[max(offset - _SEARCH_RADIUS, 0) : offset + _SEARCH_RADIUS]
    ]


def lines_to_search_for(hunk: Hunk, source: ChangedFile) -> list[int]:
    """The lines by which to look for the hunk's code: its longest, and its near neighbours."""
    own = source.changed_nonblank(range(hunk.start, hunk.end))
    before, after = _neighbours(hunk, source)
    return [*sorted(own, key=lambda i: -len(source.texts[i]))[:2], *before[-2:], *after[:2]]


def find_destinations(
    hunk: Hunk, source: ChangedFile, added_lines: AddedLines
) -> list[Destination]:
    """The places where the hunk's code may have gone. Far weaker matches are left out."""
    alignments = dict.fromkeys(
        (target, index - source_index)
        for source_index in lines_to_search_for(hunk, source)
        for target, index in added_lines.get(source.texts[source_index], ())
    )

    def matches(matcher: _Matcher) -> list[Destination]:
        found = (matcher(hunk, source, target, shift) for target, shift in alignments)
        return list({(p.target, p.start): p for p in found if p}.values())

    places = matches(_exact_match) or matches(_rough_match)
    best = max((place.evidence for place in places), default=0)
    return [place for place in places if place.evidence * 2 > best]


def _neighbours(hunk: Hunk, source: ChangedFile) -> tuple[list[int], list[int]]:
    before = source.changed_nonblank(range(hunk.start - _CONTEXT, hunk.start))
    after = source.changed_nonblank(range(hunk.end, hunk.end + _CONTEXT))
    return before[-_FEWEST_ROUGH_LINES:], after[:_FEWEST_ROUGH_LINES]


def _exact_match(
    hunk: Hunk, source: ChangedFile, target: ChangedFile, shift: int
) -> Destination | None:
    """The code unchanged but for indentation, `shift` lines further on in `target`."""

    def agrees(index: int) -> bool:
        is_inside = 0 <= index < len(source.lines) and 0 <= index + shift < len(target.lines)
        return is_inside and source.texts[index] == target.texts[index + shift]

    own = range(hunk.start, hunk.end)
    if not all(map(agrees, own)) or not 0 <= hunk.start + shift <= len(target.lines):
        return None
    before = list(takewhile(agrees, range(hunk.start - 1, hunk.start - 1 - _CONTEXT, -1)))
    after = list(takewhile(agrees, range(hunk.end, hunk.end + _CONTEXT)))
    moved = [
        i for i in source.changed_nonblank((*before, *own, *after)) if i + shift in target.changed
    ]
    evidence = sum(len(source.texts[index]) for index in moved)
    if len(moved) < _FEWEST_LINES or evidence < _FEWEST_BYTES:
        return None
    new = _reindent(hunk.new, [(source.lines[i], target.lines[i + shift]) for i in moved])
    start, end = hunk.start + shift, hunk.end + shift
    old = tuple(target.lines[start:end])
    belongs = _is_enclosed(hunk, source, moved) and _is_more_than_boilerplate(hunk, source, moved)
    is_certain = new is not None and belongs
    carried = Hunk(hunk.side, 0, 0, old, hunk.new if new is None else new)
    return Destination(target, start, end, old, carried, evidence, is_certain)


def _rough_match(
    hunk: Hunk, source: ChangedFile, target: ChangedFile, shift: int
) -> Destination | None:
    """The code edited as well as moved: most of its lines match, in order. Never certain."""
    before, after = _neighbours(hunk, source)
    in_source = [*before, *source.changed_nonblank(range(hunk.start, hunk.end)), *after]
    in_target = target.changed_nonblank(
        range(in_source[0] + shift - _CONTEXT, in_source[-1] + shift + _CONTEXT)
    )
    matched = align([source.texts[i] for i in in_source], [target.texts[i] for i in in_target])
    pairs = [(in_source[i], in_target[j]) for i, j in matched.items()]
    evidence = sum(len(source.texts[i]) for i, _ in pairs)
    if len(pairs) < max(_FEWEST_ROUGH_LINES, len(in_source) / 2) or evidence < 2 * _FEWEST_BYTES:
        return None
    # From the last match before the hunk to the first one after it or, without one, to its edge.
    first, start = max(
        ((i + 1, j + 1) for i, j in pairs if i < hunk.start),
        default=(hunk.start, max(pairs[0][1] - (pairs[0][0] - hunk.start), 0)),
    )
    last, end = min(
        ((i, j) for i, j in pairs if i >= hunk.end),
        default=(hunk.end, min(pairs[-1][1] + (hunk.end - pairs[-1][0]), len(target.lines))),
    )
    samples = [(source.lines[i], target.lines[j]) for i, j in pairs]
    original, new = (
        _reindent(lines, samples) or tuple(lines) for lines in (source.lines[first:last], hunk.new)
    )
    old = original[hunk.start - first : hunk.end - first]
    carried = Hunk(hunk.side, hunk.start - first, 0, old, new)
    return Destination(target, start, end, original, carried, evidence, is_certain=False)


def _is_more_than_boilerplate(hunk: Hunk, source: ChangedFile, moved: Sequence[int]) -> bool:
    """A few lines can match unrelated code by chance, so they must be most of what was removed."""
    before = range(hunk.start - 1, hunk.start - 1 - _CONTEXT, -1)
    after = range(hunk.end, hunk.end + _CONTEXT)
    if hunk.only_deletes:  # Such as an unused import, which another file may well need.
        around = source.changed_nonblank((*before, *after))
    else:
        around = [i for way in (before, after) for i in takewhile(source.is_changed_nonblank, way)]
    return len(moved) >= _SURE_LINES or len(moved) * 2 > len(around) + len(nonblank(hunk.old))


def _is_enclosed(hunk: Hunk, source: ChangedFile, moved: Sequence[int]) -> bool:
    """Whether the hunk is inside the moved code.

    An insertion at its edge may belong to the code that stayed, unless it is an indented line
    that ends the moved paragraph.
    """
    follows, precedes = min(moved) < hunk.start, max(moved) >= hunk.end
    if nonblank(hunk.old) or (follows and precedes):
        return True
    if not (follows and hunk.new and source.texts[hunk.start - 1]):
        return False
    is_last_of_paragraph = not any(source.texts[hunk.end : hunk.end + 1])
    return is_last_of_paragraph and hunk.new[0][:1] in b" \t" and not hunk.new[0].isspace()


def _reindent(lines: Lines, pairs: Sequence[tuple[bytes, bytes]]) -> tuple[bytes, ...] | None:
    """`lines` with the moved lines' change of indentation and ending; None if that varies."""
    shifts = {_shift(indent(old), indent(new)) for old, new in pairs}
    endings = {(_ending(old), _ending(new)) for old, new in pairs if _ending(old) and _ending(new)}
    if len(shifts) != 1 or len(endings) != 1:
        return None
    (lost, gained), (old_ending, new_ending) = shifts.pop(), endings.pop()
    if not all(line.startswith(lost) for line in nonblank(lines)):
        return None
    shifted = (line if line.isspace() else gained + line.removeprefix(lost) for line in lines)
    if old_ending == new_ending:
        return tuple(shifted)
    return tuple(line.removesuffix(old_ending) + new_ending for line in shifted)


def _ending(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]


def _shift(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """The indentation that a line lost and gained at its front."""
    while old and old[-1:] == new[-1:]:
        old, new = old[:-1], new[:-1]
    return old, new
