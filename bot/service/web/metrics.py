"""Prometheus metrics. All but the receiver's own come from the database, and cover the fleet."""

from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from werkzeug.exceptions import ServiceUnavailable

from bot.journal.tables import runs
from bot.service.context import Service
from bot.service.fleet import JOB_STATES, Fleet
from bot.service.ledger import queries
from bot.service.ledger.losses import OUTCOMES
from bot.service.ledger.tally import catch_up_briefly
from bot.service.pulls.ref import SUBJECT_PREFIX
from bot.service.web.deadline import Deadline

_OUTCOMES = ("queued", "repeat", "ignored", "malformed", "forged", "too_large", "unavailable")
_RUN_STATES = ("queued", "running", "done", "halted", "cancelled")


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

    def collect(self) -> list[Metric]:
        try:
            fleet = self._deadline.call(self._read)
        except ServiceUnavailable:
            fleet = []
        up = GaugeMetricFamily("gantry_database_up", "Whether it answered", int(bool(fleet)))
        return [up, *fleet]

    def _read(self) -> list[Metric]:
        settings = self._service.settings
        catch_up_briefly(self._service.journal)
        with self._service.engine.connect() as db:
            # Without a token anyone may read this, and repositories' names are private.
            ledger = _ledger(db, names_repositories=bool(settings.metrics_token))
            return [_runs(db), *_fleet(Fleet.read(db, settings)), *ledger]


def _runs(db: sa.Connection) -> Metric:
    by_status = sa.select(runs.c.status, sa.func.count()).group_by(runs.c.status)
    counts = dict(db.execute(by_status.where(runs.c.subject.startswith(SUBJECT_PREFIX))).all())
    family = GaugeMetricFamily("gantry_runs", "Runs by state", labels=["state"])
    for state in _RUN_STATES:
        family.add_metric([state], counts.get(state, 0))
    return family


def _fleet(fleet: Fleet) -> Iterator[Metric]:
    yield GaugeMetricFamily("gantry_workers", "Workers with a fresh heartbeat", len(fleet.alive))
    counts = GaugeMetricFamily("gantry_jobs", "Jobs by state", labels=["queue", "state"])
    waits = GaugeMetricFamily(
        "gantry_job_wait_seconds", "Age of the oldest waiting job", labels=["queue"]
    )
    for queue in fleet.queues:
        for state in JOB_STATES:
            counts.add_metric([queue.name, state], queue.jobs[state])
        waits.add_metric([queue.name], queue.wait)
    yield counts
    yield waits


def _ledger(db: sa.Connection, *, names_repositories: bool) -> Iterator[Metric]:
    spend, totals = queries.spent(db), queries.totals(db)
    yield CounterMetricFamily("gantry_cost_usd", "Dollars that agents reported", spend.usd)
    yield CounterMetricFamily(
        "gantry_unpriced_calls", "Agent calls that reported no dollars", spend.unpriced_calls
    )
    tokens = CounterMetricFamily("gantry_tokens", "Tokens that agents used", labels=["kind"])
    tokens.add_metric(["input"], spend.input_tokens)
    tokens.add_metric(["output"], spend.output_tokens)
    yield tokens
    costs = CounterMetricFamily(
        "gantry_repository_cost_usd", "Dollars by repository", labels=["repository"]
    )
    for name, own in queries.cost_by_repository(db, queries.Filter()) if names_repositories else ():
        costs.add_metric([name], own.usd)
    yield costs
    yield GaugeMetricFamily("gantry_halts", "Runs that wait for a person", totals.halt.total())
    losses = GaugeMetricFamily("gantry_losses", "Losses that the proof caught", labels=["outcome"])
    for outcome in OUTCOMES:
        losses.add_metric([outcome], totals.loss[outcome])
    yield losses
