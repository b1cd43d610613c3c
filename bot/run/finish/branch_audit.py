"""Set a run's findings beside the audit of its whole branch, so that the two reports agree."""

from collections.abc import Iterable

from bot.git.history import walk
from bot.git.repo import GitError
from bot.journal.events import BranchAudited
from bot.journal.state import RunState
from bot.journal.values import FoldClearance
from bot.proof.lock_files import group_keys
from bot.proof.pull_request.audit import audit_pull_request
from bot.proof.pull_request.model import LOSSES, Clearance, PullRequestAudit
from bot.run.context import Run

_GONE = "The merge proof no longer finds it."


def audit_branch(run: Run) -> None:
    """For a branch with other people's commits, where no guard will do it: in a local run."""
    if run.host.shared or not (main := run.host.origin.tip(run.state.base)):
        return
    repo, own = run.worktree.repo, f"\nGantry-Run: {run.state.id}"
    if all(own in entry.message for entry in walk(repo, [run.head, f"^{main}"])):
        return
    try:
        audit = audit_pull_request(
            repo,
            main,
            run.head,
            run.proof_rules,
            pushes=(),
            is_landed=lambda _: False,
            trusts=lambda trailer: trailer.counts_under(run.config.proof.mode),
            describes="none",
            broken=True,
        )
    except GitError:
        return  # As in a partial clone. The run's own merge is proved, and says no more than that.
    event = compare(run.state, audit)
    if run.config.proof.mode == "strict":  # Or a second run would pass what the first left open.
        event = event.model_copy(update={"others_block": bool(event.others)})
    if is_news(run.state, event):
        run.record(event)


def compare(
    state: RunState, audit: PullRequestAudit, accepted: Iterable[Clearance] = ()
) -> BranchAudited:
    hunks = [hunk for fold in state.reconciliations for hunk in fold.hunks if hunk.is_unproved]
    own = {hunk.key for hunk in hunks}
    standing: dict[str, str] = {}
    cleared = {one.key: one for one in accepted}
    for judged in audit.judged:
        groups = group_keys(one for one in judged.audit.proof.findings if one.verdict in LOSSES)
        standing |= {one.key: groups.get(one.key, one.key) for one in judged.failures}
        cleared |= {finding.key: clearance for finding, clearance in judged.clearances}
    if audit.head != state.head:  # Such as broken code that a push has mended.
        # Only the first release's have no `seen_at`. It hid from the audit what its fixes lost.
        gone = (Clearance(hunk.key, "mended", _GONE) for hunk in hunks if hunk.seen_at)
        cleared = {one.key: one for one in gone} | cleared
    return BranchAudited(
        head=audit.head,
        open={key: standing[key] for key in sorted(own & standing.keys())},
        cleared={
            key: FoldClearance(status=one.status, reason=one.reason, by=one.by)
            for key, one in cleared.items()
            if key in own and key not in standing
        },
        others=len(standing.keys() - own) + len(audit.skipped),
    )


def is_news(state: RunState, event: BranchAudited) -> bool:
    """Whether it changes what the run's report says."""
    last = state.audit or BranchAudited(head=event.head)
    if (last.others, last.others_block) != (event.others, event.others_block):
        return True
    if last.head != event.head == state.head:  # Its check tells its own commit from any other.
        return True
    return any(event.applied_to(fold) != fold for fold in state.reconciliations)
