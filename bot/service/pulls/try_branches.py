"""Tell how the checks of a candidate on a try branch have ended, if they have."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from bot.git.repo import GitError
from bot.github.ci import Result, Results, failure_log, results_on
from bot.github.errors import GitHubError, Unavailable
from bot.github.repository import RepositoryClient
from bot.journal.events import ChecksEnded
from bot.journal.state import Candidate
from bot.journal.values import TRY_BRANCHES, ChecksEnding
from bot.report.text import clip

_LOGS = 2  # Of failed jobs. In a matrix, the others mostly say the same.
_LOG_CHARACTERS = 11_000  # Of them all, since a prompt shows only the last 12,000 of a failure.


def run_of(branch: str) -> str:
    return branch.removeprefix(TRY_BRANCHES).rpartition("-")[0]


def delete_try_branch(client: RepositoryClient, branch: str) -> None:
    try:
        client.delete_branch(branch)
    except Unavailable:
        raise
    except GitHubError as error:
        raise GitError(str(error)) from error


def ending_of(client: RepositoryClient, candidate: Candidate, now: datetime) -> ChecksEnded | None:
    """None while there is reason to wait."""
    request = candidate.request
    results = results_on(client, request.commit, request.checks)
    named = [one for one in results.all if one.name in request.checks]

    def ended(ending: ChecksEnding, message: str, log: str = "") -> ChecksEnded:
        return ChecksEnded(commit=request.commit, ending=ending, message=message, log=log)

    if failed := _failures(named, results.all):
        share = _LOG_CHARACTERS // len(shown := failed[:_LOGS])
        logs = (f"{one.name}: {one.url}\n{failure_log(client, one, share)}" for one in shown)
        return ended("failed", f"{_names(failed)} failed in CI.", "\n\n".join(logs))
    has_all = {one.name for one in named} >= set(request.checks)
    if has_all and all(one.state == "passed" for one in named):
        return ended("passed", f"{_names(named)} passed in CI.")
    why = _why_give_up(candidate, results, named, now)
    return ended("inconclusive", why) if why else None


def _failures(named: Sequence[Result], everything: Sequence[Result]) -> list[Result]:
    """A job is skipped or cancelled when one that it needs has failed, which is then the cause."""
    if failed := [one for one in named if one.state == "failed"]:
        return failed
    was_stopped = any(one.state in ("skipped", "cancelled") for one in named)
    return [one for one in everything if one.state == "failed"] if was_stopped else []


def _why_give_up(
    candidate: Candidate, results: Results, named: Sequence[Result], now: datetime
) -> str | None:
    request = candidate.request
    patience, branch = timedelta(minutes=request.start_minutes), request.branch
    missing = sorted(set(request.checks) - {one.name for one in named})
    # A job that needs others appears only once they have ended.
    is_busy = any(one.state == "pending" for one in results.all)
    last_news = max([candidate.at, *(one.ended for one in results.all if one.ended)])
    if now > candidate.at + timedelta(minutes=request.minutes):
        late = _quoted([*missing, *(one.name for one in named if one.state != "passed")])
        return f"{late} did not end on {branch} within timeouts.checks_minutes."
    if is_busy:
        return None
    if skipped := [one for one in named if one.state == "skipped"]:
        return f"{_names(skipped)} was skipped on {branch}, and so tested nothing."
    if now <= last_news + patience:
        return None
    if cancelled := [one for one in named if one.state == "cancelled"]:
        return f"{_names(cancelled)} was cancelled on {branch}, and nobody ran it again."
    told = [f"{_quoted(missing)} never started on {branch}."]
    if results.all:
        told.append(f"The checks there were: {_names(results.all)}.")
    else:
        told.append(f"CI must run on a push to {TRY_BRANCHES}**, by the workflows of that commit.")
        told.append("A filter on `paths` can keep it from that.")
    if results.may_lack_statuses:
        told.append("If it is a commit status, the App needs `statuses: read`, which it lacks.")
    return " ".join(told)


def _names(results: Sequence[Result]) -> str:
    return _quoted(one.name for one in results)


def _quoted(names: Iterable[str]) -> str:
    """A name may have commas, and two that were typed on one line are then seen to be one."""
    return clip(", ".join(f"“{name}”" for name in sorted(set(names))), 500)
