"""Push the head, which has passed its gate, merging in whatever others pushed meanwhile."""

from bot.git.commits import is_ancestor
from bot.git.remote import PushRefused, Refusal
from bot.journal.events import Pushed
from bot.journal.values import HaltReason
from bot.run.branch import branch_deleted, contains, follow_branch
from bot.run.context import Run
from bot.run.filters import refuse_filtered_push
from bot.run.finish.fold import fold
from bot.run.stops import Halt

_MOST_RACES = 5

_REFUSALS: dict[Refusal, tuple[HaltReason, str]] = {
    "protected": (
        "push_protected",
        "The branch is protected against Gantry's pushes. Let the App bypass that rule.",
    ),
    "signatures": (
        "push_signatures",
        "The branch takes only commits with a verified signature. Set `signing` in operator.yml "
        "to a key of a GitHub account's, and start another run; or let the App bypass that rule.",
    ),
    "linear_history": (
        "push_linear_history",
        "The branch requires a linear history, and a fold is a merge commit. "
        "Let the App bypass that rule, or rebase the branch yourself.",
    ),
    "workflows": (
        "push_workflows",
        "The push changes .github/workflows, which needs the workflows permission. "
        "Grant it to the App, or merge the base branch in yourself.",
    ),
    "secret": (
        "push_secret",
        "GitHub's push protection found a secret in a commit; its answer says where. "
        "If the secret is real, revoke it, cancel this run and start another. "
        "If it is not, allow it at GitHub's link, and resume.",
    ),
    "refused": ("push_refused", "The push was refused."),
}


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
                reason, message = _REFUSALS[refusal.cause]
                raise Halt(reason, message, run.redact(str(refusal))) from refusal
            _take_in_other_pushes(run)
        else:
            run.record(Pushed(commit=run.head))
            return
    raise Halt("push_refused", f"Others pushed to the branch first, {_MOST_RACES} times running.")


def _take_in_other_pushes(run: Run) -> None:
    branch, repo = run.state.request.branch, run.worktree.repo
    if not (tip := run.host.origin.tip(branch)):
        raise branch_deleted(run)
    if not contains(run, tip, run.state.pushed):
        raise Halt(
            "branch_rewritten",
            f"The branch {branch} was force-pushed. "
            "A resume goes on from its new tip, and builds the chunks that it lacks.",
        )
    if is_ancestor(repo, tip, run.head):  # Gantry's own push, whose response was lost.
        run.record(Pushed(commit=tip))
    elif is_ancestor(repo, run.head, tip):
        follow_branch(run, "pushed_to", tip)
        run.worktree.reset(run.head)
    else:
        fold(run, "branch", tip)
