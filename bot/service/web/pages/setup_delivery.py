"""See that a delivery from GitHub reaches the new App."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from bot.github.errors import GitHubError
from bot.service.context import Service
from bot.service.web.pages.setup_background import Background, UnderWay
from bot.service.web.pages.setup_key import load_receipt, store_receipt

_PATIENCE_SECONDS = 300  # GitHub may list a delivery minutes after it.


@dataclass(frozen=True)
class Progress:
    state: Literal["arrived", "waiting", "failed", "astray", "unknown"]
    cause: str = ""


class FirstDelivery:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._background = Background[Progress]()
        self._arrived = threading.Event()
        self._repeated: int | None = None  # The attempt that GitHub was last asked to repeat.
        self._repeat_wanted = False
        self._waiting_since: float | None = None

    def note_arrival(self) -> None:
        """Called for every delivery that the receiver accepts. Only the first costs anything."""
        if self._arrived.is_set():
            return
        self._arrived.set()
        if (receipt := load_receipt(self._service)) and not receipt.delivered:
            with suppress(OSError):
                store_receipt(self._service, replace(receipt, delivered=True))

    def send_again(self) -> None:
        self._repeat_wanted, self._waiting_since = True, None

    def progress(self) -> Progress:
        """Only the receiver's own record counts as an arrival: any site may answer GitHub 200."""
        if self._has_arrived():
            return Progress("arrived")
        try:
            told = self._background.result("log", self._ask_github)
        except UnderWay:
            told = Progress("waiting")
        except GitHubError as error:
            told = Progress("unknown", str(error))
        if told.state == "waiting":
            self._arrived.wait(1)  # Which usually spares the page a poll.
        return Progress("arrived") if self._has_arrived() else told

    def _has_arrived(self) -> bool:
        receipt = load_receipt(self._service)
        return self._arrived.is_set() or bool(receipt and receipt.delivered)

    def _ask_github(self) -> Progress:
        app = self._service.app
        last = next(iter(app.latest_deliveries()), None)
        if last is None or (last.id == self._repeated and not self._repeat_wanted):
            return self._wait()
        # GitHub pings an App as it registers it, when Gantry has no secret to check that with.
        if self._repeat_wanted or (last.event == "ping" and not last.redelivery):
            app.redeliver(last.id)
            self._repeated, self._repeat_wanted = last.id, False
            return self._wait()
        return Progress("astray" if last.arrived else "failed", last.status)

    def _wait(self) -> Progress:
        self._waiting_since = self._waiting_since or time.monotonic()
        if time.monotonic() - self._waiting_since > _PATIENCE_SECONDS:
            return Progress("unknown", "GitHub lists no new delivery")
        return Progress("waiting")
