"""The job that moves a run on."""

import logging
from dataclasses import replace
from typing import Any

from bot.github.errors import NoAccess
from bot.journal.events import Entry, RunHalted
from bot.journal.state import ACTIVE, RunState
from bot.journal.store import Superseded
from bot.run.engine import advance
from bot.run.stops import HandedOver, RunBusy
from bot.service import conversation
from bot.service.context import Service
from bot.service.jobs import Job

_log = logging.getLogger(__name__)


def advance_run(service: Service, job: Job) -> None:
    state = service.journal.state(job.payload)
    if state.status in ACTIVE and not service.leaving.is_set():
        host = conversation.host_for(service, state)

        def on_event(state: RunState, entry: Entry) -> None:
            _log.info("Run event", extra={"run": state.id, "event": entry.event.type})
            host.on_event(state, entry)

        try:
            advance(state.id, replace(host, leaving=service.leaving, on_event=on_event))
        except HandedOver:
            _log.info("Run handed over")
        except (Superseded, RunBusy):
            _log.warning("Another worker has this run")
    # The queue turns wake-ups away while this job lasts, so look once more when it has ended.
    wake_later(service, replace(job, attempt=0, faults=0), 0.5)


def wake_later(service: Service, job: Job, seconds: float) -> None:
    call = {"run": job.payload, "attempt": job.attempt, "faults": job.faults}
    wake_up = Job("wake", "commands", job.payload, call)
    service.jobs.enqueue(wake_up, delay=seconds, sole=f"wake:{job.payload}")


def wake(service: Service, call: dict[str, Any]) -> None:
    service.jobs.advance(call["run"], attempt=call["attempt"], faults=call["faults"])


def give_up(service: Service, run_id: str, error: Exception) -> None:
    """Halt a run that no worker can move, so that it stops holding its pull request."""
    if service.journal.state(run_id).status not in ACTIVE:
        return
    message = (
        "The App lost its access to the repository."
        if isinstance(error, NoAccess)
        else f"Gantry failed with {type(error).__name__}. The service's log has the cause."
    )
    halt = RunHalted(reason="error", message=message)
    service.journal.append(run_id, halt, service.journal.claim(run_id))
