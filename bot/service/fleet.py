"""What the workers and the queues are doing now, as the console, metrics and `doctor` show it."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Self, get_args

import sqlalchemy as sa

from bot.journal.tables import runs
from bot.run.folder import is_owned
from bot.service.database import is_sqlite, now, workers
from bot.service.health.diagnosis import Diagnosis, load_diagnoses
from bot.service.ledger.digest import Digest
from bot.service.ledger.queries import Ownerless
from bot.service.pulls.ref import SUBJECT_PREFIX
from bot.service.queue import QueueName
from bot.settings import Settings

JOB_STATES = ("waiting", "delayed", "running", "failed")

# Each condition is that of one of DBOS's partial indexes. Its own listing would read every job.
_JOBS = """
SELECT queue_name AS queue, status, count(*) AS jobs, min(created_at) AS oldest FROM (
    SELECT queue_name, status, created_at FROM {table} WHERE status IN ('ENQUEUED', 'PENDING')
    UNION ALL
    SELECT queue_name, status, created_at FROM {table} WHERE status = 'DELAYED'
    UNION ALL
    SELECT queue_name, status, created_at FROM {table}
    WHERE status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')
) AS unfinished WHERE status != 'CANCELLED' GROUP BY queue_name, status
"""
_TAKEN = "SELECT executor_id, queue_name, deduplication_id FROM {table} WHERE status = 'PENDING'"
_RUNNING = sa.select(runs.c.id, runs.c.subject, runs.c.digest).where(runs.c.status == "running")
_STATES = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}


@dataclass
class Queue:
    name: str
    jobs: Counter[str] = field(default_factory=Counter)  # By each of JOB_STATES.
    wait: float = 0  # The age of the oldest waiting job, in seconds.


@dataclass(frozen=True)
class Member:
    """A worker. A dead one is listed until another has taken its jobs over."""

    id: str
    is_alive: bool
    silence: float | None  # Seconds since its last heartbeat. None if it is known to have ended.
    jobs: int
    runs: list[str]
    health: list[Diagnosis]  # Of its sandbox and agent. Empty until it has tried them.


@dataclass(frozen=True)
class Fleet:
    queues: list[Queue]
    workers: list[Member]
    ownerless: Ownerless

    @classmethod
    def read(cls, db: sa.Connection, settings: Settings, *, is_served: bool = True) -> Self:
        """`is_served` is False for a database that only local runs have used."""
        # Read first: a run that starts after its owner was looked for must not seem to have none.
        running = db.execute(_RUNNING).all()
        members = _members(db, settings) if is_served else []
        owned = {run for worker in members if worker.is_alive for run in worker.runs}
        local, served = set(), set()
        for run in running:
            if not run.subject.startswith(SUBJECT_PREFIX):
                if not is_owned(settings.home, run.id):
                    local.add(run.id)
            elif run.id not in owned and not _awaits_checks(run.digest):
                served.add(run.id)
        return cls(_queues(db) if is_served else [], members, Ownerless(local, served))

    @property
    def alive(self) -> list[Member]:
        return [worker for worker in self.workers if worker.is_alive]

    def count(self, state: str) -> int:
        return sum(queue.jobs[state] for queue in self.queues)


def has_queue(db: sa.Connection) -> bool:
    return sa.inspect(db).has_table("workflow_status", None if is_sqlite(db.engine) else "dbos")


def _awaits_checks(digest: str | None) -> bool:
    return bool(digest and Digest.model_validate_json(digest).awaits_checks)


def _queues(db: sa.Connection) -> list[Queue]:
    queues = {name: Queue(name) for name in get_args(QueueName)}
    for row in db.execute(_on_jobs(db, _JOBS)):
        if queue := queues.get(row.queue):
            queue.jobs[_STATES.get(row.status, "failed")] += row.jobs
            if row.status == "ENQUEUED":
                queue.wait = max(time.time() - row.oldest / 1000, 0)
    return list(queues.values())


def _members(db: sa.Connection, settings: Settings) -> list[Member]:
    taken, moment = db.execute(_on_jobs(db, _TAKEN)).all(), now(db)
    return [
        Member(
            id=row.id,
            is_alive=moment - row.seen < settings.worker_timeout_seconds,
            silence=max(moment - row.seen, 0) if row.seen else None,
            jobs=len(jobs),
            runs=[job.deduplication_id for job in jobs if job.queue_name == "runs"],
            health=load_diagnoses(row.health),
        )
        for row in db.execute(workers.select().order_by(workers.c.id))
        for jobs in [[job for job in taken if job.executor_id == row.id]]
    ]


def _on_jobs(db: sa.Connection, query: str) -> sa.TextClause:
    schema = "" if is_sqlite(db.engine) else "dbos."
    return sa.text(query.format(table=f"{schema}workflow_status"))
