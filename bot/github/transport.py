"""Requests to GitHub: single attempts, retries, rate limits and pagination."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from threading import local
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests
import tenacity
from github import Github
from github.Requester import Requester

from bot.github.causes import why_refused, why_unanswered
from bot.github.errors import Found, GitHubError, NotFound, Unavailable

_T = TypeVar("_T")
Query = Mapping[str, str | int]

_API_VERSION = "2022-11-28"
_ATTEMPTS = 7
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.1, max=5)
_LONGEST_PAUSE = 10  # Seconds. For a longer one, the job goes back to the queue.
_DEFAULT_PAUSE = 60  # What GitHub asks for when a secondary limit names no time.


class TransientError(Unavailable):
    """One attempt failed, and may or may not have taken effect. `with_retries` tries again."""


@dataclass(frozen=True)
class Response:
    data: Any
    next_page: Query | None


def with_retries(attempt: Callable[[], _T]) -> _T:
    """Repeat `attempt` after a TransientError. It must be safe to repeat after a lost response."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_pause,
        reraise=True,
    )
    try:
        return retrying(attempt)
    except TransientError as last:
        # Not a TransientError, so that an enclosing `with_retries` doesn't multiply the attempts.
        raise Unavailable(str(last), last.status, last.retry_after) from last


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return max(_BACKOFF(state), (isinstance(error, TransientError) and error.retry_after) or 0)


def paged(
    get: Callable[[Query], Response], query: Query | None = None, key: str | None = None
) -> Iterator[Any]:
    """The items of every page, fetched as they are needed. `key` names the list in a page."""
    page: Query | None = {**(query or {}), "per_page": 100}
    while page is not None:
        response = get(page)
        yield from response.data[key] if key else response.data
        page = response.next_page


class Transport:
    """PyGithub's requester, with its own retries off: they would repeat a POST blindly."""

    def __init__(self, api_url: str, timeout: int = 15) -> None:
        self._api_url = api_url.rstrip("/")
        self._timeout = timeout
        self._threads = local()
        self._rate_limited_until: dict[int | None, float] = {}

    @property
    def graphql_url(self) -> str:
        return self._requester.graphql_url

    @property
    def noreply_domain(self) -> str:
        """Where this GitHub has the addresses that stand for its accounts in commits."""
        url = urlsplit(self._api_url)
        if (url.hostname or "").endswith(".ghe.com"):
            return "users.noreply.ghe.com"
        is_enterprise_server = url.path.endswith("/api/v3")
        return f"users.noreply.{url.hostname if is_enterprise_server else 'github.com'}"

    def send(
        self,
        verb: str,
        path: str,
        *,
        bearer: str | None,
        query: Query | None = None,
        body: object = None,
        installation_id: int | None = None,
    ) -> Response:
        """Make one attempt, unless the installation (or, without one, the App) is rate-limited."""
        if (left := self._rate_limited_until.get(installation_id, 0) - time.monotonic()) > 0:
            raise _rate_limit(f"GitHub's rate limit holds for {left:.0f} more seconds", None, left)
        try:
            return self._send(verb, path, bearer, query, body)
        except Unavailable as error:
            if error.retry_after:
                self._rate_limited_until[installation_id] = time.monotonic() + error.retry_after
            raise

    def _send(
        self, verb: str, path: str, bearer: str | None, query: Query | None, body: object
    ) -> Response:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": _API_VERSION}
        if bearer:
            headers["Authorization"] = f"Bearer {bearer}"
        request = f"{verb} {path}"
        try:
            status, response_headers, text = self._requester.requestJson(
                verb, path, dict(query or {}), headers, body
            )
        except OSError as error:
            raise TransientError(f"{request} got no answer ({why_unanswered(error)})") from error
        if status >= 300:
            raise _failure(request, status, response_headers, text)
        try:
            return Response(json.loads(text or "null"), _next_page(response_headers))
        except ValueError:
            raise TransientError(f"{request} got an answer that is not JSON", status) from None

    @property
    def _requester(self) -> Requester:
        # A requester keeps the request in flight on itself, so threads can't share one.
        if not hasattr(self._threads, "requester"):
            self._threads.requester = Github(
                base_url=self._api_url,
                user_agent="Gantry",
                timeout=self._timeout,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            ).requester
        requester: Requester = self._threads.requester
        return requester


def _next_page(headers: Mapping[str, str]) -> Query | None:
    # Only the query is taken from the link, so that a token never follows it to another host.
    for link in requests.utils.parse_header_links(headers.get("link", "")):
        if link.get("rel") == "next":
            return dict(parse_qsl(urlsplit(link["url"]).query))
    return None


def _failure(request: str, status: int, headers: Mapping[str, str], text: str) -> GitHubError:
    message = f"GitHub answered {status} to {request}: {why_refused(text)}".removesuffix(": ")
    if status in (403, 429) and (pause := _rate_limit_pause(status, headers, text)) is not None:
        return _rate_limit(message, status, pause)
    if status == 302:
        found = Found(message, status)
        found.location = headers.get("location", "")
        return found
    if status >= 500:
        return TransientError(message, status)
    return (NotFound if status == 404 else GitHubError)(message, status)


def _rate_limit(message: str, status: int | None, pause: float) -> Unavailable:
    return (TransientError if pause <= _LONGEST_PAUSE else Unavailable)(message, status, pause)


def _rate_limit_pause(status: int, headers: Mapping[str, str], text: str) -> float | None:
    """How long a rate limit asks us to wait; None where the refusal is not a rate limit."""
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(1, int(headers.get("x-ratelimit-reset", 0)) - time.time())
    return _DEFAULT_PAUSE if status == 429 or "rate limit" in text.lower() else None
