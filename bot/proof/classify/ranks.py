"""Rank a `contested` finding by how likely it is an accident."""

from collections import Counter
from collections.abc import Collection, Mapping
from enum import IntEnum

from bot.proof.classify.manifests import VersionEdits
from bot.proof.inputs import FileVersions, SideChanges, same_content
from bot.proof.lazy import lazy
from bot.proof.lock_files import is_lock_file
from bot.proof.model import SIDES, Side, other_side
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import stripped
from bot.proof.text.versions import changes_only_versions
from bot.proof.text.words import alike, nearest

_MOST_COMPARED = 300  # Of the lines that the resolver wrote, with each lost one.


class Rank(IntEnum):
    FILE_KEPT = 1  # The other side's whole file was taken, beyond what that side had changed.
    VANISHED = 2  # Nothing took the change's place.
    REWRITTEN = 3  # The other side rewrote or deleted the place, or the merge adapted the lines.
    ROUTINE = 4  # A version number, blank lines, a lock file.
    SUPERSEDED = 5  # A version number that the result has outgrown.


class HunkRanks:
    """The ranks of one file's lost hunks."""

    def __init__(
        self, file: FileVersions, lost: Collection[Hunk], sides: Mapping[Side, SideChanges]
    ) -> None:
        self._file, self._lost = file, lost
        self._versions = VersionEdits(file, sides)

    def of(self, hunk: Hunk, *, is_moved: bool) -> Rank:
        """`is_moved` says that the other side moved the hunk's code, and so did not drop it."""
        if not is_moved and self._versions.is_superseded(hunk):
            return Rank.SUPERSEDED
        if is_lock_file(self._file.path) or _is_routine(hunk):
            return Rank.ROUTINE
        if hunk.side in self._overwritten:
            return Rank.FILE_KEPT
        is_replaced = not self._file.entry(other_side(hunk.side)) or self._is_rewritten(hunk)
        if is_replaced and not is_moved:
            return Rank.REWRITTEN
        added = set(stripped(hunk.new)) - set(stripped(hunk.old))
        elsewhere = set() if is_moved else self._beyond_kept[hunk.side]
        found = sum(len(text) for text in added if text in elsewhere or self._is_adapted(text))
        return Rank.REWRITTEN if 2 * found > sum(map(len, added)) else Rank.VANISHED

    def _is_rewritten(self, hunk: Hunk) -> bool:
        """Whether the other side changed the same lines, or those around an insertion.

        That doesn't explain why a line which only this hunk changed is back as it was.
        """
        others = self._file.counterparts.get(hunk, ())
        if not any(other.start < hunk.end and hunk.start < other.end for other in others):
            return False
        removed = set(stripped(hunk.old)) - set(stripped(hunk.new))
        return removed.isdisjoint(self._left_alone[other_side(hunk.side)])

    def _is_adapted(self, text: bytes) -> bool:
        return any(alike(text, line) for line in nearest(text, self._written_in_merge, 1))

    def _removed_by(self, side: Side) -> list[bytes]:
        return stripped(line for one in self._file.hunks if one.side == side for line in one.old)

    @lazy
    def _beyond_kept(self) -> dict[Side, set[bytes]]:
        """For each side, the lines that the result has more often than that side left them."""
        file = self._file
        in_base, in_result = Counter(stripped(file.base_lines)), self._in_result
        return {
            side: set(in_result - (in_base - Counter(self._removed_by(side)))) for side in SIDES
        }

    @lazy
    def _left_alone(self) -> dict[Side, set[bytes]]:
        """For each side, the lines that it kept, if the base has them once and the result too."""
        in_base = Counter(stripped(self._file.base_lines))
        unique = {text for text in self._in_result if in_base[text] == 1}
        return {side: unique.difference(self._removed_by(side)) for side in SIDES}

    @lazy
    def _written_in_merge(self) -> list[bytes]:
        file = self._file
        known = set(stripped(file.base_lines)).union(*(stripped(one.new) for one in file.hunks))
        return sorted(self._in_result.keys() - known)[:_MOST_COMPARED]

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
    def _in_result(self) -> Counter[bytes]:
        return Counter(stripped(self._file.result_lines or ()))


def whole_file_rank(file: FileVersions, side: Side) -> Rank:
    """The rank of a lost name, mode, deletion, or content that has no lines."""
    if is_lock_file(file.path):
        return Rank.ROUTINE
    is_deleted = not file.entry(other_side(side)) and not file.result
    return Rank.REWRITTEN if file.base and is_deleted else Rank.VANISHED


def _is_routine(hunk: Hunk) -> bool:
    old, new = ([line.rstrip() for line in lines if line.strip()] for lines in (hunk.old, hunk.new))
    return changes_only_versions(old, new)
