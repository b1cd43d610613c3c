"""The durable queues, on DBOS. Every job runs at least once, so each must be idempotent."""

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, error

from bot.journal.store import Journal
from bot.service import logs
from bot.service.database import is_sqlite, write_first

# Queued jobs outlive a release, so these names are part of the stored format. DBOS runs only the
# jobs of its own application version, which therefore never changes.
APPLICATION = "gantry"
APPLICATION_VERSION = "1"
WORKFLOW = "job"

# Each has its own slots on a worker, so that none waits for another.
QueueName = Literal["deliveries", "commands", "proofs", "runs", "sweeps"]

_SET_CREATED = sa.text("UPDATE workflow_status SET created_at = :now WHERE workflow_uuid = :id")


@dataclass(frozen=True)
class Job:
    """A job as the queue stores it, in JSON: add fields with defaults, and rename none.

    Jobs of one queue and key run one at a time, across all machines. Only on the queue of runs,
    where the key is the installation, may several run together.
    """

    kind: str
    queue: QueueName
    key: str
    payload: Any
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    attempt: int = 0
    faults: int = 0  # The attempts that failed for another reason than an outage.
    trace: dict[str, str] = field(default_factory=logs.current)  # The ids in its log lines.

    def dump(self) -> str:
        return json.dumps(vars(self))  # As ASCII, since no database stores a lone surrogate.

    @classmethod
    def load(cls, stored: str) -> Self:
        """Also reads what a later release queued, during an upgrade."""
        fields = json.loads(stored)
        return cls(**{name: fields[name] for name in fields.keys() & cls.__dataclass_fields__})


class JobQueue:
    """Raises while the database is down, and never waits for it."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.on_queued: Callable[[QueueName], None] = lambda _: None
        self.client = DBOSClient(
            system_database_engine=journal.engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )

    def has(self, job_id: str) -> bool:
        """Whether the job is waiting, running or lately ended."""
        return bool(self.client.list_workflows(workflow_ids=[job_id], load_input=False))

    def enqueue(
        self, job: Job, *, delay: float = 0, sole: str | None = None, urgent: bool = False
    ) -> bool:
        """False if the job was not queued, for one of two reasons.

        A job with its id was queued before, even if that has ended (see `once` in `JobKind`). Or a
        job with the same `sole` is still waiting or running.
        """
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "app_version": APPLICATION_VERSION,
            "queue_name": job.queue,
            "queue_partition_key": job.key,
            "workflow_id": f"{job.id}~{job.attempt}" if job.attempt else job.id,
            "workflow_id_reuse_policy": "reject",
            "priority": 1 if urgent else 2,
        }
        if delay:
            options["delay_seconds"] = delay
        if sole:
            options["deduplication_id"] = sole
        try:
            self._store(job, options)
        except (error.DBOSWorkflowIDInUseError, error.DBOSQueueDeduplicatedError):
            return False
        self.on_queued(job.queue)
        return True

    def _store(self, job: Job, options: EnqueueOptions) -> None:
        if not is_sqlite(self.journal.engine):
            self.client.enqueue(options, job.dump())
            return
        with self.journal.engine.begin() as db:
            if job.queue == "deliveries":
                write_first(db)
            self.client.enqueue_in_transaction(db, options, job.dump())
            # Jobs are taken in the order of this time, which SQLite before 3.42 rounds to seconds.
            db.execute(_SET_CREATED, {"now": int(time.time() * 1000), "id": options["workflow_id"]})
