"""The real service, as processes on loopback."""

import itertools
import json
import multiprocessing
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pytest
import requests

from tests.support.github import eventually
from tests.support.postgres import free_port

# Loading the libraries takes most of a start, so processes are forked from one that has them.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["bot.cli.local", "bot.cli.main", "bot.service.processes", "alembic.command", __name__]
)

_QUICK = {
    "GANTRY_POLL_SECONDS": "0.1",
    "GANTRY_LOG_FORMAT": "json",
    "GANTRY_SANDBOX": "none",
    "GANTRY_BASE_DELAY_SECONDS": "0.2",
    "GANTRY_LONG_AUDIT_SECONDS": "3600",  # Or the machine's load would decide what is written.
}


def _die_with_the_tests():
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


def _be_gantry(command, environment, log):
    from bot.cli.main import main

    os.setsid()
    threading.Thread(target=_die_with_the_tests, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(output, stream)
    sys.stdout.reconfigure(line_buffering=True)
    main([command], "gantry")


class Process:
    """One `gantry serve`, `web` or `worker`."""

    def __init__(self, command, environment, log):
        self.command = command
        self.home = Path(environment["GANTRY_HOME"])
        self.url = f"http://127.0.0.1:{environment['PORT']}"
        self._log = log
        log.touch()
        self._process = FORKS.Process(target=_be_gantry, args=(command, environment, log))
        self._process.start()
        self.pid = self._process.pid
        self._ended = False

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def records(self):
        lines = self.output.split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    @property
    def setup_link(self):
        return eventually(lambda: re.search(r"(http\S+/setup/\S+)\n", self.output))[1]

    def logged(self, message):
        return [record for record in self.records if record["message"].startswith(message)]

    def wait_until_ready(self):
        def ready():
            assert self._process.is_alive(), self.output
            if self.command == "worker":
                return self.logged("Worker started") or self.logged("Waiting for App")
            return self.logged("Listening")

        eventually(ready)
        return self

    def send(self, number):
        os.kill(self.pid, number)

    def wait(self):
        """Its exit status."""
        self._process.join(120)
        assert not self._process.is_alive(), self.output
        return self._process.exitcode

    def stop(self):
        self.send(signal.SIGTERM)
        return self.wait()

    def kill(self):
        """With its whole process group, as when a machine dies."""
        if not self._ended:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()
            self.wait()
            self._ended = True


class Gantry:
    """A deployment: one database, one address, and whichever processes a test starts.

    Keyword arguments are environment variables, and None unsets one.
    """

    def __init__(self, folder, github=None, **environment):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.github = folder, github
        self.home = folder / "home"
        port = environment.get("PORT") or free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.environment = {
            **_QUICK,
            **(github.environment if github else {}),
            "PORT": port,
            "GANTRY_HOME": self.home,
            "GANTRY_PUBLIC_URL": self.url,
            "GANTRY_DATABASE_URL": f"sqlite:///{self.home / 'gantry.db'}",
            **environment,
        }
        self.processes = []
        self._numbers = itertools.count(1)
        self._http = requests.Session()
        self._http.trust_env = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self._http.close()
        if "journal" in vars(self):
            self.journal.engine.dispose()

    def start(self, command="serve", *, wait=True, **environment):
        settings = {**os.environ, **self.environment, **environment}
        settings = {name: str(value) for name, value in settings.items() if value is not None}
        process = Process(command, settings, self.folder / f"{command}-{next(self._numbers)}.log")
        self.processes.append(process)
        if wait:
            process.wait_until_ready()
        if self.github and command != "worker":
            self.github.webhook_url = f"{self.url}/webhook"
        return process

    def start_worker(self, **environment):
        """With a disk of its own."""
        home = self.folder / f"machine-{next(self._numbers)}"
        return self.start("worker", GANTRY_HOME=home, **environment)

    @property
    def output(self):
        return "".join(process.output for process in self.processes)

    def logged(self, message):
        return [record for process in self.processes for record in process.logged(message)]

    def get(self, path, **options):
        return self._http.get(self.url + path, timeout=60, **options)

    def post(self, path, body, **options):
        return self._http.post(self.url + path, body, timeout=60, **options)

    @cached_property
    def journal(self):
        from bot.journal.database import connect
        from bot.journal.store import Journal

        return Journal(connect(self.environment["GANTRY_DATABASE_URL"]))

    @cached_property
    def jobs(self):
        from bot.service.queue import JobQueue

        return JobQueue(self.journal)

    def run_of(self, pull):
        """The state of the pull request's latest run, or None."""
        run_id = self.journal.latest(subject=f"github:{pull.repo.id}#{pull.number}")
        return run_id and self.journal.state(run_id)

    def unfinished_jobs(self):
        return self.jobs.client.list_workflows(status=["ENQUEUED", "DELAYED", "PENDING"])

    def settle(self, seconds=120):
        """Wait until no delivery, job or run is under way. Fails if a job was given up."""

        def at_rest():
            sent = len(self.github.deliveries) if self.github else 0
            if self.unfinished_jobs():
                return False
            return sent == (len(self.github.deliveries) if self.github else 0)

        eventually(at_rest, seconds)
        assert not self.logged("Job failed for good"), self.output


@pytest.fixture
def deploy(tmp_path_factory):
    """`deploy(github, **environment)` gives a Gantry with nothing started yet."""
    made = []

    def make(github=None, **environment):
        made.append(Gantry(tmp_path_factory.mktemp("service"), github, **environment))
        return made[-1]

    yield make
    for gantry in made:
        gantry.__exit__()
        print(gantry.output)  # Shown where the test failed.


@pytest.fixture
def serve(deploy, github):
    """`serve(**environment)` gives a Gantry whose `gantry serve` gets the stand-in's deliveries."""

    def start(**environment):
        gantry = deploy(github, **environment)
        gantry.start()
        return gantry

    return start
