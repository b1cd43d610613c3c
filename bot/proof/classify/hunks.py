"""Give each absent hunk its verdict, taking all the files of the merge into account.

A hunk is `dropped` if it has a safe repair, and `contested` if not. `text_drafts` compares each
file, follows moved code, judges each hunk, and withdraws the repairs that would duplicate code:
half of a move, or lines that the result already has from the other side. Last, it questions the
hunks that only seem present in a conflict.

    base    a / b / c
    ours    a / b / X
    theirs  Y / b / Z
    result  a / b / X   -> theirs dropped, theirs contested (Y and Z)
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.proof.classify.drafts import DraftFinding, change_patch, counterparts_patch, hunk_patch
from bot.proof.classify.ranks import HunkRanks, Rank
from bot.proof.classify.resolver_edits import ResolverLines, foreign_drafts, marker_drafts
from bot.proof.inputs import FileVersions, MergeTrees, SideChanges, is_replaced
from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Location, Side, other_side
from bot.proof.moves import MovedHunk, carried_edits_by_file, follow_moves, with_carried_edits
from bot.proof.repair import Patch, Put, Repair
from bot.proof.text.compare import AbsentHunk, Comparison, compare
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import nonblank, stripped
from bot.proof.text.overruled import find_overruled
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
    """Draft findings for lost hunks, conflict markers and the resolver's own edits."""
    comparisons = {file: _compare(file, {hunk: hunk for hunk in file.hunks}) for file in files}
    in_place = dict(comparisons)
    moves = follow_moves(trees, comparisons, sides)
    carried_edits = carried_edits_by_file(moves)
    for file in files:
        if any((side, change.path) in carried_edits for side, change in file.changes.items()):
            comparisons[file] = _compare(file, with_carried_edits(file, carried_edits))
    resolver_lines = ResolverLines(comparisons)
    losses = {
        hunk: loss
        for file, comparison in comparisons.items()
        for hunk in file.hunks
        if (
            loss := _judge(
                file, hunk, comparison.absent.get(hunk), moves.get(hunk, ()), resolver_lines
            )
        )
    }
    losses |= _halves_of_moves(losses, comparisons) | _would_duplicate(losses, files)
    for file, comparison in comparisons.items():
        losses |= _overruled(file, in_place[file], losses, moves)
        ranks = HunkRanks(file, losses, sides)
        seen: Counter[object] = Counter()
        for hunk in file.hunks:
            seen[content := (hunk.side, hunk.old, hunk.new)] += 1
            if hunk in losses:
                rank = ranks.of(hunk, is_moved=losses[hunk].moved_to is not None)
                yield _hunk_draft(file, hunk, seen[content], losses[hunk], rank)
        yield from marker_drafts(file)
        yield from foreign_drafts(file, comparison)


def _compare(file: FileVersions, expected: Mapping[Hunk, Hunk]) -> Comparison:
    """`expected` gives each hunk as the result should have it."""
    if file.result_lines is None:
        unreadable = AbsentHunk(Absence(lacks_new=True, keeps_old=False), 0, None)
        return Comparison(dict.fromkeys(file.hunks, unreadable))
    found = compare(file.base_lines, list(expected.values()), file.result_lines)
    absent = {hunk: found.absent[now] for hunk, now in expected.items() if now in found.absent}
    excused = {hunk for hunk, now in expected.items() if now in found.excused}
    return Comparison(absent, found.foreign, excused, found.windows)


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
    elsewhere = resolver_lines.find(file, hunk, hunk.old) if hunk.only_deletes else None
    if elsewhere and elsewhere.has_context:
        reason = "Removed lines are back, in code that the merge itself moved."
        return _Loss(reason, elsewhere.path, elsewhere.line)
    return None


def _judge_absent(
    file: FileVersions, hunk: Hunk, absent: AbsentHunk, resolver_lines: ResolverLines
) -> _Loss | None:
    """A hunk that is not in its place. None if the resolver had reason to put it elsewhere."""
    other_change = file.changes.get(other_side(hunk.side))
    is_disputed = hunk in file.counterparts
    is_disputed |= bool(other_change and is_replaced(other_change) and (file.base or file.result))
    elsewhere = None if absent.absence.keeps_old else resolver_lines.find(file, hunk, hunk.new)
    if elsewhere and (is_disputed or elsewhere.has_context):
        return None
    repair: Repair | None = None
    if is_disputed:
        reason = "The other side changed the same place, and this change is not all there."
    elif elsewhere:
        reason = (
            f"The lines are not in their place, but stand at {elsewhere.path}:{elsewhere.line + 1}."
        )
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
    """A hunk whose code the other side moved. Only one certain destination allows a repair."""
    keeps_old, line = (absent.absence.keeps_old, absent.line) if absent else (False, 0)
    if not all(moved.absent for moved in moves):
        reason = "The old code stands beside its moved copy."
        return _Loss(reason, file.path, line) if keeps_old else None
    if len(moves) > 1:
        paths = ", ".join(sorted({moved.path for moved in moves}))
        reason = f"The other side moved this code, and several places match it, in {paths}."
        return _Loss(reason, file.path, line)
    [moved] = moves
    at_destination = moved.absent
    assert at_destination
    moved_to = Location(moved.path, at_destination.line + 1)
    prefix = f"The other side moved this code to {moved_to.path}:{moved_to.line}"
    # Point at the old place, unless its file is gone or the move was within that file.
    has_old_place = file.result and file.path != moved.path
    path, line = (file.path, line) if has_old_place else (moved.path, at_destination.line)
    loss = _Loss(f"{prefix}, where the change won't apply.", path, line, moved_to=moved_to)
    if at_destination.edit and moved.destination.is_certain and not keeps_old:
        reason = f"{prefix}, and the change stayed behind."
        return replace(loss, reason=reason, repair=Patch(moved.path, at_destination.edit))
    return loss


def _overruled(
    file: FileVersions,
    in_place: Comparison,
    losses: Mapping[Hunk, _Loss],
    moves: Mapping[Hunk, Sequence[MovedHunk]],
) -> dict[Hunk, _Loss]:
    """Hunks whose lines are there only as the other side has them."""
    if not file.counterparts or not file.result_lines:
        return {}
    # These are reported already, or were looked for where their code went.
    settled = {hunk for hunk in file.hunks if hunk in losses or hunk in in_place.absent}
    settled |= {
        hunk for hunk in file.hunks for moved in moves.get(hunk, ()) if moved.path != file.path
    }
    overruled = find_overruled(file.base_lines, in_place.windows, file.result_lines, settled)
    reason = "Both sides changed these lines, and the result has the other side's {} of them."
    return {
        hunk: _Loss(reason.format(found.aspect), file.path, found.line)
        for hunk, found in overruled.items()
    }


def _halves_of_moves(
    losses: Mapping[Hunk, _Loss], comparisons: Mapping[FileVersions, Comparison]
) -> dict[Hunk, _Loss]:
    """Withdraw the repair of a move's insertion, if its deletion is contested.

    Ours moves two lines to the end, and theirs edits one. Inserting them would leave two copies:

        base    connect(host, port) / retries = 1 / a / b / c
        ours    a / b / c / connect(host, port) / retries = 1
        theirs  connect(host, port) / retries = 3 / a / b / c
        result  connect(host, port) / retries = 3 / a / b / c   -> ours contested, ours contested

    Less than that is a move only within a file, and if the base has each line once:

        base    delete(order) / check(user)
        ours    check(user) / delete(order)
        theirs  delete(order, hard) / check(user)
        result  delete(order, hard) / check(user)   -> ours contested, ours contested
    """
    not_removed = {
        file: {
            (hunk.side, text)
            for hunk, absent in comparison.absent.items()
            if absent.absence.keeps_old and hunk in losses and not losses[hunk].repair
            for text in stripped(hunk.old)
        }
        for file, comparison in comparisons.items()
    }
    anywhere = {line for lines in not_removed.values() for line in lines}
    reason = "It is half of a move, and the code still stands in its old place."
    halves = {}
    for file in comparisons if anywhere else ():
        in_base = Counter(stripped(file.base_lines) if not_removed[file] else ())
        for hunk in file.hunks:
            if (loss := losses.get(hunk)) and loss.repair and not nonblank(hunk.old):
                texts = stripped(hunk.new)
                lines = {(hunk.side, text) for text in texts}
                is_block = len(texts) > 1 and sum(map(len, texts)) >= _SMALLEST_MOVE
                is_unique = bool(texts) and all(in_base[text] == 1 for text in texts)
                if (is_block and lines <= anywhere) or (is_unique and lines <= not_removed[file]):
                    halves[hunk] = replace(loss, reason=reason, repair=None)
    return halves


def _would_duplicate(
    losses: Mapping[Hunk, _Loss], files: Sequence[FileVersions]
) -> dict[Hunk, _Loss]:
    """Withdraw the repairs that `DuplicateLines` warns of."""
    reason = "Much of it stands elsewhere in the file, in the other side's version of a conflict."
    return {
        hunk: replace(loss, reason=reason, repair=None)
        for file in files
        for duplicates in [DuplicateLines(file)]
        for hunk in file.hunks
        if (loss := losses.get(hunk)) and loss.repair and duplicates.has(hunk)
    }


class DuplicateLines:
    """Finds hunks whose lines the result already has, from the other side's version of a conflict.

    Both sides can make the same edit and still get different hunks. Here both write `v2`, and ours
    also moves it up. Our insertion is undisputed, but to repair it would give two copies:

        base    a / b / c / v1
        ours    v2 / a / b / c
        theirs  a / b / c / v2
        result  a / b / c / v2   -> ours contested, ours contested
    """

    def __init__(self, file: FileVersions) -> None:
        self._file = file

    def has(self, hunk: Hunk) -> bool:
        """Whether the other side supplied one of the hunk's lines, and the result has half."""
        texts = set(stripped(hunk.new))
        if not self._file.counterparts or texts.isdisjoint(self._from_other_side[hunk.side]):
            return False
        return 2 * sum(text in self._in_result for text in texts) >= len(texts)

    @lazy
    def _from_other_side(self) -> dict[Side, set[bytes]]:
        """For each side, new lines of the other's disputed hunks that the result has enough of."""
        file, known = self._file, set(stripped(self._file.base_lines))
        supplied = {}
        for side in SIDES:
            written = {
                text for one in file.counterparts if one.side != side for text in stripped(one.new)
            }
            lacking = Counter(stripped(file.trees.text(file.entry(side)) or ())) - self._in_result
            supplied[side] = written - known - set(lacking)
        return supplied

    @lazy
    def _in_result(self) -> Counter[bytes]:
        return Counter(stripped(self._file.result_lines or ()))


def _hunk_draft(
    file: FileVersions, hunk: Hunk, occurrence: int, loss: _Loss, rank: Rank
) -> DraftFinding:
    other_change = file.changes.get(other_side(hunk.side))
    counterparts = file.counterparts.get(hunk, ())
    if other_change and is_replaced(other_change):
        other_patch = change_patch(file, other_change)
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
        rank=rank,
    )
