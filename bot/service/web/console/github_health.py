"""Ask GitHub about the App for a page, which must load even while GitHub hangs."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from bot.service.health.diagnosis import Diagnosis
from bot.service.health.github import check_github
from bot.settings import Settings

_PATIENCE_SECONDS = 4
_NO_ANSWER = Diagnosis(
    "FAIL",
    "app",
    "GitHub has not answered, so nothing is known of the App, its installations and deliveries.",
    "Reload. If this lasts, run `gantry doctor` on this machine.",
)


class GitHubHealth:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool = ThreadPoolExecutor(1, "health")
        self._lock = threading.Lock()
        self._latest: Future[list[Diagnosis]] | None = None
        self._asked = 0.0

    def get(self, max_age: float) -> list[Diagnosis]:
        """An answer of the last `max_age` seconds. Pages share a look that is under way."""
        with self._lock:
            is_old = time.monotonic() - self._asked >= max_age
            if self._latest is None or (is_old and self._latest.done()):
                self._asked = time.monotonic()
                self._latest = self._pool.submit(list, check_github(self._settings, is_needed=True))
            latest = self._latest
        try:
            return latest.result(_PATIENCE_SECONDS)
        except TimeoutError:
            return [_NO_ANSWER]
