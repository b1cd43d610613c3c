"""What the service's benchmarks share: a deployment on either database, and a verdict."""

import argparse
import http.client
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.github import GitHub
from tests.support.postgres import Postgres
from tests.support.repos import GIT_ENVIRONMENT
from tests.support.service import Gantry

DATABASES = ["sqlite", "postgresql"]


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    return parser


@contextmanager
def deployment(database: str, **environment: object) -> Iterator[Gantry]:
    """Nothing is started yet. Writes reach the disk, and polling is at its default."""
    for name in [name for name in os.environ if name.startswith(("GANTRY_", "GITHUB_"))]:
        del os.environ[name]
    os.environ.update(GIT_ENVIRONMENT)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if database == "postgresql":
            server = stack.enter_context(Postgres(durable=True))
            environment["GANTRY_DATABASE_URL"] = server.create_database()
        github = stack.enter_context(GitHub(folder / "github"))
        gantry = Gantry(folder / "gantry", github, GANTRY_POLL_SECONDS=None, **environment)
        yield stack.enter_context(gantry)


def timed_request(
    url: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
) -> tuple[int, float]:
    """The status and the seconds until the answer's end, on a connection of its own."""
    started = time.perf_counter()
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)) as web:
        web.request("POST" if body else "GET", path, body, headers or {})
        answer = web.getresponse()
        answer.read()
    return answer.status, time.perf_counter() - started


def judge(database: str, findings: dict[str, bool]) -> bool:
    """Print each finding, with whether it meets its target."""
    for finding, is_met in findings.items():
        print(f"{database:<10} {'ok    ' if is_met else 'MISSED'} {finding}", flush=True)
    return all(findings.values())
