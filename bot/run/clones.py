"""Refuse a partial or shallow clone that lacks what a run needs, before any agent is paid."""

from bot.git.history import common_ancestor, is_cut_short, is_partial, lacks_objects
from bot.run.context import Run
from bot.run.stops import Halt


def require_history(run: Run, theirs: str) -> None:
    """All that it takes to check out the head, and to merge `theirs` into it."""
    repo = run.worktree.repo
    if is_cut_short(repo, run.head, theirs):
        raise Halt(
            "unsupported",
            f"This shallow clone ends before {run.state.request.branch} and {run.state.base} "
            "meet, so they can't be merged. Run `git fetch --unshallow` first.",
        )
    if is_partial(run.host.origin.store):
        require_objects(run, run.head, theirs, common_ancestor(repo, run.head, theirs))


def require_objects(run: Run, *commits: str | None) -> None:
    needed = [commit for commit in commits if commit]
    if is_partial(run.host.origin.store) and lacks_objects(run.worktree.repo, needed):
        raise Halt(
            "unsupported",
            "This partial clone lacks history that the run needs, and Gantry fetches nothing "
            "into it. Run `git fetch --refetch --no-filter` first.",
        )
