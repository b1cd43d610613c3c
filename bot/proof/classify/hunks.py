"""Give each absent hunk of a merge its verdict."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.proof.classify.drafts import DraftFinding, change_patch, counterparts_patch, hunk_patch
from bot.proof.classify.resolver_edits import ResolverLines, foreign_drafts, marker_drafts
from bot.proof.inputs import FileVersions, MergeTrees, SideChanges, is_replaced
from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Location, Side, other_side
from bot.proof.moves import MovedHunk, carried_edits_by_file, follow_moves, with_carried_edits
from bot.proof.repair import Patch, Put, Repair
from bot.proof.text.compare import AbsentHunk, Comparison, compare
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import nonblank, stripped
from bot.proof.text.survival import Absence

_SMALLEST_MOVE = 20  # Bytes.


@dataclass(frozen=True)
class _Loss:
    """Why a hunk counts as lost and, if it is dropped, what puts it back."""

    reason: str
    path: str
    line: int
    repair: Repair | None = None
    moved_to: Location | None = None


def text_drafts(
    trees: MergeTrees, files: Sequence[FileVersions], sides: Mapping[Side, SideChanges]
) -> Iterator[DraftFinding]:
    comparisons = {file: _compare(file, {hunk: hunk for hunk in file.hunks}) for file in files}
    moves = follow_moves(trees, comparisons, sides)
    carried_edits = carried_edits_by_file(moves)
    for file in files:
        if any((side, change.path) in carried_edits for side, change in file.changes.items()):
            comparisons[file] = _compare(file, with_carried_edits(file, carried_edits))
    resolver_lines = ResolverLines(comparisons)
    losses = {
        hunk: loss
        for file, found in comparisons.items()
        for hunk in file.hunks
        if (loss := _judge(file, hunk, found.absent.get(hunk), moves.get(hunk, ()), resolver_lines))
    }
    losses |= _halves_of_moves(losses, comparisons) | _would_duplicate(losses, files)
    for file, found in comparisons.items():
        seen: Counter[object] = Counter()
        for hunk in file.hunks:
            seen[content := (hunk.side, hunk.old, hunk.new)] += 1
            if hunk in losses:
                yield _hunk_draft(file, hunk, seen[content], losses[hunk])
        yield from marker_drafts(file)
        yield from foreign_drafts(file, found)


def _compare(file: FileVersions, expected: Mapping[Hunk, Hunk]) -> Comparison:
    """`expected` gives each hunk as the result should have it."""
    if file.result_lines is None:
        unreadable = AbsentHunk(Absence(lacks_new=True, keeps_old=False), 0, None)
        return Comparison(dict.fromkeys(file.hunks, unreadable))
    found = compare(file.base_lines, list(expected.values()), file.result_lines)
    absent = {hunk: found.absent[now] for hunk, now in expected.items() if now in found.absent}
    excused = {hunk for hunk, now in expected.items() if now in found.excused}
    return Comparison(absent, found.foreign, excused)


def _judge(
    file: FileVersions,
    hunk: Hunk,
    absent: AbsentHunk | None,
    moves: Sequence[MovedHunk],
    resolver_lines: ResolverLines,
) -> _Loss | None:
    """None if the hunk is present."""
    if moves:
        return _judge_moved(file, absent, moves)
    if absent:
        return _judge_absent(file, hunk, absent, resolver_lines)
    stray = resolver_lines.find(file, hunk, hunk.old) if hunk.only_deletes else None
    if stray and stray.has_context:
        reason = "Removed lines are back, in code that the merge itself moved."
        return _Loss(reason, stray.path, stray.line)
    return None


def _judge_absent(
    file: FileVersions, hunk: Hunk, absent: AbsentHunk, resolver_lines: ResolverLines
) -> _Loss | None:
    counterpart = file.changes.get(other_side(hunk.side))
    is_disputed = hunk in file.counterparts
    is_disputed |= bool(counterpart and is_replaced(counterpart) and (file.base or file.result))
    stray = None if absent.absence.keeps_old else resolver_lines.find(file, hunk, hunk.new)
    if stray and (is_disputed or stray.has_context):
        return None
    repair: Repair | None = None
    if is_disputed:
        reason = "The other side changed the same place, and this change is not all there."
    elif stray:
        reason = f"The lines are not in their place, but stand at {stray.path}:{stray.line + 1}."
    elif file.result is None:
        reason = "The file is not in the result."
        if not file.base and not file.is_conflicted and (entry := file.entry(hunk.side)):
            repair = Put(file.path, entry)
    elif absent.absence.lacks_new and (part := resolver_lines.find_part(file, hunk)):
        reason = f"The merge has its own version of part of it, at {part.path}:{part.line + 1}."
    elif absent.edit and not file.shares_path:
        what = "The change is missing" if absent.absence.lacks_new else "Removed lines are back"
        reason = f"{what}, though the other side changed nothing here."
        repair = Patch(file.path, absent.edit)
    elif absent.absence.lacks_new:
        reason = "The result has other lines in this place, so the change won't apply."
    else:
        reason = "Removed lines are back, among others that the merge wrote."
    return _Loss(reason, file.path, absent.line, repair)


def _judge_moved(
    file: FileVersions, absent: AbsentHunk | None, moves: Sequence[MovedHunk]
) -> _Loss | None:
    keeps_old, line = (absent.absence.keeps_old, absent.line) if absent else (False, 0)
    if not all(moved.absent for moved in moves):
        reason = "The old code stands beside its moved copy."
        return _Loss(reason, file.path, line) if keeps_old else None
    if len(moves) > 1:
        paths = ", ".join(sorted({moved.path for moved in moves}))
        reason = f"The other side moved this code, and several places match it, in {paths}."
        return _Loss(reason, file.path, line)
    [moved] = moves
    there = moved.absent
    assert there
    moved_to = Location(moved.path, there.line + 1)
    lead = f"The other side moved this code to {moved_to.path}:{moved_to.line}"
    # The finding stands where the change was made, unless only the new place is left.
    has_old_place = file.result and file.path != moved.path
    path, line = (file.path, line) if has_old_place else (moved.path, there.line)
    loss = _Loss(f"{lead}, where the change won't apply.", path, line, moved_to=moved_to)
    if there.edit and moved.destination.is_certain and not keeps_old:
        reason = f"{lead}, and the change stayed behind."
        return replace(loss, reason=reason, repair=Patch(moved.path, there.edit))
    return loss


def _halves_of_moves(
    losses: Mapping[Hunk, _Loss], comparisons: Mapping[FileVersions, Comparison]
) -> dict[Hunk, _Loss]:
    """To put back the arrival of moved code whose departure is contested would double the code."""
    staying = {
        (hunk.side, text)
        for found in comparisons.values()
        for hunk, absent in found.absent.items()
        if absent.absence.keeps_old and hunk in losses and not losses[hunk].repair
        for text in stripped(hunk.old)
    }
    reason = "It is half of a move, and the code still stands in its old place."
    return {
        hunk: replace(loss, reason=reason, repair=None)
        for hunk, loss in losses.items()
        if staying
        and loss.repair
        and not nonblank(hunk.old)
        and len(texts := stripped(hunk.new)) > 1
        if sum(map(len, texts)) >= _SMALLEST_MOVE
        and all((hunk.side, text) in staying for text in texts)
    }


def _would_duplicate(
    losses: Mapping[Hunk, _Loss], files: Sequence[FileVersions]
) -> dict[Hunk, _Loss]:
    reason = "Much of it stands elsewhere in the file, in the other side's version of a conflict."
    return {
        hunk: replace(loss, reason=reason, repair=None)
        for file in files
        for doubles in [DuplicateLines(file)]
        for hunk in file.hunks
        if (loss := losses.get(hunk)) and loss.repair and doubles.has(hunk)
    }


def _hunk_draft(file: FileVersions, hunk: Hunk, occurrence: int, loss: _Loss) -> DraftFinding:
    counterpart, counterparts = (
        file.changes.get(other_side(hunk.side)),
        file.counterparts.get(hunk, ()),
    )
    if counterpart and is_replaced(counterpart):
        other_patch = change_patch(file, counterpart)
    else:
        other_patch = counterparts_patch(file.base_lines, hunk, counterparts)
    return DraftFinding(
        file=file,
        side=hunk.side,
        verdict="dropped" if loss.repair else "contested",
        identity=(hunk.old, hunk.new, occurrence),
        path=loss.path,
        line=loss.line,
        patch=hunk_patch(file.base_lines, [hunk]),
        reason=loss.reason,
        repair=loss.repair,
        hunk=hunk,
        counterparts=counterparts,
        other_patch=other_patch,
        moved_to=loss.moved_to,
    )


class DuplicateLines:
    """Both sides can make one edit, and the diff cut it apart differently for each.

    A piece of one side's may then lie clear of the dispute, while the result has its lines in the
    other side's version of that dispute.
    """

    def __init__(self, file: FileVersions) -> None:
        self._file = file

    def has(self, hunk: Hunk) -> bool:
        texts = set(stripped(hunk.new))
        if not self._file.counterparts or texts.isdisjoint(self._supplied[hunk.side]):
            return False
        return 2 * sum(text in self._standing for text in texts) >= len(texts)

    @lazy
    def _supplied(self) -> dict[Side, set[bytes]]:
        """A side's lines, new to the file, of which its rivals gave the result enough copies."""
        file, known = self._file, set(stripped(self._file.base_lines))
        supplied = {}
        for side in SIDES:
            written = {
                text for one in file.counterparts if one.side != side for text in stripped(one.new)
            }
            lacking = Counter(stripped(file.trees.text(file.entry(side)) or ())) - self._standing
            supplied[side] = written - known - set(lacking)
        return supplied

    @lazy
    def _standing(self) -> Counter[bytes]:
        return Counter(stripped(self._file.result_lines or ()))
