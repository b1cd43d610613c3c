"""Find where a pull request may have lost a change: merges, reverts of them, and rebases."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.git.commits import is_ancestor, resolve
from bot.git.diff import paths_touched
from bot.git.history import LogEntry, common_ancestor, shallow_ends
from bot.git.patches import edits_between
from bot.git.repo import GitError
from bot.proof.audit import audit_merges
from bot.proof.merge import prove
from bot.proof.model import Counts, Finding, MergeAudit, Proof, Rules, Skipped
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import SHALLOW_END, JudgedMerge, Push

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)


def find_losses(history: PullRequestHistory, rules: Rules) -> Iterator[JudgedMerge | Skipped]:
    """Each merge, revert and rebase, with the findings that it had when it was made."""
    for commit in shallow_ends(history.repo, [history.head, f"^{history.base}"]):
        yield Skipped(commit, SHALLOW_END)
    commits = [entry.commit for entry in history.entries.values() if len(entry.parents) > 1]
    audits = list(audit_merges(history.repo, commits, rules, main=history.base))
    for audit in audits:
        if isinstance(audit, Skipped):
            yield audit
        else:
            yield JudgedMerge(audit, of_base=audit.main not in history.entries)
    yield from _reverts(history, [one for one in audits if isinstance(one, MergeAudit)], rules)
    for push in history.unavailable:
        yield Skipped(push.before, "The old head can't be had, so the rebase was not checked.")
    for push in history.force_pushes:
        try:
            yield _rebase(history, push, rules)
        except GitError as error:
            yield Skipped(push.before, f"The rebase was not checked: {error}")


def _reverts(
    history: PullRequestHistory, merges: Sequence[MergeAudit], rules: Rules
) -> Iterator[JudgedMerge]:
    merged_paths = paths_touched(history.repo, {merge.commit: merge.branch for merge in merges})
    for merge in merges:
        for entry in history.ordinary_commits_after(merge.commit):
            if _is_revert(history, entry, merge, merged_paths[merge.commit]):
                revert = _revert(history, entry, merge, rules)
                if revert.audit.proof.findings:
                    yield revert


def _is_revert(
    history: PullRequestHistory, entry: LogEntry, merge: MergeAudit, merged_paths: set[str]
) -> bool:
    """Whether the commit says that it reverts the merge, or exactly undoes most of its hunks."""
    repo = history.repo
    named = _REVERTS.findall(entry.message)
    if any(merge.commit.startswith(commit) for commit in named):
        return True
    if 2 * len(merged_paths & history.touched[entry.commit]) <= len(merged_paths):
        return False
    # Reverting a commit of main by name is deliberate, even if the merge brought nothing else.
    if any(resolve(repo, commit) and is_ancestor(repo, commit, history.base) for commit in named):
        return False
    merged = Counter(edits_between(repo, merge.branch, merge.commit))
    undone = Counter(edit.inverse for edit in edits_between(repo, entry.parents[0], entry.commit))
    return 2 * (merged & undone).total() > merged.total()


def _revert(
    history: PullRequestHistory, entry: LogEntry, merge: MergeAudit, rules: Rules
) -> JudgedMerge:
    """Judge the revert as the merge's result, keeping only main's changes that it newly lost."""
    before = prove(history.repo, merge.branch, merge.main, entry.parents[0], rules)
    after = prove(history.repo, merge.branch, merge.main, entry.commit, rules)
    lost_already = {finding.key for finding in before.failures}
    lost = [
        finding
        for finding in after.failures
        if finding.side == "main"
        and finding.key not in lost_already
        # From a merge of another topic branch, only changes that came from the base count.
        and (merge.main not in history.entries or set(finding.commits) - history.entries.keys())
    ]
    audit = replace(merge, commit=entry.commit, subject=entry.subject, proof=_only(after, lost))
    return JudgedMerge(audit, kind="revert")


def _rebase(history: PullRequestHistory, push: Push, rules: Rules) -> JudgedMerge:
    """The old head and the new base stand in for parents, and the new head for their merge."""
    new_base = common_ancestor(history.repo, history.base, push.after)
    if new_base is None:
        raise GitError("the new head shares no commit with the base.")
    proof = Proof()
    if not is_ancestor(history.repo, new_base, push.before):
        proof = prove(history.repo, push.before, new_base, push.after, rules)
    # A force-push may also rework the branch at will, so only an exact undoing of main is a loss.
    lost = [
        finding
        for finding in proof.findings
        if (finding.side, finding.verdict) in (("main", "dropped"), (None, "markers"))
    ]
    subject = f"Force-push from {push.before[:12]}"
    audit = MergeAudit(push.after, subject, push.before, new_base, _only(proof, lost))
    return JudgedMerge(audit, kind="rebase")


def _only(proof: Proof, findings: Sequence[Finding]) -> Proof:
    """The proof cut down to these findings, with counts for main alone."""
    verdicts = Counter(finding.verdict for finding in findings)
    present = proof.counts.get("main", Counts()).present
    counts = Counts(present, verdicts["dropped"], verdicts["contested"])
    return Proof({"main": counts}, tuple(findings))
