"""Calls to GitHub that go on between requests, so that no page waits long for one."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

_T = TypeVar("_T")

_WAIT_SECONDS = 2


class UnderWay(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Background(Generic[_T]):
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "setup")
        self._calls: dict[str, tuple[Future[_T], float]] = {}
        self._lock = threading.Lock()

    def result(self, name: str, call: Callable[[], _T]) -> _T:
        """Start the call, or join the one of that name. Raises UnderWay if it takes a while.

        Once its result or error has been handed out, the next request starts it anew.
        """
        with self._lock:
            if name not in self._calls:
                self._calls[name] = self._pool.submit(call), time.monotonic()
            future, started = joined = self._calls[name]
        if not wait([future], _WAIT_SECONDS).done:
            raise UnderWay(time.monotonic() - started)
        with self._lock:
            if self._calls.get(name) is joined:
                del self._calls[name]
        return future.result()
