"""Turn a run's events into its state. Pure: the same entries always give the same state."""

from collections.abc import Iterable
from datetime import datetime
from typing import assert_never, get_args

from bot.journal import events as ev
from bot.journal.state import Candidate, ChunkState, Fold, Recovery, RunState, StageState, Status
from bot.journal.values import AgentStage, Chunk, Options

_NOT_WORK = ev.RequestEvent | ev.RunStarted | ev.BranchAudited | ev.ChecksEnded
# After each of these, the step that sent a candidate to CI is not taken up again.
_PROGRESS = (
    ev.BranchFollowed
    | ev.HealthChecked
    | ev.ChunkVerified
    | ev.ChunkAlreadyDone
    | ev.FoldStarted
    | ev.FoldRepaired
    | ev.MergeReconciled
    | ev.MergeTried
)


class UnreadableRun(Exception):
    """Even the request that started the run is damaged, or beyond this release."""


def replay(run_id: str, entries: Iterable[ev.JournalEntry]) -> RunState:
    first, *rest = entries
    if not isinstance(first.event, ev.RunRequested):
        raise UnreadableRun(f"The first event of run {run_id} is damaged, or needs a newer Gantry.")
    request = first.event.request
    state = RunState(run_id, request, first.at, first.at, request.base, request.options)
    _plan(state, request.chunks)
    state.planned = bool(request.chunks) or request.driver == "fold"
    state.is_unattended = request.is_unattended
    for entry in rest:
        apply(state, entry)
    return state


def next_status(status: Status, event: ev.Event | ev.UnknownEvent) -> Status:
    """A run's status after one more event. The store indexes runs by it."""
    match event:
        case ev.RunStarted():
            return "running"
        case ev.RunHalted():
            return "halted"
        case ev.RunFinished():
            return "done"
        case ev.RunCancelled():
            return "cancelled"
        case ev.CancelRequested() if status == "halted":
            return "cancelled"  # Nothing is running, and the halt saved the work.
        case ev.ResumeRequested() if status in ("halted", "cancelled"):
            return "queued"
    return status


def apply(state: RunState, entry: ev.JournalEntry) -> None:
    try:
        _apply(state, entry)
    except (KeyError, AssertionError):
        # The event may refer to a chunk, stage or fold that an unknown event introduced.
        if not state.unknown_events:
            raise
        state.unknown_events += 1


def _apply(state: RunState, entry: ev.JournalEntry) -> None:
    event = entry.event
    state.seconds += _seconds_worked(state, entry)
    state.seq, state.updated = entry.seq, entry.at
    state.status = next_status(state.status, event)
    if isinstance(event, _PROGRESS):
        state.candidate = None

    match event:
        case ev.RunRequested() | ev.RunFinished():
            pass
        case ev.UnknownEvent():
            state.unknown_events += 1
        case ev.ResumeRequested():
            _resume(state, event)
        case ev.CancelRequested():
            state.cancel = event
        case ev.RunStarted():
            state.worktree, state.awaited_checks, state.is_parked = event.worktree, None, False
        case ev.BranchFollowed():
            _follow(state, event, entry.at)
        case ev.HealthChecked():
            state.healthy, state.red_head = True, None if event.passed else state.head
        case ev.PlanMade():
            _plan(state, event.chunks)
            state.planned, state.units = True, event.units
        case ev.RunHalted() | ev.RunCancelled():
            _stop(state, event)
        case ev.Noticed():
            if event not in state.notices:  # A step that is redone notices the same again.
                state.notices.append(event)
        case ev.StageStarted():
            _start_stage(state, event, entry.at)
        case ev.StageEnded():
            _end_stage(state, event)
        case ev.GatePassed():
            state.green.add((event.tree, event.gate))
        case ev.UnitFinished():
            state.finished_units[event.unit] = event.artifact
            state.unit_summaries[event.unit] = event.summary
        case ev.ChunkVerified():
            state.verified = event
        case ev.ChunkCommitted():
            _commit_chunk(state, event)
        case ev.ChunkAlreadyDone():
            chunk = _finish_chunk(state, event.chunk)
            chunk.note, chunk.is_declined = event.reason, event.is_declined
        case ev.Pushed():
            state.pushed = event.commit
            for chunk in state.chunks.values():
                chunk.is_pushed = chunk.commit is not None
        case ev.ChecksRequested():
            _request_checks(state, event, entry.at)
        case ev.ChecksAwaited():
            state.awaited_checks, state.is_parked = state.candidate, True
        case ev.ChecksEnded():
            state.candidates[-1].result, state.awaited_checks = event, None
        case ev.TryBranchCleared():
            state.try_branches.discard(event.branch)
        case ev.MergeTried():
            state.trial, state.head, state.fold = event, event.head, None
        case ev.BaseMoved():
            state.outdated_by = event if event.conflicts else None
        case ev.SalvageSaved():
            state.salvage[event.manifest] = event
            if event.reason == "interrupted":
                recovery = _recovery(state, entry.at)
                recovery.saved.append(event)
                recovery.reset_to = None
        case ev.WorktreeReset():
            _recovery(state, entry.at).reset_to = event.commit
        case ev.StageInterrupted():
            state.stages[event.number].ending = "interrupted"
            _recovery(state, entry.at).interrupted.append(event.stage)
        case ev.FoldStarted():
            assert state.head
            state.fold = Fold(event.source, state.head, event.theirs, trial=event.trial)
            state.trial = None
        case ev.MergeCommitted() | ev.FoldRepaired():
            _advance_fold(state, event)
        case ev.MergeReconciled():
            state.reconciliations.append(event)
            state.fold = None
            if event.source == "branch":
                state.pushed = event.theirs
        case ev.BranchAudited():
            state.audit = event
            state.reconciliations = [event.applied_to(fold) for fold in state.reconciliations]
        case _:
            assert_never(event)
    if state.head:
        state.heads.add(state.head)


def _seconds_worked(state: RunState, entry: ev.JournalEntry) -> float:
    if entry.elapsed is not None:
        return entry.elapsed
    # Earlier releases stored only the time of day. Before a request or a new owner's first event,
    # the run may have had no live owner.
    if state.status != "running" or isinstance(entry.event, _NOT_WORK):
        return 0
    return max((entry.at - state.updated).total_seconds(), 0)


def _plan(state: RunState, chunks: Iterable[Chunk]) -> None:
    state.chunks = {key: c for key, c in state.chunks.items() if c.status != "pending"}
    for chunk in chunks:
        state.chunks.setdefault(chunk.key, ChunkState(chunk))
    _match_chunks_to_branch(state)


def _match_chunks_to_branch(state: RunState) -> None:
    for key, chunk in state.chunks.items():
        if key in state.built:
            if chunk.status == "pending" and not chunk.agent_calls:
                chunk.note = "Already on the branch"
            chunk.is_pushed |= state.head == state.pushed
            chunk.status, chunk.commit = "done", state.built[key]
        elif chunk.commit:
            chunk.status, chunk.commit, chunk.note, chunk.summary = "pending", None, "", ""
            chunk.is_pushed = False


def _follow(state: RunState, event: ev.BranchFollowed, at: datetime) -> None:
    state.head, state.pushed = event.commit, event.commit if event.exists else None
    state.built, state.fold, state.verified, state.trial = dict(event.built), None, None, None
    _match_chunks_to_branch(state)
    if event.cause in ("rewritten", "disk_lost"):
        # A fold that is not in the branch's history says nothing about it.
        state.reconciliations = [r for r in state.reconciliations if r.merge in event.merges]
    if event.cause == "disk_lost":
        _recovery(state, at).disk_lost = True


def _resume(state: RunState, event: ev.ResumeRequested) -> None:
    old, new = state.options, event.options
    state.options = Options(
        agent=new.agent or old.agent,
        sandbox=new.sandbox or old.sandbox,
        config={**old.config, **new.config},
    )
    state.base, state.cancel, hint = event.base or state.base, None, event.hint
    match state.halt:
        case ev.RunHalted(reason="question", message=question) if not event.skip:
            state.answers[question], hint = hint or state.answers.get(question, ""), ""
        case ev.RunHalted(reason="approval"):
            state.is_approved = True
            if event.plan:
                _plan(state, event.plan)
    state.hint = hint or state.hint
    state.is_unattended &= not event.by
    for chunk in state.chunks.values():
        if chunk.status == "failed":
            chunk.status = "pending"
    if event.skip:
        skipped = _finish_chunk(state, event.skip)
        skipped.status, skipped.note = "skipped", f"Skipped by {event.by}" if event.by else ""
        state.hint, state.candidate = event.hint, None


def _stop(state: RunState, event: ev.RunHalted | ev.RunCancelled) -> None:
    state.halt, state.trial = event if isinstance(event, ev.RunHalted) else None, None
    state.recovery = state.awaited_checks = None
    state.is_parked = False
    for candidate in state.candidates:
        candidate.is_current = bool(candidate.result and candidate.result.ending == "passed")
    # A chunk's work is not paid for again where CI gave no verdict, or its try branch has kept it.
    is_kept = state.candidate and state.candidate.request.branch in state.try_branches
    if state.fold or state.halted_for == "chunk" or not (is_kept or state.halted_for == "checks"):
        state.candidate = None
    if state.halt and state.halt.reason in ("red_start", "setup") and state.fold:
        state.healthy = False  # The fold didn't mend it, but a person may have by the resume.
    if state.fold:  # By the time of a resume, either side may have been mended.
        state.head, state.fold = state.fold.ours, None
    if (chunk := state.next_chunk) and chunk.status == "running":
        chunk.status = "failed" if state.halt else "pending"


def _request_checks(state: RunState, event: ev.ChecksRequested, at: datetime) -> None:
    state.candidate, state.halt = Candidate(event, at), None
    state.candidates.append(state.candidate)
    state.try_branches.add(event.branch)
    if event.chunk:
        state.chunks[event.chunk].status = "running"


def _start_stage(state: RunState, event: ev.StageStarted, at: datetime) -> None:
    state.stages[event.number] = StageState(event.number, event.stage, at, event.chunk, event.unit)
    state.recovery = state.halt = None
    is_agent = event.stage in get_args(AgentStage)
    state.agent_calls += is_agent
    if event.chunk:
        state.chunk_stage = event.stage
        state.chunks[event.chunk].status = "running"
        state.chunks[event.chunk].agent_calls += is_agent


def _end_stage(state: RunState, event: ev.StageEnded) -> None:
    stage = state.stages[event.number]
    stage.ending, stage.seconds = event.ending, event.seconds
    stage.message, stage.usage = event.message, event.usage
    state.usage += event.usage
    if stage.chunk:
        state.chunks[stage.chunk].usage += event.usage


def _commit_chunk(state: RunState, event: ev.ChunkCommitted) -> None:
    verified, chunk = state.verified, _finish_chunk(state, event.chunk)
    chunk.commit, chunk.summary = event.commit, verified.summary if verified else ""
    state.head = state.built[event.chunk] = event.commit
    if verified and verified.replan is not None:
        _plan(state, verified.replan)


def _finish_chunk(state: RunState, key: str) -> ChunkState:
    state.verified, state.chunk_stage, state.hint = None, None, ""
    state.chunks[key].status = "done"
    return state.chunks[key]


def _advance_fold(state: RunState, event: ev.MergeCommitted | ev.FoldRepaired) -> None:
    fold = state.fold
    assert fold
    state.head = event.commit
    if isinstance(event, ev.MergeCommitted):
        fold.merge, fold.conflicts, fold.counts = event.commit, event.conflicts, event.counts
        fold.combined, fold.regenerated = event.combined, event.regenerated
        fold.summary = event.summary
        return
    handled = fold.restored if event.step == "restore" else fold.adjudicated
    handled.update((hunk.key, hunk) for hunk in event.hunks)
    if event.step != "withdraw":
        fold.repairs.append(event)
    while fold.repairs and fold.repairs[-1].commit != event.commit:
        fold.repairs.pop()


def _recovery(state: RunState, at: datetime) -> Recovery:
    if state.recovery is None:
        state.recovery = Recovery(at)
        state.recoveries.append(state.recovery)
    return state.recovery
