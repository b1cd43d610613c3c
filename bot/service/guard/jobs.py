"""The guard's jobs. Each rereads GitHub's state, since it may run late or twice."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bot.github.checks import Check, check_runs, set_check
from bot.github.comments import own_comments, set_comment
from bot.github.repository import RepositoryClient
from bot.report import guard_replies as replies
from bot.report.guard import Guarded, queue_check, unchecked
from bot.service.context import Service
from bot.service.guard import actions
from bot.service.guard.inspection import Inspection
from bot.service.guard.request import (
    CHECK_NAME,
    Job,
    Request,
    external_id,
    parse_external_id,
    submit,
)

_Work = Callable[[Service, RepositoryClient, Request], None]

_LAG_SECONDS = (2, 10, 60)


def _sweep_installation(service: Service, _client: RepositoryClient, request: Request) -> None:
    for repository in service.app.repositories(request.installation):
        submit(service, "repository", request.but(repository=repository.id))


def _sweep_repository(service: Service, client: RepositoryClient, request: Request) -> None:
    numbers = tuple(pull.number for pull in client.open_pull_requests())
    _sweep_on(service, request.but(then=numbers))


def _sweep_on(service: Service, request: Request) -> None:
    """One at a time, so that hundreds of old pull requests hold up no new one."""
    if request.then:
        following = request.but(number=request.then[0], then=request.then[1:])
        once = f"{request.id}:{request.repository}:{following.number}"
        submit(service, "check", following, once)


def _rerun_suite(service: Service, client: RepositoryClient, request: Request) -> None:
    assert request.commit
    if runs := check_runs(client, CHECK_NAME, request.commit):
        job, number = parse_external_id(runs[-1].external_id)
        submit(service, job, request.but(number=number))


def _check(service: Service, client: RepositoryClient, request: Request) -> None:
    try:
        inspection = Inspection(service, client, request)
        if inspection.pull.is_open:
            if request.by:
                inspection.begin()  # Otherwise an unchanged verdict looks like no answer.
            inspection.publish(inspection.audit())
            _look_again_if_lagging(service, request, inspection.pull.head.sha)
        elif request.by:
            inspection.abandon("The pull request was closed.")
            _reply(client, request, replies.CLOSED)
    finally:
        _sweep_on(service, request)


def _look_again_if_lagging(service: Service, request: Request, head: str) -> None:
    """The API can lag behind a push's delivery, and nothing else would check the new head.

    The branch may also have been put back where it was, so the looks are few.
    """
    if head == request.replaced and request.looks < len(_LAG_SECONDS):
        again = request.but(looks=request.looks + 1)
        submit(service, "check", again, delay=_LAG_SECONDS[request.looks])


def _check_queue(service: Service, client: RepositoryClient, request: Request) -> None:
    """GitHub's own merge resolves nothing, so a queued commit gets its pull request's verdict."""
    assert request.commit
    if request.number:
        outcome = Inspection(service, client, request).audit()
        report = queue_check(outcome, request.number) if isinstance(outcome, Guarded) else outcome
    else:
        report = unchecked("The merge queue's branch names no pull request.", "default")
    name = external_id("queue", request.number)
    set_check(client, Check.saying(report, CHECK_NAME, request.commit, name, None))


def _act(
    action: Callable[[Inspection, Guarded, Request], str],
    service: Service,
    client: RepositoryClient,
    request: Request,
) -> None:
    reply = None
    if _reply_key(request) not in own_comments(client, request.number):
        inspection = Inspection(service, client, request)
        if not inspection.pull.is_open:
            reply = replies.CLOSED
        elif isinstance(outcome := inspection.audit(), Guarded):
            reply = action(inspection, outcome, request)
        else:
            reply = replies.NOT_CHECKED
    submit(service, "check", request.but(by="", id=""))  # First, as a reply may be refused.
    if reply:
        _reply(client, request, reply)


def _reply(client: RepositoryClient, request: Request, body: str) -> None:
    set_comment(client, request.number, _reply_key(request), body)


def _reply_key(request: Request) -> str:
    return f"guard-{request.id}"


def _run(job: Job, service: Service, payload: Any) -> None:
    request = Request.model_validate(payload)
    client = service.app.repository(request.installation, request.repository)
    if not request.by or request.authorised:
        _WORK[job](service, client, request)
    elif client.can_write(request.by):
        # Asked once, so that a retry still ends the check that its first try began.
        submit(service, job, request.but(authorised=True), once=f"{job}:{request.id}")


_WORK: dict[Job, _Work] = {
    "installation": _sweep_installation,
    "repository": _sweep_repository,
    "suite": _rerun_suite,
    "check": _check,
    "queue": _check_queue,
    "repair": partial(_act, actions.repair),
    "accept": partial(_act, actions.accept),
}
JOBS: dict[str, Callable[[Service, Any], None]] = {
    f"guard.{job}": partial(_run, job) for job in _WORK
}
