"""Do one job, and see to it that one which failed is tried again."""

import logging
import time
from collections.abc import Callable
from typing import Any

from tenacity import retry, retry_if_exception_type, wait_exponential

from bot.github.errors import NoAccess
from bot.service import conversation, guard, logs, runs, sweeps
from bot.service.context import Service
from bot.service.database import DATABASE_DOWN
from bot.service.jobs import Job
from bot.service.retries import UnknownKind, is_outage, next_attempt, pause_after

_log = logging.getLogger(__name__)


class GaveUp(Exception):
    """Marks the job as failed in its history, which must not hold the cause's unredacted text."""


def perform(service: Service, job: Job) -> None:
    ids = job.trace | {"job": job.kind} | ({"run": job.payload} if job.kind == "run" else {})
    with logs.about(**ids):
        started = time.monotonic()
        try:
            _do(service, job)
        except Exception as error:
            _after_failure(service, job, error)
        else:
            level = logging.DEBUG if job.queue == "sweeps" else logging.INFO
            _log.log(level, "Job done", extra={"seconds": round(time.monotonic() - started, 3)})


def _do(service: Service, job: Job) -> None:
    if job.kind == "run":
        runs.advance_run(service, job)
    elif handler := _HANDLERS.get(job.kind):
        handler(service, job.payload)
    else:
        raise UnknownKind(job.kind)


def _route(service: Service, delivery: dict[str, Any]) -> None:
    for feature in (conversation, guard):
        feature.handle(service, delivery["id"], delivery["event"], delivery["payload"])


_HANDLERS: dict[str, Callable[[Service, Any], None]] = {
    "delivery": _route,
    "wake": runs.wake,
    **sweeps.JOBS,
    **conversation.JOBS,
    **guard.JOBS,
}


# The job stays this worker's until its next attempt is stored, however long the database is away.
@retry(retry=retry_if_exception_type(DATABASE_DOWN), wait=wait_exponential(0.25, max=5))
def _after_failure(service: Service, job: Job, error: Exception) -> None:
    again = None if isinstance(error, NoAccess) else next_attempt(job, error)
    said = {"error": f"{type(error).__name__}: {error}", "attempt": job.attempt + 1}
    trace = None if is_outage(error) else error
    if again:
        pause = pause_after(job, error)
        if job.kind == "run":
            runs.wake_later(service, again, pause)
        elif job.queue != "sweeps":  # The next sweep is its retry.
            service.jobs.enqueue(again, delay=pause)
        _log.warning("Job failed, and will be tried again", exc_info=trace, extra=said)
        return
    if job.kind == "run":
        runs.give_up(service, job.payload, error)
    if isinstance(error, NoAccess):
        _log.info("Job dropped, since the App has lost its access", extra=said)
        return
    _log.error("Job failed for good", exc_info=trace, extra=said)
    raise GaveUp(type(error).__name__) from None
