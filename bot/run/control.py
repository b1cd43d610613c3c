"""Steer a run from outside. Each request is an event, which the run's owner acts on."""

from collections.abc import Callable

from bot.journal.events import CancelRequested, ResumeRequested
from bot.journal.state import RunState
from bot.journal.store import Journal, SubjectBusy
from bot.journal.values import Chunk, Options

_NO_OPTIONS = Options()


class Refused(Exception):
    """The request doesn't apply to the run as it stands. The message says why."""


def request_resume(
    journal: Journal,
    run_id: str,
    *,
    by: str = "",
    hint: str = "",
    options: Options = _NO_OPTIONS,
    base: str | None = None,
) -> None:
    request = ResumeRequested(by=by, hint=hint, options=options, base=base)
    _append(journal, run_id, request, _require_unfinished)


def request_approval(
    journal: Journal,
    run_id: str,
    *,
    by: str = "",
    hint: str = "",
    plan: tuple[Chunk, ...] | None = None,
    base: str | None = None,
) -> None:
    """Let the plan that waits go ahead, or `plan` in its place."""

    def check(state: RunState) -> None:
        if not state.awaits_approval:
            raise Refused("No plan is waiting for approval.")

    _append(journal, run_id, ResumeRequested(by=by, hint=hint, plan=plan, base=base), check)


def request_skip(journal: Journal, run_id: str, *, by: str = "", hint: str = "") -> None:
    """Pass over the chunk at which the run stopped, and go on."""
    key = _chunk_to_skip(journal.state(run_id))

    def check(state: RunState) -> None:
        if _chunk_to_skip(state) != key:
            raise Refused("The run has moved on meanwhile.")

    _append(journal, run_id, ResumeRequested(by=by, hint=hint, skip=key), check)


def request_cancel(journal: Journal, run_id: str, *, by: str = "", reason: str = "") -> None:
    def check(state: RunState) -> None:
        _require_unfinished(state)
        if state.status == "cancelled":
            raise Refused("The run is already cancelled.")

    _append(journal, run_id, CancelRequested(by=by, reason=reason), check)


def _append(
    journal: Journal,
    run_id: str,
    request: ResumeRequested | CancelRequested,
    check: Callable[[RunState], None],
) -> None:
    try:
        journal.append(run_id, request, check=check)
    except SubjectBusy:
        raise Refused("Another run of this branch is active. Cancel that one first.") from None


def _require_unfinished(state: RunState) -> None:
    if state.status == "done":
        raise Refused("The run is already done.")


def _chunk_to_skip(state: RunState) -> str:
    _require_unfinished(state)
    if state.status not in ("halted", "cancelled"):
        raise Refused("Only a run that has stopped can skip a chunk. Cancel it first.")
    if state.awaits_approval:  # Even after a cancel. To go on would approve the rest.
        raise Refused("The plan awaits approval, so no chunk can be skipped yet.")
    if not state.next_chunk:
        raise Refused("The run has no chunk left to skip.")
    if state.halt and state.status == "halted" and not state.next_chunk.agent_calls:
        raise Refused("The run didn't stop in a chunk, so a skip would not help. Resume it.")
    return state.next_chunk.chunk.key
