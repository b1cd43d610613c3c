"""Failures of the API, at random or on cue."""

import random
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Fault:
    method: str = ""
    path: str = ""
    after: bool = False  # The request takes effect, and only its answer is lost.
    times: int = 1
    status: int = 502
    headers: dict = field(default_factory=dict)
    message: str = "Server Error"


class Faults:
    def __init__(self):
        self.down = False  # The API alone: git keeps working.
        self.graphql_errors = []  # GraphQL gives these with the status 200.
        self.rate = 0.0
        self.injected = 0
        self._random = random.Random(0)
        self._cued = []
        self._withheld = []

    def seed(self, seed):
        self._random.seed(seed)

    def fail(self, method, path, **how):
        """Fail the next requests whose path holds this regular expression."""
        self._cued.append(Fault(method, path, **how))

    def fail_git(self, **how):
        """Fail git's next requests over HTTP."""
        self.fail("GIT", "", **how)

    @contextmanager
    def withholding(self, method, path):
        """Such requests take effect, and get their answers only after the block."""
        released = threading.Event()
        self._withheld.append((method, path, released))
        try:
            yield
        finally:
            released.set()

    def linger(self, method, path):
        for held_method, pattern, released in self._withheld:
            if held_method == method and re.search(pattern, path):
                released.wait()

    def draw_for_git(self):
        return self._draw_cued("GIT", "")

    def draw(self, method, path):
        fault = self._draw(method, path)
        self.injected += fault is not None
        return fault

    def _draw(self, method, path):
        if self.down:
            return Fault(status=503)
        if fault := self._draw_cued(method, path):
            return fault
        if self._random.random() < self.rate:
            status = self._random.choice([500, 502, 503, 504])
            return Fault(after=self._random.random() < 0.5, status=status)
        return None

    def _draw_cued(self, method, path):
        for fault in self._cued:
            if fault.times and fault.method == method and re.search(fault.path, path):
                fault.times -= 1
                return fault
        return None
