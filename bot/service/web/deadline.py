"""Answer a request in time, even when the database neither answers nor refuses."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import sqlalchemy as sa
from werkzeug.exceptions import ServiceUnavailable

from bot.service.database import DATABASE_DOWN, is_sqlite

_log = logging.getLogger(__name__)
_T = TypeVar("_T")

_SECONDS = 5  # Half of what GitHub allows.


class Deadline:
    def __init__(self, engine: sa.Engine) -> None:
        # SQLite's writers poll for its one lock with growing pauses, so a line here is quicker.
        self._pool = ThreadPoolExecutor(1 if is_sqlite(engine) else 5, "database")

    def call(self, query: Callable[[], _T]) -> _T:
        """The query's result, or a 503. One that was given up on may still take effect."""
        future = self._pool.submit(copy_context().run, query)
        try:
            return future.result(_SECONDS)
        except (TimeoutError, *DATABASE_DOWN) as error:
            future.cancel()
            _log.warning("The database is unavailable: %s", getattr(error, "orig", "no answer"))
            raise ServiceUnavailable("The database is unavailable.") from None
