"""Decide what becomes of a job that failed."""

import errno
from dataclasses import replace

from bot.git.remote import Unreachable
from bot.github.errors import Unavailable
from bot.service.database import DATABASE_DOWN
from bot.service.jobs import Job

_LONGEST_PAUSE = 60
_MAX_ATTEMPTS = 5000  # Three and a half days of the longest pause.
_MAX_FAULTS = 3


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
