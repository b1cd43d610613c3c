"""Find the plan that `/gantry run` or the label asks for: a file, a comment or the description."""

import re
from dataclasses import replace

from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.rendered import rendered_text, shown_and_hidden
from bot.journal.values import Chunk
from bot.report.text import clip, code, inline, paragraphs
from bot.run.plan import PLAN_SUFFIXES, Plan, PlanError, read_plan, visible_text
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.ref import RunContext, builds_a_plan

_NO_PLAN = """\
There is no plan to build. Say in the description what is wanted, or list one task for each commit:

```markdown
## Plan
- [ ] Add the parser
- [ ] Use it in the command line
```

Then comment `/gantry run`. Or give `/gantry run` a goal or the path of a plan file, \
or use `/gantry fold` to merge the base branch in and build nothing."""


def requested_plan(context: CommandContext, files_at: str | None = None) -> Plan:
    """It has chunks or a goal. A file is read from `files_at`, by default the head."""
    try:
        plan = _read(context, files_at)
    except PlanError as error:
        raise Declined(f"The plan can't be used. {inline(str(error))}") from None
    if not plan.chunks and not plan.goal:
        raise Declined("\n\n".join(filter(None, [_NO_PLAN, notes_reply(plan)])))
    return plan


def notes_reply(plan: Plan) -> str:
    return "\n\n".join(f"**Note on the plan.** {inline(note)}" for note in plan.notes)


def unquoted(text: str) -> str:
    return text.strip("`'\"“”‘’")


def _read(context: CommandContext, files_at: str | None) -> Plan:
    first, _, below = context.request.argument.partition("\n")
    if is_path(first):
        text = _file_text(context, unquoted(first), files_at or context.pull.head.sha)
        plan, source = read_plan(text), "file"
    else:
        written = read_plan(context.request.argument)
        if first or written.chunks:
            return written
        # What stands below a bare `/gantry run` may be only "Thanks!", so the description wins.
        plan, source = _described(context), "description"
        if written.goal and not plan.chunks:
            return replace(written, context=paragraphs(plan.goal, written.goal))
    if not visible_text(below):
        return plan
    note = f"The plan is the {source}'s. The lines below the command reach no agent."
    return replace(plan, notes=(*plan.notes, note))


def _described(context: CommandContext) -> Plan:
    """The description itself reaches agents as the run's background, so a goal only names it."""
    request = context.request
    plan = replace(read_plan(request.description, pull_request_body=True), context="")
    if plan.chunks and context.is_untrusted:
        plan = replace(plan, chunks=_as_seen(plan.chunks, request.description))
    if plan.chunks:
        return plan
    if request.issue:
        return replace(plan, context=f"Do what issue #{request.issue} asks.")
    if issues_plan := _asked_on_issue(context):
        return issues_plan
    if request.author and rendered_text(request.description):
        return replace(plan, context="Do what the pull request's description asks.")
    return plan


def _asked_on_issue(context: CommandContext) -> Plan | None:
    """The description that Gantry gives an issue's pull request asks for nothing itself."""
    if not (last := context.latest_run) or not RunContext.of(last).issue:
        return None
    for state in context.store.states(context.service.journal):
        if RunContext.of(state).is_from_issue and builds_a_plan(state):
            asked = state.request
            outside = (part.text for part in asked.background if part.kind == "plan")
            return Plan(asked.chunks, asked.goal or paragraphs(*outside))
    return None


def _as_seen(chunks: tuple[Chunk, ...], description: str) -> tuple[Chunk, ...]:
    """No chunks if any of it is out of sight, as in a folded section. Then an agent plans."""
    seen, hidden = map(_letters, shown_and_hidden(description))
    shown = []
    for chunk in chunks:
        title, brief = " ".join(rendered_text(chunk.title).split()), rendered_text(chunk.brief)
        # Each as one passage: any hidden text can be spelled from scattered words.
        is_seen = all(_letters(part) in seen for part in (title, brief))
        if not title or not is_seen or _letters(title) in hidden:
            return ()
        shown.append(
            chunk.model_copy(update={"title": title, "brief": brief, "is_untrusted": True})
        )
    return tuple(shown)


def _letters(text: str) -> str:
    return re.sub(r"[\s…-]+", "", text)


def is_path(argument: str) -> bool:
    """One word, or several in quotes. "Update README.md" is a goal."""
    path = unquoted(argument)
    is_one_name = len(argument.split()) == 1 or path == argument[1:-1]
    return is_one_name and path.lower().endswith(PLAN_SUFFIXES)


def _file_text(context: CommandContext, path: str, ref: str) -> str:
    shown = code(clip(path, 200))
    try:
        content = context.client.file(path.removeprefix("./").lstrip("/"), ref)
    except (Unavailable, NoAccess):
        raise
    except GitHubError as error:
        raise Declined(f"Could not read {shown}. {inline(str(error))}") from None
    if content is None:
        raise Declined(f"The branch has no file {shown}.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Declined(f"{shown} is not UTF-8. Save it as UTF-8 and try again.") from None
