"""Every command, and the job that obeys them: check the sender, act once, and reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from bot.config import CONFIG_PATH, ConfigError, parse_config
from bot.report.text import clip, code, inline, paragraphs
from bot.run.control import Refused
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls import guard_jobs, run_commands
from bot.service.pulls.arguments import check_arguments
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.guard_jobs import GuardJob
from bot.service.pulls.issues import find_pull_request, open_pull_request
from bot.service.pulls.request import (
    LABEL,
    CommandRequest,
    answer_once,
    deny,
    is_allowed,
    lacks_reply,
    react,
    reply_to,
    tell_of_failure,
)
from bot.service.pulls.runs import why_not_run
from bot.service.pulls.salvage_command import salvage
from bot.service.pulls.store import Answer
from bot.service.queue import JobQueue

MAX_COMMANDS = 10  # In one comment.
_OPEN_A_PULL_REQUEST = ("run", "plan")


@dataclass(frozen=True)
class CommandSpec:
    act: Callable[[CommandContext], str | None]  # Gives a reply in Markdown, if it has one.
    arguments: str
    summary: str


def _subject(requests: list[CommandRequest]) -> str:
    return requests[0].ref.subject


@job("answer", queue="commands", key=_subject, on_give_up=tell_of_failure)
def answer_commands(service: Service, requests: list[CommandRequest]) -> None:
    """The commands of one delivery, in order. They share their sender and their pull request."""
    if _may_obey(service, requests):
        answers = [answer_once(service, one.id, partial(_obey, service, one)) for one in requests]
        _respond(service, requests[0], answers)


@job("press", queue="commands", key=_subject, on_give_up=tell_of_failure)
def answer_newer_commands(service: Service, requests: list[CommandRequest]) -> None:
    """For requests that the first release's workers would misread, such as a press or a review."""
    answer_commands.handler(service, requests)


@job("issue", queue="proofs", key=_subject, on_give_up=tell_of_failure)
def answer_on_issue(service: Service, requests: list[CommandRequest]) -> None:
    """Pass an issue's commands on to its pull request. Making that fetches, which takes time."""
    first = requests[0]
    opener = next((one for one in requests if one.command in _OPEN_A_PULL_REQUEST), None)
    context = CommandContext(service, opener or first)
    # A label that has been put back or taken off again asks for nothing.
    if first.via != "comment" and context.has_label != (first.via == "label"):
        return
    if not _may_obey(service, requests):
        return
    branch, pull = find_pull_request(context.client, first.ref.number)
    if not pull and not opener:
        if first.via == "comment":
            _respond(service, first, [_without_pull_request(service, one) for one in requests])
        return
    try:
        if not pull:
            check_arguments(context.request)
            pull = open_pull_request(context, branch)
    except Declined as declined:
        _respond(service, first, [Answer(True, str(declined))])
        return
    place = first.ref.model_copy(update={"number": pull.number})
    passed_on = [one.model_copy(update={"place": place}) for one in requests]
    answer_newer_commands.enqueue(service.jobs, passed_on, once=first.id)
    if opener:
        told = f"Gantry works on issue #{first.issue} in #{pull.number}."
        body = paragraphs(told, lacks_reply(service, place))
        reply_to(service, passed_on[0], f"pull-{pull.number}", body)


def queue_commands(jobs: JobQueue, requests: list[CommandRequest]) -> None:
    """As one job, so that a comment's commands are obeyed in the order they were written."""
    first = requests[0]
    is_newer = first.commit or first.thread or first.via == "review"
    is_newer = is_newer or any(one.command in ("plan", "approve", "fix") for one in requests)
    kind = answer_newer_commands if is_newer else answer_commands
    (answer_on_issue if first.issue else kind).enqueue(jobs, requests)


def _may_obey(service: Service, requests: list[CommandRequest]) -> bool:
    """Whoever is refused is told."""
    first = requests[0]
    if first.via == "review" and not _revises_on_request(CommandContext(service, first)):
        return False
    if not is_allowed(service, first):
        react(service, first, refused=True)
        deny(service, first)
        return False
    if len(requests) > MAX_COMMANDS:
        too_many = f"A comment can hold {MAX_COMMANDS} commands, so none was obeyed."
        _respond(service, first, [Answer(True, too_many)])
        return False
    return True


def _revises_on_request(context: CommandContext) -> bool:
    if why_not_run(context.pull):
        return False
    try:
        config = parse_config(context.client.file(CONFIG_PATH, context.pull.base.ref))
    except ConfigError:
        return False  # The guard's check explains it.
    return config.revise_on_request


def _obey(service: Service, request: CommandRequest) -> Answer:
    if not (command := COMMANDS.get(request.command or "")):
        guess = f" Did you mean `/gantry {request.suggestion}`?" if request.suggestion else ""
        word = code(clip(request.argument, 60))
        return Answer(True, f"{word} is not a command.{guess} `/gantry help` lists them all.")
    try:
        check_arguments(request)
        return Answer(reply=command.act(CommandContext(service, request)) or "")
    except Declined as declined:
        return Answer(True, str(declined))
    except Refused as refused:
        return Answer(True, inline(str(refused)))


def _without_pull_request(service: Service, request: CommandRequest) -> Answer:
    if request.command in (None, "help"):
        return _obey(service, request)
    return Answer(True, "This issue has no open pull request of Gantry's. `/gantry run` opens one.")


def _respond(service: Service, request: CommandRequest, answers: list[Answer]) -> None:
    react(service, request, refused=any(answer.refused for answer in answers))
    if replies := dict.fromkeys(answer.reply for answer in answers if answer.reply):
        reply_to(service, request, f"reply-{request.id}", "\n\n".join(replies))


# The guard's commands fetch and audit, which takes time, so they go on as jobs of its own queue.


def _audit(context: CommandContext) -> None:
    kind = guard_jobs.check_merge_queue if context.request.in_merge_queue else guard_jobs.check_pull
    kind.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _repair(context: CommandContext) -> None:
    guard_jobs.repair_pull.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _accept(context: CommandContext) -> None:
    guard_jobs.accept_findings.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _help(context: CommandContext) -> str:
    rows = (
        f"| `{f'/gantry {name} {command.arguments}'.strip()}` | {command.summary} |"
        for name, command in COMMANDS.items()
    )
    return paragraphs(
        "\n".join(["| Command | What it does |", "|---|---|", *rows]),
        f"The `{LABEL}` label starts a run too, on an issue as well, and removing it cancels.",
        lacks_reply(context.service, context.request.ref),
    )


COMMANDS: Mapping[str, CommandSpec] = {
    "run": CommandSpec(
        run_commands.run, "[GOAL or PLAN.md]", "Build the plan, then fold the base in"
    ),
    "plan": CommandSpec(run_commands.plan, "[GOAL or PLAN.md]", "Post the plan, and wait"),
    "approve": CommandSpec(run_commands.approve, "", "Build the plan that waits, as you edited it"),
    "map": CommandSpec(
        run_commands.map_files, "GLOB INSTRUCTION", "Apply one instruction to many files"
    ),
    "revise": CommandSpec(run_commands.revise, "[HINT]", "Address each open review thread"),
    "fix": CommandSpec(run_commands.fix, "[HINT]", "Make a red branch pass its gate"),
    "fold": CommandSpec(run_commands.fold, "", "Merge the base in, and prove that nothing is lost"),
    "resume": CommandSpec(
        run_commands.resume, "[ANSWER or HINT]", "Continue a halted or cancelled run"
    ),
    "skip": CommandSpec(run_commands.skip, "", "Continue without the chunk that it stopped at"),
    "cancel": CommandSpec(run_commands.cancel, "", "Stop the run, and save its unfinished work"),
    "status": CommandSpec(run_commands.status, "", "Say where the run stands"),
    "salvage": CommandSpec(salvage, "[dismiss ID [REASON]]", "List saved work, or let it go"),
    "audit": CommandSpec(_audit, "", "Check this pull request again, or what it landed"),
    "repair": CommandSpec(
        _repair, "", "Put dropped changes back; once merged, in a new pull request"
    ),
    "accept": CommandSpec(_accept, "[KEY...] REASON", "Record that a loss is meant"),
    "help": CommandSpec(_help, "", "Show this table"),
}
