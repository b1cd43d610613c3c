"""Find where a pull request may have lost a change: in its commits, and in its force-pushes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.git.history import shallow_ends
from bot.git.repo import GitError
from bot.proof.audit import Described, audit_merges
from bot.proof.commits.judge import with_shared_evidence
from bot.proof.merge import Prover
from bot.proof.model import MergeAudit, Skipped
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import SHALLOW_END, JudgedMerge
from bot.proof.pull_request.rebases import judge_rebase
from bot.proof.pull_request.reverts import find_reverts


def find_losses(
    history: PullRequestHistory, prover: Prover, describes: Described, broken: bool = False
) -> Iterator[JudgedMerge | Skipped]:
    """Each merge, revert and rebase, and each ordinary commit with findings, as it was made."""
    for commit in shallow_ends(history.repo, [history.head, f"^{history.base}"]):
        yield Skipped(commit, SHALLOW_END)

    def audit(commits: Sequence[str], detail: Described) -> list[MergeAudit | Skipped]:
        repo, rules, base = history.repo, prover.rules, history.base
        return list(
            audit_merges(
                repo, commits, rules, main=base, describes=detail, ordinary=True, broken=broken
            )
        )

    entries = history.entries
    merges = audit([commit for commit in entries if len(entries[commit].parents) > 1], describes)
    for one in merges:
        yield one if isinstance(one, Skipped) else JudgedMerge(one, of_base=one.main not in entries)
    reverts = list(find_reverts(history, prover, _audited(merges)))
    rebases = list(_rebases(history, prover, broken))
    yield from (*reverts, *rebases)

    reverting = {one.audit.commit for one in reverts}
    ordinary = [c for c in entries if len(entries[c].parents) == 1 and c not in reverting]
    commits = audit(ordinary, "none" if describes == "none" else "with findings")
    yield from (one for one in commits if isinstance(one, Skipped))
    judged_rebases = [one for one in rebases if isinstance(one, JudgedMerge)]
    yield from _beyond(with_shared_evidence(_audited(commits)), judged_rebases)


def _audited(answers: Iterable[MergeAudit | Skipped]) -> list[MergeAudit]:
    return [one for one in answers if isinstance(one, MergeAudit)]


def _rebases(
    history: PullRequestHistory, prover: Prover, broken: bool
) -> Iterator[JudgedMerge | Skipped]:
    for push in history.unavailable:
        yield Skipped(push.before, "The old head can't be had, so the rebase was not checked.")
    for push in history.force_pushes:
        try:
            yield judge_rebase(history, prover, push, broken)
        except GitError as error:
            yield Skipped(push.before, f"The rebase was not checked: {error}")


def _beyond(commits: Iterable[MergeAudit], rebases: Iterable[JudgedMerge]) -> Iterator[JudgedMerge]:
    """What ordinary commits lost, less what a force-push shows with its base known."""
    known: dict[str, set[str]] = defaultdict(set)
    for rebase in rebases:
        for finding in rebase.audit.proof.findings:
            if finding.side:
                known[finding.path].update(finding.commits)
    for audit in commits:
        findings = audit.proof.findings
        if new := [f for f in findings if not f.commits or not known[f.path] >= set(f.commits)]:
            yield JudgedMerge(replace(audit, proof=audit.proof.only(new)), kind="commit")
