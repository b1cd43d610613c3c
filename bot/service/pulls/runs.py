"""The job that moves a run on, and what the service gives the engine for it."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NoReturn

from bot.agents.secrets import Secrets
from bot.git.commits import GANTRY, Identity
from bot.git.remote import Unreachable
from bot.github.errors import NoAccess, Unavailable
from bot.github.model import PullRequest
from bot.github.repository import RepositoryClient
from bot.journal.events import BranchFollowed, JournalEntry, Pushed, RunHalted, StageEnded
from bot.journal.replay import replay
from bot.journal.state import ACTIVE, RunState
from bot.journal.store import Superseded
from bot.journal.values import Value
from bot.report.run.words import MERGED
from bot.run.checks import name_those_left
from bot.run.control import Refused, request_cancel
from bot.run.engine import advance
from bot.run.host import Host
from bot.run.stops import Cancelled, Halt, HandedOver, RunBusy
from bot.service.context import Service
from bot.service.database import is_sqlite
from bot.service.jobs import job
from bot.service.pulls.base_rules import resume_if_restacked, rules_for
from bot.service.pulls.clone import GitHubOrigin, halting_without_access
from bot.service.pulls.fresh import LABEL as FRESH_LABEL
from bot.service.pulls.fresh.budget import require_money
from bot.service.pulls.fresh.store import set_cost
from bot.service.pulls.guard_jobs import GuardJob, check_pull
from bot.service.pulls.publisher import is_milestone, publish_report
from bot.service.pulls.ref import PullRequestRef, RunContext
from bot.service.pulls.store import PullRequestStore, with_current_installation
from bot.service.pulls.try_branches import delete_try_branch, ending_of
from bot.service.queue import JobQueue

_log = logging.getLogger(__name__)

CLOSED = "The pull request was closed."


class WakeUp(Value):
    """Queue a run again after a pause, and remember how often its job has failed."""

    run: str
    attempt: int = 0
    faults: int = 0


def queue_run(jobs: JobQueue, run_id: str, *, attempt: int = 0, faults: int = 0) -> None:
    """Have a worker move the run on, unless one is at it already or the run has stopped."""
    state = jobs.journal.state(run_id)
    if state.status not in ACTIVE:
        return
    if not state.needs_owner:
        jobs.enqueue(look_at_checks.job(run_id), sole=f"checks:{run_id}")
        return
    advancing = replace(advance_run.job(run_id), attempt=attempt, faults=faults)
    if state.cancel and state.status == "queued":
        # Ending it takes a moment, and must not wait for a free slot among the runs.
        jobs.enqueue(replace(advancing, queue="commands"), sole=f"cancel:{run_id}")
    else:
        # On the queue of runs, the key limits how many one installation has under way.
        by_installation = replace(advancing, key=str(RunContext.of(state).installation))
        jobs.enqueue(by_installation, sole=run_id, urgent=state.status == "running")


def queue_run_later(jobs: JobQueue, wake_up: WakeUp, seconds: float) -> None:
    """Through a job of its own, since `queue_run` does nothing while the run's job lasts."""
    jobs.enqueue(wake_run.job(wake_up), delay=seconds, sole=f"wake:{wake_up.run}")


def _run_id(wake_up: WakeUp) -> str:
    return wake_up.run


@job("wake", queue="commands", key=_run_id)
def wake_run(service: Service, wake_up: WakeUp) -> None:
    queue_run(service.jobs, wake_up.run, attempt=wake_up.attempt, faults=wake_up.faults)


def halt_after_failure(service: Service, run_id: str, error: Exception) -> None:
    """Halt a run that no worker can move, so that it stops holding its pull request."""
    if (state := service.journal.state(run_id)).status not in ACTIVE:
        return
    message = (
        "The App lost its access to the repository."
        if isinstance(error, NoAccess)
        else f"Gantry failed with {type(error).__name__}. The service's log has the cause."
    )
    halt = RunHalted(reason="error", message=f"{message} {name_those_left(state)}".rstrip())
    service.journal.append(run_id, halt, service.journal.claim(run_id))
    publish_report.enqueue(service.jobs, PullRequestRef.of(state))


# Queue it with `queue_run`, which gives it its real key: the installation.
@job("run", queue="runs", key=str, on_give_up=halt_after_failure)
def advance_run(service: Service, run_id: str) -> None:
    state = service.journal.state(run_id)
    if state.needs_owner and not service.leaving.is_set():
        try:
            advance(run_id, host_for(service, state))
        except HandedOver:
            _log.info("Run handed over")
        except (Superseded, RunBusy):
            _log.warning("Another worker has this run")
        state = service.journal.state(run_id)
    resume_if_restacked(service, _ref_of(service, state), state)
    _ask_the_guard(service, run_id)
    # A resume may have come as this job ended. For a run that has stopped, this does nothing.
    queue_run_later(service.jobs, WakeUp(run=run_id), 0.5)


@job(
    "checks", queue="commands", key=lambda run_id: f"checks:{run_id}", on_give_up=halt_after_failure
)
def look_at_checks(service: Service, run_id: str) -> None:
    """All that a run costs while it waits for CI. A delivery asks for it, and so does the sweep."""
    state = service.journal.state(run_id)
    if not (candidate := state.awaited_checks):
        return
    if not (
        ended := ending_of(_ref_of(service, state).client(service), candidate, datetime.now(UTC))
    ):
        return

    def is_still_awaited(now: RunState) -> None:
        if now.awaited_checks != candidate:
            raise Refused

    log = Secrets(service.secrets()).redact(ended.log)
    with suppress(Refused):
        service.journal.append(
            run_id, ended.model_copy(update={"log": log}), check=is_still_awaited
        )
    queue_run(service.jobs, run_id)


def _ref_of(service: Service, state: RunState) -> PullRequestRef:
    return with_current_installation(service.engine, PullRequestRef.of(state))


def _ask_the_guard(service: Service, run_id: str) -> None:
    """A run's report follows the guard's verdict. Only a push of its own brings one unasked."""
    entries = service.journal.entries(run_id)
    state = replay(run_id, entries)
    moves = [one.event for one in entries if isinstance(one.event, Pushed | BranchFollowed)]
    if state.status == "done" and moves and not isinstance(moves[-1], Pushed):
        check = GuardJob.for_pull(_ref_of(service, state))
        check_pull.enqueue(service.jobs, check, once=f"run:{run_id}")


def host_for(service: Service, state: RunState) -> Host:
    ref = _ref_of(service, state)
    client, settings = ref.client(service), service.settings
    author = GANTRY
    with suppress(NoAccess):  # The origin will halt the run, where it can be recorded.
        author = Identity(*client.committer())
    origin = GitHubOrigin(client, settings.home)
    return Host(
        home=settings.home,
        journal=service.journal,
        origin=origin,
        upstream=origin.upstream(service.operator.submodules_for(state.request.repository)),
        operator=service.operator,
        default_agent=settings.agent,
        sandbox=service.sandbox,
        shared=True,
        author=author,
        secrets=service.secrets,
        hidden=_private_files(service),
        on_event=partial(_on_event, service, ref),
        before_push=partial(_before_push, service, ref),
        accepted=PullRequestStore.of(service.engine, ref).acceptances,
        outages=(Unreachable, Unavailable),
        leaving=service.leaving,
        rules=partial(rules_for, service, ref),
        before_agent=partial(require_money, service),
        delete_branch=partial(delete_try_branch, client),
    )


def _private_files(service: Service) -> tuple[Path, ...]:
    """The App's key and a SQLite database can lie outside the home, in a folder that is shown."""
    key_file, database = service.settings.github_private_key_file, service.engine.url.database
    files = [key_file] if key_file else []
    if is_sqlite(service.engine):
        files += [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
    return tuple(files)


def _on_event(service: Service, ref: PullRequestRef, state: RunState, entry: JournalEntry) -> None:
    _log.info("Run event", extra={"run": state.id, "event": entry.event.type})
    try:
        if state.is_unattended and isinstance(entry.event, StageEnded) and entry.event.usage.usd:
            set_cost(service.engine, state.id, state.usage.usd or 0)
        if is_milestone(state, entry.event):
            publish_report.enqueue(service.jobs, ref)
    except Exception:
        _log.exception("Could not queue a report; the next milestone or the sweep will")


def _before_push(service: Service, ref: PullRequestRef, state: RunState) -> None:
    """Deliveries can be late or lost, so what would forbid a push is read again before each."""
    client = ref.client(service)
    with halting_without_access():
        pull = client.pull_request(ref.number)
        if not pull.is_open:
            _cancel(service, state, closing_reason(client, pull))
    if state.is_unattended and pull.head.sha not in state.heads:
        _cancel(service, state, "Someone pushed. Gantry looks again once the branch is at rest.")
    if state.is_unattended and state.request.by and not pull.has_label(FRESH_LABEL):
        _cancel(service, state, f"The label {FRESH_LABEL} was removed.")
    if pull.base.ref != state.base:
        raise Halt(
            "retargeted",
            f"The pull request's base changed from {state.base} to {pull.base.ref} during the "
            "run. Resuming takes the config from the new base and folds that in.",
        )
    if reason := why_not_run(pull):
        raise Halt("push_refused", reason)


def _cancel(service: Service, state: RunState, reason: str) -> NoReturn:
    with suppress(Refused):
        request_cancel(service.journal, state.id, reason=reason)
    raise Cancelled


def why_not_run(pull: PullRequest) -> str | None:
    """In plain text, why no run may touch this pull request."""
    if not pull.is_open:
        return "This pull request is closed. Reopen it first."
    if pull.is_fork:
        return (
            "Gantry neither runs a fork's code nor pushes to a fork, though it still checks its "
            "merges. For a run, push these commits to a branch of this repository."
        )
    if pull.base.repo and pull.head.ref == pull.base.repo.default_branch:
        return (
            "This pull request's head is the default branch, which Gantry never writes to. "
            "Open the pull request from another branch."
        )
    return None


def closing_reason(client: RepositoryClient, pull: PullRequest) -> str:
    """Why a run ends with its pull request. GitHub closes one whose branch is deleted."""
    if pull.merged_at:
        return MERGED
    for branch in (pull.head.ref, pull.base.ref):
        if not client.has_branch(branch):
            return f"The branch {branch} was deleted, which closed the pull request."
    return CLOSED
