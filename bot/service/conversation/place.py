"""Which pull request a run or a request belongs to. Jobs and runs store these: only add fields."""

from typing import Literal, Self

from pydantic import JsonValue

from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.journal.values import Value
from bot.service.context import Service

LABEL = "gantry"
CHECK_NAME = "Gantry"
REPORT_KEY = "run"  # Marks the one comment.


class Place(Value):
    installation: int
    repository_id: int
    number: int

    @classmethod
    def of(cls, state: RunState) -> Self:
        return cls.model_validate(state.request.context)

    @property
    def subject(self) -> str:
        return f"github:{self.repository_id}#{self.number}"

    def client(self, service: Service) -> RepositoryClient:
        return service.app.repository(self.installation, self.repository_id)

    def submit(self, service: Service, kind: str, payload: JsonValue) -> None:
        """All of a pull request's jobs share a key, so no two of them ever write at once."""
        service.jobs.submit(kind, self.subject, payload)


class Request(Value):
    """One thing that somebody asked for. Nothing says yet that they may."""

    id: str  # The same however often it is delivered.
    place: Place
    by: str
    via: Literal["comment", "button", "label", "unlabel", "close"]
    command: str | None  # None for a word that names no command.
    argument: str = ""  # For an unknown word, the word.
    suggestion: str | None = None
    description: str = ""  # The pull request's body as it stood, which the sender vouches for.
    comment_id: int | None = None
    run_id: str | None = None  # The run whose button was pressed.
    at: float | None = None  # When it was asked for, by GitHub's clock.
