"""What the guard and the runs of a pull request tell each other, so that their checks agree."""

from contextlib import suppress
from itertools import islice

from bot.journal.events import BaseMoved, Event
from bot.journal.replay import UnreadableRun
from bot.journal.state import RunState
from bot.report.audit.mode import fails
from bot.report.audit.result import GuardResult
from bot.run.finish.branch_audit import compare, is_news
from bot.service.context import Service
from bot.service.pulls.publisher import publish_report
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.store import PullRequestStore

_RUNS_READ = 10


def latest_run(service: Service, ref: PullRequestRef) -> RunState | None:
    """The one that the comment is about."""
    run_id = service.journal.latest(subject=ref.subject)
    return _read(service, run_id) if run_id else None


def undone_by_runs(service: Service, ref: PullRequestRef) -> frozenset[str]:
    """The keys of the changes that a run put back, and had to take out again."""
    states = islice(PullRequestStore.of(service.engine, ref).states(service.journal), _RUNS_READ)
    folds = (fold for state in states for fold in state.reconciliations)
    return frozenset(hunk.key for fold in folds for hunk in fold.hunks if hunk.was_undone)


def tell_run(service: Service, ref: PullRequestRef, state: RunState, result: GuardResult) -> None:
    """Bring a run's report in line with the guard's verdict."""
    store, audit = PullRequestStore.of(service.engine, ref), result.audit
    event = compare(state, audit, store.acceptances())
    others = (finding for finding in audit.failures if finding.key not in event.open)
    event = event.model_copy(update={"others_block": fails(result.mode, others, audit.skipped)})
    if is_news(state, event):
        _add_to_report(service, ref, state, event)


def tell_of_base(service: Service, ref: PullRequestRef, tip: str, conflicts: list[str]) -> None:
    """A finished run's report stops saying that the base is folded in once the two conflict."""
    state = latest_run(service, ref)
    if not state or state.status != "done" or (state.trial and state.trial.conflicts):
        return
    if bool(conflicts) != bool(state.outdated_by):
        _add_to_report(service, ref, state, BaseMoved(tip=tip, conflicts=tuple(conflicts[:100])))


def _add_to_report(service: Service, ref: PullRequestRef, state: RunState, event: Event) -> None:
    PullRequestStore.of(service.engine, ref).mark_report_owed(ref.installation)
    service.journal.append(state.id, event)
    publish_report.enqueue(service.jobs, ref)


def _read(service: Service, run_id: str) -> RunState | None:
    """A damaged run must not keep the guard from its verdict."""
    with suppress(UnreadableRun):
        return service.journal.state(run_id)
    return None
