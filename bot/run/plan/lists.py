"""Read task lists: each top-level box is a task, and the text under it is its brief."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from markdown_it.tree import SyntaxTreeNode as Node

from bot.run.plan.errors import PlanError
from bot.run.plan.failing_tests import writes_tests
from bot.run.plan.outline import (
    Section,
    box,
    box_title,
    heading_level,
    holds_box,
    inline,
    is_ticked,
    joined,
    span,
)
from bot.run.plan.tasks import MAX_TITLE, Task
from bot.run.plan.text import TASK_LIKE
from bot.run.plan.wording import CRITERIA_HEADING

OPTIONAL_MARK = re.compile(r"^\\?\* +")  # Kiro writes "- [ ]* Title".
# A title becomes a commit's subject. Other marks stay: they may be code, as in __init__ or *.py.
_BOLD_START = re.compile(r"^\*\*([\w`][^*]*)(?<!\s)\*\*")
_NUMBER = re.compile(r"(?=\d+\.|\d+ [A-Z])(\d+(?:\.\d+)*)\.?\s")  # Not "3 retries".
_ANNOTATION = re.compile(r"\s*(?:[-*+] +)?[_*]+(?:Requirements?|Validates|Leverage)\b.*|\s*")
# "Done when: it runs" is complete, and introduces no list.
_SENTENCE = re.compile(r"[:：][\s*_]*[^\s*_(]|\.[*_]*$")
_MISPLACED_TASK_ADVICE = {
    "fence": "in a code fence. Take the list out of the fence",
    "code_block": "indented by four spaces or a tab, which makes it code. Remove the indent",
    "blockquote": "in a quote. Remove the > before it",
    "html_block": "part of an HTML block. Put an empty line before the list",
}


def list_tasks(sections: Iterable[Section], lines: Sequence[str]) -> list[Task]:
    tasks = [task for section in sections for task in _section_tasks(section, lines)]
    return _without_groups(tasks)


def _section_tasks(section: Section, lines: Sequence[str]) -> Iterator[Task]:
    parts = list(_parts(section.blocks, lines))
    criteria = set(_criteria(parts, lines))
    starts = [index for index, part in enumerate(parts) if box(part) and part not in criteria]
    has_text_between = False
    for start, stop in pairwise([*starts, len(parts)]):
        task = replace(_task(parts[start], lines), section=section)
        below = parts[start + 1 : stop]
        text = list(takewhile(lambda part: part in criteria or _may_describe(part), below))
        if stop < len(parts):
            if text and heading_level(text[-1]):
                text.pop()  # It introduces the next tasks.
            has_text_between |= bool(text)
        elif len(starts) > 1 and not has_text_between:
            text = []  # What follows a whole list is about all of it.
        if text:
            end = span(text[-1]).stop
            brief = f"{task.brief}\n\n{joined(lines[task.lines.stop : end])}".lstrip("\n")
            task = replace(task, brief=brief, lines=range(task.lines.start, end))
        yield task


def _criteria(parts: Sequence[Node], lines: Sequence[str]) -> Iterator[Node]:
    """The items below a line such as "Acceptance criteria:".

    Among tasks they end at an empty line, since Markdown makes the next task one of their list.
    """
    is_open = follows_task = False
    for before, part in pairwise(parts):
        follows_task = follows_task or bool(box(before) and not is_open)
        if before.type == "paragraph":
            label = inline(before).rpartition("\n")[2]
            is_open = bool(CRITERIA_HEADING.match(label)) and not _SENTENCE.search(label)
        elif follows_task and not lines[span(part).start - 1].strip():
            is_open = False
        is_open = is_open and part.type == "list_item"
        if is_open:
            yield part


def _may_describe(part: Node) -> bool:
    return part.type not in ("hr", "html_block") and not holds_box(part)


def _parts(blocks: Iterable[Node], lines: Sequence[str]) -> Iterator[Node]:
    """The blocks in order, with each list taken apart into its items."""
    is_introduced = False
    for block in blocks:
        if block.type.endswith("_list"):
            _refuse_missing_box(block.children, lines, is_introduced)
            for item in block.children:
                yield item
                if not box(item):
                    inner = list(_parts(item.children, lines))
                    yield from inner if holds_box(item) else ()  # A plain item may group tasks.
        else:
            if block.type == "fence":
                if not lines[span(block).stop - 1].strip().startswith(block.markup):
                    place = "in a code fence that never ends. Close the fence"
                    refuse_stray_task(block, lines, place)
            elif block.type != "blockquote":
                refuse_stray_task(block, lines)
            yield block
        is_introduced = block.type == "paragraph"


def _task(item: Node, lines: Sequence[str]) -> Task:
    first, written = span(item.children[0]).start, box_title(item)
    below = [line.rstrip() for line in lines[first + 1 : span(item).stop]]
    margin = _indent(lines[first])
    for number, line in enumerate(below, first + 2):
        # Markdown takes an unindented line for more of the paragraph above.
        if TASK_LIKE.match(line) and _indent(line) <= margin:
            raise _not_a_task(number)
    _refuse_shallow_indent(item, lines)
    if not written and not is_ticked(item):
        raise PlanError(f"The task on line {first + 1} has no title. Write one after its box.")
    brief = re.sub(r"\n{3,}", "\n\n", textwrap.dedent("\n".join(below))).strip("\n")
    title = _BOLD_START.sub(r"\1", OPTIONAL_MARK.sub("", written)) or "(done)"
    identity = (_BOLD_START.sub(r"\1", written) or title, brief)
    return Task(title, brief, not is_ticked(item), identity, span(item))


def _without_groups(tasks: Sequence[Task]) -> list[Task]:
    """In a flat list, "1. Exporting" only names "1.1" and "1.2", unless it has work of its own."""
    kept: list[Task] = []
    groups: list[Task] = []
    for index, task in enumerate(tasks):
        while groups and not _is_part(task, groups[-1]):
            groups.pop()
        members = (tasks[later] for later in range(index + 1, len(tasks)))
        if _is_group(task, members):
            groups.append(task)
            task = replace(task, is_open=False, is_group=True)
        elif groups:
            brief = f"Part of: {groups[-1].title[:MAX_TITLE]}\n\n{task.brief}"
            task = replace(task, brief=brief.rstrip())
        kept.append(task)
    return kept


def _is_group(task: Task, following: Iterable[Task]) -> bool:
    if not all(map(_ANNOTATION.fullmatch, task.brief.split("\n"))):
        return False
    # Where "1. Add the writer" has only "1.1 Test the writer", the writer is still to be added.
    members = takewhile(lambda later: _is_part(later, task), following)
    return any(
        not writes_tests(each.title) or "test" in task.title.lower()[:MAX_TITLE] for each in members
    )


def _is_part(task: Task, group: Task) -> bool:
    number, of_group = _NUMBER.match(task.title[:30]), _NUMBER.match(group.title[:30])
    return bool(number and of_group and number[1].startswith(f"{of_group[1]}."))


def _refuse_missing_box(items: Sequence[Node], lines: Sequence[str], is_introduced: bool) -> None:
    """A plain item among tasks may be one that lacks its box.

    Markdown also joins a plain list to the tasks above or below it, across an empty line. That is
    text, if a paragraph introduces it or it has several items.
    """
    if not any(map(box, items)):
        return
    for is_plain, group in groupby(items, lambda item: not holds_box(item)):
        plain = [item for item in group if is_plain and item.children]
        if all(_ANNOTATION.fullmatch(lines[span(item).start]) for item in plain):
            continue
        first, last = plain[0], plain[-1]
        is_set_off = (first is items[0] or not lines[span(first).start - 1].strip()) and (
            last is items[-1] or not lines[span(last).stop - 1].strip()
        )
        if not is_set_off or not (len(plain) > 1 or (first is items[0] and is_introduced)):
            raise PlanError(
                f"The item on line {span(first).start + 1} stands among tasks, but starts "
                "with neither [ ] nor [x]. Give it a box, or indent it under a task."
            )


def _refuse_shallow_indent(item: Node, lines: Sequence[str]) -> None:
    """Two spaces nest a line under "- " but not under "1. ", and a step would become a task."""
    start, end = span(item).start, span(item).stop
    following = next((index for index in range(end, len(lines)) if lines[index].strip()), None)
    if following and _indent(lines[following]) >= _indent(lines[start]) + 2:
        needed = lines[start].expandtabs(4).find("[")
        if _indent(lines[following]) < needed:
            raise PlanError(
                f"Line {following + 1} is indented too little to belong to the task on line "
                f"{start + 1}. Indent it by {needed} spaces, to start below the [."
            )


def refuse_stray_task(block: Node, lines: Sequence[str], place: str | None = None) -> None:
    for index in span(block):
        if TASK_LIKE.match(lines[index]):
            if place := place or _MISPLACED_TASK_ADVICE.get(block.type):
                raise PlanError(f"The task on line {index + 1} is {place}.")
            raise _not_a_task(index + 1)


def _not_a_task(line: int) -> PlanError:
    return PlanError(
        f"Line {line} looks like a task, but Markdown doesn't read it as one. "
        'Write it as "- [ ] Title", with both spaces.'
    )


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())
