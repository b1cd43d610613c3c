"""Find the plan that `/gantry run` or the label asks for: a file, a comment or the description."""

from dataclasses import replace

from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.report.text import clip, code, inline
from bot.run.plan import PLAN_SUFFIXES, Plan, PlanError, read_plan, visible_text
from bot.service.pulls.context import CommandContext, Declined

_NO_PLAN = """\
There is no plan to build. Add one to the description, one task for each commit:

```markdown
## Plan
- [ ] Add the parser
- [ ] Use it in the command line
```

Then comment `/gantry run`. Or give `/gantry run` a goal or the path of a plan file, \
or use `/gantry fold` to merge the base branch in and build nothing."""


def requested_plan(context: CommandContext) -> Plan:
    """It has chunks or a goal."""
    try:
        plan = _read(context)
    except PlanError as error:
        raise Declined(f"The plan can't be used. {inline(str(error))}") from None
    if not plan.chunks and not plan.goal:
        raise Declined("\n\n".join(filter(None, [_NO_PLAN, notes_reply(plan)])))
    return plan


def notes_reply(plan: Plan) -> str:
    return "\n\n".join(f"**Note on the plan.** {inline(note)}" for note in plan.notes)


def unquoted(text: str) -> str:
    return text.strip("`'\"“”‘’")


def _read(context: CommandContext) -> Plan:
    first, _, below = context.request.argument.partition("\n")
    if _is_path(first):
        plan, source = read_plan(_file_text(context, unquoted(first))), "file"
    else:
        written = read_plan(context.request.argument)
        if first or written.chunks:
            return written
        # What stands below a bare `/gantry run` may be only "Thanks!", so the description wins.
        plan, source = read_plan(context.request.description, pull_request_body=True), "description"
        if not plan.chunks:
            return written if written.goal else replace(plan, context="")
    if not visible_text(below):
        return plan
    note = f"The plan is the {source}'s. The lines below the command reach no agent."
    return replace(plan, notes=(*plan.notes, note))


def _is_path(argument: str) -> bool:
    """One word, or several in quotes. "Update README.md" is a goal."""
    path = unquoted(argument)
    is_one_name = len(argument.split()) == 1 or path == argument[1:-1]
    return is_one_name and path.lower().endswith(PLAN_SUFFIXES)


def _file_text(context: CommandContext, path: str) -> str:
    shown = code(clip(path, 200))
    try:
        content = context.client.file(path.removeprefix("./").lstrip("/"), context.pull.head.sha)
    except (Unavailable, NoAccess):
        raise
    except GitHubError as error:
        raise Declined(f"Could not read {shown}. {inline(str(error))}") from None
    if content is None:
        raise Declined(f"This pull request's branch has no file {shown}.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Declined(f"{shown} is not UTF-8. Save it as UTF-8 and try again.") from None
