"""The guard's jobs. Each rereads GitHub's state, since it may run late or twice."""

from collections.abc import Callable
from functools import wraps
from typing import Self

from bot.github.checks import Check, set_check
from bot.github.comments import own_comments
from bot.journal.values import Value
from bot.report.audit import replies
from bot.report.audit.check import GuardResult, queue_check, unchecked
from bot.service.context import Service
from bot.service.jobs import JobKind
from bot.service.pulls import guard_commands
from bot.service.pulls.guard import CHECK_NAME, Guard, external_id
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.request import (
    CommandRequest,
    answer_once,
    deny,
    is_allowed,
    reply,
    tell_of_failure,
)
from bot.service.pulls.store import Answer, PullRequestStore

_LAG_SECONDS = (2, 10, 60)


class GuardJob(Value):
    """It waits in the queue, so only add fields."""

    installation: int
    repository: int = 0
    number: int = 0
    commit: str | None = None  # Where the button was pressed, or the merge queue's head.
    id: str = ""  # Of the comment, the press or the installation that asked for it.
    by: str = ""  # Empty unless a person asked.
    argument: str = ""
    authorised: bool = False  # Whether `by` is known to have write permission.
    then: tuple[int, ...] = ()  # The pull requests that a sweep has yet to check.
    replaced: str | None = None  # The head before the push that is to be checked.
    looks: int = 0  # How often GitHub has still named that as the head.

    @classmethod
    def for_pull(cls, ref: PullRequestRef) -> Self:
        return cls(installation=ref.installation, repository=ref.repository_id, number=ref.number)

    @classmethod
    def for_command(cls, request: CommandRequest) -> Self:
        """For one that has passed the permission check."""
        asked = request.model_dump(include={"id", "by", "argument", "commit"})
        return cls.for_pull(request.ref).replace(**asked, authorised=True)

    @property
    def ref(self) -> PullRequestRef:
        return PullRequestRef(
            installation=self.installation, repository_id=self.repository, number=self.number
        )

    def as_command(self, name: str) -> CommandRequest:
        asked = self.model_dump(include={"id", "by", "argument", "commit"})
        via = "button" if self.commit else "comment"
        return CommandRequest(**asked, place=self.ref, via=via, command=name)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


_Handler = Callable[[Service, GuardJob], None]


def guard_job(name: str, command: str | None = None) -> Callable[[_Handler], JobKind[GuardJob]]:
    """As `@job`, on the queue of proofs. `command` is the one by which a person asks for it."""

    def key(job: GuardJob) -> str:
        """Jobs for one pull request run one at a time, so an older verdict never lands last."""
        return f"guard:{job.repository}#{job.number}"

    def on_give_up(service: Service, job: GuardJob, error: Exception) -> None:
        if job.by:
            # "Re-run all checks" names a commit and no pull request.
            store = PullRequestStore.of(service.engine, job.ref)
            for number in [job.number] if job.number else store.others_with_head(job.commit or ""):
                request = job.replace(number=number).as_command(command or "audit")
                tell_of_failure(service, [request], error)

    def register(handler: _Handler) -> JobKind[GuardJob]:
        @wraps(handler)
        def authorised_first(service: Service, job: GuardJob) -> None:
            # The first release queued a button's job before it checked who had pressed it.
            if not command or not job.by or job.authorised:
                handler(service, job)
            elif is_allowed(service, job.as_command(command)):
                kind.enqueue(service.jobs, job.replace(authorised=True), once=job.id)
            else:
                deny(service, job.as_command(command))

        kind = JobKind(f"guard.{name}", "proofs", key, authorised_first, on_give_up)
        return kind

    return register


@guard_job("check", command="audit")
def check_pull(service: Service, job: GuardJob) -> None:
    try:
        guard = Guard(service, job.ref)
        if guard.pull.is_open:
            if job.by:
                guard.begin()  # Otherwise an unchanged verdict looks like no answer.
            guard.publish(guard.audit())
            _look_again_if_lagging(service, job, guard.pull.head.sha)
        elif job.by:
            guard.abandon("The pull request was closed.")
            reply(service, job.ref, _reply_key(job), replies.CLOSED)
    finally:
        _check_next_pull(service, job)


def _look_again_if_lagging(service: Service, job: GuardJob, head: str) -> None:
    """The API can lag behind a push's delivery, and nothing else would check the new head.

    The branch may also have been put back where it was, so the looks are few.
    """
    if head == job.replaced and job.looks < len(_LAG_SECONDS):
        again = job.replace(looks=job.looks + 1)
        check_pull.enqueue(service.jobs, again, delay=_LAG_SECONDS[job.looks])


@guard_job("queue", command="audit")
def check_merge_queue(service: Service, job: GuardJob) -> None:
    """GitHub's own merge resolves nothing, so a queued commit gets its pull request's verdict."""
    assert job.commit
    if job.number:
        outcome = Guard(service, job.ref).audit()
        report = queue_check(outcome, job.number) if isinstance(outcome, GuardResult) else outcome
    else:
        report = unchecked("The merge queue's branch names no pull request.", "default")
    name = external_id("queue", job.number)
    set_check(job.ref.client(service), Check.saying(report, CHECK_NAME, job.commit, name, None))


@guard_job("installation")
def check_installation(service: Service, job: GuardJob) -> None:
    for repository in service.app.repositories(job.installation):
        check_repository.enqueue(service.jobs, job.replace(repository=repository.id))


@guard_job("repository")
def check_repository(service: Service, job: GuardJob) -> None:
    numbers = tuple(pull.number for pull in job.ref.client(service).open_pull_requests())
    _check_next_pull(service, job.replace(then=numbers))


def _check_next_pull(service: Service, job: GuardJob) -> None:
    """One at a time, so that hundreds of old pull requests hold up no new one."""
    if job.then:
        following = job.replace(number=job.then[0], then=job.then[1:])
        once = f"{job.id}:{job.repository}:{following.number}"
        check_pull.enqueue(service.jobs, following, once=once)


@guard_job("repair", command="repair")
def repair_pull(service: Service, job: GuardJob) -> None:
    _act_and_reply(service, job, "repair", guard_commands.repair)


@guard_job("accept", command="accept")
def accept_findings(service: Service, job: GuardJob) -> None:
    _act_and_reply(service, job, "accept", guard_commands.accept)


def _act_and_reply(
    service: Service,
    job: GuardJob,
    command: str,
    action: Callable[[Guard, GuardResult, CommandRequest], str],
) -> None:
    def act() -> Answer:
        guard = Guard(service, job.ref)
        # The first release kept no answer, so its reply is the only sign that it has acted.
        if _reply_key(job) in own_comments(guard.client, job.number):
            return Answer()
        if not guard.pull.is_open:
            return Answer(True, replies.CLOSED)
        if not isinstance(result := guard.audit(), GuardResult):
            return Answer(True, replies.NOT_CHECKED)
        return Answer(reply=action(guard, result, job.as_command(command)))

    answer = answer_once(service, _reply_key(job), act)
    check_pull.enqueue(service.jobs, GuardJob.for_pull(job.ref))  # First: a reply may be refused.
    if answer.reply:
        reply(service, job.ref, _reply_key(job), answer.reply)


def _reply_key(job: GuardJob) -> str:
    return f"guard-{job.id}"
