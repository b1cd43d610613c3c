"""Turn a delivery into jobs: people's commands, the guard's checks, and reports to renew."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from bot.github import events
from bot.github.checks import check_runs
from bot.github.commands import Command, parse_commands
from bot.github.comments import key_of
from bot.github.model import Issue
from bot.github.webhooks import parse_event
from bot.journal.values import Value
from bot.proof.pull_request.model import Push
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls import guard, landing, publisher
from bot.service.pulls.base_moves import BaseMove, queue_fresh_look, queue_look
from bot.service.pulls.commands import MAX_COMMANDS, queue_commands
from bot.service.pulls.fresh import LABEL as FRESH_LABEL
from bot.service.pulls.fresh.store import Base
from bot.service.pulls.guard_jobs import (
    GuardJob,
    check_installation,
    check_landing,
    check_merge_queue,
    check_pull,
    check_repository,
    guard_job,
)
from bot.service.pulls.publisher import publish_report
from bot.service.pulls.ref import PullRequestRef, number_in
from bot.service.pulls.request import LABEL, CommandRequest, tell_of_failure
from bot.service.pulls.review import thread_of
from bot.service.pulls.run_findings import latest_run
from bot.service.pulls.runs import look_at_checks
from bot.service.pulls.store import PullRequestStore, is_known_base, take_owed_reports
from bot.service.pulls.try_branches import run_of

# The only place where a merge group names its pull request.
_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
_START_A_RUN = ("run", "plan", "map", "revise", "fix", "fold")

_Request = Callable[..., CommandRequest]  # One with some of its fields given.
_OnIssue = events.CommentEvent | events.IssueCommentEvent | events.IssueEvent
_OnPullRequest = events.PullRequestEvent | events.ReviewEvent | events.LineCommentEvent


class Delivery(Value):
    """A webhook, as the receiver stored it."""

    id: str
    event: str
    payload: dict[str, Any]

    def parse(self) -> events.Event | None:
        return parse_event(self.event, self.payload)


def _order_key(delivery: Delivery) -> str:
    """The deliveries of one pull request are handled in the order of their arrival."""
    if isinstance(event := delivery.parse(), _OnIssue | _OnPullRequest):
        return f"{event.repository.id}#{_subject_of(event).number}"
    return delivery.id


def _tell_of_failure(service: Service, delivery: Delivery, error: Exception) -> None:
    tell_of_failure(service, list(_commands_in(service, delivery.id, delivery.parse())), error)


@job("delivery", queue="deliveries", key=_order_key, on_give_up=_tell_of_failure)
def route_delivery(service: Service, delivery: Delivery) -> None:
    """Calls neither GitHub nor git, so that no delivery waits for another."""
    event = delivery.parse()
    if requests := list(_commands_in(service, delivery.id, event)):
        queue_commands(service.jobs, requests)
    for ref in _outdated_reports(service, event):
        publish_report.enqueue(service.jobs, ref)
    _queue_checks(service, delivery.id, event)
    if isinstance(event, events.PullRequestEvent):
        _queue_fresh_look(service, event)
    elif isinstance(event, events.TryBranchEvent):
        _queue_look_at_checks(service, event)


# What people asked for. Nothing here decides whether they may.


def _commands_in(
    service: Service, delivery_id: str, event: events.Event | None
) -> Iterator[CommandRequest]:
    match event:
        case events.PullRequestEvent() | events.IssueEvent():
            yield from _from_label_or_closing(service, delivery_id, event)
        case events.CommentEvent() | events.IssueCommentEvent() | events.LineCommentEvent():
            if event.action == "created" and not event.sender.is_bot:
                yield from _from_comment(event)
        case events.ReviewEvent() if not event.sender.is_bot:
            yield from _from_review(event)
        case events.CheckRunEvent(check_run=check) if not event.sender.is_bot:
            if check.name == publisher.CHECK_NAME:
                yield from _from_run_button(service, delivery_id, event)
            elif check.name == guard.CHECK_NAME:
                button = event.requested_action.identifier if event.requested_action else ""
                pressed = _pressed(delivery_id, event, check.head_sha)
                yield _from_guard_button(pressed, check.external_id, button)


def _from_label_or_closing(
    service: Service, delivery_id: str, event: events.PullRequestEvent | events.IssueEvent
) -> Iterator[CommandRequest]:
    on = _subject_of(event)
    subject = _ref(event, on.number).subject
    request = partial(_request_on(event, on), id=delivery_id, at=_seconds(on.updated_at))
    our_label = event.label and event.label.name.casefold() == LABEL and not event.sender.is_bot
    if event.action == "labeled" and our_label:
        yield request(via="label", command="run", **_text_of(on))
    elif event.action == "unlabeled" and our_label:
        yield request(via="unlabel", command="cancel")
    elif event.action == "closed" and service.journal.latest(subject=subject):
        yield request(via="close", command="cancel")


def _from_comment(
    event: events.CommentEvent | events.IssueCommentEvent | events.LineCommentEvent,
) -> Iterator[CommandRequest]:
    comment, on = event.comment, _subject_of(event)
    request = partial(
        _request_on(event, on), comment_id=comment.id, at=_seconds(comment.created_at)
    )
    if isinstance(event, events.LineCommentEvent):
        # Review comments and other comments are numbered apart, so two may have one id.
        in_thread = partial(request, thread=thread_of(event.comment))
        return _commands_in_text(in_thread, f"line-{comment.id}", comment.body, on)
    return _commands_in_text(request, str(comment.id), comment.body, on)


def _from_review(event: events.ReviewEvent) -> Iterator[CommandRequest]:
    review, pull, name = event.review, event.pull_request, f"review-{event.review.id}"
    request = partial(_request_on(event, pull), at=_seconds(review.submitted_at))
    if typed := list(_commands_in_text(request, name, review.body, pull)):
        yield from typed
    elif review.state.lower() == "changes_requested":
        asked = {"argument": review.body, "review_url": review.html_url, **_text_of(pull)}
        yield request(id=name, via="review", command="revise", **asked)


def _commands_in_text(
    request: _Request, name: str, text: str, on: Issue
) -> Iterator[CommandRequest]:
    for index, found in enumerate(parse_commands(text)[: MAX_COMMANDS + 1]):
        typed = partial(request, id=f"{name}.{index}", via="comment")
        if isinstance(found, Command):
            described = _text_of(on) if found.name in _START_A_RUN else {}
            yield typed(command=found.name, argument=found.argument, **described)
        else:
            yield typed(command=None, argument=found.word, suggestion=found.suggestion)


def _request_on(event: events.RepositoryEvent, on: Issue) -> _Request:
    issue = on.number if isinstance(event, events.IssueEvent | events.IssueCommentEvent) else None
    return partial(CommandRequest, place=_ref(event, on.number), by=event.sender.login, issue=issue)


def _text_of(on: Issue) -> dict[str, str]:
    """As it stood at the request, which its sender vouches for."""
    author = on.user.login if on.user else "ghost"
    return {"title": on.title, "description": on.body, "author": author}


def _subject_of(event: _OnIssue | _OnPullRequest) -> Issue:
    return event.issue if isinstance(event, _OnIssue) else event.pull_request


def _from_run_button(
    service: Service, delivery_id: str, event: events.CheckRunEvent
) -> Iterator[CommandRequest]:
    run_id = event.check_run.external_id
    if number := number_in(service.journal.run_subject(run_id) or "", event.repository.id):
        # GitHub's own "Re-run" has no identifier.
        command = event.requested_action.identifier if event.requested_action else "resume"
        ref, by = _ref(event, number), event.sender.login
        yield CommandRequest(
            id=delivery_id, place=ref, by=by, via="button", command=command, run_id=run_id
        )


def _from_guard_button(pressed: GuardJob, external_id: str, button: str) -> CommandRequest:
    kind, number = guard.parse_external_id(external_id)
    command = button if button in ("repair", "accept") else "audit"
    request = pressed.replace(number=number).as_command(command)
    return request.model_copy(update={"in_merge_queue": kind == "queue"})


@guard_job("suite")
def route_rerun_of_all_checks(service: Service, pressed: GuardJob) -> None:
    """GitHub's "Re-run all checks" names only a commit. Its newest check names the pull request."""
    assert pressed.commit
    if runs := check_runs(pressed.ref.client(service), guard.CHECK_NAME, pressed.commit):
        queue_commands(service.jobs, [_from_guard_button(pressed, runs[-1].external_id, "")])


# What Gantry does unasked.


def _outdated_reports(service: Service, event: events.Event | None) -> list[PullRequestRef]:
    """Where a run's comment is gone, its check is on an old head, or access is back."""
    match event:
        case events.InstallationEvent():
            return take_owed_reports(service.engine, event.installation.id, event.added)
        case events.CommentEvent(action="deleted") if key_of(event.comment) == publisher.REPORT_KEY:
            ref = _ref(event, event.issue.number)
        case events.PullRequestEvent(action="synchronize"):
            ref = _ref(event, event.pull_request.number)
        case _:
            return []
    if not (run_id := service.journal.latest(subject=ref.subject)):
        return []
    # Skip a run's own push: its next milestone moves the check anyway, and writes are limited.
    own_push = event.action == "synchronize" and event.sender.is_bot
    return [] if own_push and service.journal.state(run_id).status == "running" else [ref]


def _queue_checks(service: Service, delivery_id: str, event: events.Event | None) -> None:
    jobs = service.jobs
    match event:
        case events.PullRequestEvent():
            _queue_checks_after_change(service, event)
        case events.PushEvent(branch=str(branch), repository=pushed):
            if branch == pushed.default_branch or is_known_base(service.engine, pushed.id, branch):
                _queue_look(service, event, branch)
        case events.CommentEvent(action="deleted") if key_of(event.comment) == guard.COMMENT_KEY:
            check_pull.enqueue(jobs, GuardJob.for_pull(_ref(event, event.issue.number)))
        case events.CommentEvent(action="deleted") if key_of(event.comment) == landing.COMMENT_KEY:
            check_landing.enqueue(jobs, GuardJob.for_pull(_ref(event, event.issue.number)))
        case events.MergeGroupEvent(merge_group=group):
            named = _QUEUE_BRANCH.search(group.head_ref)
            queued = GuardJob.for_pull(_ref(event, int(named[1]) if named else 0))
            check_merge_queue.enqueue(jobs, queued.replace(commit=group.head_sha))
        case events.CheckSuiteEvent(check_suite=suite) if not event.sender.is_bot:
            route_rerun_of_all_checks.enqueue(jobs, _pressed(delivery_id, event, suite.head_sha))
        case events.InstallationEvent():
            installed = GuardJob(installation=event.installation.id, id=delivery_id)
            for repository in event.added:
                check_repository.enqueue(jobs, installed.replace(repository=repository))
            if not event.added:
                check_installation.enqueue(jobs, installed)


def _queue_checks_after_change(service: Service, event: events.PullRequestEvent) -> None:
    ref = _ref(event, event.pull_request.number)
    store, check = PullRequestStore.of(service.engine, ref), GuardJob.for_pull(ref)
    if event.action == "synchronize" and event.before and event.after:
        # Only this delivery knows the old head, so it is kept before anything can fail.
        store.add_push(Push(event.before, event.after))
    if event.action in ("opened", "reopened", "synchronize") or event.retargeted:
        check_pull.enqueue(service.jobs, check.replace(replaced=event.before))
    if event.action == "closed" and not event.pull_request.merged_at:
        check_pull.enqueue(service.jobs, check)  # So that its pages stop advising commands.
    if event.action == "closed" and event.pull_request.merged_at:
        check_landing.enqueue(service.jobs, check)
        _queue_look(service, event, event.pull_request.base.ref)  # An App may not hear of pushes.
        if repaired := landing.repaired_by(event.pull_request):
            check_landing.enqueue(service.jobs, check.replace(number=repaired))
    if event.action in ("closed", "synchronize"):
        # Pull requests with one head share a check, so others may still show this one's verdict.
        for number in store.others_with_head(event.before or event.pull_request.head.sha):
            check_pull.enqueue(service.jobs, check.replace(number=number))


def _queue_look(
    service: Service, event: events.PushEvent | events.PullRequestEvent, branch: str
) -> None:
    ids = {"installation": event.installation.id, "repository": event.repository.id}
    queue_look(service, BaseMove(**ids, branch=branch))


def _queue_fresh_look(service: Service, event: events.PullRequestEvent) -> None:
    """A label or a push may make a fold due, or end the conflict that outdated a report."""
    pull, ref = event.pull_request, _ref(event, event.pull_request.number)
    if (
        event.action not in ("opened", "reopened", "synchronize", "labeled")
        and not event.retargeted
    ):
        return
    base = Base.of(ref, pull.base.ref)
    is_chosen = pull.has_label(FRESH_LABEL) or base.last_seen(service.engine)
    if is_chosen or ((run := latest_run(service, ref)) and run.outdated_by):
        queue_fresh_look(service, base)


def _queue_look_at_checks(service: Service, event: events.TryBranchEvent) -> None:
    if service.journal.run_subject(run_id := run_of(event.branch)):
        look_at_checks.enqueue(service.jobs, run_id)


def _pressed(delivery_id: str, event: events.RepositoryEvent, commit: str) -> GuardJob:
    """A press of a button, whose pull request is not known yet."""
    pressed = GuardJob.for_pull(_ref(event, 0))
    return pressed.replace(id=delivery_id, by=event.sender.login, commit=commit)


def _ref(event: events.RepositoryEvent, number: int) -> PullRequestRef:
    return PullRequestRef(
        installation=event.installation.id, repository_id=event.repository.id, number=number
    )


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
