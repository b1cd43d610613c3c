"""Name the commits that made a change, from one reading of a side's history."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bot.git.diff import Differ, FileChange
from bot.proof.text.hunks import Hunk

_MOST_COMMITS = 10
_MOST_NEARBY = 16


class _CommitHunk(NamedTuple):
    """One hunk of one commit."""

    line: int
    age: int  # 0 for the newest commit.


class Blame:
    def __init__(self, differ: Differ, history: Sequence[tuple[str, Sequence[FileChange]]]) -> None:
        """`history` is what each commit changed, newest first."""
        self._differ = differ
        self._commits = [commit for commit, _ in history]
        self._changes: dict[str, list[tuple[int, FileChange]]] = defaultdict(list)
        for age, (_, changes) in enumerate(history):
            for change in changes:
                for path in {change.old_path, change.path}:
                    self._changes[path].append((age, change))
        self._indexes: dict[str, dict[bytes, list[_CommitHunk]]] = {}
        self._ages_by_hunk: dict[Hunk, set[int]] = {}

    def of_file(self, paths: Collection[str], kind: object = None) -> tuple[str, ...]:
        """The commits that changed the file; for a rename or a mode, those that did just that."""
        changes = self._with_patches(paths)
        exact = [age for age, change in changes if _kind(change) & {kind}]
        return self._commit_ids(exact or [age for age, _ in changes])

    def of_hunks(self, paths: Collection[str], hunks: Iterable[Hunk]) -> tuple[str, ...]:
        """The commits that wrote the hunks or, if that is unclear, all that changed the file."""
        if len(ages := {age for path in paths for age, _ in self._changes.get(path, ())}) > 1:
            ages = {age for hunk in hunks for age in self._ages_of(paths, hunk)} or ages
        return self._commit_ids(ages)

    def has_author(self, paths: Collection[str], hunk: Hunk) -> bool:
        """Whether some commit of the history added or removed one of the hunk's lines."""
        return bool(self._ages_of(paths, hunk))

    def _ages_of(self, paths: Collection[str], hunk: Hunk) -> set[int]:
        """For each line, the commit whose hunk shares most lines with this one, or is nearest."""
        if hunk in self._ages_by_hunk:
            return self._ages_by_hunk[hunk]
        signed = [
            sign + line.removesuffix(b"\n")
            for sign, lines in ((b"-", hunk.old), (b"+", hunk.new))
            for line in lines
        ]
        distinctive = {line for line in signed if line[1:].strip()} or set(signed)
        candidates = [
            [piece for path in paths for piece in self._near(path, line, hunk.new_start)]
            for line in distinctive
        ]
        shared = Counter(piece for pieces in candidates for piece in pieces)
        self._ages_by_hunk[hunk] = {
            min(pieces, key=lambda p: (-shared[p], abs(p.line - hunk.new_start), p.age)).age
            for pieces in candidates
            if pieces
        }
        return self._ages_by_hunk[hunk]

    def _near(self, path: str, signed_line: bytes, line: int) -> list[_CommitHunk]:
        """The hunks that have this added or removed line; of very many, those nearest to `line`."""
        pieces = self._index(path).get(signed_line, [])
        middle = bisect_left(pieces, (line,))
        return pieces[max(middle - _MOST_NEARBY, 0) : middle + _MOST_NEARBY]

    def _index(self, path: str) -> dict[bytes, list[_CommitHunk]]:
        if path not in self._indexes:
            index = self._indexes[path] = defaultdict(list)
            for piece, lines in sorted(
                (_CommitHunk(span.new_start, age), lines)
                for age, change in self._with_patches([path])
                for span, lines in change.pieces()
            ):
                for line in set(lines):
                    index[line].append(piece)
        return self._indexes[path]

    def _with_patches(self, paths: Collection[str]) -> list[tuple[int, FileChange]]:
        found = [found for path in paths for found in self._changes.get(path, ())]
        changes = self._differ.with_patches([change for _, change in found])
        return list(zip((age for age, _ in found), changes, strict=True))

    def _commit_ids(self, ages: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._commits[age] for age in sorted(set(ages))[:_MOST_COMMITS])


def _kind(change: FileChange) -> set[str]:
    old, new = change.old, change.new
    kinds = {
        "rename": change.old_path != change.path,
        "mode": old and new and old.mode != new.mode,
        "content": not change.patch and (old and old.object) != (new and new.object),
    }
    return {kind for kind, holds in kinds.items() if holds}
