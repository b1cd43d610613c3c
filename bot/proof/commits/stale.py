"""Find the out-of-date copy in a commit, and the base that it was made from.

The sign is that the newest steps are undone, with no gap. `git reset --soft main` undoes them in
the whole tree; a pasted file undoes them in that file. Undoing alone is weak evidence, since most
commits that undo something mean to, so `StaleCopy.is_certain` asks for more.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.git.commits import StoredCommit
from bot.git.diff import FileChange
from bot.git.objects import TreeEntry
from bot.proof.commits.messages import names_as_reverted, says_it_reverts
from bot.proof.commits.old_files import FileAge, age_of_file, since
from bot.proof.commits.steps import LineCounts, Step, Steps
from bot.proof.lazy import lazy
from bot.proof.model import Base

LOOK_BACK = 50  # Steps, counted from the oldest one that is undone.
RECENT = 10  # Steps. A single file that undoes a single older step is most often a removal.
_TREE_GAP = 4  # Steps that may look kept within an old tree, as a commit and its revert do.
_FEWEST_LINES = 3

IsOwn = Callable[[StoredCommit], bool]


@dataclass(frozen=True)
class StaleCopy:
    base: Base
    undone: Sequence[StoredCommit]  # The steps that lost work, newest first.
    meant: Collection[str]  # Steps that the commit undoes on purpose.
    is_certain: bool


@dataclass(frozen=True)
class _OldFile:
    """A file in which the commit undoes the steps of these ages. The parent's age is 0."""

    path: str
    ages: Sequence[int]
    landed: LineCounts
    own: LineCounts


def find_stale_copy(steps: Steps, step: Step, is_own: IsOwn) -> StaleCopy | None:
    """`is_own` tells the author's own unmerged commits, which they may rework as they like."""
    return _Search(steps, step, is_own).result()


class _Search:
    def __init__(self, steps: Steps, step: Step, is_own: IsOwn) -> None:
        self._differ = steps.differ
        self._commit, self._changes = step
        self._is_own = is_own
        self._older = steps.before(step.commit)
        self._line: list[Step] = []  # The steps read so far, by age.
        self._touched: dict[str, list[int]] = defaultdict(list)  # For the commit's paths, the ages.
        self._file_ages: dict[str, FileAge] = {}

    def result(self) -> StaleCopy | None:
        self._date_files()
        whole = self._old_tree()
        in_tree = self._unexplained(whole)
        files = self._unexplained(self._old_files(besides=whole))
        if not self._is_evidence(files):
            files = []
        if not (old := [*in_tree, *files]):
            return None
        ages = sorted({age for file in old for age in file.ages})
        meant = {age for age in ages if self._is_meant(age)}
        undone = [self._line[age].commit for age in ages if age not in meant]
        named = any(names_as_reverted(self._commit, self._line[age].commit) for age in self._ages)
        if says_it_reverts(self._commit) and not named:
            return None
        # One base for a whole tree, so that a file's renames and moves are seen as they happened.
        oldest = {file.path: max(chain(*whole.values())) for file in in_tree}
        oldest |= {file.path: file.ages[-1] for file in files}
        base = {path: self._line[age].commit.parents[0] for path, age in oldest.items()}
        return StaleCopy(
            Base(self._commit.parents[0], base),
            undone,
            {self._line[age].commit.commit for age in meant},
            self._is_certain(in_tree, files, undone),
        )

    @property
    def _ages(self) -> range:
        return range(len(self._line))

    def _read_to(self, age: int) -> bool:
        """Whether the history goes back that far."""
        while len(self._line) <= age and (step := next(self._older, None)):
            for path in step.changes.keys() & self._changes.keys():
                self._touched[path].append(len(self._line))
            self._line.append(step)
        return age < len(self._line)

    def _date_files(self) -> None:
        """Work out each file's age, looking further back as long as some file may be older yet."""
        reach, paths = LOOK_BACK, set(self._changes)
        while paths:
            self._read_to(reach - 1)
            paths &= self._touched.keys()
            edited = [p for p in paths if self._changes[p].old and self._changes[p].new]
            newest = (self._line[self._touched[path][0]].changes[path] for path in edited)
            read = self._differ.with_patches([*(self._changes[p] for p in edited), *newest])
            with_patches = {change.path: change for change in read[: len(edited)]}
            for path in paths:
                line = [self._line[age] for age in self._touched[path]]
                self._file_ages[path] = age_of_file(
                    self._differ,
                    with_patches.get(path, self._changes[path]),
                    [step.changes[path] for step in line],
                    [self._is_own(step.commit) for step in line],
                )
            undone = [ages[-1] for path in paths if (ages := self._undone_ages(path))]
            if max(undone, default=-LOOK_BACK) + RECENT < reach or len(self._line) < reach:
                return
            reach = 2 * reach
            paths = {
                path
                for path in self._changes
                if not self._file_ages.get(path, FileAge()).keeps_next
            }

    def _undone_ages(self, path: str) -> list[int]:
        return (
            self._touched[path][: self._file_ages[path].behind] if path in self._file_ages else []
        )

    def _old_tree(self) -> dict[str, list[int]]:
        """If the newest steps are undone in all their files: the ages of those steps, by path."""
        in_parent: dict[str, TreeEntry | None] = {}
        scores: dict[str, int] = {}  # 1 if undone, -1 if kept, 0 if the commit rewrote it.
        totals: Counter[int] = Counter()
        best, best_score, age = -1, 0, 0
        while age <= best + _TREE_GAP and self._read_to(age):
            step = self._line[age]
            for path, change in step.changes.items():
                is_net_zero = in_parent.setdefault(path, change.new) == change.old
                score = 0 if is_net_zero else self._score(path, change, age)
                if score < 0 and self._is_own(step.commit):
                    score = 0
                totals[scores.pop(path, 2)] -= 1
                totals[score] += 1
                if not is_net_zero:
                    scores[path] = score
                else:
                    totals[0] -= 1
            undone, rewritten, kept = totals[1], totals[0], totals[-1]
            if undone >= max(rewritten, 10 * kept) and undone - 3 * kept >= best_score + (
                not self._undoes_all(age)
            ):
                best, best_score = age, undone - 3 * kept
                found = {path for path, score in scores.items() if score >= 0}
            age += 1
        if best < 0 or not best_score:
            return {}
        ages = {p: [a for a in self._touched.get(p, ()) if a <= best] for p in found}
        return {path: ages[path] for path in sorted(found) if ages[path]}

    def _undoes_all(self, age: int) -> bool:
        changes = self._line[age].changes
        return bool(changes) and all(age in self._undone_ages(path) for path in changes)

    def _score(self, path: str, earlier: FileChange, age: int) -> int:
        if path not in self._changes:
            return -1
        change, undone = self._changes[path], self._undone_ages(path)
        if change.new == earlier.old or age in undone or (not change.old and earlier.old):
            return 1
        return -1 if self._file_ages.get(path, FileAge()).keeps_next else 0

    def _old_files(self, besides: Collection[str]) -> dict[str, list[int]]:
        """Outside an old tree, only an edited file counts: adding or deleting one is a decision."""
        return {
            path: ages
            for path in sorted(self._file_ages)
            if path not in besides and (ages := self._undone_ages(path))
            if self._changes[path].old and self._changes[path].new
        }

    def _unexplained(self, ages: Mapping[str, Sequence[int]]) -> list[_OldFile]:
        """Less the files whose steps were undone on purpose, or whose lines only moved."""
        files = [
            self._old_file(path, ages[path])
            for path in ages
            if not all(map(self._is_meant, ages[path]))
        ]
        if not files:
            return []
        known = {file.path for file in files}
        others = self._differ.with_patches([c for p, c in self._changes.items() if p not in known])
        own = [*(file.own for file in files), *map(self._lines, others)]
        gained = {line.strip() for lines in own for line in lines.added}
        lost = {line.strip() for lines in own for line in lines.removed}

        def is_moved(file: _OldFile) -> bool:
            moved = sum(n for line, n in file.landed.added.items() if line.strip() in gained)
            moved += sum(n for line, n in file.landed.removed.items() if line.strip() in lost)
            return 2 * moved > file.landed.size

        return [file for file in files if not is_moved(file)]

    def _old_file(self, path: str, ages: Sequence[int]) -> _OldFile:
        both = since(self._line[ages[-1]].changes[path], self._changes[path])
        landed, own = map(self._lines, self._differ.with_patches(both))
        return _OldFile(path, ages, landed, own)

    def _lines(self, change: FileChange) -> LineCounts:
        """A deleted file has no patch, so read it as an added one."""
        if change.new or not change.old:
            return LineCounts.of(change)
        [added] = self._differ.with_patches([change._replace(old=None, new=change.old)])
        return LineCounts(Counter(), LineCounts.of(added).added)

    def _is_meant(self, age: int) -> bool:
        earlier = self._line[age].commit
        return self._is_own(earlier) or names_as_reverted(self._commit, earlier)

    def _is_evidence(self, files: Sequence[_OldFile]) -> bool:
        return bool(files)

    @lazy
    def _newest_kept(self) -> int:
        """The age of the newest step that one of the commit's files clearly has."""
        return min(
            (
                self._touched[path][age.behind]
                for path, age in self._file_ages.items()
                if age.keeps_next
            ),
            default=len(self._line),
        )

    def _written_before(self, earlier: StoredCommit) -> bool:
        commit = self._commit
        return commit.authored < (
            earlier.authored if earlier.author == commit.author else earlier.committed
        )

    def _is_certain(
        self, in_tree: Sequence[_OldFile], files: Sequence[_OldFile], undone: Sequence[StoredCommit]
    ) -> bool:
        return len(undone) > 1
