"""Move a run on from wherever it stands: recover, plan, build each chunk, and fold the base in.

Workers and `gantry resume` call the same `advance`, and `_work` has its steps in order. The engine
reports nothing: it records events, and `Host.on_event` tells the front end of each.
"""

from contextlib import suppress

from bot.agents.disk import naming_a_full_disk
from bot.git.merge import would_conflict
from bot.git.remote import Unreachable
from bot.git.repo import GitError
from bot.journal.events import ChecksAwaited, RunCancelled, RunFinished, RunHalted, RunStarted
from bot.journal.state import RunState
from bot.run.base_rules import require_key, why_only_try
from bot.run.branch import contains, follow_on_resume
from bot.run.call_outs.ignored import call_out_ignored_source
from bot.run.checks import clear_try_branches, name_those_left, work_in_ci
from bot.run.context import Run
from bot.run.drivers import DRIVERS
from bot.run.finish.branch_audit import audit_branch
from bot.run.finish.fold import continue_fold, fold
from bot.run.folder import delete, delete_checkout, own_folder
from bot.run.gate import check_health, has_passed
from bot.run.host import Host
from bot.run.journal_writer import JournalWriter
from bot.run.push import push_head, require_branch
from bot.run.recovery import close_open_stages, empty_lanes, keeps_tree, recover
from bot.run.saving import save_work
from bot.run.stops import Cancelled, Halt, HandedOver, Question, Restart, Waiting

_MOST_FOLDS = 3
_GREEN_BY_ITSELF = "The branch failed the gate and later passed it, though no file has changed."
_SAVED = "saved"  # A file in the run's folder: the run has stopped, and its work is saved.


def advance(run_id: str, host: Host) -> RunState:
    """Return once the run is done, halted or cancelled, or waits for checks.

    Any exception leaves the run active, and a later call picks it up as it would after a crash.
    """
    state = host.journal.state(run_id)
    if not state.needs_owner and not _has_spent_checkout(host, state):
        return state
    with own_folder(host.home, run_id, take_over=host.shared) as folder:
        journal = JournalWriter(host, run_id)
        while journal.state.needs_owner:
            with suppress(Restart):
                _run_until_stopped(Run(host, journal, folder))
        if host.shared and journal.state.status == "done":
            delete(folder)
        elif _has_spent_checkout(host, journal.state):
            _delete_checkout(Run(host, journal, folder))
    return journal.state


def _has_spent_checkout(host: Host, state: RunState) -> bool:
    """The service clears those of stopped runs by their age."""
    folder = host.home / "runs" / state.id
    if state.status == "cancelled":
        return not host.shared and (folder / _SAVED).exists()
    parts = ("tree", "git", "spent")
    return state.status == "done" and not host.shared and any((folder / p).exists() for p in parts)


def _delete_checkout(run: Run) -> None:
    is_cancelled = run.state.status == "cancelled"
    with suppress(GitError, OSError, Halt):  # Then it stays, which harms nothing.
        if is_cancelled:
            (run.folder / _SAVED).unlink()
            if not run.worktree.is_empty:
                save_work(run, "cancelled", base=_last_kept(run))  # Edits made during a halt.
        delete_checkout(run.folder, keep_git=is_cancelled)


def _run_until_stopped(run: Run) -> None:
    (run.folder / _SAVED).unlink(missing_ok=True)
    run.record(RunStarted(worktree=str(run.folder / "tree")))
    try:
        with naming_a_full_disk(run.folder):
            _work(run)
    except Unreachable:
        raise
    except Waiting:
        run.worktree.reset(run.head)  # The try branch has the work, so there is nothing to save.
        run.record(ChecksAwaited())
    except HandedOver:
        _save_unpushed_work(run, "handed_over")
        raise
    except Cancelled:
        _stop(run, None)
    except Halt as halt:
        _stop(run, halt)
    except Question as question:
        _stop(run, Halt("question", str(question)))
    except (GitError, OSError) as error:
        if run.host.leaving.is_set():  # The signal that ends this process also killed git.
            raise HandedOver from error
        _stop(run, Halt("error", f"Gantry could not go on. {error}"))


def _work(run: Run) -> None:
    state = run.state
    if not (driver := DRIVERS.get(state.request.driver)):
        raise Halt("error", f"A run of the kind {state.request.driver} needs a newer Gantry.")
    is_resumed = state.head is not None
    if not is_resumed:
        run.journal.raise_if_stopped()
    main = run.main  # This fetches. It comes first, since the worktree reads the clone's objects.
    recover(run)
    run.journal.raise_if_stopped()
    require_key(run)
    is_back_from_ci = bool(state.candidate and state.candidate.is_current)
    if is_back_from_ci and state.is_unattended:
        run.host.before_push(state)  # No agent is paid for a fold that has been called off.
    if is_resumed and not keeps_tree(run) and not is_back_from_ci:
        follow_on_resume(run)
    run.worktree.share_refs(state.base, main)

    if state.fold:
        continue_fold(run)
    check_health(run, may_be_red=driver.may_start_red)
    if not state.planned:
        driver.plan(run)
    if _awaits_approval(run):
        raise Halt("approval", "Nothing is built until the plan is approved.")
    if state.pushed or state.built:
        push_head(run)
    while chunk := state.next_chunk:
        driver.build_chunk(run, chunk.chunk)
        if chunk.commit:
            push_head(run)
    finish(run)
    if run.head == state.red_head:
        run.notice("flaky_gate", _GREEN_BY_ITSELF, None)
    _call_out_leftovers(run)
    audit_branch(run)
    clear_try_branches(run)
    run.record(RunFinished())


def _awaits_approval(run: Run) -> bool:
    state, request = run.state, run.state.request
    if state.is_approved or any(chunk.agent_calls for chunk in state.chunks.values()):
        return False
    is_agents_plan = request.driver == "build" and not request.chunks
    is_wanted = request.needs_approval or (is_agents_plan and run.config.approve_plans)
    return is_wanted and state.next_chunk is not None


def finish(run: Run) -> None:
    """Fold the base branch in and push; again, if the base has moved and conflicts by then."""
    while not run.state.trial:
        main = run.fetch_main()
        if _is_folded(run, main):
            return
        run.adopt_main(main)
        only_try = why_only_try(run)
        if only_try and contains(run, run.head, main):
            only_try = None  # There is nothing to merge.
        has_built = any(chunk.agent_calls for chunk in run.state.chunks.values())
        if only_try and has_built and not has_passed(run, run.head_tree):
            fold(run, "head", run.head)  # No fix of a merge that is only tried could be kept.
        else:
            fold(run, "main", main, only_try)
        push_head(run)
    if run.state.pushed:  # With nothing to push, only this shows that the branch was restacked.
        run.host.before_push(run.state)
        require_branch(run)


def _is_folded(run: Run, main: str) -> bool:
    folds = [r for r in run.state.reconciliations if r.source == "main"]
    # An earlier fold doesn't count if the base was retargeted or rewritten since.
    if not (folds and contains(run, main, folds[-1].theirs) and has_passed(run, run.head_tree)):
        return False
    # What keeps a branch fresh waits for the base to come to rest, and then folds again.
    if run.state.is_unattended or not would_conflict(run.worktree.repo, run.head, main):
        return True
    if len(folds) >= _MOST_FOLDS:
        message = f"{run.state.base} kept moving, and conflicts with the branch again."
        run.notice("main_moved", message, None)
    return len(folds) >= _MOST_FOLDS


def _stop(run: Run, halt: Halt | None) -> None:
    """Save the work and record the halt. Without one, or if a cancel is pending, a cancel."""
    run.journal.catch_up()
    is_cancelled, unsaved = halt is None or run.state.cancel is not None, ""
    try:
        if run.is_recovered and (work := work_in_ci(run)):
            run.worktree.checkout_tree(work.tree)
        _save_unpushed_work(run, "cancelled" if is_cancelled else "halted")
        if run.is_recovered and run.state.fold:  # A resume begins the fold anew.
            run.worktree.reset(run.state.fold.ours)
        if run.is_recovered:
            _call_out_leftovers(run)
            (run.folder / _SAVED).touch()
    except (GitError, OSError):
        unsaved = "The work could not be saved yet; it is in the worktree, and a resume saves it."
    close_open_stages(run)
    only_copy = work_in_ci(run) if unsaved or not run.is_recovered else None
    with suppress(*run.host.outages):
        clear_try_branches(run, but=only_copy.branch if only_copy else "")
    left = name_those_left(run.state)
    if halt and not is_cancelled:
        message = " ".join(filter(None, [halt.message, unsaved, left]))
        run.record(RunHalted(reason=halt.reason, message=message, log=halt.log))
    else:
        if left:
            run.notice("try_branch_left", left, None)
        run.record(RunCancelled())


def _save_unpushed_work(run: Run, reason: str) -> None:
    """Save all that is not pushed. The files stay for a person to look at."""
    if not run.is_recovered:
        return
    empty_lanes(run, reason)
    save_work(run, reason, base=_last_kept(run))


def _last_kept(run: Run) -> str:
    state = run.state
    return state.pushed or (state.fold.ours if state.fold else run.head)


def _call_out_leftovers(run: Run) -> None:
    """Those of agents whose work became no chunk's commit."""
    run.untracked_files.look()
    call_out_ignored_source(run, run.state.next_chunk.chunk if run.state.next_chunk else None)
