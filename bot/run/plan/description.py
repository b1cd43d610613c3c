"""Find the plan in a pull request's description, whose template has checklists too."""

import re
from collections.abc import Sequence

from markdown_it.tree import SyntaxTreeNode as Node

from bot.run.plan.errors import PlanError
from bot.run.plan.outline import heading_level, holds_box, inline, span
from bot.run.plan.wording import TASK_HEADING

# The plainest heading that has tasks wins. The last is the title of a plan that was pasted in.
_PLAN_HEADINGS = (
    re.compile(r"plan"),
    re.compile(r"implementation plan"),
    re.compile(r"(?:implementation plan|plan|tasks) : .+|.+ implementation plan"),
)
_TEMPLATE_HEADING = re.compile(r"checklist|test plan")


def plan_section(blocks: Sequence[Node]) -> list[Node]:
    """The blocks under the plan's heading; none if there is no such heading."""
    without_tasks: list[Node] = []
    for wording in _PLAN_HEADINGS:
        found = _sections(blocks, wording)
        with_tasks = [(heading, body) for heading, body in found if any(map(_holds_task, body))]
        if len(with_tasks) > 1:
            first, second = (span(heading).start + 1 for heading, _ in with_tasks[:2])
            raise PlanError(f'Lines {first} and {second} both start a "Plan". Keep one of them.')
        if with_tasks:
            return with_tasks[0][1]
        without_tasks = without_tasks or [block for _, body in found for block in body]
    return without_tasks


def _sections(blocks: Sequence[Node], wording: re.Pattern[str]) -> list[tuple[Node, list[Node]]]:
    found: list[tuple[Node, list[Node]]] = []
    open_level, is_complete = 0, False
    for block in blocks:
        level = heading_level(block)
        if open_level and _is_task_heading(block):
            open_level = min(open_level, level)  # "## Task 1" doesn't end a "## Plan".
        elif level and level <= open_level:
            open_level = 0
        elif level == 2 and is_complete and _TEMPLATE_HEADING.fullmatch(_words(block)):
            open_level = 0  # The template goes on below a plan's "# Title".
        if open_level:
            found[-1][1].append(block)
            is_complete = is_complete or _holds_task(block)
        elif level and wording.fullmatch(_words(block)):
            found.append((block, []))
            # A bare "# Plan" may have its tasks under "## Checklist".
            open_level, is_complete = level, _words(block) != "plan"
    return found


def _words(heading: Node) -> str:
    without_emoji = re.sub(r"(?<!\w):[\w+-]+:", "", inline(heading))
    return " ".join(re.findall(r"[^\W\d_]+|:", without_emoji.casefold())).strip(": ")


def _is_task_heading(block: Node) -> bool:
    return bool(heading_level(block) and TASK_HEADING.match(inline(block)))


def _holds_task(block: Node) -> bool:
    return holds_box(block) or _is_task_heading(block)
