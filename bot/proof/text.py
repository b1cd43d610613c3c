"""Give each absent hunk of a merge its verdict."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.proof.claims import Claim, change_patch, hunk_patch, rivals_patch
from bot.proof.doubles import Doubles
from bot.proof.hunks import Hunk, opposite
from bot.proof.lines import bare, inked
from bot.proof.model import Location, Side
from bot.proof.repairs import Patch, Put, Repair
from bot.proof.resolver import Strays, foreign_claims, marker_claims
from bot.proof.sides import SideChanges
from bot.proof.survey import AbsentHunk, Survey, survey
from bot.proof.survival import Absence
from bot.proof.tracks import Track, Trees, is_replaced
from bot.proof.travel import Journey, follow_moves, passengers_by_file, with_passengers

_SMALLEST_MOVE = 20  # Bytes.


@dataclass(frozen=True)
class _Ruling:
    """Why a hunk counts as lost and, if it is dropped, what puts it back."""

    reason: str
    path: str
    line: int
    repair: Repair | None = None
    moved_to: Location | None = None


def text_claims(
    trees: Trees, tracks: Sequence[Track], sides: Mapping[Side, SideChanges]
) -> Iterator[Claim]:
    surveys = {track: _survey(track, {hunk: hunk for hunk in track.hunks}) for track in tracks}
    journeys = follow_moves(trees, surveys, sides)
    passengers = passengers_by_file(journeys)
    for track in tracks:
        if any((side, change.path) in passengers for side, change in track.changes.items()):
            surveys[track] = _survey(track, with_passengers(track, passengers))
    strays = Strays(surveys)
    rulings = {
        hunk: ruling
        for track, found in surveys.items()
        for hunk in track.hunks
        if (ruling := _rule(track, hunk, found.absent.get(hunk), journeys.get(hunk, ()), strays))
    }
    rulings |= _halves_of_moves(rulings, surveys) | _doubles(rulings, tracks)
    for track, found in surveys.items():
        seen: Counter[object] = Counter()
        for hunk in track.hunks:
            seen[content := (hunk.side, hunk.old, hunk.new)] += 1
            if hunk in rulings:
                yield _hunk_claim(track, hunk, seen[content], rulings[hunk])
        yield from marker_claims(track)
        yield from foreign_claims(track, found)


def _survey(track: Track, expected: Mapping[Hunk, Hunk]) -> Survey:
    """`expected` gives each hunk as the result should have it."""
    if track.result_lines is None:
        unreadable = AbsentHunk(Absence(lacks_new=True, keeps_old=False), 0, None)
        return Survey(dict.fromkeys(track.hunks, unreadable))
    found = survey(track.base_lines, list(expected.values()), track.result_lines)
    absent = {hunk: found.absent[now] for hunk, now in expected.items() if now in found.absent}
    excused = {hunk for hunk, now in expected.items() if now in found.excused}
    return Survey(absent, found.foreign, excused)


def _rule(
    track: Track, hunk: Hunk, absent: AbsentHunk | None, journeys: Sequence[Journey], strays: Strays
) -> _Ruling | None:
    """None if the hunk is present."""
    if journeys:
        return _rule_on_moved(track, absent, journeys)
    if absent:
        return _rule_on_absent(track, hunk, absent, strays)
    stray = strays.find(track, hunk, hunk.old) if hunk.only_deletes else None
    if stray and stray.has_context:
        reason = "Removed lines are back, in code that the merge itself moved."
        return _Ruling(reason, stray.path, stray.line)
    return None


def _rule_on_absent(track: Track, hunk: Hunk, absent: AbsentHunk, strays: Strays) -> _Ruling | None:
    rival = track.changes.get(opposite(hunk.side))
    is_disputed = hunk in track.rivals
    is_disputed |= bool(rival and is_replaced(rival) and (track.base or track.result))
    stray = None if absent.absence.keeps_old else strays.find(track, hunk, hunk.new)
    if stray and (is_disputed or stray.has_context):
        return None
    repair: Repair | None = None
    if is_disputed:
        reason = "The other side changed the same place, and this change is not all there."
    elif stray:
        reason = f"The lines are not in their place, but stand at {stray.path}:{stray.line + 1}."
    elif track.result is None:
        reason = "The file is not in the result."
        if not track.base and not track.is_conflicted and (entry := track.entry(hunk.side)):
            repair = Put(track.path, entry)
    elif absent.absence.lacks_new and (part := strays.find_part(track, hunk)):
        reason = f"The merge has its own version of part of it, at {part.path}:{part.line + 1}."
    elif absent.edit and not track.is_crowded:
        what = "The change is missing" if absent.absence.lacks_new else "Removed lines are back"
        reason = f"{what}, though the other side changed nothing here."
        repair = Patch(track.path, absent.edit)
    elif absent.absence.lacks_new:
        reason = "The result has other lines in this place, so the change won't apply."
    else:
        reason = "Removed lines are back, among others that the merge wrote."
    return _Ruling(reason, track.path, absent.line, repair)


def _rule_on_moved(
    track: Track, absent: AbsentHunk | None, journeys: Sequence[Journey]
) -> _Ruling | None:
    keeps_old, line = (absent.absence.keeps_old, absent.line) if absent else (False, 0)
    if not all(journey.absent for journey in journeys):
        reason = "The old code stands beside its moved copy."
        return _Ruling(reason, track.path, line) if keeps_old else None
    if len(journeys) > 1:
        paths = ", ".join(sorted({journey.path for journey in journeys}))
        reason = f"The other side moved this code, and several places match it, in {paths}."
        return _Ruling(reason, track.path, line)
    [journey] = journeys
    there = journey.absent
    assert there
    moved_to = Location(journey.path, there.line + 1)
    moved = f"The other side moved this code to {moved_to.path}:{moved_to.line}"
    # The finding stands where the change was made, unless only the new place is left.
    has_old_place = track.result and track.path != journey.path
    path, line = (track.path, line) if has_old_place else (journey.path, there.line)
    ruling = _Ruling(f"{moved}, where the change won't apply.", path, line, moved_to=moved_to)
    if there.edit and journey.place.is_certain and not keeps_old:
        reason = f"{moved}, and the change stayed behind."
        return replace(ruling, reason=reason, repair=Patch(journey.path, there.edit))
    return ruling


def _halves_of_moves(
    rulings: Mapping[Hunk, _Ruling], surveys: Mapping[Track, Survey]
) -> dict[Hunk, _Ruling]:
    """To put back the arrival of moved code whose departure is contested would double the code."""
    staying = {
        (hunk.side, text)
        for found in surveys.values()
        for hunk, absent in found.absent.items()
        if absent.absence.keeps_old and hunk in rulings and not rulings[hunk].repair
        for text in bare(hunk.old)
    }
    reason = "It is half of a move, and the code still stands in its old place."
    return {
        hunk: replace(ruling, reason=reason, repair=None)
        for hunk, ruling in rulings.items()
        if staying and ruling.repair and not inked(hunk.old) and len(texts := bare(hunk.new)) > 1
        if sum(map(len, texts)) >= _SMALLEST_MOVE
        and all((hunk.side, text) in staying for text in texts)
    }


def _doubles(rulings: Mapping[Hunk, _Ruling], tracks: Sequence[Track]) -> dict[Hunk, _Ruling]:
    reason = "Much of it stands elsewhere in the file, in the other side's version of a conflict."
    return {
        hunk: replace(ruling, reason=reason, repair=None)
        for track in tracks
        for doubles in [Doubles(track)]
        for hunk in track.hunks
        if (ruling := rulings.get(hunk)) and ruling.repair and doubles.has(hunk)
    }


def _hunk_claim(track: Track, hunk: Hunk, occurrence: int, ruling: _Ruling) -> Claim:
    rival, rivals = track.changes.get(opposite(hunk.side)), track.rivals.get(hunk, ())
    if rival and is_replaced(rival):
        other_patch = change_patch(track, rival)
    else:
        other_patch = rivals_patch(track.base_lines, hunk, rivals)
    return Claim(
        track=track,
        side=hunk.side,
        verdict="dropped" if ruling.repair else "contested",
        identity=(hunk.old, hunk.new, occurrence),
        path=ruling.path,
        line=ruling.line,
        patch=hunk_patch(track.base_lines, [hunk]),
        reason=ruling.reason,
        repair=ruling.repair,
        hunk=hunk,
        rivals=rivals,
        other_patch=other_patch,
        moved_to=ruling.moved_to,
    )
