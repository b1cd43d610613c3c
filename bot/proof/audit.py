"""Prove merge commits, a few or a whole history's, in batches on every core."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Literal

from bot.git.borrowed import borrowing, index_history
from bot.git.changes import Differ
from bot.git.commits import is_ancestor, write_commit
from bot.git.history import (
    StoredCommit,
    first_parents,
    folded_commits,
    is_cut_short,
    is_partial,
    read_commit,
)
from bot.git.merges import auto_merges, merge_bases
from bot.git.objects import ObjectReader
from bot.git.repo import GitError, Repo
from bot.proof.batches import in_batches
from bot.proof.case import Case
from bot.proof.merge import NO_RULES, SHALLOW, require
from bot.proof.model import CommitSummary, MergeAudit, Proof, Rules, Side, Skipped

Described = Literal["all", "with findings", "none"]

_LONG_SWEEP = 200  # Merges. From here on, a commit graph and worker processes pay for themselves.
_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PARTIAL = "The clone is partial and lacks objects that this merge needs; clone without `--filter`."


def audit_merges(
    repo: Repo,
    commits: Sequence[str],
    rules: Rules = NO_RULES,
    *,
    main: str | None = None,
    repair: bool = False,
    describes: Described = "all",
    may_fork: bool = False,
) -> Iterator[MergeAudit | Skipped]:
    """Yield one answer for each commit, in order.

    The second parent is main's, unless `main` stood at the first or descends from it alone.
    `describes` says which merges get their counts and folded commits, which cost more than the
    verdicts do. Only a caller without threads of its own should set `may_fork`.
    """
    ids = [commit if _FULL_ID.fullmatch(commit) else require(repo, commit) for commit in commits]
    is_long = len(ids) >= _LONG_SWEEP
    with borrowing(repo) as shared:
        if is_long:
            index_history(shared, ids)
        tip = main and require(repo, main)
        trunk = first_parents(shared, tip) if tip else frozenset()
        auditor = _Auditor(repo, shared, rules, tip, trunk, repair, describes)
        yield from in_batches(auditor.audit, ids, in_processes=may_fork and is_long)


@dataclass(frozen=True)
class _Auditor:
    repo: Repo
    shared: Repo  # Borrows from `repo`, and lends to each batch.
    rules: Rules
    main: str | None
    trunk: frozenset[str]  # Where `main` itself has stood.
    repair: bool
    describes: Described

    def audit(self, commits: Sequence[str]) -> list[MergeAudit | Skipped]:
        with borrowing(self.shared) as scratch:
            return self._isolating_failures(scratch, commits)

    def _isolating_failures(
        self, scratch: Repo, commits: Sequence[str]
    ) -> list[MergeAudit | Skipped]:
        """One missing object ends a whole batch's git process, so then each merge goes alone."""
        try:
            return self._audit_batch(scratch, commits)
        except GitError as error:
            if len(commits) > 1:
                return [a for c in commits for a in self._isolating_failures(scratch, [c])]
            cause = _PARTIAL if is_partial(self.repo) else f"Git could not read it ({error})."
            return [Skipped(commits[0], cause)]

    def _audit_batch(self, scratch: Repo, commits: Sequence[str]) -> list[MergeAudit | Skipped]:
        with ObjectReader(scratch) as objects, Differ(scratch) as differ:
            stored = [read_commit(objects, commit) for commit in commits]
            answers: dict[str, MergeAudit | Skipped] = {
                merge.commit: Skipped(merge.commit, reason)
                for merge in stored
                if (reason := _obstacle(scratch, merge))
            }
            merges = [merge for merge in stored if merge.commit not in answers]
            pairs = [(merge.parents[0], merge.parents[1]) for merge in merges]
            known = zip(merge_bases(scratch, pairs), auto_merges(scratch, pairs), strict=True)
            for merge, (bases, auto) in zip(merges, known, strict=True):
                parents = self._sides(scratch, *merge.parents)
                case = Case(scratch, objects, differ, parents, bases, auto, merge.tree, self.rules)
                answers[merge.commit] = self._audit_merge(merge, case)
        return [answers[commit] for commit in commits]

    def _audit_merge(self, merge: StoredCommit, case: Case) -> MergeAudit:
        branch, main = case.parents["branch"], case.parents["main"]
        if self.describes == "all" or (self.describes == "with findings" and case.claims):
            proof = case.proof()
            folded = tuple(starmap(CommitSummary, folded_commits(case.scratch, branch, main)))
        else:
            proof, folded = Proof(findings=case.findings()), ()
        repair = self._write_repair(case, merge.commit) if self.repair else None
        return MergeAudit(merge.commit, merge.subject, branch, main, proof, folded, repair)

    def _sides(self, scratch: Repo, first: str, second: str) -> dict[Side, str]:
        if self._main_comes_first(scratch, first, second):
            return {"branch": second, "main": first}
        return {"branch": first, "main": second}

    def _main_comes_first(self, scratch: Repo, first: str, second: str) -> bool:
        if not self.main or second in self.trunk:
            return False
        return first in self.trunk or (
            is_ancestor(scratch, first, self.main) and not is_ancestor(scratch, second, self.main)
        )

    def _write_repair(self, case: Case, commit: str) -> str | None:
        restoration = case.restore(self.repo)
        if not restoration.restored:
            return None
        # Ids only: a path or a subject could close an issue, mention someone or skip CI.
        summary = f"- {len(restoration.restored)} from merge {commit}"
        message = f"Restore dropped changes\n\n{summary}\n\nNo gate ran on this commit.\n"
        return write_commit(self.repo, restoration.tree, [commit], message)


def _obstacle(scratch: Repo, commit: StoredCommit) -> str | None:
    if len(commit.parents) < 2:
        return "It is not a merge."
    if len(commit.parents) > 2:
        return f"It is an octopus merge of {len(commit.parents)} parents; the proof takes two."
    return SHALLOW if is_cut_short(scratch, *commit.parents) else None
