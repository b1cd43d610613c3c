"""Find the commits of a pull request that revert one of its merges.

Git still counts the merged commits as merged, so landing the pull request takes their changes off
the base.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from bot.git.commits import is_ancestor, resolve
from bot.git.diff import paths_touched
from bot.git.history import LogEntry
from bot.git.patches import HunkText, edits_between
from bot.proof.commits.messages import own_words
from bot.proof.merge import Prover
from bot.proof.model import MergeAudit
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import JudgedMerge

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)


def find_reverts(
    history: PullRequestHistory, prover: Prover, merges: Sequence[MergeAudit]
) -> Iterator[JudgedMerge]:
    """Commits that say that they revert a merge, or exactly undo most of its hunks."""
    repo = history.repo
    merged_paths = paths_touched(repo, {merge.commit: merge.branch for merge in merges})
    naming = defaultdict(list)
    for entry in history.entries.values():
        for named in _REVERTS.findall(entry.message) if len(entry.parents) == 1 else ():
            naming[named[:7]].append((named, entry))

    @cache
    def edits(old: str, new: str) -> Counter[HunkText]:
        return Counter(edits_between(repo, old, new))

    def undoes(entry: LogEntry, merge: MergeAudit) -> bool:
        paths = merged_paths[merge.commit]
        if 2 * len(paths & history.touched[entry.commit]) <= len(paths):
            return False
        merged, made = edits(merge.branch, merge.commit), edits(entry.parents[0], entry.commit)
        undone = sum(min(count, made[edit.inverse]) for edit, count in merged.items())
        return 2 * undone > merged.total() and not _reverts_by_name(history, entry)

    for merge in merges:
        found = [one for named, one in naming[merge.commit[:7]] if merge.commit.startswith(named)]
        # A commit that touches most of the paths touches one of any half: take the quietest.
        paths = sorted(merged_paths[merge.commit], key=history.times_touched)
        later = history.touching(paths[: (len(paths) + 1) // 2], merge.commit)
        found += [entry for entry in later if entry not in found and undoes(entry, merge)]
        for entry in found:
            if is_ancestor(prover.scratch, merge.commit, entry.commit):
                revert = _judge(history, prover, entry, merge)
                if revert.audit.proof.findings:
                    yield revert


def _reverts_by_name(history: PullRequestHistory, entry: LogEntry) -> bool:
    """To revert a commit of the base is deliberate, even if the merge brought nothing else."""
    return any(
        resolve(history.repo, commit) and is_ancestor(history.repo, commit, history.base)
        for commit in _REVERTS.findall(own_words(entry.message))
    )


def _judge(
    history: PullRequestHistory, prover: Prover, entry: LogEntry, merge: MergeAudit
) -> JudgedMerge:
    """Judge the revert as the merge's result, keeping only main's changes that it newly lost."""
    before, after = (
        prover.analyse(merge.branch, merge.main, prover.tree_of(result))
        for result in (entry.parents[0], entry.commit)
    )
    lost_already = {draft.key for draft in before.drafts}
    proof = after.proof()
    lost = [
        finding
        for finding in proof.failures
        if finding.side == "main"
        and finding.key not in lost_already
        # From a merge of another topic branch, only changes that came from the base count.
        and (merge.main not in history.entries or set(finding.commits) - history.entries.keys())
    ]
    proof = replace(proof, counts={"main": proof.counts["main"]}).only(lost)
    audit = replace(merge, commit=entry.commit, subject=entry.subject, proof=proof)
    return JudgedMerge(audit, kind="revert")
