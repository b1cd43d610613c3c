"""Clear a deletion that was undone because the code needs its lines, such as an import."""

from collections.abc import Sequence
from dataclasses import replace

from bot.git.commits import read_commit
from bot.git.repo import Repo
from bot.proof.breakage import needed_again
from bot.proof.merge import Prover, open_prover
from bot.proof.model import Base, Finding, MergeAudit, Rules
from bot.proof.pull_request.model import LOSSES, Clearance, JudgedMerge

_REASON = "These lines are back because the code uses them."


def clear_needed_in_commit(repo: Repo, judged: JudgedMerge, rules: Rules) -> JudgedMerge:
    """As `clear_needed`, for a commit that is judged by itself."""
    if not any(finding.verdict in LOSSES for finding in judged.standing):
        return judged
    with open_prover(repo, rules) as prover:
        return clear_needed(prover, judged, judged.audit.commit)


def clear_needed(prover: Prover, judged: JudgedMerge, head: str) -> JudgedMerge:
    audit = judged.audit
    lost = [finding for finding in judged.standing if finding.verdict == "dropped"]
    if judged.kind == "commit":
        lost = [finding for finding in judged.standing if finding.verdict in LOSSES]
        if not (collision := _as_collision(prover, audit, lost)):
            return judged
        audit = collision
    needed = needed_again(prover, audit, lost, prover.tree_of(head))
    cleared = {finding.key: Clearance(finding.key, "mended", _REASON) for finding in needed}
    return replace(judged, cleared={**judged.cleared, **cleared})


def _as_collision(prover: Prover, audit: MergeAudit, lost: Sequence[Finding]) -> MergeAudit | None:
    """An ordinary commit as a merge with the one that it undoes, since its parent is broken too.

    None if it undoes several: then it may have brought back the uses itself.
    """
    undone = {commit for finding in lost for commit in finding.commits}
    if len(undone) != 1 or any(finding.side != "main" for finding in lost):
        return None
    [commit] = undone
    parents = read_commit(prover.objects, commit).parents
    return replace(audit, main=commit, base=Base(parents[0])) if parents else None
