"""Judge a force-push: the old head and the new base are the parents, and the new head the result.

Its author may rework the branch at will, so a place with new lines in it is never a finding. Main's
change is dropped where it is exactly undone. The branch's own is a question where a rebase loses
things by accident: in a file that both changed, or with its whole commit, as `--skip` does.
"""

from collections.abc import Iterator

from bot.git.commits import StoredCommit, is_ancestor, read_commit
from bot.git.history import common_ancestor, walk
from bot.git.repo import GitError
from bot.proof.merge import MergeAnalysis, Prover
from bot.proof.model import Finding, MergeAudit, Proof
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import JudgedMerge, Push
from bot.proof.replays import as_question, failures_not_rewritten


def judge_rebase(history: PullRequestHistory, prover: Prover, push: Push) -> JudgedMerge:
    new_base = common_ancestor(history.repo, history.base, push.after)
    if new_base is None:
        raise GitError("the new head shares no commit with the base.")
    proof = Proof()
    if not is_ancestor(history.repo, new_base, push.before):
        analysis = prover.analyse(push.before, new_base, prover.tree_of(push.after))
        proof = analysis.proof().only(_lost(analysis, _left_out(prover, push, new_base)))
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


def _left_out(prover: Prover, push: Push, new_base: str) -> set[str]:
    """The old head's commits that the new head has no copy of. A reworded copy keeps its date."""

    def only_in(tip: str, other: str) -> list[StoredCommit]:
        entries = walk(prover.scratch, [tip, f"^{other}", f"^{new_base}"])
        return [read_commit(prover.objects, one.commit) for one in entries if len(one.parents) == 1]

    old, new = only_in(push.before, push.after), only_in(push.after, push.before)
    old_subjects, new_subjects = ({one.subject for one in commits} for commits in (old, new))
    reworded = {(one.author, one.authored) for one in new if one.subject not in old_subjects}
    return {
        one.commit
        for one in old
        if one.subject not in new_subjects and (one.author, one.authored) not in reworded
    }
