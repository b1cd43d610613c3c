"""What a command works with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from bot.github.model import PullRequest
from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.report.text import inline
from bot.service.context import Service
from bot.service.pulls.publisher import publish_report
from bot.service.pulls.ref import RunContext
from bot.service.pulls.request import LABEL, CommandRequest
from bot.service.pulls.runs import queue_run, why_not_run
from bot.service.pulls.store import PullRequestStore


class Declined(Exception):
    """The request can't be met. The message is Markdown, and says what to do instead."""


@dataclass
class CommandContext:
    service: Service
    request: CommandRequest

    @cached_property
    def client(self) -> RepositoryClient:
        return self.request.ref.client(self.service)

    @cached_property
    def can_write(self) -> Callable[[str], bool]:
        """Asks GitHub once for each login. No bot counts, whatever it may do."""
        return cache(lambda login: not login.endswith("[bot]") and self.client.can_write(login))

    @cached_property
    def store(self) -> PullRequestStore:
        return PullRequestStore.of(self.service.engine, self.request.ref)

    @cached_property
    def pull(self) -> PullRequest:
        """As it stands now, which may be well after the request."""
        return self.client.pull_request(self.request.ref.number)

    @cached_property
    def latest_run(self) -> RunState | None:
        run_id = self.service.journal.latest(subject=self.request.ref.subject)
        return self.service.journal.state(run_id) if run_id else None

    @property
    def is_overtaken(self) -> bool:
        """Whether the request, delivered late, is older than the one that started the run."""
        started = self.latest_run and RunContext.of(self.latest_run).asked_at
        return isinstance(started, float) and (self.request.at or started) < started

    @property
    def has_label(self) -> bool:
        """As it is now, on the issue or the pull request where the request was made."""
        issue = self.request.issue
        return (self.client.issue(issue) if issue else self.pull).has_label(LABEL)

    @property
    def is_untrusted(self) -> bool:
        """Whether someone without write permission wrote the request's title and description."""
        author = self.request.author
        return author not in (None, self.request.by) and not self.can_write(author or "")

    def require_run(self) -> RunState:
        if self.latest_run is None:
            raise Declined("This pull request has had no run. Start one with `/gantry run`.")
        if self.request.run_id not in (None, self.latest_run.id):
            raise Declined("That button belongs to an earlier run. Use the newest check's.")
        if self.is_overtaken:
            raise Declined("That command arrived late, and was meant for an earlier run.")
        return self.latest_run

    def require_runnable(self) -> None:
        if reason := why_not_run(self.pull):
            raise Declined(inline(reason))

    def mark_report_owed(self) -> None:
        self.store.mark_report_owed(self.request.ref.installation)

    def queue_run_and_report(self, run_id: str) -> None:
        queue_run(self.service.jobs, run_id)
        publish_report.enqueue(self.service.jobs, self.request.ref)
