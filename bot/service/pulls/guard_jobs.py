"""The guard's jobs. Each rereads GitHub's state, since it may run late or twice."""

from collections.abc import Callable
from functools import wraps
from typing import Self

from bot.github.checks import Check, close_checks, set_check
from bot.github.comments import own_comments
from bot.github.errors import NoAccess
from bot.journal.values import Value
from bot.report.audit import replies
from bot.report.audit.check import RUNNING, queue_check, unchecked
from bot.report.audit.result import GuardResult
from bot.report.check_report import CheckReport
from bot.service.context import Service
from bot.service.jobs import JobKind
from bot.service.ledger.tally import see_pull_request
from bot.service.pulls import guard_commands
from bot.service.pulls.guard import CHECK_NAME, Guard, external_id
from bot.service.pulls.landing import LandingGuard, guard_for
from bot.service.pulls.proof_pages import ProofPage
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
_GAVE_UP = "Gantry could not finish this check. Its log has the details."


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
    looks: int = 0  # How often GitHub has lagged behind the delivery.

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


def guard_job(
    name: str, command: str | None = None, abandon: _Handler | None = None
) -> Callable[[_Handler], JobKind[GuardJob]]:
    """As `@job`, on the queue of proofs. `command` is the one by which a person asks for it.

    `abandon` ends the check that a job which failed for good may have left in progress.
    """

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
        if abandon and not isinstance(error, NoAccess):
            abandon(service, job)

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


def _abandon_check(service: Service, job: GuardJob) -> None:
    Guard(service, job.ref).abandon(_GAVE_UP)


@guard_job("check", command="audit", abandon=_abandon_check)
def check_pull(service: Service, job: GuardJob) -> None:
    try:
        guard = Guard(service, job.ref)
        see_pull_request(service.engine, job.ref.subject, is_open=guard.pull.is_open)
        if guard.pull.is_open:
            if job.by:
                guard.begin()  # Otherwise an unchanged verdict looks like no answer.
            guard.expect_verdict()
            guard.publish(guard.audit(if_long=guard.show_running_if_unchecked))
            # The API can lag behind a push's delivery, and nothing else would check the new head.
            if guard.commit == job.replaced:
                _look_again(service, check_pull, job)
            return
        guard.abandon("The pull request was closed.")
        if job.by and guard.pull.merged_at:
            check_landing.enqueue(service.jobs, job)
        elif job.by:
            reply(service, job.ref, _reply_key(job), replies.CLOSED)
    finally:
        check_in_turn(service, job)


def _look_again(service: Service, kind: JobKind[GuardJob], job: GuardJob) -> bool:
    """False after the last look. They are few, since a branch may really have been put back."""
    if job.looks >= len(_LAG_SECONDS):
        return False
    kind.enqueue(service.jobs, job.replace(looks=job.looks + 1), delay=_LAG_SECONDS[job.looks])
    return True


def _abandon_landing(service: Service, job: GuardJob) -> None:
    guard_for(service, job.ref).abandon(_GAVE_UP)


@guard_job("landing", command="audit", abandon=_abandon_landing)
def check_landing(service: Service, job: GuardJob) -> None:
    """Compare what a merged pull request brought to its base with what it should have."""
    guard = guard_for(service, job.ref)
    if not isinstance(guard, LandingGuard):
        _look_again(service, check_landing, job)
        return
    see_pull_request(service.engine, job.ref.subject, is_open=False)
    if job.by:
        guard.begin()
    outcome = guard.audit()
    if job.by or not (guard.is_off_base and _look_again(service, check_landing, job)):
        guard.publish(outcome, asked=bool(job.by))


def _abandon_queue(service: Service, job: GuardJob, reason: str = _GAVE_UP) -> None:
    assert job.commit
    close_checks(
        job.ref.client(service), CHECK_NAME, job.commit, "cancelled", "Not checked", reason
    )


@guard_job("queue", command="audit", abandon=_abandon_queue)
def check_merge_queue(service: Service, job: GuardJob) -> None:
    """GitHub's own merge resolves nothing, so a queued commit gets its pull request's verdict.

    Its upcoming merge is the one with all that is ahead of it in the queue.
    """

    def show(report: CheckReport) -> None:
        assert job.commit
        name = external_id("queue", job.number)
        url = ProofPage(service, job.ref, is_queued=True).url(job.commit) if job.number else None
        set_check(job.ref.client(service), Check.saying(report, CHECK_NAME, job.commit, name, url))

    if not job.number:
        show(unchecked("The merge queue's branch names no pull request.", "default"))
    elif (guard := Guard(service, job.ref, queued=job.commit)).pull.merged_at:
        # The queue's commit may be the one that landed, whose verdict must not be replaced.
        _abandon_queue(service, job, "The pull request was merged.")
        check_landing.enqueue(service.jobs, job)
    else:
        outcome = guard.audit(if_long=lambda: show(RUNNING))
        show(queue_check(outcome, job.number) if isinstance(outcome, GuardResult) else outcome)


@guard_job("installation")
def check_installation(service: Service, job: GuardJob) -> None:
    for repository in service.app.repositories(job.installation):
        check_repository.enqueue(service.jobs, job.replace(repository=repository.id))


@guard_job("repository")
def check_repository(service: Service, job: GuardJob) -> None:
    numbers = tuple(pull.number for pull in job.ref.client(service).open_pull_requests())
    check_in_turn(service, job.replace(then=numbers))


def check_in_turn(service: Service, job: GuardJob) -> None:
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
    guard = guard_for(service, job.ref)

    def act() -> Answer:
        # The first release kept no answer, so its reply is the only sign that it has acted.
        if _reply_key(job) in own_comments(guard.client, job.number):
            return Answer()
        if not (guard.pull.is_open or guard.pull.merged_at):
            return Answer(True, replies.CLOSED)
        if not isinstance(result := guard.audit(), GuardResult):
            return Answer(True, replies.NOT_CHECKED)
        return Answer(reply=action(guard, result, job.as_command(command)))

    answer = answer_once(service, _reply_key(job), act)
    check = check_landing if guard.pull.merged_at else check_pull
    check.enqueue(service.jobs, GuardJob.for_pull(job.ref))  # First: a reply may be refused.
    if answer.reply:
        reply(service, job.ref, _reply_key(job), answer.reply)


def _reply_key(job: GuardJob) -> str:
    return f"guard-{job.id}"
