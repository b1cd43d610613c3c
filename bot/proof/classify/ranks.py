"""Rank a `contested` finding by how likely it is an accident. A rank only orders the findings."""

from collections.abc import Collection
from enum import IntEnum

from bot.proof.inputs import FileVersions, same_content
from bot.proof.lazy import lazy
from bot.proof.lock_files import is_lock_file
from bot.proof.model import SIDES, Side, other_side
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import stripped
from bot.proof.text.versions import changes_only_versions


class Rank(IntEnum):
    FILE_KEPT = 1  # The other side's whole file was taken, beyond what that side had changed.
    VANISHED = 2  # Nothing took the change's place.
    REWRITTEN = 3  # The other side rewrote or deleted the place, or the lines stand elsewhere.
    ROUTINE = 4  # A version number, blank lines, a lock file.


class HunkRanks:
    """The ranks of one file's lost hunks."""

    def __init__(self, file: FileVersions, lost: Collection[Hunk]) -> None:
        self._file, self._lost = file, lost

    def of(self, hunk: Hunk, *, is_moved: bool) -> Rank:
        """`is_moved` says that the other side moved the hunk's code, and so did not drop it."""
        if is_lock_file(self._file.path) or _is_routine(hunk):
            return Rank.ROUTINE
        if hunk.side in self._overwritten:
            return Rank.FILE_KEPT
        if is_moved:
            return Rank.VANISHED
        if not self._file.entry(other_side(hunk.side)) or self._is_rewritten(hunk):
            return Rank.REWRITTEN
        added = set(stripped(hunk.new)) - set(stripped(hunk.old))
        found = sum(len(text) for text in added if text in self._in_result)
        return Rank.REWRITTEN if 2 * found > sum(map(len, added)) else Rank.VANISHED

    def _is_rewritten(self, hunk: Hunk) -> bool:
        """Whether the other side changed the same lines, or those around an insertion."""
        others = self._file.counterparts.get(hunk, ())
        return any(other.start < hunk.end and hunk.start < other.end for other in others)

    @lazy
    def _overwritten(self) -> set[Side]:
        """Where each change conflicts, to settle each for one side gives that side's file too."""
        file = self._file
        return {
            side
            for side in SIDES
            if file.result and same_content(file.result, file.entry(other_side(side)))
            if any(
                hunk.side == side and hunk in self._lost and hunk not in file.counterparts
                for hunk in file.hunks
            )
        }

    @lazy
    def _in_result(self) -> set[bytes]:
        return set(stripped(self._file.result_lines or ()))


def whole_file_rank(file: FileVersions, side: Side) -> Rank:
    """The rank of a lost name, mode, deletion, or content that has no lines."""
    if is_lock_file(file.path):
        return Rank.ROUTINE
    is_deleted = not file.entry(other_side(side)) and not file.result
    return Rank.REWRITTEN if file.base and is_deleted else Rank.VANISHED


def _is_routine(hunk: Hunk) -> bool:
    old, new = ([line.rstrip() for line in lines if line.strip()] for lines in (hunk.old, hunk.new))
    return changes_only_versions(old, new)
