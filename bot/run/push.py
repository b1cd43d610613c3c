"""Push the head, which has passed its gate, merging in whatever others pushed meanwhile."""

from bot.git.commits import is_ancestor
from bot.git.remote import PushRefused
from bot.journal.events import Pushed
from bot.run.base_rules import why_no_merge
from bot.run.branch import branch_deleted, contains, follow_branch
from bot.run.context import Run
from bot.run.filters import refuse_filtered_push
from bot.run.finish.fold import fold
from bot.run.refusals import halt_for
from bot.run.saving import save_work
from bot.run.stops import Halt, Restart

_MOST_RACES = 5


def push_head(run: Run) -> None:
    state = run.state
    for _ in range(_MOST_RACES):
        if state.pushed == run.head:
            return
        run.host.before_push(state)
        refuse_filtered_push(run)
        run.journal.catch_up()  # A worker that was frozen learns here that the run is not its own.
        try:
            run.host.origin.push(run.worktree.repo, run.head, state.request.branch, state.pushed)
        except PushRefused as refusal:
            if refusal.cause != "moved":
                raise halt_for(run, refusal) from refusal
            _take_in_other_pushes(run)
        else:
            run.record(Pushed(commit=run.head))
            return
    raise Halt("push_refused", f"Others pushed to the branch first, {_MOST_RACES} times running.")


def _take_in_other_pushes(run: Run) -> None:
    repo = run.worktree.repo
    tip = require_branch(run)
    if is_ancestor(repo, tip, run.head):  # Gantry's own push, whose response was lost.
        run.record(Pushed(commit=tip))
    elif is_ancestor(repo, run.head, tip):
        follow_branch(run, "pushed_to", tip)
        run.worktree.reset(run.head)
    elif why_no_merge(run):
        save_work(run, "failed", base=run.state.pushed)
        follow_branch(run, "pushed_to", tip)
        run.worktree.reset(run.head)
        raise Restart  # What was not pushed is built again, on top of that push.
    else:
        fold(run, "branch", tip)


def require_branch(run: Run) -> str:
    """Where the branch stands, if that still holds all that the run has seen on it."""
    branch = run.state.request.branch
    if not (tip := run.host.origin.tip(branch)):
        raise branch_deleted(run)
    if not contains(run, tip, run.state.pushed):
        raise Halt(
            "branch_rewritten",
            f"The branch {branch} was force-pushed. "
            "A resume goes on from its new tip, and builds the chunks that it lacks.",
        )
    return tip
