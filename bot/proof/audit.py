"""Prove merge commits, a few or a whole history's, in batches on every core."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from bot.git.borrowed import borrowing
from bot.git.commits import is_ancestor, write_commit
from bot.git.history import StoredCommit, folded_commits, is_cut_short, is_partial, read_commit
from bot.git.merges import AutoMerge, auto_merges
from bot.git.objects import ObjectReader
from bot.git.repo import GitError, Repo
from bot.proof.case import Case
from bot.proof.merge import NO_RULES, SHALLOW, require
from bot.proof.model import CommitSummary, MergeAudit, Proof, Rules, Side, Skipped

_LARGEST_BATCH = 48  # Git keeps every object that it parses, so its memory grows with a batch.
_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PARTIAL = "The clone is partial and lacks objects that this merge needs; clone without `--filter`."


def audit_merges(
    repo: Repo,
    commits: Sequence[str],
    rules: Rules = NO_RULES,
    *,
    main: str | None = None,
    repair: bool = False,
    findings_only: bool = False,
) -> Iterator[MergeAudit | Skipped]:
    """Yield one answer for each commit, in order.

    The second parent is main's, unless `main` descends from the first alone. With `findings_only`
    a merge without findings gets no counts and no folded commits, which saves most of the work.
    """
    ids = [commit if _FULL_ID.fullmatch(commit) else require(repo, commit) for commit in commits]
    auditor = _Auditor(repo, rules, main and require(repo, main), repair, findings_only)
    cores = os.cpu_count() or 1
    size = min(_LARGEST_BATCH, len(ids) // (4 * cores) + 1)
    pending: deque[Future[list[MergeAudit | Skipped]]] = deque()
    pool = ThreadPoolExecutor(cores)
    try:
        for start in range(0, len(ids), size):
            pending.append(pool.submit(auditor.audit, ids[start : start + size]))
            if len(pending) > 4 * cores:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class _Auditor:
    repo: Repo
    rules: Rules
    main: str | None
    repair: bool
    findings_only: bool

    def audit(self, commits: Sequence[str]) -> list[MergeAudit | Skipped]:
        with borrowing(self.repo) as scratch:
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
        with ObjectReader(scratch) as objects:
            stored = [read_commit(objects, commit) for commit in commits]
            answers: dict[str, MergeAudit | Skipped] = {
                merge.commit: Skipped(merge.commit, reason)
                for merge in stored
                if (reason := _obstacle(scratch, merge))
            }
            merges = [merge for merge in stored if merge.commit not in answers]
            autos = auto_merges(scratch, [(m.parents[0], m.parents[1]) for m in merges])
            for merge, auto in zip(merges, autos, strict=True):
                answers[merge.commit] = self._audit_merge(scratch, objects, merge, auto)
        return [answers[commit] for commit in commits]

    def _audit_merge(
        self, scratch: Repo, objects: ObjectReader, merge: StoredCommit, auto: AutoMerge
    ) -> MergeAudit:
        parents = self._sides(scratch, *merge.parents)
        branch, main = parents["branch"], parents["main"]
        case = Case(scratch, objects, parents, auto, merge.tree, self.rules)
        if self.findings_only and not case.claims:
            return MergeAudit(merge.commit, merge.subject, branch, main, Proof())
        folded = tuple(CommitSummary(*row) for row in folded_commits(scratch, branch, main))
        repair = self._write_repair(case, merge.commit) if self.repair else None
        return MergeAudit(merge.commit, merge.subject, branch, main, case.proof(), folded, repair)

    def _sides(self, scratch: Repo, first: str, second: str) -> dict[Side, str]:
        main = self.main
        if main and is_ancestor(scratch, first, main) and not is_ancestor(scratch, second, main):
            return {"branch": second, "main": first}
        return {"branch": first, "main": second}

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
