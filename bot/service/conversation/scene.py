"""What a command works with."""

from dataclasses import dataclass
from functools import cached_property

from bot.github.model import PullRequest
from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.report.text import inline
from bot.service.context import Service
from bot.service.conversation import memory
from bot.service.conversation.place import Request
from bot.service.conversation.publisher import publish_soon
from bot.service.conversation.refusals import why_not_run


class Declined(Exception):
    """The request can't be met. The message is Markdown, and says what to do instead."""


@dataclass
class Scene:
    service: Service
    request: Request

    @cached_property
    def client(self) -> RepositoryClient:
        return self.request.place.client(self.service)

    @cached_property
    def pull(self) -> PullRequest:
        """As it stands now, which may be well after the request."""
        return self.client.pull_request(self.request.place.number)

    @cached_property
    def latest_run(self) -> RunState | None:
        run_id = self.service.journal.latest(subject=self.request.place.subject)
        return self.service.journal.state(run_id) if run_id else None

    @property
    def is_overtaken(self) -> bool:
        """Whether the request, delivered late, is older than the one that started the run."""
        started = self.latest_run and self.latest_run.request.context.get("asked_at")
        return isinstance(started, float) and (self.request.at or started) < started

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

    def expect_report(self) -> None:
        memory.expect_report(self.service.engine, self.request.place)

    def wake(self, run_id: str) -> None:
        self.service.jobs.advance(run_id)
        publish_soon(self.service, self.request.place)
