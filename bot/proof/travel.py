"""Follow disputed hunks to where the other side moved their code, and judge them there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.git.changes import FileChange
from bot.proof.hunks import Hunk, find_regions, find_rivals, opposite
from bot.proof.lines import split_lines
from bot.proof.model import SIDES, Side
from bot.proof.moves import Place, Rewrite, find_places, landmark
from bot.proof.survey import AbsentHunk, survey
from bot.proof.tracks import Track, Trees


@dataclass(frozen=True)
class Journey:
    """A hunk at one place that its code was moved to."""

    place: Place
    absent: AbsentHunk | None  # None if it travelled along.


def follow_moves(
    trees: Trees, tracks: Sequence[Track], sides: Mapping[Side, Sequence[FileChange]]
) -> dict[Hunk, list[Journey]]:
    journeys: dict[Hunk, list[Journey]] = defaultdict(list)
    now_at = {change.path: track.path for track in tracks for change in track.changes.values()}
    for mover in SIDES:
        uprooted = [found for track in tracks for found in _uprooted(track, mover)]
        texts = {source.texts[mark] for _, source, _, mark in uprooted}
        targets = {target.path: target for target in _targets(trees, sides[mover], texts)}
        by_text = defaultdict(list)
        for target in targets.values():
            for text in texts.intersection(target.places):
                by_text[text].append(target)
        arrivals: dict[str, list[tuple[Hunk, Place]]] = defaultdict(list)
        for track, source, hunk, mark in uprooted:
            for place in find_places(hunk, source, by_text[source.texts[mark]]):
                if not _stayed_put(track, mover, hunk, place):
                    arrivals[place.path].append((hunk, place))
        for path, arrived in arrivals.items():
            result = trees.text(trees.file(trees.result, now_at.get(path, path))) or ()
            carried = [place.hunk for _, place in arrived]
            absent = survey(targets[path].lines, _apart(carried), result).absent
            for hunk, place in arrived:
                journeys[hunk].append(Journey(place, absent.get(place.hunk)))
    return dict(journeys)


def _uprooted(track: Track, mover: Side) -> Iterator[tuple[Track, Rewrite, Hunk, int]]:
    """The other side's hunks in code that `mover` took away, each with its landmark."""
    if mover not in track.changes or opposite(mover) not in track.changes:
        return
    if track.changes[mover].new is None:
        removed, hunks = frozenset(range(len(track.base_lines))), track.hunks
    else:
        own = (hunk for hunk in track.hunks if hunk.side == mover)
        removed = frozenset(index for hunk in own for index in range(hunk.start, hunk.end))
        hunks = [hunk for hunk in find_rivals(find_regions(track.hunks)) if hunk.side != mover]
    source = Rewrite(track.origin, track.base_lines, removed)
    for hunk in hunks:
        if (mark := landmark(hunk, source)) is not None:
            yield track, source, hunk, mark


def _targets(trees: Trees, changes: Sequence[FileChange], texts: set[bytes]) -> Iterator[Rewrite]:
    """The moving side's files to which it added one of `texts`."""
    for change in changes if texts else ():
        added = (line[1:].strip() for line in change.patch.split(b"\n") if line.startswith(b"+"))
        if not texts.isdisjoint(added):
            new = frozenset(i for span in change.spans for i in range(span.new_start, span.new_end))
            yield Rewrite(change.path, split_lines(trees.content(change.new)), new)


def _stayed_put(track: Track, mover: Side, hunk: Hunk, place: Place) -> bool:
    """Whether the code was rewritten where it stood, as by a change of indentation."""
    if place.path != track.changes[mover].path:
        return False
    return any(
        own.touches(hunk) and 0 <= place.hunk.start - own.new_start <= len(own.new)
        for own in track.hunks
        if own.side == mover
    )


def _apart(hunks: Sequence[Hunk]) -> list[Hunk]:
    return list(hunks)


def with_passengers(track: Track, journeys: Mapping[Hunk, Sequence[Journey]]) -> dict[Hunk, Hunk]:
    """The file's hunks as they should read now that edits have travelled into them."""
    expected = {hunk: hunk for hunk in track.hunks}
    for side, change in track.changes.items():
        passengers = [
            journey.place.hunk
            for hunk, found in journeys.items()
            for journey in found
            if hunk.side != side and journey.place.path == change.path and not journey.absent
        ]
        for host in track.hunks if passengers else ():
            if host.side == side:
                expected[host] = _board(host, passengers)
    return expected


def _board(host: Hunk, passengers: Sequence[Hunk]) -> Hunk:
    lines = list(host.new)
    for passenger in sorted(passengers, key=lambda hunk: hunk.start, reverse=True):
        start, end = passenger.start - host.new_start, passenger.end - host.new_start
        if start <= len(host.new) and end >= 0:
            lines[max(start, 0) : min(end, len(host.new))] = passenger.new if start >= 0 else ()
    return replace(host, new=tuple(lines))
