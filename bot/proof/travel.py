"""Follow disputed hunks to where the other side moved their code, and judge them there."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.git.changes import FileChange
from bot.proof.hunks import Hunk, opposite
from bot.proof.model import SIDES, Side
from bot.proof.moves import Place, Rewrite, find_places, landmarks, may_have_moved
from bot.proof.reapply import Edit
from bot.proof.sides import SideChanges
from bot.proof.survey import AbsentHunk, Survey, survey
from bot.proof.tracks import Track, Trees

Passengers = Mapping[tuple[Side, str], Sequence[Edit]]  # By the moving side, and its file.


@dataclass(frozen=True)
class Journey:
    """A hunk at one place that its code was moved to."""

    place: Place
    path: str  # What the result calls the file that holds the place.
    absent: AbsentHunk | None  # None if it travelled along.
    passenger: Edit | None  # What it then made of the moving side's lines.


@dataclass(frozen=True)
class _Uprooted:
    """A hunk whose code one side took out of `source`."""

    hunk: Hunk
    source: Rewrite
    path: str  # What that side calls the file.
    in_place: Sequence[Hunk]  # That side's hunks on this spot.


def follow_moves(
    trees: Trees, surveys: Mapping[Track, Survey], sides: Mapping[Side, SideChanges]
) -> dict[Hunk, list[Journey]]:
    journeys: dict[Hunk, list[Journey]] = defaultdict(list)
    for mover in SIDES:
        uprooted = [u for track, found in surveys.items() for u in _uprooted(track, found, mover)]
        places = _places(trees, sides[mover], uprooted)
        # Where both sides moved the code, its removal is no edit that could be carried over.
        own = [u for track in surveys for u in _taken_out(track, opposite(mover), places)]
        moved_by_both = _places(trees, sides[opposite(mover)], own)
        arrivals = defaultdict(list)
        for hunk, found in places.items():
            for place in () if hunk in moved_by_both else found:
                arrivals[place.target].append((hunk, place))
        now_at = {t.changes[mover].path: t.path for t in surveys if mover in t.changes}
        for target, arrived in arrivals.items():
            path = now_at.get(target.path, target.path)
            for group in _apart(arrived):
                for hunk, journey in _judge(trees, target, path, group):
                    journeys[hunk].append(journey)
    return dict(journeys)


def _uprooted(track: Track, found: Survey, mover: Side) -> Iterator[_Uprooted]:
    """The other side's hunks that `mover` may have carried off. A deletion never looks absent."""
    if len(track.changes) < len(SIDES):
        return
    change = track.changes[mover]
    source = _source(track, mover)
    for hunk in track.rivals if change.new else track.hunks:
        rivals = track.rivals.get(hunk, ())
        is_in_doubt = hunk in found.absent or hunk in found.excused or hunk.only_deletes
        if hunk.side != mover and is_in_doubt and may_have_moved(hunk, source, rivals):
            yield _Uprooted(hunk, source, change.path, rivals)


def _taken_out(track: Track, side: Side, among: Mapping[Hunk, object]) -> Iterator[_Uprooted]:
    """Those of a side's hunks that may be the first half of a move of its own."""
    if hunks := [hunk for hunk in track.hunks if hunk in among]:
        source = _source(track, side)
        for hunk in hunks:
            if may_have_moved(hunk, source, [hunk]):
                yield _Uprooted(hunk, source, track.changes[side].path, [hunk])


def _source(track: Track, side: Side) -> Rewrite:
    own = (range(hunk.start, hunk.end) for hunk in track.hunks if hunk.side == side)
    removed = own if track.changes[side].new else [range(len(track.base_lines))]
    return Rewrite(track.origin, track.base_lines, frozenset().union(*removed))


def _places(
    trees: Trees, side: SideChanges, uprooted: Sequence[_Uprooted]
) -> dict[Hunk, list[Place]]:
    texts = {one.source.texts[mark] for one in uprooted for mark in landmarks(one.hunk, one.source)}
    sightings = defaultdict(list)
    havens = side.havens(one.source.path for one in uprooted) if texts else []
    for target in _targets(trees, havens, texts):
        for index in sorted(target.changed):
            if target.texts[index] in texts:
                sightings[target.texts[index]].append((target, index))
    found = {
        one.hunk: [p for p in find_places(one.hunk, one.source, sightings) if not _stayed(one, p)]
        for one in uprooted
    }
    return {hunk: places for hunk, places in found.items() if places}


def _targets(trees: Trees, changes: Iterable[FileChange], texts: set[bytes]) -> Iterator[Rewrite]:
    """The files that gained one of `texts`."""
    for change in changes:
        if change.adds_any(texts):
            added = (range(span.new_start, span.new_end) for span in change.spans)
            yield Rewrite(change.path, trees.text(change.new) or (), frozenset().union(*added))


def _stayed(uprooted: _Uprooted, place: Place) -> bool:
    """Whether the code was rewritten where it stood, as by a change of indentation."""
    return place.target.path == uprooted.path and any(
        place.start <= own.new_start + len(own.new) and own.new_start <= place.end
        for own in uprooted.in_place
    )


def _apart(arrived: Iterable[tuple[Hunk, Place]]) -> list[list[tuple[Hunk, Place]]]:
    """Groups whose places don't touch, so that each group can be judged in one pass."""
    groups: list[list[tuple[Hunk, Place]]] = []
    for hunk, place in sorted(arrived, key=lambda pair: (pair[1].start, pair[1].end)):
        if group := next((group for group in groups if group[-1][1].end < place.start), None):
            group.append((hunk, place))
        else:
            groups.append([(hunk, place)])
    return groups


def _judge(
    trees: Trees, target: Rewrite, path: str, arrived: Sequence[tuple[Hunk, Place]]
) -> Iterator[tuple[Hunk, Journey]]:
    """Judge a merge whose base is the target as it would be had the code only moved."""
    base: list[bytes] = []
    pairs: list[list[Hunk]] = []  # The edit and, if the code changed as it moved, that change.
    position = 0
    for hunk, place in arrived:
        base += target.lines[position : place.start]
        start, position = len(base), place.end
        pairs.append([replace(place.hunk, start=start + place.hunk.start)])
        if place.original != place.lines:
            pairs[-1].append(Hunk(opposite(hunk.side), start, start, place.original, place.lines))
        base += place.original
    base += target.lines[position:]
    result = trees.text(trees.file(trees.result, path)) or ()
    found = survey(base, [hunk for pair in pairs for hunk in pair], result)
    for (hunk, place), pair in zip(arrived, pairs, strict=True):
        lines = (
            place.hunk.applied_to(place.original) if len(pair) == 1 else found.lines_for(pair[0])
        )
        is_aboard = lines is not None and found.absent.keys().isdisjoint(pair)
        passenger = Edit(place.start, place.end, lines or ()) if is_aboard else None
        yield hunk, Journey(place, path, found.absent.get(pair[0]), passenger)


def passengers_by_file(journeys: Mapping[Hunk, Sequence[Journey]]) -> Passengers:
    found = defaultdict(set)
    for hunk, trips in journeys.items():
        for trip in trips:
            if trip.passenger:
                found[opposite(hunk.side), trip.place.target.path].add(trip.passenger)
    return {file: sorted(edits) for file, edits in found.items()}


def with_passengers(track: Track, passengers: Passengers) -> dict[Hunk, Hunk]:
    """The file's hunks as they should read now that edits have travelled into them."""
    return {
        hunk: _board(hunk, passengers.get((hunk.side, track.changes[hunk.side].path), ()))
        for hunk in track.hunks
    }


def _board(host: Hunk, passengers: Sequence[Edit]) -> Hunk:
    first = bisect_left(passengers, host.new_start, key=lambda edit: edit.end)
    last = bisect_right(passengers, host.new_start + len(host.new), key=lambda edit: edit.start)
    if first >= last:
        return host
    lines: list[bytes] = []
    position = 0
    for edit in passengers[first:last]:
        start = edit.start - host.new_start
        lines += (*host.new[position:start], *edit.lines) if start >= position else ()
        position = max(position, edit.end - host.new_start)
    return replace(host, new=(*lines, *host.new[position:]))
