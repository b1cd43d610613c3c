"""Give each absent hunk of a merge its verdict, and gather markers and foreign lines."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.proof.claims import Claim, change_patch, hunk_patch, lines_patch
from bot.proof.hunks import Hunk, find_regions, find_rivals, opposite
from bot.proof.lines import bare, inked
from bot.proof.markers import has_markers, new_markers
from bot.proof.model import SIDES
from bot.proof.repairs import Patch, Put, Repair
from bot.proof.survey import AbsentHunk, Survey, survey
from bot.proof.survival import Absence
from bot.proof.tracks import Track, is_replaced
from bot.proof.travel import Journey, with_passengers


@dataclass(frozen=True)
class _Ruling:
    reason: str
    path: str
    line: int
    repair: Repair | None = None


def text_claims(
    tracks: Sequence[Track], journeys: Mapping[Hunk, Sequence[Journey]]
) -> Iterator[Claim]:
    surveys = {track: _survey(track, journeys) for track in tracks}
    strays = _Strays(surveys)
    for track, found in surveys.items():
        rivals = find_rivals(find_regions(track.hunks))
        seen: Counter[object] = Counter()
        for hunk in track.hunks:
            content = (hunk.side, hunk.old, hunk.new)
            seen[content] += 1
            absent, trips = found.absent.get(hunk), journeys.get(hunk, ())
            if ruling := _rule(track, hunk, absent, trips, hunk in rivals, strays):
                identity = (hunk.old, hunk.new, seen[content])
                yield _hunk_claim(track, hunk, identity, ruling, rivals.get(hunk, ()))
        yield from _marker_claims(track)
        yield from _foreign_claims(track, found)


def _survey(track: Track, journeys: Mapping[Hunk, Sequence[Journey]]) -> Survey:
    if track.result_lines is None:
        unreadable = AbsentHunk(Absence(lacks_new=True, keeps_old=False), 0, None)
        return Survey(dict.fromkeys(track.hunks, unreadable))
    expected = with_passengers(track, journeys)
    found = survey(track.base_lines, list(expected.values()), track.result_lines)
    absent = {hunk: found.absent[now] for hunk, now in expected.items() if now in found.absent}
    return Survey(absent, found.foreign)


def _rule(
    track: Track,
    hunk: Hunk,
    absent: AbsentHunk | None,
    journeys: Sequence[Journey],
    is_disputed: bool,
    strays: "_Strays",
) -> _Ruling | None:
    """Why the hunk counts as lost and what would put it back, or None if it is present."""
    if journeys and (absent or not inked(hunk.new)):
        return _rule_on_moved(track, absent, journeys)
    if absent is None:
        return None
    rival = track.changes.get(opposite(hunk.side))
    is_disputed |= bool(rival and is_replaced(rival) and (track.base or track.result))
    stray = None if absent.absence.keeps_old else strays.find(track, hunk)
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
    elif absent.edit and not track.is_crowded:
        reason, repair = _describe(absent.absence), Patch(track.path, absent.edit)
    else:
        reason = "The result has other lines in this place, so the change won't apply."
    return _Ruling(reason, track.path, absent.line, repair)


def _rule_on_moved(
    track: Track, absent: AbsentHunk | None, journeys: Sequence[Journey]
) -> _Ruling | None:
    missed = [(journey.place, journey.absent) for journey in journeys if journey.absent]
    if len(missed) < len(journeys) and not (absent and absent.absence.keeps_old):
        return None
    if not missed:
        return _Ruling("The old code stands beside its moved copy.", track.path, 0)
    place, there = missed[0]
    if len(journeys) > 1:
        paths = ", ".join(sorted({journey.place.path for journey in journeys}))
        reason = f"The other side moved this code, and several places match it, in {paths}."
        return _Ruling(reason, track.path, absent.line if absent else 0)
    reason = f"The other side moved this code from {track.origin}, and the change stayed behind."
    applies = there.edit and place.is_enclosed and not (absent and absent.absence.keeps_old)
    if there.edit and applies:
        return _Ruling(reason, place.path, there.line, Patch(place.path, there.edit))
    reason = f"The other side moved this code to {place.path}, where the change won't apply."
    return _Ruling(reason, track.path, absent.line if absent else 0)


def _describe(absence: Absence) -> str:
    if not absence.lacks_new:
        return "Removed lines are back, though the other side changed nothing here."
    return "The change is missing, though the other side changed nothing here."


def _hunk_claim(
    track: Track, hunk: Hunk, identity: tuple[object, ...], ruling: _Ruling, rivals: Sequence[Hunk]
) -> Claim:
    rival = track.changes.get(opposite(hunk.side))
    is_whole = rival and is_replaced(rival)
    return Claim(
        track,
        hunk.side,
        "dropped" if ruling.repair else "contested",
        identity,
        ruling.path,
        ruling.line,
        hunk_patch(track.base_lines, [hunk]),
        ruling.reason,
        ruling.repair,
        hunk,
        rivals,
        change_patch(track, rival) if rival and is_whole else hunk_patch(track.base_lines, rivals),
    )


@dataclass(frozen=True)
class _Stray:
    path: str
    line: int
    has_context: bool  # Its neighbours came along, so the resolver moved the code as a whole.


class _Strays:
    """What the resolver wrote, anywhere in the merge. A hunk's lines may have been put there."""

    def __init__(self, surveys: Mapping[Track, Survey]) -> None:
        self._starts: dict[bytes, list[tuple[str, int, list[bytes], int]]] = {}
        for track, found in surveys.items():
            for edit in found.foreign:
                texts = bare(edit.written)
                for index, text in enumerate(texts):
                    self._starts.setdefault(text, []).append((track.path, edit.line, texts, index))

    def find(self, track: Track, hunk: Hunk) -> _Stray | None:
        wanted = bare(hunk.new)
        before = bare(track.base_lines[max(hunk.start - 3, 0) : hunk.start])[-1:]
        after = bare(track.base_lines[hunk.end : hunk.end + 3])[:1]
        strays = [
            _Stray(path, line, bool(before + after) and around == before + wanted + after)
            for path, line, texts, index in (self._starts.get(wanted[0], ()) if wanted else ())
            if texts[index : index + len(wanted)] == wanted
            for around in [texts[max(index - len(before), 0) : index + len(wanted) + len(after)]]
        ]
        near = [s for s in strays if s.has_context or s.path == track.path or len(wanted) > 1]
        return max(near, key=lambda stray: stray.has_context, default=None)


def _marker_claims(track: Track) -> Iterator[Claim]:
    trees = track.trees
    content = trees.content(track.result)
    if b"\0" in content[:8000] or not has_markers(content):
        return
    parents = [trees.content(track.entry(side)) for side in SIDES]
    for number, markers in enumerate(new_markers(content, trees.content(track.base), parents)):
        first, last = markers[0].line, markers[-1].line
        shown = track.result_lines[first : last + 1] if track.result_lines else None
        patch = lines_patch((first, first), (), shown or [m.text + b"\n" for m in markers])
        reason = "A conflict marker that neither side has was committed."
        yield Claim(track, None, "markers", ("markers", number), track.path, first, patch, reason)


def _foreign_claims(track: Track, found: Survey) -> Iterator[Claim]:
    if not track.result or not (track.base or track.hunks):
        return  # A whole file that came or went is one finding, made with the file's others.
    seen: Counter[object] = Counter()
    for edit in found.foreign:
        edit = replace(edit, added=tuple(line for line in edit.added if not has_markers(line)))
        if edit.removed or edit.added:
            seen[edit.removed, edit.added] += 1
            identity = (edit.removed, edit.added, seen[edit.removed, edit.added])
            patch = lines_patch((edit.line, edit.line), edit.removed, edit.added)
            reason = "Neither side made this edit."
            yield Claim(track, None, "foreign", identity, track.path, edit.line, patch, reason)
