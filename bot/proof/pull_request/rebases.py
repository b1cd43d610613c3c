"""Judge a force-push: the old head and the new base are the parents, and the new head the result.

Its author may rework the branch at will, so a place with new lines in it is never a finding. Main's
change is dropped where it is exactly undone. The branch's own is a question where a rebase loses
things by accident: in a file that both changed, or with its whole commit, as `--skip` does.

Without a new base it is an amend, and only someone else's commits can be lost.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from bot.git.commits import StoredCommit, is_ancestor, read_commit
from bot.git.history import common_ancestor, walk
from bot.git.repo import GitError
from bot.proof.commits.messages import names_as_reverted
from bot.proof.merge import MergeAnalysis, Prover
from bot.proof.model import Finding, MergeAudit, Proof
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import LOSSES, JudgedMerge, Push
from bot.proof.replays import as_question, failures_not_rewritten


def judge_rebase(
    history: PullRequestHistory, prover: Prover, push: Push, broken: bool = False
) -> JudgedMerge:
    new_base = common_ancestor(history.repo, history.base, push.after)
    if new_base is None:
        raise GitError("the new head shares no commit with the base.")
    proof = Proof()
    if not is_ancestor(history.repo, new_base, push.before):
        analysis = prover.analyse(push.before, new_base, prover.tree_of(push.after))
        left_out = {one.commit for one in _left_out(prover, push, new_base)}
        pushed = _only_in(prover, push.after, new_base)
        lost = (one for one in _lost(analysis, left_out) if not _is_reverted(prover, one, pushed))
        proof = analysis.proof().only(lost)
        proof = proof.plus(analysis.broken) if broken else proof
    elif erased := _erased(history, prover, push, new_base):
        analysis = prover.analyse(push.before, new_base, prover.tree_of(push.after))
        proof = analysis.proof().only(_overwritten(analysis, erased, push.before == history.base))
    subject = f"Force-push from {push.before[:12]}"
    return JudgedMerge(MergeAudit(push.after, subject, push.before, new_base, proof), kind="rebase")


def _lost(analysis: MergeAnalysis, left_out: set[str]) -> Iterator[Finding]:
    amended = {draft.file for draft in analysis.drafts if draft.verdict == "foreign"}
    for draft in failures_not_rewritten(analysis.drafts):
        finding, file = analysis.finding(draft), draft.file
        if draft.side != "branch":
            yield finding
        elif finding.commits and left_out.issuperset(finding.commits):
            yield as_question(finding, "The rebase left it out, with its commit.")
        elif file.is_conflicted or ("main" in file.changes and file not in amended):
            yield as_question(finding, "The rebase left it out, in a file that both changed.")


def _is_reverted(prover: Prover, finding: Finding, pushed: Sequence[StoredCommit]) -> bool:
    """Whether the new head says that it reverts each commit behind the finding."""
    made = [read_commit(prover.objects, commit) for commit in finding.commits]
    return bool(made) and all(any(names_as_reverted(new, one) for new in pushed) for one in made)


def _erased(history: PullRequestHistory, prover: Prover, push: Push, new_base: str) -> set[str]:
    """The commits that are gone and were not the pusher's to remove: the base's, or others'."""
    if push.before == history.base:
        return {one.commit for one in _left_out(prover, push, new_base)}
    pushed = _only_in(prover, push.after, push.before) or [read_commit(prover.objects, push.after)]
    pushers = {one.committer for one in pushed}
    left_out = _left_out(prover, push, history.base)
    return {one.commit for one in left_out if one.author not in pushers}


def _overwritten(analysis: MergeAnalysis, erased: set[str], is_base: bool) -> Iterator[Finding]:
    reason = "The force-push erased the commit that made it."
    for finding in map(analysis.finding, analysis.drafts):
        if finding.verdict in LOSSES and finding.commits and erased.issuperset(finding.commits):
            yield replace(finding, reason=reason) if is_base else as_question(finding, reason)


def _only_in(prover: Prover, tip: str, *others: str) -> list[StoredCommit]:
    entries = walk(prover.scratch, [tip, *(f"^{other}" for other in others)])
    return [read_commit(prover.objects, one.commit) for one in entries if len(one.parents) == 1]


def _left_out(prover: Prover, push: Push, base: str) -> list[StoredCommit]:
    """The old head's commits that the new head has no copy of. A reworded copy keeps its date."""
    old = _only_in(prover, push.before, push.after, base)
    new = _only_in(prover, push.after, push.before, base)
    for mark in (("authored", "subject"), ("authored",), ("subject",)):
        identity = attrgetter("author", *mark)
        old, new = _unmatched(old, new, identity), _unmatched(new, old, identity)
    return old


def _unmatched(
    commits: Sequence[StoredCommit],
    others: Sequence[StoredCommit],
    identity: Callable[[StoredCommit], object],
) -> list[StoredCommit]:
    """Where there are more of a kind than in `others`, any of them may be the odd one."""
    surplus = Counter(map(identity, commits)) - Counter(map(identity, others))
    return [one for one in commits if identity(one) in surplus]
