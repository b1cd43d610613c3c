"""Follow disputed hunks to where the other side moved their code, and judge them there.

Ours moves a function to the end, and theirs edits it. The edit belongs in the new place:

    base    def total(order): / ··return sum(order) / a / b / c
    ours    a / b / c / def total(order): / ··return sum(order)
    theirs  def total(order): / ··return fsum(order) / a / b / c
    result  a / b / c / def total(order): / ··return fsum(order)   -> no findings
    result  a / b / c / def total(order): / ··return sum(order)    -> theirs dropped

In the first result the edit was *carried* along. Our insertion is then expected with that edit in
it (`with_carried_edits`), or it would look lost itself.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.git.diff import FileChange
from bot.proof.inputs import FileVersions, MergeTrees, SideChanges
from bot.proof.model import SIDES, Side, other_side
from bot.proof.text.compare import AbsentHunk, Comparison, compare
from bot.proof.text.hunks import Hunk
from bot.proof.text.moved_code import (
    AddedLines,
    ChangedFile,
    Destination,
    find_destinations,
    lines_to_search_for,
    may_have_moved,
)
from bot.proof.text.reapply import LineEdit

_MOST_COPIES = 200  # A line that is more common than this is no use for finding a place.

CarriedEdits = Mapping[tuple[Side, str], Sequence[LineEdit]]  # By the moving side, and its file.


@dataclass(frozen=True)
class MovedHunk:
    """A hunk at one place that its code was moved to."""

    destination: Destination
    path: str  # What the result calls the file that holds the place.
    absent: AbsentHunk | None  # None if the hunk is present there.
    carried_edit: LineEdit | None  # If so, the hunk as an edit of the moving side's file.


@dataclass(frozen=True)
class _MaybeMoved:
    """A hunk whose code one side removed from `source`, perhaps to put it elsewhere."""

    hunk: Hunk
    source: ChangedFile
    path: str  # What that side calls the file.
    in_place: Sequence[Hunk]  # That side's hunks at the code's old place.


def follow_moves(
    trees: MergeTrees,
    comparisons: Mapping[FileVersions, Comparison],
    sides: Mapping[Side, SideChanges],
) -> dict[Hunk, list[MovedHunk]]:
    """For each hunk whose code the other side moved, its state at each likely destination."""
    moves: dict[Hunk, list[MovedHunk]] = defaultdict(list)
    for mover in SIDES:
        candidates = [
            one for file, found in comparisons.items() for one in _maybe_moved(file, found, mover)
        ]
        places = _destinations(trees, sides[mover], candidates)
        # If both sides moved the code, the hunk that removes it is not an edit to carry along.
        own = [
            one for file in comparisons for one in _maybe_own_moves(file, other_side(mover), places)
        ]
        moved_by_both = _destinations(trees, sides[other_side(mover)], own)
        by_target = defaultdict(list)
        for hunk, found in places.items():
            for place in () if hunk in moved_by_both else found:
                by_target[place.target].append((hunk, place))
        result_paths = {
            file.changes[mover].path: file.path for file in comparisons if mover in file.changes
        }
        for target, placed in by_target.items():
            path = result_paths.get(target.path, target.path)
            for group in _disjoint_groups(placed):
                for hunk, moved in _judge_at_destination(trees, target, path, group):
                    moves[hunk].append(moved)
    return dict(moves)


def carried_edits_by_file(moves: Mapping[Hunk, Sequence[MovedHunk]]) -> CarriedEdits:
    """The edits that the result has in moved code, in line order."""
    found = defaultdict(set)
    for hunk, of_hunk in moves.items():
        for moved in of_hunk:
            if moved.carried_edit:
                found[other_side(hunk.side), moved.destination.target.path].add(moved.carried_edit)
    return {file: sorted(edits) for file, edits in found.items()}


def with_carried_edits(file: FileVersions, carried_edits: CarriedEdits) -> dict[Hunk, Hunk]:
    """Map each of the file's hunks to itself with the carried edits applied to its new lines."""
    return {
        hunk: _with_edits(hunk, carried_edits.get((hunk.side, file.changes[hunk.side].path), ()))
        for hunk in file.hunks
    }


def _maybe_moved(file: FileVersions, comparison: Comparison, mover: Side) -> Iterator[_MaybeMoved]:
    """The other side's hunks whose code `mover` may have moved.

    Deletions are always checked: at the old place one looks present, since the code is gone anyway.
    """
    if len(file.changes) < len(SIDES):
        return
    change = file.changes[mover]
    source = _source(file, mover)
    for hunk in file.counterparts if change.new else file.hunks:
        counterparts = file.counterparts.get(hunk, ())
        is_in_doubt = hunk in comparison.absent or hunk in comparison.excused or hunk.only_deletes
        if hunk.side != mover and is_in_doubt and may_have_moved(hunk, source, counterparts):
            yield _MaybeMoved(hunk, source, change.path, counterparts)


def _maybe_own_moves(
    file: FileVersions, side: Side, among: Mapping[Hunk, object]
) -> Iterator[_MaybeMoved]:
    """Those of a side's hunks in `among` that may remove code only to add it elsewhere."""
    if hunks := [hunk for hunk in file.hunks if hunk in among]:
        source = _source(file, side)
        for hunk in hunks:
            if may_have_moved(hunk, source, [hunk]):
                yield _MaybeMoved(hunk, source, file.changes[side].path, [hunk])


def _source(file: FileVersions, side: Side) -> ChangedFile:
    """The base file, with the lines that `side` removed marked as changed."""
    own = (range(hunk.start, hunk.end) for hunk in file.hunks if hunk.side == side)
    removed = own if file.changes[side].new else [range(len(file.base_lines))]
    return ChangedFile(file.origin, file.base_lines, frozenset().union(*removed))


def _destinations(
    trees: MergeTrees, side: SideChanges, candidates: Sequence[_MaybeMoved]
) -> dict[Hunk, list[Destination]]:
    texts = {
        one.source.texts[source_index]
        for one in candidates
        for source_index in lines_to_search_for(one.hunk, one.source)
    }
    candidate_files = side.candidate_files(one.source.path for one in candidates) if texts else []
    added_lines = _added_lines(trees, candidate_files, texts)
    found = {
        one.hunk: [
            p
            for p in find_destinations(one.hunk, one.source, added_lines)
            if not _is_same_place(one, p)
        ]
        for one in candidates
    }
    return {hunk: places for hunk, places in found.items() if places}


def _added_lines(trees: MergeTrees, changes: Iterable[FileChange], texts: set[bytes]) -> AddedLines:
    """Where `texts` were added, less the common ones. Only the files that gained one are read."""
    gains = [(change, change.added_among(texts)) for change in changes]
    copies = Counter(text for _, gained in gains for text in gained)
    rare = {text for text, count in copies.items() if count <= _MOST_COPIES}
    added_lines = defaultdict(list)
    for change, gained in gains:
        if not rare.isdisjoint(gained):
            added = (range(span.new_start, span.new_end) for span in change.spans)
            lines = trees.text(change.new) or ()
            target = ChangedFile(change.path, lines, frozenset().union(*added))
            for index in sorted(target.changed):
                if target.texts[index] in rare:
                    added_lines[target.texts[index]].append((target, index))
    return added_lines


def _is_same_place(candidate: _MaybeMoved, place: Destination) -> bool:
    """Whether the code was rewritten where it stood, as by a change of indentation."""
    return place.target.path == candidate.path and any(
        place.start <= own.new_start + len(own.new) and own.new_start <= place.end
        for own in candidate.in_place
    )


def _disjoint_groups(
    placed: Iterable[tuple[Hunk, Destination]],
) -> list[list[tuple[Hunk, Destination]]]:
    """Groups whose places don't touch, so that each group can be judged in one pass."""
    groups: list[list[tuple[Hunk, Destination]]] = []
    for hunk, place in sorted(placed, key=lambda pair: (pair[1].start, pair[1].end)):
        if group := next((group for group in groups if group[-1][1].end < place.start), None):
            group.append((hunk, place))
        else:
            groups.append([(hunk, place)])
    return groups


def _judge_at_destination(
    trees: MergeTrees, target: ChangedFile, path: str, placed: Sequence[tuple[Hunk, Destination]]
) -> Iterator[tuple[Hunk, MovedHunk]]:
    """Judge a merge whose base is the target as it would be had the code only moved."""
    base: list[bytes] = []
    pairs: list[list[Hunk]] = []  # The edit and, if the code changed as it moved, that change.
    position = 0
    for hunk, place in placed:
        base += target.lines[position : place.start]
        start, position = len(base), place.end
        pairs.append([replace(place.hunk, start=start + place.hunk.start)])
        if place.original != place.lines:
            pairs[-1].append(Hunk(other_side(hunk.side), start, start, place.original, place.lines))
        base += place.original
    base += target.lines[position:]
    result = trees.text(trees.file(trees.result, path)) or ()
    comparison = compare(base, [hunk for pair in pairs for hunk in pair], result)
    for (hunk, place), pair in zip(placed, pairs, strict=True):
        lines = (
            place.hunk.applied_to(place.original)
            if len(pair) == 1
            else comparison.lines_for(pair[0])
        )
        is_carried = lines is not None and comparison.absent.keys().isdisjoint(pair)
        carried_edit = LineEdit(place.start, place.end, lines or ()) if is_carried else None
        yield hunk, MovedHunk(place, path, comparison.absent.get(pair[0]), carried_edit)


def _with_edits(hunk: Hunk, carried_edits: Sequence[LineEdit]) -> Hunk:
    first = bisect_left(carried_edits, hunk.new_start, key=lambda edit: edit.end)
    last = bisect_right(carried_edits, hunk.new_start + len(hunk.new), key=lambda edit: edit.start)
    if first >= last:
        return hunk
    lines: list[bytes] = []
    position = 0
    for edit in carried_edits[first:last]:
        start = edit.start - hunk.new_start
        lines += (*hunk.new[position:start], *edit.lines) if start >= position else ()
        position = max(position, edit.end - hunk.new_start)
    return replace(hunk, new=(*lines, *hunk.new[position:]))
