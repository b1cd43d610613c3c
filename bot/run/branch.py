"""Keep up with the branch, which people may push to, rewrite or delete while a run goes on."""

from typing import Literal

from bot.git.commits import is_ancestor, resolve
from bot.git.history import commits_by_trailer
from bot.journal.events import BranchFollowed
from bot.run.clones import require_objects
from bot.run.commit_messages import CHUNK_TRAILER
from bot.run.contents import fetch_contents
from bot.run.context import Run
from bot.run.stops import Halt

Cause = Literal["start", "pushed_to", "rewritten", "disk_lost"]


def follow_branch(run: Run, cause: Cause, tip: str | None = None) -> None:
    """Go on from the branch as it stands or, where there is none yet, from its base."""
    tip = tip or run.host.origin.tip(run.state.request.branch)
    if not tip and (run.state.pushed or run.host.shared):
        raise branch_deleted(run)
    require_supported(run, tip or run.main)
    _follow(run, cause, tip or run.main, exists=tip is not None)


def follow_on_resume(run: Run) -> None:
    """On a resume, take in what people did while the run stood still. The tree must be clean."""
    state, repo, before = run.state, run.worktree.repo, run.head
    halted_for = state.halt.reason if state.halt else None
    tip = run.host.origin.tip(state.request.branch)
    if not tip:
        if halted_for == "branch_deleted" and not run.host.shared:
            _follow(run, "start", run.head, exists=False)  # The resume recreates the branch.
        elif not state.pushed and run.head != run.main and is_ancestor(repo, run.head, run.main):
            follow_branch(run, "start")  # Nothing is built yet, and the base may have been mended.
    elif halted_for == "branch_rewritten" and not contains(run, tip, state.pushed):
        follow_branch(run, "rewritten", tip)
    elif tip != run.head and not state.fold and is_ancestor(repo, run.head, tip):
        follow_branch(run, "pushed_to", tip)
    if run.head != before:
        run.worktree.reset(run.head)


def contains(run: Run, tip: str, commit: str | None) -> bool:
    repo = run.worktree.repo
    return not commit or bool(resolve(repo, commit) and is_ancestor(repo, commit, tip))


def branch_deleted(run: Run) -> Halt:
    return Halt("branch_deleted", f"The branch {run.state.request.branch} was deleted.")


def require_supported(run: Run, commit: str) -> None:
    """Before any agent is paid: get what a checkout of the commit needs, and try the key."""
    _ = run.author
    require_objects(run, commit)
    fetch_contents(run, commit)


def _follow(run: Run, cause: Cause, commit: str, *, exists: bool) -> None:
    merges = (fold.merge for fold in run.state.reconciliations if fold.merge)
    run.record(
        BranchFollowed(
            cause=cause,
            commit=commit,
            exists=exists,
            built=commits_by_trailer(run.worktree.repo, CHUNK_TRAILER, commit, run.main),
            merges=tuple(merge for merge in merges if contains(run, commit, merge)),
        )
    )
    run.needs_setup = True
