"""Prove that a result holds what two parents changed, and put back what it dropped.

The result is any commit or tree, and the *resolver* is whoever made it. Nothing here touches a
working tree, an index or a ref. `MergeAnalysis` takes one merge through the package:

1. Git merges the parents itself. If that is clean and equals the result, nothing was lost.
2. `inputs` collects the base, both sides and the result of each file that conflicted or differs.
3. `text.compare` finds the hunks that each such file lacks, and the resolver's own edits.
4. `moves` looks for those hunks where the other side moved their code.
5. `classify` makes a draft finding of each loss: `dropped` if it has a repair, else `contested`.
6. `blame` names the commits behind each finding, and `repair` writes a tree with the repairs.

`prove` and `restore` make one for any three revisions. A `Prover` makes any number of them with the
same git processes, as `audit` and `pull_request` need.

Examples in this package show a file on each row, with ` / ` between lines and `·` for a space of
indentation. Ours is `branch` and theirs is `main`. The tests run each one and check its findings:

    base    a / b / c
    ours    X / b / c
    theirs  a / b / Y
    result  X / b / Y   -> no findings
    result  X / b / c   -> theirs dropped
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

from pathspec import GitIgnoreSpec

from bot.git.commits import StoredCommit, read_commit, resolve
from bot.git.diff import Differ, FileChange, changes_by_commit
from bot.git.history import is_cut_short
from bot.git.merge import AutoMerge, auto_merges, base_tree, merge_bases, with_base
from bot.git.objects import ObjectReader, write_tree
from bot.git.repo import GitError, Repo
from bot.git.temp_repo import objects_only_repo
from bot.proof.blame import Blame
from bot.proof.classify.drafts import DraftFinding
from bot.proof.classify.hunks import text_drafts
from bot.proof.classify.whole_files import NEW_FILE_MODE, whole_file_drafts
from bot.proof.inputs import MergeTrees, SideChanges, count_changes, files_to_judge
from bot.proof.lazy import lazy
from bot.proof.model import (
    SIDES,
    Base,
    Counts,
    Finding,
    Proof,
    Restoration,
    Rules,
    Side,
    other_side,
)
from bot.proof.repair import compatible_repairs, write_repaired_tree
from bot.proof.subtrees import is_subtree_merge

SHALLOW = "The clone is shallow and lacks the merge base; `git fetch --unshallow` gets it."
NO_RULES = Rules()


def prove(
    repo: Repo,
    branch: str,
    main: str,
    result: str,
    rules: Rules = NO_RULES,
    *,
    base: Base | None = None,
    broken: bool = False,
) -> Proof:
    """Account in `result` for all that `branch` and `main` changed since their (merge) base.

    With `broken`, also search for code that is broken in the result and in neither parent.
    """
    with _analyse(repo, branch, main, result, rules, base) as analysis:
        return analysis.proof().plus(analysis.broken) if broken else analysis.proof()


def restore(
    repo: Repo,
    branch: str,
    main: str,
    result: str,
    rules: Rules = NO_RULES,
    only: Collection[str] | None = None,
    *,
    base: Base | None = None,
) -> Restoration:
    """Store the result's tree with its `dropped` findings put back, or `only` those keys."""
    with _analyse(repo, branch, main, result, rules, base) as analysis:
        return analysis.restore(repo, only)


@dataclass
class MergeAnalysis:
    """One merge, judged on first use. Its findings, counts and repairs share that work."""

    scratch: Repo  # A temporary repository that reads the real one's objects.
    objects: ObjectReader
    differ: Differ
    parents: Mapping[Side, str]
    bases: Sequence[str] | None  # None if they were not looked up ahead.
    auto: AutoMerge  # Git's own merge of the parents.
    result: str  # A tree.
    rules: Rules
    base: Base | None = None  # If given, `bases` holds one made-up commit with its files.
    # By merge bases. To merge dozens of them takes seconds, so a `Prover` shares these.
    base_trees: dict[object, str] = field(default_factory=dict)
    is_swept: bool = False  # One of very many: `broken` parses only where the patches give cause.

    @lazy
    def drafts(self) -> list[DraftFinding]:
        if self.auto.cleanly_gives(self.result) or self._is_subtree_merge():
            return []
        resolver_changes = self.differ.changed_files(self.auto.tree, self.result)
        files = [
            file
            for file in files_to_judge(self._trees, self._sides, self.auto, resolver_changes)
            if not all(_matches(self.rules.ignore, name) for name in file.names)
        ]
        found = [draft for file in files for draft in whole_file_drafts(file)]
        found += text_drafts(self._trees, files, self._sides)
        drafts = _demote_unworkable(self._trees, list(self._apply_rules(found)))
        return sorted(drafts, key=lambda draft: (draft.path, draft.line, draft.patch))

    @lazy
    def broken(self) -> Proof:
        """What is broken in the result and in neither parent. Nothing else loads a parser."""
        from bot.proof.broken.search import find_broken

        return find_broken(self)

    def findings(self) -> tuple[Finding, ...]:
        return tuple(map(self.finding, self.drafts))

    def proof(self) -> Proof:
        """The findings and the counts. Counting reads every file that a side changed."""
        lost = Counter((draft.side, draft.verdict) for draft in self.drafts)
        counts, judged = {}, {name for draft in self.drafts for name in draft.file.names}
        for side, changes in self._sides.items():
            total = count_changes(filter(self._is_counted, changes.to_count(judged)))
            total += sum((one.side, one.identity) == (side, NEW_FILE_MODE) for one in self.drafts)
            dropped, contested = lost[side, "dropped"], lost[side, "contested"]
            counts[side] = Counts(total - dropped - contested, dropped, contested)
        return Proof(counts, self.findings())

    def restore(self, repo: Repo, only: Collection[str] | None = None) -> Restoration:
        """Put dropped changes back. The new tree is the only thing that `repo` gains."""
        chosen = [one for one in self.drafts if one.repair and (only is None or one.key in only)]
        if not chosen:
            return Restoration(self.result, ())
        repairs = compatible_repairs(
            self._trees, {draft.repair for draft in chosen if draft.repair}
        )
        restored = tuple(self.finding(draft) for draft in chosen if draft.repair in repairs)
        return Restoration(write_repaired_tree(repo, self._trees, repairs), restored)

    @lazy
    def _trees(self) -> MergeTrees:
        pair, bases = (self.parents["branch"], self.parents["main"]), self.bases
        if bases is None:
            [bases] = merge_bases(self.scratch, [pair])
        if (key := tuple(bases)) not in self.base_trees:
            self.base_trees[key] = base_tree(self.scratch, self.objects, bases)
        return MergeTrees(self.objects, self.base_trees[key], self.result)

    @lazy
    def _sides(self) -> dict[Side, SideChanges]:
        return {
            side: SideChanges(self.objects, self.differ, self._trees.base, parent.tree)
            for side in SIDES
            for parent in [read_commit(self.objects, self.parents[side])]
        }

    def _is_subtree_merge(self) -> bool:
        trees = [side.tree for side in self._sides.values()]
        return any(
            is_subtree_merge(self.scratch, self.objects, self._trees.base, *order, self.result)
            for order in ((trees[0], trees[1]), (trees[1], trees[0]))
        )

    def is_left_out(self, path: str) -> bool:
        """Whether the rules ignore the path or call it generated."""
        return _matches(self.rules.ignore, path) or _matches(self.rules.generated, path)

    def _is_counted(self, change: FileChange) -> bool:
        patterns = (self.rules.ignore, self.rules.generated)
        return not any(_matches(p, change.path) and _matches(p, change.old_path) for p in patterns)

    def _apply_rules(self, drafts: Iterable[DraftFinding]) -> Iterator[DraftFinding]:
        """Keep repairs out of generated and ignored files; group a generated file's findings."""
        generated, off_limits = [], self.rules.generated + self.rules.ignore
        for draft in drafts:
            if draft.verdict == "markers":
                yield draft
            elif _matches(self.rules.generated, draft.path):
                generated.append(draft)
            elif draft.repair and _matches(off_limits, draft.repair.path):
                reason = f"It belongs in {draft.repair.path}, which the config keeps from repairs."
                yield replace(draft, verdict="contested", repair=None, reason=reason)
            else:
                yield draft
        generated.sort(key=lambda draft: (draft.file.origin, draft.side or ""))
        for (_, side), group in groupby(generated, lambda draft: (draft.file.origin, draft.side)):
            first, *rest = group
            lacks = "lacks changes of this side's" if side else "has lines that neither side wrote"
            reason = f"This generated file {lacks}; generate it again if in doubt."
            patch = "".join(draft.patch for draft in (first, *rest))
            identity = ("generated",)
            yield DraftFinding(
                first.file, side, "generated", identity, first.path, 0, patch, reason
            )

    def finding(self, draft: DraftFinding) -> Finding:
        commits: tuple[str, ...] = ()
        other_commits: tuple[str, ...] = ()
        if draft.side:
            names, blame = draft.file.names, self._blames[self._history_of(draft.side, draft)]
            kind = draft.identity[0]
            commits = (
                blame.of_hunks(names, [draft.hunk]) if draft.hunk else blame.of_file(names, kind)
            )
            if draft.other_patch:
                other = self._blames[self._history_of(other_side(draft.side), draft)]
                other_commits = other.of_hunks(names, draft.counterparts)
        return Finding(
            key=draft.key,
            side=draft.side,
            verdict=draft.verdict,
            path=draft.path,
            line=draft.line + 1,
            patch=draft.patch,
            reason=draft.reason,
            commits=commits,
            other_patch=draft.other_patch,
            other_commits=other_commits,
            moved_to=draft.moved_to,
            rank=draft.contested_rank,
        )

    def has_author(self, draft: DraftFinding) -> bool:
        """Whether a commit made the change. From a given base, a side may only lack the base's."""
        assert draft.side
        blame, names = self._blames[self._history_of(draft.side, draft)], draft.file.names
        return blame.has_author(names, draft.hunk) if draft.hunk else bool(blame.of_file(names))

    def _history_of(self, side: Side, draft: DraftFinding) -> tuple[str, str]:
        """The tip and the hidden end of the commits that may have made a side's change."""
        if not self.base:
            return self.parents[side], self.parents[other_side(side)]
        return self.parents[side], self.base.files.get(draft.file.origin, self.base.commit)

    @lazy
    def _blames(self) -> dict[tuple[str, str], Blame]:
        paths: dict[tuple[str, str], set[str]] = defaultdict(set)
        for draft in self.drafts:
            for side in SIDES:
                if draft.side == side or (draft.side and draft.other_patch):
                    paths[self._history_of(side, draft)] |= draft.file.names
        return {
            history: Blame(self.differ, changes_by_commit(self.scratch, *history, names))
            for history, names in paths.items()
        }


@dataclass
class Prover:
    """Makes analyses that share their git processes, and git's merge of the same parents."""

    scratch: Repo
    objects: ObjectReader
    differ: Differ
    rules: Rules
    _merged: dict[object, AutoMerge] = field(default_factory=dict)
    _bases: dict[object, Sequence[str]] = field(default_factory=dict)
    _base_trees: dict[object, str] = field(default_factory=dict)

    def merge_ahead(self, merges: Sequence[StoredCommit], all_bases: bool = False) -> None:
        """Have git redo many merges at once, for `analyse` to use with the parents in any order.

        Most merges are just as git makes them. Only their counts need a base, hence `all_bases`.
        """
        pairs = [(merge.parents[0], merge.parents[1]) for merge in merges]
        autos = auto_merges(self.scratch, pairs)
        self._merged |= zip(map(frozenset, pairs), autos, strict=True)
        wanted = [
            pair
            for pair, auto, merge in zip(pairs, autos, merges, strict=True)
            if all_bases or not auto.cleanly_gives(merge.tree)
        ]
        self._bases |= zip(map(frozenset, wanted), merge_bases(self.scratch, wanted), strict=True)

    def analyse(self, branch: str, main: str, tree: str, base: Base | None = None) -> MergeAnalysis:
        """All are full ids."""
        pair = (branch, main)
        key = (pair, base.commit, *base.files.items()) if base else frozenset(pair)
        if key not in self._merged:
            if base:
                self._bases[key], self._merged[key] = self._merge_from(base, branch, main)
            elif is_cut_short(self.scratch, branch, main):
                raise GitError(SHALLOW)
            else:
                [self._merged[key]] = auto_merges(self.scratch, [pair])
                [self._bases[key]] = merge_bases(self.scratch, [pair])
        parents: dict[Side, str] = {"branch": branch, "main": main}
        shared = (self.scratch, self.objects, self.differ)
        bases, auto = self._bases.get(key), self._merged[key]
        return MergeAnalysis(
            *shared, parents, bases, auto, tree, self.rules, base, self._base_trees
        )

    def tree_of(self, commit: str) -> str:
        return read_commit(self.objects, commit).tree

    def _merge_from(self, base: Base, branch: str, main: str) -> tuple[Sequence[str], AutoMerge]:
        tree = self.tree_of(base.commit)
        if base.files:
            older = {p: self.objects.file(self.tree_of(c), p) for p, c in base.files.items()}
            tree = write_tree(self.scratch, self.objects, tree, older)
        root, pair = with_base(self.scratch, tree, self.tree_of(branch), self.tree_of(main))
        [auto] = auto_merges(self.scratch, [pair])
        return [root], auto


@contextmanager
def open_prover(repo: Repo, rules: Rules) -> Iterator[Prover]:
    with (
        objects_only_repo(repo) as scratch,
        ObjectReader(scratch) as objects,
        Differ(scratch) as differ,
    ):
        yield Prover(scratch, objects, differ, rules)


@contextmanager
def _analyse(
    repo: Repo, branch: str, main: str, result: str, rules: Rules, base: Base | None
) -> Iterator[MergeAnalysis]:
    with open_prover(repo, rules) as prover:
        branch, main = resolve_or_raise(repo, branch), resolve_or_raise(repo, main)
        if base:
            files = {path: resolve_or_raise(repo, older) for path, older in base.files.items()}
            base = Base(resolve_or_raise(repo, base.commit), files)
        yield prover.analyse(branch, main, resolve_or_raise(repo, result, "tree"), base)


def resolve_or_raise(repo: Repo, revision: str, kind: str = "commit") -> str:
    """The id that `revision` names. Raises `GitError` if there is none."""
    found = resolve(repo, revision, kind)
    if found is None:
        raise GitError(f"{revision} names no {kind} in this repository")
    return found


def _demote_unworkable(
    trees: MergeTrees, drafts: Collection[DraftFinding]
) -> Iterator[DraftFinding]:
    """Make a draft `contested` if its repair clashes with another or with the result's files."""
    repairs = compatible_repairs(trees, {draft.repair for draft in drafts if draft.repair})
    for draft in drafts:
        if draft.repair and draft.repair not in repairs:
            reason = "The change is missing, and something else now stands in its way."
            yield replace(draft, verdict="contested", repair=None, reason=reason)
        else:
            yield draft


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _compiled(patterns).match_file(path)


@cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
