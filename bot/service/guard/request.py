"""What a job of the guard is asked to do. It waits in the queue as JSON, so only add fields."""

from typing import Literal

from pydantic import BaseModel

from bot.service.context import Service

CHECK_NAME = "Gantry merge proof"
COMMENT_KEY = "guard"

Job = Literal["installation", "repository", "suite", "check", "queue", "repair", "accept"]


class Request(BaseModel, frozen=True):
    installation: int
    repository: int = 0
    number: int = 0
    commit: str | None = None  # Where the button was pressed, or the merge queue's head.
    id: str = ""  # Of the comment, the press or the installation that asked for it.
    by: str = ""
    argument: str = ""
    authorised: bool = False  # Whether `by` is known to have write permission.
    then: tuple[int, ...] = ()  # The pull requests that a sweep has yet to check.
    replaced: str | None = None  # The head before the push that is to be checked.
    looks: int = 0  # How often GitHub has still named that as the head.

    def but(self, **changes: object) -> "Request":
        return self.model_copy(update=changes)


def submit(
    service: Service, job: Job, request: Request, once: str | None = None, delay: float = 0
) -> None:
    """Jobs for one pull request run one at a time, so that an older verdict never lands last."""
    key = f"guard:{request.repository}#{request.number}"
    service.jobs.submit(
        f"guard.{job}", key, request.model_dump(mode="json"), queue="proofs", once=once, delay=delay
    )


def external_id(job: Literal["check", "queue"], number: int) -> str:
    """Leads from a check back to its pull request, which GitHub doesn't name for a fork."""
    return f"{job}:{number}"


def parse_external_id(text: str) -> tuple[Job, int]:
    job, _, number = text.partition(":")
    return "queue" if job == "queue" else "check", int(number)
