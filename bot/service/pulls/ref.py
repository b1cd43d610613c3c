"""Which pull request a job or a run belongs to. Both store these, so only add fields."""

from typing import Any, Self, cast

from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.journal.values import Value
from bot.service.context import Service

SUBJECT_PREFIX = "github:"  # Tells the service's runs from local ones in a shared journal.


class PullRequestRef(Value):
    installation: int
    repository_id: int
    number: int

    @classmethod
    def of(cls, state: RunState) -> Self:
        return cls.model_validate(state.request.context)

    @property
    def subject(self) -> str:
        return subject_of(self.repository_id, self.number)

    def client(self, service: Service) -> RepositoryClient:
        return service.app.repository(self.installation, self.repository_id)


class FreshAttempt(Value):
    """What an unattended fold set out from, so that one which fails is not made again."""

    causes: tuple[str, ...]  # A digest of each conflict, or of whatever else made it stale.
    head: str
    tip: str
    config: str  # A digest.
    usd_per_day: float
    is_last_try: bool = False  # A day's dollars have run out in the middle of this fold before.

    @classmethod
    def of(cls, state: RunState) -> Self | None:
        stored = state.request.context.get("fresh")
        return cls.model_validate(stored) if stored else None


class RunContext(PullRequestRef):
    """What the service keeps in a run's `request.context`."""

    html_url: str | None = None  # The repository's.
    page_key: str | None = None  # The secret in the address of the run's page.
    asked_at: float | None = None  # By GitHub's clock.
    issue: int | None = None  # The one that the pull request was opened for.
    is_from_issue: bool = False  # Whether it was asked for there.
    thread: int | None = None  # The review thread in which it was asked for.
    is_stacked: bool = False  # At the start. The last one of a stack may be in none by the end.
    fresh: FreshAttempt | None = None  # Read it with `FreshAttempt.of`.

    @classmethod
    def of(cls, state: RunState) -> Self:
        """Not validated, so that a run with one damaged field can still be halted and cleared."""
        fields: dict[str, Any] = state.request.context
        return cast(Self, cls.model_construct(**fields))


def builds_a_plan(state: RunState) -> bool:
    """An answer to a review doesn't, though it has the same driver."""
    is_review = RunContext.of(state).thread or any(c.is_from_review for c in state.request.chunks)
    return state.request.driver == "build" and not is_review


def subject_of(repository_id: int, number: int) -> str:
    """A pull request's name in the journal, and the key that keeps its jobs in order."""
    return f"{SUBJECT_PREFIX}{repository_id}#{number}"


def number_in(subject: str, repository_id: int) -> int | None:
    """The pull request that a subject names, if it is one of this repository's."""
    number = subject.rpartition("#")[2]
    is_ours = number.isdecimal() and subject == subject_of(repository_id, int(number))
    return int(number) if is_ours else None


def run_page_url(service: Service, state: RunState) -> str | None:
    key = RunContext.of(state).page_key
    return f"{service.public_url}/runs/{state.id}/{key}" if service.public_url and key else None
