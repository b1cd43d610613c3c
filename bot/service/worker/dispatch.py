"""Do one job, and decide what becomes of one that failed."""

import errno
import logging
import time
from dataclasses import replace
from typing import Any

from tenacity import retry, retry_if_exception_type, wait_exponential

from bot.git.remote import Unreachable
from bot.github.errors import NoAccess, Unavailable
from bot.service import logs
from bot.service.context import Service
from bot.service.database import DATABASE_DOWN
from bot.service.jobs import JobKind
from bot.service.pulls import base_moves, commands, guard_jobs, publisher, request, router, runs
from bot.service.queue import Job
from bot.service.worker import sweeps

_log = logging.getLogger(__name__)

_LONGEST_PAUSE = 60
_MAX_ATTEMPTS = 5000  # Three and a half days of the longest pause.
_MAX_FAULTS = 3

JOB_KINDS: tuple[JobKind[Any], ...] = (
    router.route_delivery,
    router.route_rerun_of_all_checks,
    commands.answer_commands,
    commands.answer_newer_commands,
    commands.answer_on_issue,
    request.report_failure,
    runs.advance_run,
    runs.wake_run,
    runs.look_at_checks,
    publisher.publish_report,
    guard_jobs.check_pull,
    guard_jobs.check_merge_queue,
    guard_jobs.check_landing,
    guard_jobs.check_repository,
    guard_jobs.check_installation,
    guard_jobs.repair_pull,
    guard_jobs.accept_findings,
    base_moves.look_at_open_pulls,
    *sweeps.SWEEPS,
)
_BY_NAME = {kind.name: kind for kind in JOB_KINDS}


class GaveUp(Exception):
    """Marks the job as failed in its history, which must not hold the cause's unredacted text."""


def perform(service: Service, job: Job) -> None:
    kind = _BY_NAME.get(job.kind)
    ids = job.trace | {"job": job.kind} | ({"run": job.payload} if kind is runs.advance_run else {})
    with logs.about(**ids):
        started = time.monotonic()
        try:
            if kind is None:
                raise UnknownKind(job.kind)
            kind.perform(service, job.payload)
        except Exception as error:
            _after_failure(service, kind, job, error)
        else:
            level = logging.DEBUG if job.queue == "sweeps" else logging.INFO
            _log.log(level, "Job done", extra={"seconds": round(time.monotonic() - started, 3)})


# The job stays this worker's until its next attempt is stored, however long the database is away.
@retry(retry=retry_if_exception_type(DATABASE_DOWN), wait=wait_exponential(0.25, max=5))
def _after_failure(service: Service, kind: JobKind[Any] | None, job: Job, error: Exception) -> None:
    again = None if isinstance(error, NoAccess) else next_attempt(job, error)
    said = {"error": f"{type(error).__name__}: {error}", "attempt": job.attempt + 1}
    trace = None if is_outage(error) else error
    if again:
        pause = pause_after(job, error)
        if kind is runs.advance_run:
            wake_up = runs.WakeUp(run=job.payload, attempt=again.attempt, faults=again.faults)
            runs.queue_run_later(service.jobs, wake_up, pause)
        elif job.queue != "sweeps":  # The next sweep is its retry.
            service.jobs.enqueue(again, delay=pause)
        _log.warning("Job failed, and will be tried again", exc_info=trace, extra=said)
        return
    if kind:
        with logs.failing_alone():
            kind.give_up(service, job.payload, error)
    if isinstance(error, NoAccess):
        _log.info("Job dropped, since the App has lost its access", extra=said)
        return
    _log.error("Job failed for good", exc_info=trace, extra=said)
    raise GaveUp(type(error).__name__) from None


class UnknownKind(Exception):
    """A later release queued the job, and one of its workers will take it."""


def is_outage(error: Exception) -> bool:
    """Whether waiting can mend it."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return isinstance(error, (Unavailable, Unreachable, UnknownKind, *DATABASE_DOWN))


def next_attempt(job: Job, error: Exception) -> Job | None:
    """None where it is time to give up."""
    again = replace(job, attempt=job.attempt + 1, faults=job.faults + (not is_outage(error)))
    return again if again.attempt < _MAX_ATTEMPTS and again.faults < _MAX_FAULTS else None


def pause_after(job: Job, error: Exception) -> float:
    asked = error.retry_after if isinstance(error, Unavailable) else None
    return max(asked or 0.0, min(1 << job.attempt, _LONGEST_PAUSE))
