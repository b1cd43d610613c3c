"""Prometheus metrics. All but the receiver's own come from the database, and cover the fleet."""

import time
from collections.abc import Iterator
from typing import get_args

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from werkzeug.exceptions import ServiceUnavailable

from bot.journal.tables import runs
from bot.service.context import Service
from bot.service.database import now, workers
from bot.service.pulls.ref import SUBJECT_PREFIX
from bot.service.queue import QueueName
from bot.service.web.deadline import Deadline

_OUTCOMES = ("queued", "repeat", "ignored", "malformed", "forged", "too_large", "unavailable")
_RUN_STATES = ("queued", "running", "done", "halted", "cancelled")
_JOB_STATES = {
    "ENQUEUED": "waiting",
    "DELAYED": "delayed",
    "PENDING": "running",
    "ERROR": "failed",
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": "failed",
}


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._deadline = Deadline(service.engine)  # Its own, so that no delivery waits for it.
        self.registry = registry = CollectorRegistry()
        self._deliveries = Counter(
            "gantry_deliveries", "Deliveries answered", ["outcome"], registry=registry
        )
        self._seconds = Histogram(
            "gantry_delivery_seconds", "Time to answer a delivery", registry=registry
        )
        for outcome in _OUTCOMES:
            self._deliveries.labels(outcome)
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_delivery(self, outcome: str, seconds: float) -> None:
        self._deliveries.labels(outcome).inc()
        self._seconds.observe(seconds)

    def collect(self) -> list[GaugeMetricFamily]:
        try:
            fleet = self._deadline.call(lambda: [*self._runs_and_workers(), *self._jobs()])
        except ServiceUnavailable:
            fleet = []
        up = GaugeMetricFamily("gantry_database_up", "Whether it answered", int(bool(fleet)))
        return [up, *fleet]

    def _runs_and_workers(self) -> Iterator[GaugeMetricFamily]:
        by_status = sa.select(runs.c.status, sa.func.count()).group_by(runs.c.status)
        served = by_status.where(runs.c.subject.startswith(SUBJECT_PREFIX))
        with self._service.engine.connect() as db:
            counts = dict(db.execute(served).all())
            lately = workers.c.seen > now(db) - self._service.settings.worker_timeout_seconds
            alive = db.execute(sa.select(sa.func.count()).where(lately)).scalar_one()
        family = GaugeMetricFamily("gantry_runs", "Runs by state", labels=["state"])
        for state in _RUN_STATES:
            family.add_metric([state], counts.get(state, 0))
        yield family
        yield GaugeMetricFamily("gantry_workers", "Workers with a fresh heartbeat", alive)

    def _jobs(self) -> Iterator[GaugeMetricFamily]:
        found = self._service.jobs.client.list_workflows(
            status=list(_JOB_STATES), load_input=False, load_output=False
        )
        counts = GaugeMetricFamily("gantry_jobs", "Jobs by state", labels=["queue", "state"])
        waits = GaugeMetricFamily(
            "gantry_job_wait_seconds", "Age of the oldest waiting job", labels=["queue"]
        )
        for queue in get_args(QueueName):
            jobs = [job for job in found if job.queue_name == queue]
            for state in dict.fromkeys(_JOB_STATES.values()):
                counts.add_metric([queue, state], sum(_JOB_STATES[j.status] == state for j in jobs))
            waiting = [job.created_at or 0 for job in jobs if job.status == "ENQUEUED"]
            waits.add_metric([queue], time.time() - min(waiting) / 1000 if waiting else 0)
        yield counts
        yield waits
