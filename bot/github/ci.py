"""Read what the repository's own CI says of a commit: its check runs, statuses and logs."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import Literal

import requests

from bot.github.errors import Found, GitHubError, NoAccess, Unavailable
from bot.github.model import CiRun, CommitStatus
from bot.github.repository import RepositoryClient

State = Literal["pending", "passed", "failed", "cancelled", "skipped"]

# GitHub lets a skipped or neutral check satisfy a rule. It has tested nothing, so it doesn't here.
_STATES: dict[str | None, State] = {
    None: "pending",
    "pending": "pending",
    "success": "passed",
    "failure": "failed",
    "error": "failed",
    "timed_out": "failed",
    "skipped": "skipped",
    "neutral": "skipped",
}
_ACTIONS = "github-actions"
_MOST_LOG_BLOCKS = 4096  # Of 64 KiB.
_KEPT_BYTES = 400_000  # While reading. Time stamps may be most of that.
_STEP_FAILED = re.compile(rb"##\[error\]Process completed.*\n")
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_ANNOTATIONS = 20


@dataclass(frozen=True)
class Result:
    name: str
    state: State
    url: str
    text: str
    ended: datetime | None = None
    run: CiRun | None = None  # None for a commit status.


@dataclass(frozen=True)
class Results:
    all: list[Result]
    may_lack_statuses: bool = False


def results_on(client: RepositoryClient, sha: str, wanted: Collection[str]) -> Results:
    """The last attempt of each check. Statuses are read only if a `wanted` name needs that."""
    found = client.items(f"/commits/{sha}/check-runs", {"filter": "all"}, "check_runs")
    by_name: defaultdict[str, list[CiRun]] = defaultdict(list)
    for run in sorted(map(CiRun.model_validate, found), key=lambda run: run.id):
        if run.app != client.identity.slug:
            by_name[run.name].append(run)
    attempt = cache(partial(_attempt_of, client))
    results = [
        _of_run(run)
        for runs in by_name.values()
        for index, run in enumerate(runs)
        if not any(_replaces(later, run, attempt) for later in runs[index + 1 :])
    ]
    if {result.name for result in results} >= set(wanted):
        return Results(results)
    try:
        statuses = list(client.items(f"/commits/{sha}/status", key="statuses"))
    except (Unavailable, NoAccess):
        raise
    except GitHubError:
        return Results(results, may_lack_statuses=True)
    return Results([*results, *(_of_status(CommitStatus.model_validate(one)) for one in statuses)])


def failure_log(client: RepositoryClient, result: Result, most: int) -> str:
    """About `most` characters of the job's log or, without one, of what its check says."""
    if not (run := result.run):
        return result.text
    why = ""
    if run.app == _ACTIONS:
        try:
            client.get(f"/actions/jobs/{run.id}/logs")  # A job has the id of its check run.
        except Found as found:
            with suppress(requests.RequestException):
                return _download(found.location, most)
            why = "The job's log could not be downloaded."
        except (Unavailable, NoAccess):
            raise
        except GitHubError as error:
            lacks = "The App lacks `actions: read`, which the job's log takes."
            why = lacks if error.status == 403 else "GitHub has no log of the job."
    notes = islice(client.items(f"/check-runs/{run.id}/annotations"), _ANNOTATIONS)
    lines = (f"{note['path']}:{note['start_line']}: {note['message']}" for note in notes)
    said = "\n".join(filter(None, [result.text, *lines]))[:most]
    return "\n".join(filter(None, [said, why]))


def _replaces(later: CiRun, run: CiRun, attempt: Callable[[int], int | None]) -> bool:
    """Of two with one name. Jobs of two workflows may share it, or of a matrix, and both count."""
    state = _of_run(run).state
    if later.suite != run.suite:
        return state == "cancelled"  # As by a concurrency group.
    if run.app != _ACTIONS:
        return True
    if state in ("pending", "passed"):
        return False  # To count it too can do no harm.
    first, second = attempt(run.id), attempt(later.id)
    return second > first if first and second else state == "cancelled"


def _attempt_of(client: RepositoryClient, job: int) -> int | None:
    """None for an App without `actions: read`."""
    try:
        attempt: int | None = client.get(f"/actions/jobs/{job}").get("run_attempt")
    except (Unavailable, NoAccess):
        raise
    except GitHubError:
        return None
    return attempt


def _of_run(run: CiRun) -> Result:
    text = "\n".join(filter(None, [run.output.title, run.output.summary, run.output.text]))
    state = _STATES.get(run.conclusion, "cancelled") if run.status == "completed" else "pending"
    return Result(run.name, state, run.html_url, text, run.completed_at, run)


def _of_status(status: CommitStatus) -> Result:
    state = _STATES.get(status.state, "cancelled")
    return Result(status.context, state, status.target_url, status.description)


def _download(url: str, most: int) -> str:
    """With no token, since the address is another host's."""
    with requests.get(url, stream=True, timeout=30) as response:
        response.raise_for_status()
        log = _up_to_first_error(islice(response.iter_content(2**16), _MOST_LOG_BLOCKS))
    text = _TIMESTAMP.sub("", log.decode(errors="replace"))
    return text if len(text) <= most else text[-most:].partition("\n")[2]


def _up_to_first_error(blocks: Iterable[bytes]) -> bytes:
    """A step's output ends with its exit status. After that, Actions only cleans up."""
    log = b""
    for block in blocks:
        log = log[-_KEPT_BYTES:] + block
        if ended := _STEP_FAILED.search(log):
            return log[: ended.end()]
    return log
