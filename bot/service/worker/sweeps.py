"""Periodic jobs that catch whatever was missed. One worker of the fleet does each."""

import logging
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime

import sqlalchemy as sa

from bot.github.errors import GitHubError, Unavailable
from bot.github.webhooks import is_handled
from bot.service import logs
from bot.service.context import Service
from bot.service.database import checkpoints, put
from bot.service.jobs import JobKind
from bot.service.ledger.tally import catch_up
from bot.service.pulls.base_moves import queue_fresh_look
from bot.service.pulls.fresh.store import Base
from bot.service.pulls.publisher import publish_overdue_reports
from bot.service.pulls.ref import SUBJECT_PREFIX
from bot.service.pulls.router import route_delivery
from bot.service.pulls.runs import queue_run
from bot.service.worker.housekeeping import clear_database

_log = logging.getLogger(__name__)

_LOG_LAG_SECONDS = 600  # GitHub may list a delivery minutes after it.
_REDELIVERABLE_SECONDS = 3 * 24 * 3600
_DELIVERY_PERIODS = 5
# GitHub allows 180 such requests in a minute, into which two sweeps may fall.
_REDELIVERIES_PER_MINUTE = 80
_REFUSED_FOR_GOOD = (400, 413)


def schedule(service: Service) -> None:
    """Every worker calls this. A job's id names its period, so the queue keeps one of each."""
    for kind, periods in SWEEPS.items():
        period = int(time.time() / (service.settings.sweep_seconds * periods))
        service.jobs.enqueue(kind.job(None, once=str(period)), sole=kind.name)


def wake_runs(service: Service) -> None:
    for run_id in service.journal.active(SUBJECT_PREFIX):
        with logs.failing_alone(run=run_id):
            queue_run(service.jobs, run_id)


def look_at_fresh_bases(service: Service) -> None:
    for base in Base.all_watched(service.engine):
        queue_fresh_look(service, base)


def recover_deliveries(service: Service) -> None:
    """GitHub never retries by itself, so ask it for each delivery that didn't get through."""
    reached = time.time()
    with service.engine.connect() as db:
        last = db.scalar(sa.select(checkpoints.c.at).where(checkpoints.c.name == "deliveries"))
    since = max((last or reached) - _LOG_LAG_SECONDS, reached - _REDELIVERABLE_SECONDS)
    missed = [
        delivery
        for delivery in service.app.missed_deliveries(datetime.fromtimestamp(since, UTC))
        if is_handled(delivery.event, delivery.action)  # Most are the check runs of other Apps.
        and delivery.status_code not in _REFUSED_FOR_GOOD
        and not service.jobs.has(route_delivery.job_id(delivery.guid))
    ]
    missed.sort(key=lambda delivery: delivery.delivered_at)
    minutes_apart = _DELIVERY_PERIODS * service.settings.sweep_seconds / 60
    most = math.ceil(_REDELIVERIES_PER_MINUTE * min(minutes_apart, 1))
    for delivery in missed[:most]:
        try:
            service.app.redeliver(delivery.id)
            _log.info("Asked for a missed delivery", extra={"delivery": delivery.guid})
        except Unavailable:
            raise
        except GitHubError as error:
            _log.warning("GitHub won't redeliver: %s", error, extra={"delivery": delivery.guid})
    if left := missed[most:]:
        reached = left[0].delivered_at.timestamp()
    with service.engine.begin() as db:
        put(db, checkpoints, "deliveries", at=reached)


def update_ledger(service: Service) -> None:
    catch_up(service.journal, stop=service.leaving.is_set)


def _sweep(name: str, sweep: Callable[[Service], None]) -> JobKind[None]:
    def handler(service: Service, _payload: None) -> None:
        sweep(service)

    return JobKind(name, "sweeps", lambda _: name, handler)


# Each sweep, and how many times GANTRY_SWEEP_SECONDS lies between two of its turns.
SWEEPS = {
    _sweep("sweep.runs", wake_runs): 1,
    _sweep("sweep.reports", publish_overdue_reports): 1,
    _sweep("sweep.ledger", update_ledger): 1,
    _sweep("sweep.deliveries", recover_deliveries): _DELIVERY_PERIODS,
    _sweep("sweep.fresh", look_at_fresh_bases): 5,
    _sweep("sweep.history", clear_database): 60,
}
