"""Let the repository's own CI judge a tree, on a try branch.

The run doesn't wait: it raises `Waiting`, and is advanced again once the front end has recorded
how the checks ended. Each step then comes to the same tree, and finds the result in the journal.
Only an agent's uncommitted work can't be come to again, so the request says where that stood.
"""

from collections.abc import Collection

from bot.git.diff import diff_trees
from bot.git.remote import PushRefused
from bot.git.repo import GitError
from bot.journal.events import ChecksRequested, TryBranchCleared
from bot.journal.state import Candidate, RunState
from bot.journal.values import TRY_BRANCHES, Chunk
from bot.run.attempts import AttemptFailure
from bot.run.context import Run
from bot.run.filters import refuse_filtered, refuse_filtered_fold
from bot.run.refusals import halt_for
from bot.run.stops import Halt, Waiting


def have_passed(run: Run, tree: str, checks: Collection[str]) -> bool:
    results = (one.result for one in _candidates(run, tree, checks))
    return not checks or any(result and result.ending == "passed" for result in results)


def check(
    run: Run, tree: str, checks: tuple[str, ...], chunk: Chunk | None
) -> AttemptFailure | None:
    tries = _candidates(run, tree, checks)
    results = [one.result for one in tries if one.result]
    if have_passed(run, tree, checks):
        if checks and results[0].ending == "failed":
            message = f"The checks are flaky: the same tree passed on try {len(results)}."
            run.notice("flaky_gate", message, chunk)
        return None
    if results and results[-1].ending != "failed":
        raise Halt("checks", run.redact(results[-1].message))
    if len(results) > run.config.gate_reruns:
        return AttemptFailure(run.redact(results[-1].message), run.redact(results[-1].log))

    run.journal.raise_if_stopped()
    run.host.before_push(run.state)
    if not (tries and tries[-1] is run.state.candidate and not tries[-1].result):
        _refuse_filtered(run, tree)
        run.record(_request(run, tree, checks, chunk))
    assert run.state.candidate
    _push(run, run.state.candidate.request)
    clear_try_branches(run, but=run.state.candidate.request.branch)
    raise Waiting


def work_in_ci(run: Run) -> ChecksRequested | None:
    """The uncommitted work that an earlier owner sent to CI, until this one has taken it up."""
    waited = run.waited_for
    return waited.request if waited and waited.request.is_work else None


def take_up(run: Run, tree: str) -> tuple[str, int]:
    """The tree at which a loop of fixes stood when the run began to wait, and its fixes so far."""
    if not (waited := run.waited_for):
        return tree, 0
    run.inherited, request = None, waited.request
    if request.is_work:
        run.worktree.checkout_tree(tree := request.tree)
        run.summaries = list(request.summaries)
    return tree, request.fixes


def clear_try_branches(run: Run, *, but: str = "") -> None:
    """The newest has the others' commits, which another machine may need to go on."""
    for branch in sorted(run.state.try_branches - {but}):
        assert run.host.delete_branch
        try:
            run.host.delete_branch(branch)
        except GitError:
            run.notice("try_branch_left", f"The branch {branch} could not be deleted.", None)
        run.record(TryBranchCleared(branch=branch))


def name_those_left(state: RunState) -> str:
    """For a run that stops, and can't delete its try branches or must not yet."""
    return " ".join(f"The branch {one} stays until a resume." for one in sorted(state.try_branches))


def _candidates(run: Run, tree: str, checks: Collection[str]) -> list[Candidate]:
    same = (one for one in run.state.candidates if one.is_current and one.request.tree == tree)
    return [one for one in same if set(checks) <= set(one.request.checks)]


def _refuse_filtered(run: Run, tree: str) -> None:
    """A try branch publishes as much as any other."""
    if run.state.fold:
        refuse_filtered_fold(run, run.state.fold)
    if run.is_fixing:
        changes = diff_trees(run.worktree.repo, run.head, tree)
        refuse_filtered(run, tree, [change.path for change in changes if change.new])


def _request(run: Run, tree: str, checks: tuple[str, ...], chunk: Chunk | None) -> ChecksRequested:
    """A commit that CI has never seen, so that no older result can count for it.

    A fold's own commit is one, and its checks then show on the pull request at once.
    """
    state, timeouts = run.state, run.config.timeouts
    number, commit = len(state.candidates) + 1, run.head
    seen = (
        state.fold.ours if state.fold else run.head,
        *(c.request.commit for c in state.candidates),
    )
    if tree != run.head_tree or commit in seen:
        commit = run.commit(tree, f"Try {number} of run {state.id}\n")
    return ChecksRequested(
        commit=commit,
        tree=tree,
        branch=f"{TRY_BRANCHES}{state.id}-{number}",
        checks=checks,
        start_minutes=timeouts.checks_start_minutes,
        minutes=timeouts.checks_minutes,
        chunk=chunk.key if chunk else None,
        is_work=run.is_fixing and tree != run.head_tree,
        fixes=run.fixes,
        summaries=tuple(map(run.redact, run.summaries)),
    )


def _push(run: Run, request: ChecksRequested) -> None:
    try:
        run.host.origin.push(run.worktree.repo, request.commit, request.branch, None)
    except PushRefused as refusal:
        if run.host.origin.tip(request.branch) != request.commit:  # Or it is there from before.
            halt = halt_for(run, refusal)
            lead = f"The try branch {request.branch} could not be pushed."
            raise Halt(halt.reason, f"{lead} {halt.message}", halt.log) from refusal
