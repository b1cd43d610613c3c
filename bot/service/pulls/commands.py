"""Every command, and the job that obeys them: check the sender, act once, and reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from bot.report.text import clip, code, inline
from bot.run.control import Refused
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls import guard_jobs, run_commands
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.guard_jobs import GuardJob
from bot.service.pulls.request import (
    LABEL,
    CommandRequest,
    answer_once,
    deny,
    is_allowed,
    reply,
    tell_of_failure,
)
from bot.service.pulls.salvage_command import salvage
from bot.service.pulls.store import Answer
from bot.service.queue import JobQueue

MAX_COMMANDS = 10  # In one comment.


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
    first = requests[0]
    if not is_allowed(service, first):
        _react(service, first, refused=True)
        deny(service, first)
        return
    if len(requests) > MAX_COMMANDS:
        answers = [Answer(True, f"A comment can hold {MAX_COMMANDS} commands, so none was obeyed.")]
    else:
        answers = [answer_once(service, one.id, partial(_obey, service, one)) for one in requests]
    _react(service, first, refused=any(answer.refused for answer in answers))
    if replies := dict.fromkeys(answer.reply for answer in answers if answer.reply):
        reply(service, first.ref, f"reply-{first.id}", "\n\n".join(replies))


@job("press", queue="commands", key=_subject, on_give_up=tell_of_failure)
def answer_guard_button(service: Service, requests: list[CommandRequest]) -> None:
    """A kind of its own, which the first release's workers leave alone: they'd ignore `commit`."""
    answer_commands.handler(service, requests)


def queue_commands(jobs: JobQueue, requests: list[CommandRequest]) -> None:
    """As one job, so that a comment's commands are obeyed in the order they were written."""
    (answer_guard_button if requests[0].commit else answer_commands).enqueue(jobs, requests)


def _obey(service: Service, request: CommandRequest) -> Answer:
    if not (command := COMMANDS.get(request.command or "")):
        guess = f" Did you mean `/gantry {request.suggestion}`?" if request.suggestion else ""
        word = code(clip(request.argument, 60))
        return Answer(True, f"{word} is not a command.{guess} `/gantry help` lists them all.")
    try:
        return Answer(reply=command.act(CommandContext(service, request)) or "")
    except Declined as declined:
        return Answer(True, str(declined))
    except Refused as refused:
        return Answer(True, inline(str(refused)))


def _react(service: Service, request: CommandRequest, *, refused: bool) -> None:
    if request.comment_id:
        request.ref.client(service).react(request.comment_id, "confused" if refused else "+1")


# The guard's commands fetch and audit, which takes time, so they go on as jobs of its own queue.


def _audit(context: CommandContext) -> None:
    kind = guard_jobs.check_merge_queue if context.request.in_merge_queue else guard_jobs.check_pull
    kind.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _repair(context: CommandContext) -> None:
    guard_jobs.repair_pull.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _accept(context: CommandContext) -> None:
    guard_jobs.accept_findings.enqueue(context.service.jobs, GuardJob.for_command(context.request))


def _help(_: CommandContext) -> str:
    rows = (
        f"| `{f'/gantry {name} {command.arguments}'.strip()}` | {command.summary} |"
        for name, command in COMMANDS.items()
    )
    label = f"The `{LABEL}` label starts a run too, and removing it cancels."
    return "\n".join(["| Command | What it does |", "|---|---|", *rows, "", label])


COMMANDS: Mapping[str, CommandSpec] = {
    "run": CommandSpec(
        run_commands.run, "[GOAL or PLAN.md]", "Build the plan, then fold the base in"
    ),
    "map": CommandSpec(
        run_commands.map_files, "GLOB INSTRUCTION", "Apply one instruction to many files"
    ),
    "revise": CommandSpec(run_commands.revise, "", "Address each unresolved review thread"),
    "fold": CommandSpec(run_commands.fold, "", "Merge the base in, and prove that nothing is lost"),
    "resume": CommandSpec(run_commands.resume, "[HINT]", "Continue a halted or cancelled run"),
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
