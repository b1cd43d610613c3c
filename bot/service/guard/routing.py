"""Turn deliveries and comment commands into jobs. Nothing here waits for GitHub or git."""

import re
from typing import Any, Literal

from bot.github import events
from bot.github.comments import key_of
from bot.github.webhooks import parse_event
from bot.proof.pull_request.model import Push
from bot.service.context import Service
from bot.service.guard.memory import Memory
from bot.service.guard.request import CHECK_NAME, COMMENT_KEY, Request, parse_external_id, submit

# The only place where a merge group names its pull request.
_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


def handle(service: Service, delivery_id: str, event: str, payload: dict[str, Any]) -> None:
    parsed = parse_event(event, payload)
    if isinstance(parsed, events.InstallationEvent):
        _installed(service, parsed, delivery_id)
    elif parsed:
        request = Request(installation=parsed.installation.id, repository=parsed.repository.id)
        _route(service, parsed, request, delivery_id)


def command(
    service: Service,
    name: Literal["audit", "repair", "accept"],
    *,
    installation: int,
    repository: int,
    number: int,
    by: str,
    argument: str,
    request: str,
) -> None:
    """Act on a comment whose author has write permission. `request` is unique to the command."""
    asked = Request(
        installation=installation,
        repository=repository,
        number=number,
        id=request,
        by=by,
        argument=argument,
        authorised=True,
    )
    submit(service, "check" if name == "audit" else name, asked)


def _installed(service: Service, event: events.InstallationEvent, delivery_id: str) -> None:
    request = Request(installation=event.installation.id, id=delivery_id)
    for repository in event.added:
        submit(service, "repository", request.but(repository=repository))
    if not event.added:
        submit(service, "installation", request)


def _route(
    service: Service, event: events.RepositoryEvent, request: Request, delivery_id: str
) -> None:
    pressed = request.but(id=delivery_id, by=event.sender.login)
    match event:
        case events.PullRequestEvent():
            _changed(service, event, request.but(number=event.pull_request.number))
        case events.CommentEvent(action="deleted") if key_of(event.comment) == COMMENT_KEY:
            submit(service, "check", request.but(number=event.issue.number))
        case events.MergeGroupEvent(merge_group=group):
            named = _QUEUE_BRANCH.search(group.head_ref)
            number = int(named[1]) if named else 0
            submit(service, "queue", request.but(number=number, commit=group.head_sha))
        case events.CheckRunEvent() if not event.sender.is_bot:
            _pressed(service, event, pressed)
        case events.CheckSuiteEvent() if not event.sender.is_bot:
            submit(service, "suite", pressed.but(commit=event.check_suite.head_sha))


def _changed(service: Service, event: events.PullRequestEvent, request: Request) -> None:
    memory = Memory(service.engine, request.repository, request.number)
    if event.action == "synchronize" and event.before and event.after:
        # Only this delivery knows the old head, so it is kept before anything can fail.
        memory.add_push(Push(event.before, event.after))
    if event.action in ("opened", "reopened", "synchronize") or event.retargeted:
        submit(service, "check", request.but(replaced=event.before))
    if event.action in ("closed", "synchronize"):
        # Its verdict may be the one that others with the head that it had still show.
        for number in memory.twins(event.before or event.pull_request.head.sha):
            submit(service, "check", request.but(number=number))


def _pressed(service: Service, event: events.CheckRunEvent, request: Request) -> None:
    if event.check_run.name != CHECK_NAME:
        return
    job, number = parse_external_id(event.check_run.external_id)
    button = event.requested_action.identifier if event.requested_action else None
    if button == "repair":
        job = "repair"
    elif button == "accept":
        job = "accept"
    submit(service, job, request.but(number=number, commit=event.check_run.head_sha))
