"""Prove merges and ordinary commits, from a few to a whole history's.

`audit_merges` works out which parent is main's, skips what can't be judged, and can write a repair
commit for each. The commits of one batch share their git processes, and `in_batches` spreads
the batches over every core.
"""

import gc
import os
import re
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import starmap
from multiprocessing import parent_process
from typing import Literal, TypeVar

from bot.git.branches import trunk_tips
from bot.git.commits import StoredCommit, is_ancestor, read_commit
from bot.git.history import (
    first_parents,
    folded_commits,
    is_cut_short,
    is_partial,
    is_shallow,
    write_commit_graph,
)
from bot.git.repo import GitError, Repo
from bot.git.temp_repo import objects_only_repo
from bot.proof.commits.judge import SHALLOW_COMMIT, CommitJudge
from bot.proof.commits.stale import NotChecked
from bot.proof.inputs import count_changes
from bot.proof.merge import NO_RULES, SHALLOW, MergeAnalysis, Prover, open_prover, resolve_or_raise
from bot.proof.model import (
    Base,
    CommitSummary,
    Counts,
    Finding,
    MergeAudit,
    Proof,
    Rules,
    Side,
    Skipped,
)
from bot.proof.repair import write_repair_commit

Described = Literal["all", "with findings", "none"]

LONG_HISTORY = 200  # Commits. From here on, a commit graph and worker processes pay for themselves.
_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PARTIAL = "The clone is partial and lacks objects that this merge needs; clone without `--filter`."
_LARGEST_BATCH = 128  # Git keeps every object that it parses, so its memory grows with a batch.
_LARGEST_ORDINARY_BATCH = 512  # Each batch also reads the steps before its oldest commit.
_BATCHES_AHEAD = 8  # For each core. One slow batch must not leave the other cores idle.

_Answer = TypeVar("_Answer")


def audit_merges(
    repo: Repo,
    commits: Sequence[str],
    rules: Rules = NO_RULES,
    *,
    main: str | None = None,
    repair: bool = False,
    describes: Described = "all",
    may_fork: bool = False,
    ordinary: bool = False,
    broken: bool = False,
) -> Iterator[MergeAudit | Skipped]:
    """Yield one answer for each commit, in order.

    The second parent is main's, unless only the first is in `main`'s first-parent history or,
    failing that, is its ancestor. A commit that is no merge is skipped, unless `ordinary` is set.
    `describes` says which merges get their counts and folded commits, which cost more than the
    verdicts do. Only a caller without threads of its own should set `may_fork`. With `broken`,
    merges are also searched for broken code.
    """
    ids = [
        commit if _FULL_ID.fullmatch(commit) else resolve_or_raise(repo, commit)
        for commit in commits
    ]
    is_long = len(ids) >= LONG_HISTORY
    with objects_only_repo(repo) as shared:
        if is_long:
            write_commit_graph(shared, ids)
        tip = main and resolve_or_raise(repo, main)
        tips = [tip] if tip else trunk_tips(repo) if ordinary else []
        trunk = first_parents(shared, *tips) if tips else frozenset()
        options = (repair, describes, ordinary, broken, is_long)
        auditor = _Auditor(repo, shared, rules, tip, trunk, *options, is_shallow(repo))
        largest = _LARGEST_ORDINARY_BATCH if ordinary else _LARGEST_BATCH
        yield from in_batches(
            auditor.audit, ids, in_processes=may_fork and is_long, largest=largest
        )


@dataclass(frozen=True)
class _Auditor:
    repo: Repo
    shared: Repo  # Reads `repo`'s objects, and holds the commit graph that every batch uses.
    rules: Rules
    main: str | None
    trunk: frozenset[str]  # The first-parent history of `main`, or of what is likely to be it.
    repair: bool
    describes: Described
    ordinary: bool
    broken: bool
    is_long: bool
    is_shallow: bool

    def audit(self, commits: Sequence[str]) -> list[MergeAudit | Skipped]:
        """One missing object ends the batch's git process, so then retry each half alone."""
        try:
            with open_prover(self.shared, self.rules) as prover:
                return self._audit_batch(prover, commits)
        except GitError as error:
            if half := len(commits) // 2:
                return self.audit(commits[:half]) + self.audit(commits[half:])
            cause = _PARTIAL if is_partial(self.repo) else f"Git could not read it ({error})."
            return [Skipped(commits[0], cause)]

    def _audit_batch(self, prover: Prover, commits: Sequence[str]) -> list[MergeAudit | Skipped]:
        stored = [read_commit(prover.objects, commit) for commit in commits]
        judge = CommitJudge(prover, [one for one in stored if len(one.parents) == 1])
        reasons = {one.commit: self._why_not_judged(prover, judge, one) for one in stored}
        merges = [one for one in stored if len(one.parents) > 1 and not reasons[one.commit]]
        prover.merge_ahead(merges, all_bases=self.describes == "all")
        answers: list[MergeAudit | Skipped] = []
        for commit in stored:
            if reason := reasons[commit.commit]:
                answers.append(Skipped(commit.commit, reason))
            elif len(commit.parents) > 1:
                answers.append(self._audit_merge(prover, commit))
            else:
                try:
                    answers.append(self._audit_commit(prover, judge, commit))
                except NotChecked as error:
                    answers.append(Skipped(commit.commit, str(error)))
        return answers

    def _why_not_judged(
        self, prover: Prover, judge: CommitJudge, commit: StoredCommit
    ) -> str | None:
        if len(commit.parents) > 2:
            return f"It is an octopus merge of {len(commit.parents)} parents; the proof takes two."
        if len(commit.parents) < 2 and not self.ordinary:
            return "It is not a merge."
        if not self.is_shallow:
            return None
        if len(commit.parents) == 2:
            return SHALLOW if is_cut_short(prover.scratch, *commit.parents) else None
        return SHALLOW_COMMIT if judge.is_cut_short(commit) else None

    def _audit_merge(self, prover: Prover, merge: StoredCommit) -> MergeAudit:
        parents = self._sides(prover.scratch, *merge.parents)
        branch, main = parents["branch"], parents["main"]
        analysis = prover.analyse(branch, main, merge.tree)
        analysis.is_swept = self.is_long
        # `self.broken` is the option. To read `analysis.broken` runs the search.
        broken = analysis.broken if self.broken else Proof()
        if self._is_described(analysis.drafts or broken.findings):
            proof = analysis.proof()
            folded = tuple(starmap(CommitSummary, folded_commits(prover.scratch, branch, main)))
        else:
            proof, folded = Proof(findings=analysis.findings()), ()
        proof = proof.plus(broken)
        repair = self._write_repair(analysis, proof.findings, "merge", merge.commit)
        return MergeAudit(merge.commit, merge.subject, branch, main, proof, folded, repair)

    def _audit_commit(self, prover: Prover, judge: CommitJudge, commit: StoredCommit) -> MergeAudit:
        def is_own(earlier: StoredCommit) -> bool:
            is_unmerged = bool(self.trunk) and earlier.commit not in self.trunk
            return is_unmerged and len(earlier.parents) == 1 and earlier.author == commit.author

        parent = next(iter(commit.parents), commit.commit)
        if not (judged := judge.judge(commit, is_own)):
            proof = Proof()
            if self.describes == "all":
                changes = prover.differ.changed_files(prover.tree_of(parent), commit.tree)
                proof = Proof(
                    {"branch": Counts(count_changes(prover.differ.with_patches(changes)))}
                )
            return MergeAudit(
                commit.commit, commit.subject, commit.commit, parent, proof, base=Base(parent)
            )
        analysis, findings = judged.analysis, judged.findings
        proof = (analysis.proof() if self._is_described(findings) else Proof()).only(findings)
        repair = self._write_repair(analysis, findings, "commit", commit.commit)
        branch = analysis.parents["branch"]
        return MergeAudit(
            commit.commit,
            commit.subject,
            branch,
            parent,
            proof,
            judged.undone,
            repair,
            analysis.base,
        )

    def _is_described(self, findings: Sequence[object]) -> bool:
        return self.describes == "all" or (self.describes == "with findings" and bool(findings))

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

    def _write_repair(
        self, analysis: MergeAnalysis, findings: Sequence[Finding], kind: str, commit: str
    ) -> str | None:
        if not self.repair:
            return None
        dropped = {finding.key for finding in findings if finding.verdict == "dropped"}
        restoration = analysis.restore(self.repo, dropped)
        if not restoration.restored:
            return None
        source = (len(restoration.restored), kind, commit)
        return write_repair_commit(self.repo, restoration.tree, commit, [source])


def in_batches(
    work: Callable[[Sequence[str]], list[_Answer]],
    items: Sequence[str],
    *,
    in_processes: bool,
    largest: int = _LARGEST_BATCH,
) -> Iterator[_Answer]:
    """Run `work` on batches of `items` in parallel, and yield its answers in order."""
    cores = _usable_cores()
    size = min(largest, len(items) // (4 * cores) + 1)
    pending: deque[Future[list[_Answer]]] = deque()
    pool: Executor = (
        ProcessPoolExecutor(cores, initializer=_start_worker)
        if in_processes
        else ThreadPoolExecutor(cores)
    )
    try:
        for start in range(0, len(items), size):
            pending.append(pool.submit(work, items[start : start + size]))
            if len(pending) > _BATCHES_AHEAD * cores:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and don't outlive it even if it is killed."""

    def wait_and_exit() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)  # A worker makes many small objects, and few cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
