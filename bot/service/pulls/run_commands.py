"""The commands that start a run, or steer the one that a pull request has."""

import hashlib
import secrets
from contextlib import suppress
from typing import Any

from bot.github.errors import Unavailable
from bot.journal.state import ACTIVE, RunState
from bot.journal.values import Background, RunRequest
from bot.report.links import link
from bot.report.markdown import name
from bot.report.run.summary import summarise
from bot.report.text import inline, paragraphs
from bot.run.control import Refused, request_approval, request_cancel, request_resume, request_skip
from bot.run.plan import Plan, PlanError, read_plan, visible_text
from bot.service.pulls.approval import edited_plan, posted_plan
from bot.service.pulls.arguments import meaningful_words
from bot.service.pulls.background import background_of, rejected_plan
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.plans import notes_reply, requested_plan, unquoted
from bot.service.pulls.publisher import write_report
from bot.service.pulls.ref import FreshAttempt, RunContext, builds_a_plan
from bot.service.pulls.request import CommandRequest, Thread
from bot.service.pulls.review import chunks_of_review_text, read_review, thread_background
from bot.service.pulls.runs import closing_reason, queue_run
from bot.service.pulls.threads import answer_threads


def run(context: CommandContext) -> str | None:
    request, last = context.request, context.latest_run
    if request.via == "label" and (_is_busy(context) or not context.has_label):
        return None  # What the label asks for is happening, or it has been taken off again.
    if last and builds_a_plan(last) and context.is_overtaken and not request.argument:
        if request.via == "label":
            return None
        raise Declined("That command arrived late, and a newer run has taken its place.")
    context.require_runnable()
    found = requested_plan(context)
    is_bare = request.via == "comment" and not request.argument and not found.chunks
    if is_bare and last and last.halted_for == "approval":
        return approve(context)  # To plan once more would only cost money.
    return _build(context, found)


def plan(context: CommandContext) -> str:
    context.require_runnable()
    return _build(context, requested_plan(context), needs_approval=True)


def _build(context: CommandContext, plan: Plan, *, needs_approval: bool = False) -> str:
    background = (*plan.background, *thread_background(context.client, context.request))
    start_run(
        context,
        *background,
        *(() if plan.chunks else rejected_plan(context)),
        driver="build",
        chunks=plan.chunks,
        goal=plan.goal,
        needs_approval=needs_approval,
        thread=context.request.thread,
    )
    return notes_reply(plan)


def approve(context: CommandContext) -> str:
    state, written = context.require_run(), context.request.argument
    context.require_runnable()
    if not state.awaits_approval:
        raise Declined("No plan is waiting for approval. `/gantry plan` asks for one.")
    try:
        plan = read_plan(written)
    except PlanError as error:
        raise Declined(f"The plan can't be used. {inline(str(error))}") from None
    if plan.chunks:
        return _approve(context, state, plan, visible_text(plan.context))
    return _approve(context, state, None, visible_text(written))


def _approve(context: CommandContext, state: RunState, plan: Plan | None, hint: str) -> str:
    """Without a `plan`, the one in its comment."""
    comment, at = posted_plan(context.client, context.pull.number, state), context.request.at
    if at and comment and comment.created_at and at < comment.created_at.timestamp():
        raise Declined("That was written before the plan was posted. `/gantry approve` builds it.")
    try:
        plan = plan or edited_plan(comment, state)
    except PlanError as error:
        raise Declined(f"The edited plan can't be used. {inline(str(error))}") from None
    context.mark_report_owed()
    request_approval(
        context.service.journal,
        state.id,
        by=context.request.by,
        hint=paragraphs(plan.context if plan and not hint else "", hint),
        plan=plan.chunks if plan else None,
        base=context.pull.base.ref,
    )
    context.queue_run_and_report(state.id)
    return notes_reply(plan) if plan else ""


def map_files(context: CommandContext) -> None:
    context.require_runnable()
    glob, *instruction = context.request.argument.split(maxsplit=1) or [""]
    if not instruction:
        example = "`/gantry map src/**/*.py Add type annotations`"
        raise Declined(f"`map` takes a pattern and then an instruction, as in {example}.")
    start_run(context, driver="map", glob=unquoted(glob), goal=visible_text(instruction[0]))


def revise(context: CommandContext) -> str:
    request = context.request
    context.require_runnable()
    try:
        review = read_review(context.client, context.pull.number)
        chunks, goal = review.chunks, visible_text(request.argument)
        if request.review_url:
            chunks, goal = (*chunks, *chunks_of_review_text(request.review_url, goal)), ""
    except PlanError as error:
        raise Declined(f"The review can't be used as a plan. {inline(str(error))}") from None
    if not chunks:
        lack = "No review thread that a writer opened or agreed in is waiting for an answer."
        raise Declined(paragraphs(lack, review.skipped_reply))
    start_run(context, driver="build", chunks=chunks, goal=goal)
    return review.skipped_reply


def fix(context: CommandContext) -> None:
    context.require_runnable()
    start_run(context, driver="fix", goal=visible_text(context.request.argument))


def fold(context: CommandContext) -> None:
    context.require_runnable()
    base = context.pull.base.ref
    if set(meaningful_words(context.request.argument)) - {base, f"origin/{base}", "in"}:
        raise Declined(f"`fold` takes no argument. It always merges the base, {name(base)}.")
    start_run(context, driver="fold")


def _is_busy(context: CommandContext) -> bool:
    state = context.latest_run
    return bool(state and state.status in ACTIVE and not (state.cancel or state.is_unattended))


def run_id_for(request: CommandRequest) -> str:
    """Made from the request, so that a repeated job finds the run that it has created."""
    return hashlib.sha256(f"{request.ref.subject} {request.id}".encode()).hexdigest()[:12]


def start_run(
    context: CommandContext,
    *background: Background,
    thread: Thread | None = None,
    fresh: FreshAttempt | None = None,
    **work: Any,
) -> None:
    """Create the run and queue it. `work` has the fields of `RunRequest` that say what to do."""
    ref, pull = context.request.ref, context.pull
    run_id = run_id_for(context.request)
    if (last := context.latest_run) and last.status in ACTIVE and last.id != run_id:
        if last.is_unattended and not last.cancel:  # Every run ends with a fold anyway.
            with suppress(Refused):
                request_cancel(context.service.journal, last.id, reason="A command took over.")
            queue_run(context.service.jobs, last.id)
        if last.cancel or last.is_unattended:
            raise Unavailable("the last run is still stopping", retry_after=1)
        raise Declined("A run is under way. Wait for it, or stop it with `/gantry cancel`.")
    if last:
        answer_threads(context.client, last)  # No report will be published for it again.
    repository = pull.base.repo
    assert repository  # A pull request that is no fork has one.
    run_context = RunContext(
        **ref.model_dump(),
        html_url=repository.html_url,
        page_key=secrets.token_urlsafe(24),
        asked_at=context.request.at,
        issue=context.request.issue or (RunContext.of(last).issue if last else None),
        is_from_issue=context.request.issue is not None,
        thread=thread.id if thread else None,
        is_stacked=pull.stack is not None,
        fresh=fresh,
    )
    request = RunRequest(
        repository=repository.full_name,
        subject=ref.subject,
        base=pull.base.ref,
        branch=pull.head.ref,
        by=context.request.by,
        background=(*background_of(context), *background),
        context=run_context.model_dump(mode="json"),
        **work,
    )
    context.mark_report_owed()
    context.queue_run_and_report(context.service.journal.create(request, run_id))


def resume(context: CommandContext) -> str | None:
    state, request = context.require_run(), context.request
    context.require_runnable()
    hint, base = visible_text(request.argument), context.pull.base.ref
    if state.awaits_approval:
        return _approve(context, state, None, hint)
    context.mark_report_owed()
    request_resume(context.service.journal, state.id, by=request.by, hint=hint, base=base)
    context.queue_run_and_report(state.id)
    return None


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
        return None if context.has_label or state.is_unattended else "The label was removed."
    return None if context.pull.is_open else closing_reason(context.client, context.pull)
