"""A person's command, whether they may give it, and how they hear what became of it."""

import logging
from collections.abc import Callable, Sequence
from typing import Literal

from bot.github.comments import reply_in_threads, set_comment
from bot.github.errors import NoAccess, Unavailable
from bot.github.grants import ISSUES_WRITE, Lack, lacking
from bot.github.repository import Reaction
from bot.journal.values import Value
from bot.report.text import clip, code, inline, paragraphs
from bot.service import logs
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.store import Answer, keep_answer, recall_answer

_log = logging.getLogger(__name__)

LABEL = "gantry"


class Thread(Value):
    """The review thread in which a command was written."""

    id: int
    place: str  # Such as "app.py:3-5".
    lines: str  # The end of its diff hunk.


class CommandRequest(Value):
    """A comment's command, a button, a review or the label. It is queued, so only add fields."""

    id: str  # The same however often it is delivered.
    place: PullRequestRef  # As it is stored. Code reads `ref`.
    by: str
    via: Literal["comment", "button", "label", "unlabel", "close", "review", "fresh"]
    command: str | None  # None for a word that names no command.
    argument: str = ""  # For an unknown word, the word.
    suggestion: str | None = None
    description: str = ""  # The pull request's body as it stood, which the sender vouches for.
    comment_id: int | None = None
    run_id: str | None = None  # The run whose button was pressed.
    at: float | None = None  # When it was asked for, by GitHub's clock.
    commit: str | None = None  # The commit on whose merge proof a button was pressed.
    in_merge_queue: bool = False  # Whether that is a merge queue's commit.
    title: str = ""  # With `description`, of the pull request or the issue.
    author: str | None = None  # Theirs. None where the request doesn't hold their text.
    issue: int | None = None  # The issue on which it was asked. Then `description` is the issue's.
    thread: Thread | None = None
    review_url: str | None = None  # Of the review that requested changes. `argument` is its text.

    @property
    def ref(self) -> PullRequestRef:
        return self.place


def is_allowed(service: Service, request: CommandRequest) -> bool:
    """The one permission check, for every command and every button."""
    if request.via == "close":  # Whoever may close a pull request has ended its run by that.
        return True
    if request.via == "unlabel" and not service.journal.latest(subject=request.ref.subject):
        return True  # It does nothing, so there is nothing to deny.
    return request.ref.client(service).can_write(request.by)


def deny(service: Service, request: CommandRequest) -> None:
    """One such comment for each person, so that nobody can make the App flood a thread."""
    if request.via == "review":  # To review is no attempt to command.
        return
    denial = "Only people with write permission to this repository can command Gantry."
    body = f"{denial} {code(request.by)} doesn't have it."
    outside_threads = request.model_copy(update={"thread": None})  # Anyone can open more of those.
    reply_to(service, outside_threads, f"denied-{request.by}", body)


def answer_once(service: Service, request_id: str, act: Callable[[], Answer]) -> Answer:
    """Act, unless an earlier try of the same job got as far as an answer."""
    if (answer := recall_answer(service.engine, request_id)) is None:
        answer = act()
        keep_answer(service.engine, request_id, answer)
    return answer


def react(service: Service, request: CommandRequest, *, refused: bool) -> None:
    if request.comment_id:
        content: Reaction = "confused" if refused else "+1"
        client = request.ref.client(service)
        client.react(request.comment_id, content, in_thread=request.thread is not None)


def reply_to(service: Service, request: CommandRequest, key: str, body: str) -> None:
    """Answer where the request was made or, if the App may not, on the pull request."""
    ref, client = request.ref, request.ref.client(service)
    if request.thread:
        reply_in_threads(client, ref.number, {key: (request.thread.id, body)})
    elif not request.issue:
        reply(service, ref, key, body)
    elif all(lack.name != ISSUES_WRITE for lack in lacks_of(service, ref)):
        set_comment(client, request.issue, key, body)
    elif ref.number != request.issue:
        reply(service, ref, key, body)
    else:
        _log.warning("The App lacks %s, so it can't say on an issue: %s", ISSUES_WRITE, body)


def lacks_of(service: Service, ref: PullRequestRef) -> list[Lack]:
    installation = service.app.installation(ref.installation)
    return lacking(installation.permissions, installation.events)


def lacks_reply(service: Service, ref: PullRequestRef) -> str:
    if not (lacks := lacks_of(service, ref)):
        return ""
    return paragraphs(
        "**This installation of the App lacks:**",
        "\n".join(f"- {inline(str(lack))}" for lack in lacks),
        "The App's owner adds that in its settings, and the installation's owner then accepts it. "
        "`gantry doctor` says which step is missing.",
    )


def reply(service: Service, ref: PullRequestRef, key: str, body: str) -> None:
    """Saying it again under the same `key` adds no comment."""
    if ref.number:  # A merge queue's commit may name no pull request.
        set_comment(ref.client(service), ref.number, key, body)


class Failure(Value):
    """Something that people are waiting for, and whose job failed for good."""

    ref: PullRequestRef
    id: str  # Of the request or the run. Each gets one comment.
    what: str  # Markdown.
    request: CommandRequest | None = None  # None where no command asked for it.


def tell_of_failure(service: Service, requests: Sequence[CommandRequest], error: Exception) -> None:
    """Name those of one person's commands that got no answer."""
    if requests and not isinstance(error, NoAccess):  # Without access, no comment can be posted.
        unanswered = [one for one in requests if not recall_answer(service.engine, one.id)]
        names = dict.fromkeys(one.command or one.argument for one in unanswered or requests)
        what = ", ".join(code(f"/gantry {clip(name, 60)}") for name in names)
        first = requests[0]
        failure = Failure(ref=first.ref, id=first.id, what=what, request=first)
        report_failure.enqueue(service.jobs, failure)


def _subject(failure: Failure) -> str:
    return failure.ref.subject


@job("failure", queue="commands", key=_subject)
def report_failure(service: Service, failure: Failure) -> None:
    """A job of its own, so that it outlasts an outage. The error's text may hold a secret."""
    key, whose = f"failed-{failure.id}", ""
    if request := failure.request:
        whose = f" for {code(request.by)}"
        try:
            if not is_allowed(service, request):
                deny(service, request)
                return
        except (Unavailable, NoAccess):
            raise
        except Exception:
            # The check itself may be what failed. Then anyone may have asked, so as in `deny`.
            key = f"failed-{request.by}"
    delivery = logs.current().get("delivery")
    where = f", under the delivery {code(delivery)}" if delivery else ""
    body = (
        f"Gantry could not finish {failure.what}{whose}, and has stopped trying. "
        f"Its operator finds the cause in the service's log{where}. "
        "Once that is mended, ask again."
    )
    if request:
        reply_to(service, request, key, body)
    else:
        reply(service, failure.ref, key, body)
