"""Show that this worker is alive, and put the jobs of those that aren't back on their queues."""

import logging
import secrets
import socket
import time
from collections.abc import Sequence

import sqlalchemy as sa
from dbos import DBOS

from bot.locks import is_locked, try_lock
from bot.service.context import Service
from bot.service.database import now, put, workers
from bot.service.health.diagnosis import Diagnosis, dump_diagnoses

_log = logging.getLogger(__name__)

_GONE = 0  # In place of a time, for a worker that is known to have ended.


class Heartbeat:
    def __init__(self, service: Service) -> None:
        self.worker_id = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._engine = service.engine
        self._timeout = service.settings.worker_timeout_seconds
        self.interval = self._timeout / 6
        self._health: str | None = None
        self._steady_since = self._last_beat = float("-inf")
        # The kernel drops this lock when we die, which tells this machine's other workers at once.
        self._folder = service.settings.home / "workers"
        self._folder.mkdir(exist_ok=True)
        self._file = self._folder / self.worker_id
        draft = self._folder.with_name(f".{self.worker_id}")
        self._lock = draft.open("w")
        try_lock(self._lock)  # Nobody else knows this name yet.
        draft.rename(self._file)

    def beat(self) -> None:
        with self._engine.begin() as db:
            put(db, workers, self.worker_id, seen=now(db), health=self._health)
        if time.monotonic() - self._last_beat > self._timeout / 2:
            self._steady_since = time.monotonic()
        self._last_beat = time.monotonic()

    def report(self, health: Sequence[Diagnosis]) -> None:
        """Tell the console, now and with each later beat."""
        self._health = dump_diagnoses(health)
        with self._engine.begin() as db:
            own = workers.update().where(workers.c.id == self.worker_id)
            db.execute(own.values(health=self._health))

    def show_life(self) -> None:
        """For a liveness probe, which must pass while the database is down."""
        self._file.touch()

    def adopt(self) -> None:
        self._mark_dead_workers_on_this_machine()
        # After an outage of the database every heartbeat is old, so give the others time to beat.
        is_steady = self._last_beat - self._steady_since >= self._timeout / 2
        with self._engine.connect() as db:
            silent = workers.c.seen <= (now(db) - self._timeout if is_steady else _GONE)
            others = workers.c.id != self.worker_id
            dead = list(db.scalars(sa.select(workers.c.id).where(silent, others)))
        for worker in dead:
            if count := len(DBOS.recover_workflows([worker])):
                _log.warning("Took over a worker's jobs", extra={"worker": worker, "jobs": count})
            # Recovery swallows the errors of single jobs, so the row stays until none is left.
            if not DBOS.list_workflows(executor_id=worker, status="PENDING", load_input=False):
                with self._engine.begin() as db:
                    db.execute(workers.delete().where(workers.c.id == worker, silent))

    def retire(self) -> None:
        with self._engine.begin() as db:
            put(db, workers, self.worker_id, seen=_GONE)
        self._file.unlink(missing_ok=True)

    def _mark_dead_workers_on_this_machine(self) -> None:
        for file in self._folder.iterdir():
            try:
                if is_locked(file):
                    continue
            except FileNotFoundError:
                continue
            with self._engine.begin() as db:
                db.execute(workers.update().where(workers.c.id == file.name).values(seen=_GONE))
            file.unlink(missing_ok=True)
