"""Turn deliveries into jobs. Nothing here calls GitHub or decides what is allowed."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from bot.github.commands import Command, parse_commands
from bot.github.comments import key_of
from bot.github.events import (
    CheckRunEvent,
    CommentEvent,
    Event,
    InstallationEvent,
    PullRequestEvent,
    RepositoryEvent,
)
from bot.github.webhooks import parse_event
from bot.journal.store import UnknownRun
from bot.service.context import Service
from bot.service.conversation.memory import take_owed_reports
from bot.service.conversation.place import CHECK_NAME, LABEL, REPORT_KEY, Place, Request
from bot.service.conversation.publisher import publish_soon

MAX_COMMANDS = 10  # In one comment.


def handle(service: Service, delivery_id: str, event: str, payload: Mapping[str, Any]) -> None:
    parsed = parse_event(event, payload)
    if requests := list(_requests(service, delivery_id, parsed)):
        # One job, so that a comment's commands are obeyed in the order they were written.
        requests[0].place.submit(service, "answer", [each.model_dump() for each in requests])
    elif place := _outdated_report(service, parsed):
        publish_soon(service, place)
    elif isinstance(parsed, InstallationEvent):
        for place in take_owed_reports(service.engine, parsed.installation.id, parsed.added):
            publish_soon(service, place)


def _requests(service: Service, delivery_id: str, event: Event | None) -> Iterator[Request]:
    match event:
        case PullRequestEvent():
            yield from _from_pull_request(service, delivery_id, event)
        case CommentEvent(action="created") if not event.sender.is_bot:
            yield from _from_comment(event)
        case CheckRunEvent() if event.check_run.name == CHECK_NAME and not event.sender.is_bot:
            yield from _from_button(service, delivery_id, event)


def _from_pull_request(
    service: Service, delivery_id: str, event: PullRequestEvent
) -> Iterator[Request]:
    place = _place(event, event.pull_request.number)
    at = _seconds(event.pull_request.updated_at)
    request = partial(Request, id=delivery_id, place=place, by=event.sender.login, at=at)
    our_label = event.label and event.label.name.casefold() == LABEL and not event.sender.is_bot
    if event.action == "labeled" and our_label:
        yield request(via="label", command="run", description=event.pull_request.body)
    elif event.action == "unlabeled" and our_label:
        yield request(via="unlabel", command="cancel")
    elif event.action == "closed" and service.journal.latest(subject=place.subject):
        yield request(via="close", command="cancel")


def _from_comment(event: CommentEvent) -> Iterator[Request]:
    for index, found in enumerate(parse_commands(event.comment.body)[: MAX_COMMANDS + 1]):
        request = partial(
            Request,
            id=f"{event.comment.id}.{index}",
            place=_place(event, event.issue.number),
            by=event.sender.login,
            via="comment",
            comment_id=event.comment.id,
            at=_seconds(event.comment.created_at),
        )
        if isinstance(found, Command):
            description = event.issue.body if found.name == "run" else ""
            yield request(command=found.name, argument=found.argument, description=description)
        else:
            yield request(command=None, argument=found.word, suggestion=found.suggestion)


def _from_button(service: Service, delivery_id: str, event: CheckRunEvent) -> Iterator[Request]:
    try:
        state = service.journal.state(event.check_run.external_id)
    except UnknownRun:
        return
    place = _place(event, Place.of(state).number)
    # GitHub's own "Re-run" has no identifier.
    command = event.requested_action.identifier if event.requested_action else "resume"
    if place.subject == state.request.subject:
        by = event.sender.login
        yield Request(
            id=delivery_id, place=place, by=by, via="button", command=command, run_id=state.id
        )


def _outdated_report(service: Service, event: Event | None) -> Place | None:
    """The pull request whose comment is gone, or whose head has no check, by someone's hand."""
    match event:
        case CommentEvent(action="deleted") if key_of(event.comment) == REPORT_KEY:
            place = _place(event, event.issue.number)
        case PullRequestEvent(action="synchronize"):
            place = _place(event, event.pull_request.number)
        case _:
            return None
    if not (run_id := service.journal.latest(subject=place.subject)):
        return None
    # The App's push in a run is followed by a milestone, which moves the check for fewer writes.
    own_push = event.action == "synchronize" and event.sender.is_bot
    return None if own_push and service.journal.state(run_id).status == "running" else place


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _place(event: RepositoryEvent, number: int) -> Place:
    return Place(
        installation=event.installation.id, repository_id=event.repository.id, number=number
    )
