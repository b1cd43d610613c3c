from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import JsonValue

from bot.github.repository import RepositoryClient
from bot.journal.values import Chunk
from bot.service.context import Service
from bot.service.pulls import commands, router, runs
from bot.service.pulls.context import CommandContext
from bot.service.pulls.guard import Guard
from bot.service.pulls.guard_jobs import GuardJob
from bot.service.pulls.publisher import publish_report
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.review import read_review
from bot.service.pulls.store import PullRequestStore
from bot.service.queue import Job, JobQueue
from bot.service.worker.dispatch import JOB_KINDS

GuardJobName = Literal["installation", "repository", "suite", "check", "queue", "repair", "accept"]

_KINDS = {kind.name: kind for kind in JOB_KINDS}
CONVERSATION_JOBS = {name: _KINDS[name].perform for name in ("answer", "publish")}
GUARD_JOBS = {name: kind.perform for name, kind in _KINDS.items() if name.startswith("guard.")}
SWEEP_JOBS = {name: kind.perform for name, kind in _KINDS.items() if name.startswith("sweep.")}


# The queue.


def deliver(
    self: JobQueue, delivery_id: str, event: str, payload: dict[str, Any], key: str
) -> bool:
    delivery = {"id": delivery_id, "event": event, "payload": payload}
    job_id = router.route_delivery.job_id(delivery_id)
    return self.enqueue(Job("delivery", "deliveries", key, delivery, job_id))


def has_delivery(self: JobQueue, delivery_id: str) -> bool:
    return self.has(router.route_delivery.job_id(delivery_id))


def submit(
    self: JobQueue,
    kind: str,
    key: str,
    payload: Any,
    *,
    queue: Literal["commands", "proofs"] = "commands",
    once: str | None = None,
    delay: float = 0,
) -> None:
    job = Job(kind, queue, key, payload)
    self.enqueue(replace(job, id=f"{kind}:{once}") if once else job, delay=delay)


def advance(self: JobQueue, run_id: str, *, attempt: int = 0, faults: int = 0) -> None:
    runs.queue_run(self, run_id, attempt=attempt, faults=faults)


def advance_run(service: Service, job: Job) -> None:
    runs.advance_run.perform(service, job.payload)


def wake_later(service: Service, job: Job, seconds: float) -> None:
    wake_up = runs.WakeUp(run=job.payload, attempt=job.attempt, faults=job.faults)
    runs.queue_run_later(service.jobs, wake_up, seconds)


# Routing, which came in two halves. Programs call both, so each half stays a half.


def handle_conversation(
    service: Service, delivery_id: str, event: str, payload: Mapping[str, Any]
) -> None:
    parsed = router.Delivery(id=delivery_id, event=event, payload=dict(payload)).parse()
    if requests := [r for r in router._commands_in(service, delivery_id, parsed) if not r.commit]:
        commands.queue_commands(service.jobs, requests)
    for ref in router._outdated_reports(service, parsed):
        publish_report.enqueue(service.jobs, ref)


def handle_guard(service: Service, delivery_id: str, event: str, payload: dict[str, Any]) -> None:
    parsed = router.Delivery(id=delivery_id, event=event, payload=payload).parse()
    if requests := [r for r in router._commands_in(service, delivery_id, parsed) if r.commit]:
        commands.queue_commands(service.jobs, requests)
    router._queue_checks(service, delivery_id, parsed)


# Commands and reports.


@dataclass(frozen=True)
class Spec:
    allows: Callable[[RepositoryClient, str], bool]
    act: Callable[[CommandContext], str | None]
    arguments: str
    summary: str


COMMANDS = {
    name: Spec(RepositoryClient.can_write, command.act, command.arguments, command.summary)
    for name, command in commands.COMMANDS.items()
}


def submit_for_pull(self: PullRequestRef, service: Service, kind: str, payload: JsonValue) -> None:
    submit(service.jobs, kind, self.subject, payload)


def publish_soon(service: Service, place: PullRequestRef) -> None:
    publish_report.enqueue(service.jobs, place)


def expect_report(engine: sa.Engine, place: PullRequestRef) -> None:
    PullRequestStore.of(engine, place).mark_report_owed(place.installation)


def checked_head(engine: sa.Engine, place: PullRequestRef) -> str | None:
    return PullRequestStore.of(engine, place).reported_head()


def is_owed(engine: sa.Engine, place: PullRequestRef) -> bool:
    return PullRequestStore.of(engine, place).is_report_owed()


def note_report(engine: sa.Engine, place: PullRequestRef, **columns: str | float | None) -> None:
    PullRequestStore.of(engine, place).update_report(**columns)


def runs_of(engine: sa.Engine, place: PullRequestRef) -> list[str]:
    return PullRequestStore.of(engine, place).run_ids()


# The guard.


class Inspection(Guard):
    def __init__(self, service: Service, client: RepositoryClient, request: GuardJob) -> None:
        super().__init__(service, request.ref)
        self.client = client


def submit_to_guard(
    service: Service,
    job: GuardJobName,
    request: GuardJob,
    once: str | None = None,
    delay: float = 0,
) -> None:
    _KINDS[f"guard.{job}"].enqueue(service.jobs, request, once=once, delay=delay)


def guard_command(
    service: Service,
    name: Literal["audit", "repair", "accept"],
    *,
    installation: int,
    repository: int,
    number: int,
    by: str,
    argument: str,
    request: str,
) -> None:
    asked = GuardJob(installation=installation, repository=repository, number=number)
    asked = asked.replace(id=request, by=by, argument=argument, authorised=True)
    submit_to_guard(service, "check" if name == "audit" else name, asked)


def review_chunks(client: RepositoryClient, number: int) -> tuple[Chunk, ...]:
    return read_review(client, number).chunks
