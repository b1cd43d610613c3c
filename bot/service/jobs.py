"""`@job` makes a function a kind of job, which any process can queue for a worker.

    @job("publish", queue="commands", key=_subject)
    def publish_report(service: Service, ref: PullRequestRef) -> None: ...

    publish_report.enqueue(service.jobs, ref)

The name and the payload's JSON are stored, and outlive a release. A worker finds the kind by its
name in `bot.service.worker.dispatch.JOB_KINDS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar, get_type_hints

from pydantic import TypeAdapter

from bot.service.context import Service
from bot.service.queue import Job, JobQueue, QueueName

Payload = TypeVar("Payload")


@dataclass(frozen=True)
class JobKind(Generic[Payload]):
    name: str
    queue: QueueName
    key: Callable[[Payload], str]  # See `Job`.
    handler: Callable[[Service, Payload], None]
    on_give_up: Callable[[Service, Payload, Exception], None] | None = None

    def enqueue(
        self, jobs: JobQueue, payload: Payload, *, once: str | None = None, delay: float = 0
    ) -> bool:
        """False if a job of this kind with the same `once` was queued before."""
        return jobs.enqueue(self.job(payload, once=once), delay=delay)

    def job(self, payload: Payload, *, once: str | None = None) -> Job:
        stored = self._adapter.dump_python(payload)
        job = Job(self.name, self.queue, self.key(payload), stored)
        return replace(job, id=self.job_id(once)) if once else job

    def job_id(self, once: str) -> str:
        return f"{self.name}:{once}"

    def perform(self, service: Service, payload: object) -> None:
        """`payload` is as the queue stored it."""
        self.handler(service, self._adapter.validate_python(payload))

    def give_up(self, service: Service, payload: object, error: Exception) -> None:
        if self.on_give_up:
            self.on_give_up(service, self._adapter.validate_python(payload), error)

    @cached_property
    def _adapter(self) -> TypeAdapter[Payload]:
        _service, payload, _returned = get_type_hints(self.handler).values()
        return TypeAdapter(payload)


def job(
    name: str,
    *,
    queue: QueueName,
    key: Callable[[Payload], str],
    on_give_up: Callable[[Service, Payload, Exception], None] | None = None,
) -> Callable[[Callable[[Service, Payload], None]], JobKind[Payload]]:
    return lambda handler: JobKind(name, queue, key, handler, on_give_up)
