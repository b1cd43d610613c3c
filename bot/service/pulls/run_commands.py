"""The commands that start a run, or steer the one that a pull request has."""

import hashlib
import secrets
from typing import Any

from bot.github.errors import Unavailable
from bot.journal.state import ACTIVE
from bot.journal.values import RunRequest
from bot.report.links import link
from bot.report.markdown import name
from bot.report.run.summary import summarise
from bot.report.text import inline
from bot.run.control import request_cancel, request_resume, request_skip
from bot.run.plan import PlanError, visible_text
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.plans import notes_reply, requested_plan, unquoted
from bot.service.pulls.publisher import write_report
from bot.service.pulls.ref import RunContext
from bot.service.pulls.request import LABEL
from bot.service.pulls.review import review_chunks
from bot.service.pulls.runs import closing_reason


def run(context: CommandContext) -> str | None:
    if context.request.via == "label" and (_is_busy(context) or not context.pull.has_label(LABEL)):
        return None  # What the label asks for is happening, or it has been taken off again.
    context.require_runnable()
    plan = requested_plan(context)
    _start(context, driver="build", chunks=plan.chunks, goal=plan.goal)
    return notes_reply(plan)


def map_files(context: CommandContext) -> None:
    context.require_runnable()
    glob, *instruction = context.request.argument.split(maxsplit=1) or [""]
    if not instruction:
        example = "`/gantry map src/**/*.py Add type annotations`"
        raise Declined(f"`map` takes a pattern and then an instruction, as in {example}.")
    _start(context, driver="map", glob=unquoted(glob), goal=visible_text(instruction[0]))


def revise(context: CommandContext) -> None:
    context.require_runnable()
    try:
        chunks = review_chunks(context.client, context.pull.number)
    except PlanError as error:
        raise Declined(f"The review can't be used as a plan. {inline(str(error))}") from None
    if not chunks:
        raise Declined("No review thread from someone with write permission is unresolved.")
    _start(context, driver="build", chunks=chunks)


def fold(context: CommandContext) -> None:
    context.require_runnable()
    _start(context, driver="fold")


def _is_busy(context: CommandContext) -> bool:
    state = context.latest_run
    return state is not None and state.status in ACTIVE and state.cancel is None


def _start(context: CommandContext, **work: Any) -> None:
    """Create the run and queue it. `work` has the fields of `RunRequest` that say what to do."""
    ref, pull = context.request.ref, context.pull
    # Made from the request, so that a repeated job finds the run that it has created.
    run_id = hashlib.sha256(f"{ref.subject} {context.request.id}".encode()).hexdigest()[:12]
    if (last := context.latest_run) and last.status in ACTIVE and last.id != run_id:
        if last.cancel:
            raise Unavailable("the last run is still stopping", retry_after=1)
        raise Declined("A run is under way. Wait for it, or stop it with `/gantry cancel`.")
    repository = pull.base.repo
    assert repository  # A pull request that is no fork has one.
    run_context = RunContext(
        **ref.model_dump(),
        html_url=repository.html_url,
        page_key=secrets.token_urlsafe(24),
        asked_at=context.request.at,
    )
    request = RunRequest(
        repository=repository.full_name,
        subject=ref.subject,
        base=pull.base.ref,
        branch=pull.head.ref,
        by=context.request.by,
        context=run_context.model_dump(),
        **work,
    )
    context.mark_report_owed()
    context.queue_run_and_report(context.service.journal.create(request, run_id))


def resume(context: CommandContext) -> None:
    state, request = context.require_run(), context.request
    context.require_runnable()
    context.mark_report_owed()
    hint, base = visible_text(request.argument), context.pull.base.ref
    request_resume(context.service.journal, state.id, by=request.by, hint=hint, base=base)
    context.queue_run_and_report(state.id)


def skip(context: CommandContext) -> None:
    state, request = context.require_run(), context.request
    context.require_runnable()
    context.mark_report_owed()
    request_skip(
        context.service.journal, state.id, by=request.by, hint=visible_text(request.argument)
    )
    context.queue_run_and_report(state.id)


def cancel(context: CommandContext) -> None:
    reason = _reason_to_cancel(context)
    if reason is None:
        return
    state = context.require_run()
    context.mark_report_owed()
    request_cancel(context.service.journal, state.id, by=context.request.by, reason=reason)
    context.queue_run_and_report(state.id)


def status(context: CommandContext) -> str:
    state = context.require_run()
    report = write_report(context.service, context.request.ref, state.id)
    said = summarise(state, name)
    return f"**{said.headline}.** {link('See the report.', report.html_url if report else None)}"


def _reason_to_cancel(context: CommandContext) -> str | None:
    """None where a label's removal or a closing has been undone since, or has nothing to stop."""
    via, state = context.request.via, context.latest_run
    if via not in ("unlabel", "close"):
        return visible_text(context.request.argument)
    if state is None or state.status not in ACTIVE or state.cancel or context.is_overtaken:
        return None
    if via == "unlabel":
        return None if context.pull.has_label(LABEL) else "The label was removed."
    return None if context.pull.is_open else closing_reason(context.client, context.pull)
