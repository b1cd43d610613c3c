"""Find the out-of-date copy in a commit, and the base that it was made from.

The sign is that the newest steps are undone, with no gap. `git reset --soft main` undoes them in
the whole tree; a pasted file undoes them in that file. Many commits undo something on purpose, so
a copy is certain only where the commit is about something else and one slip can't explain it.

A step's *age* counts back from the commit's parent, which is 0.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.git.commits import StoredCommit
from bot.git.diff import FileChange
from bot.git.objects import TreeEntry
from bot.proof.commits.messages import is_repair, may_be_a_revert, names_as_reverted
from bot.proof.commits.old_files import FileAge, age_of_file, older_in_place, since
from bot.proof.commits.steps import LineCounts, Step, Steps
from bot.proof.model import Base

LOOK_BACK = 50  # Steps. It doubles for as long as the undoing reaches that far.
RECENT = 10  # Steps. To take away what an older one added is ordinary work.
_TREE_GAP = 4  # Steps that may look kept within an old tree, as a commit and its revert do.

_TOGETHER = 60  # Seconds. Commits that were committed this close were rebased as one series.
_FRAGMENT = 10  # Lines. So small a file may live on within other lines, as in a changelog.

IsOwn = Callable[[StoredCommit], bool]
_Ages = Mapping[str, Sequence[int]]  # By path, the steps that the commit undoes there.


class NotChecked(Exception):
    """A file that may be stale can't be compared. The message says why."""


@dataclass(frozen=True)
class StaleCopy:
    base: Base
    undone: Sequence[StoredCommit]  # The steps that lost work, newest first.
    meant: Collection[str]  # Steps that the commit undoes on purpose.
    # Either is strong evidence, and neither holds for a commit that does nothing but undo.
    undoes_several: bool
    predates: bool  # It was written before one of those steps, so it can't have meant to undo it.


@dataclass(frozen=True)
class _OldFile:
    path: str
    ages: Sequence[int]
    landed: LineCounts  # What those steps did.
    own: FileChange  # What the commit did besides undoing them.
    is_moved: bool  # Whether that, or its work on other files, has most of their lines.

    @property
    def brings_back(self) -> bool:
        """Whether old content returns, which is hard to do without an old copy."""
        return bool(self.landed.removed) or not self.landed.added

    @property
    def is_telling(self) -> bool:
        """Whether it is worth a question without an old tree around it."""
        is_odd = self.ages[0] < RECENT or len(self.ages) > 1 or self.brings_back
        return is_odd and not self.is_moved


def find_stale_copy(steps: Steps, step: Step, is_own: IsOwn) -> StaleCopy | None:
    """`is_own` tells the author's own unmerged commits, which they may rework as they like."""
    search = _Search(steps, step, is_own)
    if not (copy := search.result()):
        search.require_patches()
    return copy


class _Search:
    def __init__(self, steps: Steps, step: Step, is_own: IsOwn) -> None:
        self._differ = steps.differ
        self._steps = steps
        self._commit, self._changes = step.commit, dict(step.changes)
        self._renames = 0
        self._is_own = is_own
        self._older = steps.before(step.commit)
        self._line: list[Step] = []  # The steps read so far, by age.
        self._touched: dict[str, list[int]] = defaultdict(list)  # For the commit's paths, the ages.
        self._file_ages: dict[str, FileAge] = {}

    def result(self) -> StaleCopy | None:
        if is_repair(self._commit):
            return None
        self._follow_renames()
        if not (undone := self._undone_by_file()):
            return None
        depth, whole = self._old_tree(undone)
        # Outside an old tree only an edited file counts: to add or delete one is a decision.
        edited = {p: ages for p, ages in undone.items() if self._changes[p].status in "MT"}
        longer = {p: ages for p, ages in edited.items() if len(ages) > len(whole.get(p, ()))}
        old = self._old_files({**whole, **longer})
        in_tree = [file for file in old if file.path in whole]
        if 2 * sum(file.is_moved for file in in_tree) >= len(in_tree):
            in_tree = [file for file in in_tree if not file.is_moved]
        pasted = [file for file in old if file.path in longer and file.is_telling]
        if not (old := list({file.path: file for file in in_tree + pasted}.values())):
            return None
        # One base for a whole tree, so that its renames and moves are seen as they happened.
        oldest = {file.path: depth for file in in_tree}
        oldest |= {file.path: max(file.ages[-1], oldest.get(file.path, 0)) for file in pasted}
        files = {path: self._line[age].commit.parents[0] for path, age in oldest.items()}
        ages = sorted({age for file in old for age in file.ages if age <= oldest[file.path]})
        lost = [self._line[age].commit for age in ages if not self._is_meant(age)]
        has_other_work, is_revert = self._has_other_work(old), self._is_unnamed_revert(lost)
        if is_revert and not has_other_work:
            return None
        telling = self._telling_steps(in_tree, pasted) if has_other_work and not is_revert else []
        # With later work in the same file, an old author date may only mean a late amend.
        is_rebased = any(self._age(file.path).kept for file in old)
        return StaleCopy(
            Base(self._commit.parents[0], files),
            undone=lost,
            meant={self._line[age].commit.commit for age in ages if self._is_meant(age)},
            undoes_several=len(telling) > 1,
            predates=not is_rebased and any(map(self._was_written_before, telling)),
        )

    def _read_to(self, age: int) -> bool:
        """Whether the history goes back that far."""
        while len(self._line) <= age and (step := next(self._older, None)):
            for path in step.changes.keys() & self._changes.keys():
                self._touched[path].append(len(self._line))
            self._line.append(step)
        return age < len(self._line)

    def _follow_renames(self) -> None:
        """Date a renamed file under its old name, unless the commit only renames it back."""
        self._read_to(LOOK_BACK - 1)
        if all(self._changes[path].new for path in self._touched):
            return
        for change in self._differ.changed_files(self._line[0].commit.tree, self._commit.tree):
            if change.status == "R" and change.path not in self._touched:
                del self._changes[change.path]
                self._changes[change.old_path] = change._replace(path=change.old_path)
                self._renames += 1

    def require_patches(self) -> None:
        """Raises `NotChecked` if a recent file can't be compared with its last versions."""
        recent = {path: ages[0] for path, ages in self._touched.items() if ages[0] < RECENT}
        own = (self._changes[path] for path in recent)
        earlier = (self._line[age].changes[path] for path, age in recent.items())
        edits = [change for change in chain(own, earlier) if change.status == "M"]
        for change in self._differ.with_patches(edits):
            if cause := self._steps.why_no_patch(change):
                raise NotChecked(f"{change.path} {cause}, so a stale copy of it would not show.")

    def _undone_by_file(self) -> _Ages:
        reach = LOOK_BACK
        while True:
            goes_on = self._read_to(reach - 1)
            self._date_files([p for p in self._touched if not self._age(p).keeps_next])
            if not (undone := self._undone()):
                return {}
            if not goes_on or all(ages[-1] + RECENT < reach for ages in undone.values()):
                break
            reach *= 2
        for path, age in self._file_ages.items():
            earlier = [self._line[one].changes[path] for one in self._touched[path]]
            self._file_ages[path] = older_in_place(self._differ, self._changes[path], earlier, age)
        return self._agreeing(self._undone())

    def _undone(self) -> _Ages:
        ages = sorted(self._file_ages.items())
        return {
            path: [self._touched[path][n] for n in range(age.behind) if n + 1 not in age.kept]
            for path, age in ages
            if age.behind
        }

    def _agreeing(self, undone: _Ages) -> _Ages:
        """Where several files are as old as each other, to undo more is the commit's own work."""
        kept = (
            self._touched[path][age.behind : age.behind + 1]
            for path, age in self._file_ages.items()
            if age.keeps_next
        )
        newest_kept = min(chain(*kept), default=len(self._line))
        since_then = {
            path: [age for age in ages if age < newest_kept]
            for path, ages in undone.items()
            if ages[0] < newest_kept
        }
        return since_then if len(since_then) > 1 else undone

    def _date_files(self, paths: Sequence[str]) -> None:
        edited = [change for path in paths if (change := self._changes[path]).status == "M"]
        newest = [self._line[self._touched[one.path][0]].changes[one.path] for one in edited]
        # One request for what nearly every file needs.
        read = self._differ.with_patches([*edited, *newest])[: len(edited)]
        with_patches = {change.path: change for change in read}
        for path in paths:
            line = [self._line[age] for age in self._touched[path]]
            self._file_ages[path] = age_of_file(
                self._differ,
                with_patches.get(path, self._changes[path]),
                [step.changes[path] for step in line],
                [self._may_keep(step.commit) for step in line],
            )

    def _may_keep(self, earlier: StoredCommit) -> bool:
        """A stale copy is made after its author's own commits, and rebased onto later ones."""
        return self._is_own(earlier) or self._commit.authored < self._known_since(earlier)

    def _age(self, path: str) -> FileAge:
        return self._file_ages.get(path, FileAge())

    def _old_tree(self, undone: _Ages) -> tuple[int, _Ages]:
        """The oldest age down to which the steps are undone in nearly all their files, and where.

        A file that the commit rewrote speaks neither for that nor against it.
        """
        in_parent: dict[str, TreeEntry | None] = {}
        gone: set[str] = set()
        kept: set[str] = set()
        rewritten: set[str] = set()
        found: set[str] = set()
        depth, best, age = -1, 0, 0
        undone_ages, end = set(chain(*undone.values())), _TREE_GAP
        while age < end and self._read_to(age):
            step, is_all_undone = self._line[age], True
            is_no_gap = age not in undone_ages and self._may_keep(step.commit)
            end += is_no_gap and age < LOOK_BACK
            for path, change in step.changes.items():
                for group in (gone, kept, rewritten):
                    group.discard(path)
                if in_parent.setdefault(path, change.new) == change.old:
                    is_all_undone = False  # The steps cancel out.
                elif age in undone.get(path, ()):
                    gone.add(path)
                else:
                    is_all_undone = False
                    if path in self._changes and not self._age(path).keeps_next:
                        rewritten.add(path)
                    elif not is_no_gap and not self._is_own(step.commit):
                        kept.add(path)
            score = len(gone) - 3 * len(kept)
            is_better = score > best or (score == best > 0 and is_all_undone)
            if is_better and len(gone) >= max(len(rewritten), 10 * len(kept)):
                depth, best, found = age, score, (gone | rewritten | kept) & self._changes.keys()
                end = age + 1 + _TREE_GAP
            age += 1
        lost = {a for a in range(depth + 1) if a in undone_ages}
        ages = {path: [a for a in self._touched[path] if a in lost] for path in found}
        return depth, {path: ages[path] for path in found if ages[path]}

    def _old_files(self, undone: _Ages) -> list[_OldFile]:
        """Less the files in which every step was undone on purpose."""
        paths = [path for path in sorted(undone) if not all(map(self._is_meant, undone[path]))]
        if not paths:
            return []
        both = {p: since(self._line[undone[p][-1]].changes[p], self._changes[p]) for p in paths}
        landed = dict(zip(paths, self._line_counts([both[p][0] for p in paths]), strict=True))
        edits = [both[path][1] if path in both else one for path, one in self._changes.items()]
        own = dict(zip(self._changes, self._line_counts(edits), strict=True))
        missing = {}
        for path in paths:  # What both did has been kept, or moved within the file.
            missing[path] = landed[path].without(own[path])
            own[path] = own[path].without(landed[path])
        gained = {line.strip() for lines in own.values() for line in lines.added}
        lost = {line.strip() for lines in own.values() for line in lines.removed}
        prose = b" ".join(b" ".join(line for one in own.values() for line in one.added).split())

        def is_moved(path: str) -> bool:
            lines = missing[path]
            is_fragment = not self._changes[path].new and lines.size <= _FRAGMENT
            moved = sum(
                count
                for line, count in lines.added.items()
                for text in [line.strip()]
                if text in gained or (is_fragment and b" " in text and text in prose)
            )
            moved += sum(count for line, count in lines.removed.items() if line.strip() in lost)
            if is_fragment and moved:  # The rest is its front matter.
                return True
            return 2 * moved > lines.size or lines.size == 0 < landed[path].size

        return [_OldFile(p, undone[p], landed[p], both[p][1], is_moved(p)) for p in paths]

    def _line_counts(self, changes: Sequence[FileChange]) -> list[LineCounts]:
        """A deleted file has no patch, so it is read as an added one and turned round."""
        turned = [one if one.new else one._replace(old=None, new=one.old) for one in changes]
        counts = map(LineCounts.of, self._differ.with_patches(turned))
        return [
            lines if one.new else LineCounts(lines.removed, lines.added)
            for one, lines in zip(changes, counts, strict=True)
        ]

    def _is_meant(self, age: int) -> bool:
        earlier = self._line[age].commit
        return self._is_own(earlier) or names_as_reverted(self._commit, earlier)

    def _is_unnamed_revert(self, lost: Sequence[StoredCommit]) -> bool:
        """A revert that names what it reverts can still be made from a stale copy."""
        return may_be_a_revert(self._commit, lost) and not any(
            names_as_reverted(self._commit, step.commit) for step in self._line
        )

    def _has_other_work(self, old: Sequence[_OldFile]) -> bool:
        is_edited = any(file.own.old != file.own.new for file in old)
        return is_edited or len(old) < len(self._changes) + self._renames

    def _telling_steps(
        self, in_tree: Sequence[_OldFile], pasted: Sequence[_OldFile]
    ) -> list[StoredCommit]:
        """The undone steps that count as evidence."""
        telling = {age for file in in_tree for age in file.ages}
        for file in pasted:
            if self._age(file.path).is_clear:
                is_run = len(file.ages) > 1 and file.brings_back
                telling.update(age for age in file.ages if is_run or age < RECENT)
        return [self._line[age].commit for age in telling if not self._is_meant(age)]

    def _was_written_before(self, earlier: StoredCommit) -> bool:
        """A rebase gives a whole series new commit dates, though each knew the ones before it."""
        commit = self._commit
        is_series = earlier.committer == commit.committer
        is_series &= commit.committed - earlier.committed < _TOGETHER
        return commit.authored < (earlier.authored if is_series else self._known_since(earlier))

    def _known_since(self, earlier: StoredCommit) -> int:
        """An author knows their own work from when they wrote it, and others' once it lands."""
        is_theirs = earlier.author == self._commit.author
        return earlier.authored if is_theirs else max(earlier.authored, earlier.committed)
