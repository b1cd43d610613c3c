"""Write a run's events as its owner, keep its state current, and notice requests to stop."""

import threading
import time
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from bot.journal.events import Event, JournalEntry, StageStarted
from bot.journal.replay import apply
from bot.journal.store import Superseded
from bot.journal.values import StageName
from bot.run.host import Host
from bot.run.stops import Cancelled, HandedOver

_POLL_SECONDS = 0.5


class JournalWriter:
    def __init__(self, host: Host, run_id: str) -> None:
        self._host, self._journal = host, host.journal
        self._epoch = self._journal.claim(run_id)
        self.lock = threading.RLock()  # The units of `map` write from several threads.
        self._polled = self._recorded = time.monotonic()
        self._superseded = False
        self.state = self._journal.state(run_id)

    def record(self, event: Event) -> None:
        with self.lock:
            now = time.monotonic()  # Neither a suspend nor a corrected clock moves it.
            elapsed = round(now - self._recorded, 6)
            entry = self._journal.append(self.state.id, event, self._epoch, elapsed=elapsed)
            self._recorded = now
            if entry.seq == self.state.seq + 1:
                self._apply(entry)
            else:
                self.catch_up()

    def start_stage(
        self, stage: StageName, *, chunk: str | None, unit: str | None, tree: str | None
    ) -> int:
        with self.lock:
            number = len(self.state.stages) + 1
            self.record(StageStarted(number=number, stage=stage, chunk=chunk, unit=unit, tree=tree))
        return number

    def put_blob(self, name: str, content: bytes) -> None:
        self._journal.put_blob(self.state.id, name, content, self._epoch)

    def blob(self, name: str) -> bytes | None:
        return self._journal.blob(self.state.id, name)

    def catch_up(self) -> None:
        """Read what others have asked for. Raises Superseded if the run has a new owner."""
        with self.lock:
            if self._journal.position(self.state.id, self._epoch) > self.state.seq:
                for entry in self._journal.entries(self.state.id, after=self.state.seq):
                    self._apply(entry)

    def should_stop(self) -> bool:
        """Asked over and over while a program runs."""
        if time.monotonic() - self._polled >= _POLL_SECONDS:
            self._polled = time.monotonic()
            try:
                with suppress(OperationalError):  # The stage may outlast a database's restart.
                    self.catch_up()
            except Superseded:
                self._superseded = True
        return self._superseded or bool(self.state.cancel) or self._host.leaving.is_set()

    def raise_if_stopped(self) -> None:
        if self._superseded:
            raise Superseded(self.state.id)
        if self.state.cancel:
            raise Cancelled
        if self._host.leaving.is_set():
            raise HandedOver

    def _apply(self, entry: JournalEntry) -> None:
        apply(self.state, entry)
        self._host.on_event(self.state, entry)
