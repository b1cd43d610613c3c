"""Read a Markdown plan: decide which of its headings and boxes are tasks."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.tree import SyntaxTreeNode as Node

from bot.run.plan.errors import PlanError
from bot.run.plan.headings import heading_tasks, refuse_hidden_heading, task_headings
from bot.run.plan.lists import OPTIONAL_MARK, list_tasks, refuse_stray_task
from bot.run.plan.outline import (
    Section,
    box,
    box_title,
    holds_box,
    is_ticked,
    joined,
    sections,
    span,
)
from bot.run.plan.tasks import Reading, Task, first_few
from bot.run.plan.wording import (
    CHECK_HEADING,
    NUMBERED_TASK,
    POSTPONED_HEADING,
    STAGE_HEADING,
    TASK_HEADING,
    UNNUMBERED_TASK,
    WORK_HEADING,
    is_aside,
)


def read_markdown(blocks: Sequence[Node], lines: Sequence[str]) -> Reading:
    outline = sections(blocks, TASK_HEADING)
    asides = _asides(outline)
    if headings := [each for each in task_headings(outline) if each not in asides]:
        refuse_hidden_heading(headings, outline, lines)
        tasks = list(heading_tasks(headings, outline, lines))
        tasks += list_tasks(_stages_without_headings(outline, tasks, asides), lines)
        tasks.sort(key=lambda task: task.lines.start)
    else:
        lists = [each for each in outline if each not in asides]
        tasks = [] if _has_only_checklists(lists) else list_tasks(lists, lines)
    boxes = [item for section in outline for item in section.boxes()]
    if not tasks and all(block.type == "blockquote" or not holds_box(block) for block in blocks):
        for block in blocks:
            refuse_stray_task(block, lines)
    notes = [*_notes(boxes, tasks), *(_heading_notes(outline, tasks) if headings else ())]
    return Reading(tasks, _context(blocks, tasks, lines), notes)


def _asides(outline: Sequence[Section]) -> set[Section]:
    """Sections such as "Success criteria", unless their boxes are numbered as tasks are."""
    asides: set[Section] = set()
    for section in outline:
        # "### Task 1" may follow "## Success criteria" with no heading in between.
        is_work = TASK_HEADING.match(section.title) or STAGE_HEADING.match(section.title)
        above = [each for each in section.lineage() if each.level > 1]
        if any(POSTPONED_HEADING.match(each.title) for each in above) or (
            above and not is_work and (section.parent in asides or is_aside(section.title))
        ):
            asides.add(section)
    return asides - {each for each in asides if _has_task_numbers(each)}


def _has_task_numbers(section: Section) -> bool:
    return any(re.match(r"T\d|\d+\.\d+ ", box_title(item)) for item in section.boxes())


def _stages_without_headings(
    outline: Sequence[Section], tasks: Sequence[Task], asides: set[Section]
) -> list[Section]:
    """Among phases with "Task N" headings, a short one may just list its tasks."""
    taken = {line for task in tasks for line in task.lines}
    headed = {each for task in tasks if task.section for each in task.section.lineage()}
    return [
        each
        for each in outline
        if STAGE_HEADING.match(each.title)
        and not (each in headed or each in asides or each.line in taken)
        and not any(TASK_HEADING.match(box_title(item)) for item in each.boxes())
    ]


def _has_only_checklists(outline: Sequence[Section]) -> bool:
    """Whether the work is told under "Step 1", "Step 2" and so on, and the boxes only judge it."""
    stages = [each for each in outline if STAGE_HEADING.match(each.title)]
    with_boxes = [each for each in outline if each.boxes()]
    if len(stages) < 2 or not with_boxes or any(map(_lists_work, with_boxes)):
        return False
    if STAGE_HEADING.match(box_title(with_boxes[0].boxes()[0])):
        return False  # The boxes are the steps, which the headings explain.
    titles = (above.title for each in with_boxes for above in each.lineage() if above.level > 1)
    if any(map(CHECK_HEADING.search, titles)):
        return True
    if with_boxes[0].line > stages[-1].line:
        raise PlanError(
            f"The steps from line {stages[0].line + 1} on have no boxes, so it is unclear whether "
            f"they or the boxes under line {with_boxes[0].line + 1} are the tasks. Head each step "
            '"Task 1", "Task 2" and so on, or head the boxes "Tasks".'
        )
    return False


def _lists_work(section: Section) -> bool:
    title = box_title(section.boxes()[0])
    return bool(
        section.level < 2
        or NUMBERED_TASK.match(title)
        or any(STAGE_HEADING.match(each.title) for each in section.lineage())
        or (WORK_HEADING.search(section.title))
    )


def _context(blocks: Sequence[Node], tasks: Sequence[Task], lines: Sequence[str]) -> str:
    taken = {line for task in tasks if not task.is_group for line in task.lines}
    whole = range(span(blocks[0]).start, span(blocks[-1]).stop) if blocks else ()
    return re.sub(r"\n{3,}", "\n\n", joined(lines[line] for line in whole if line not in taken))


def _notes(boxes: Sequence[Node], tasks: Sequence[Task]) -> Iterator[str]:
    """Where the plan may have been meant otherwise."""
    built = {line for task in tasks if task.is_open or task.is_group for line in task.lines}
    starts = {task.lines.start for task in tasks if task.is_open}
    unticked = {span(item).start: item for item in boxes if not is_ticked(item)}
    left_out = [line + 1 for line in unticked if line not in built]
    if left_out:
        yield f"Open boxes that belong to no open task are not built: {_lines(left_out)}."
    marked = [line + 1 for line, item in unticked.items() if line in starts and _is_marked(item)]
    if marked:
        yield f"Tasks marked as started or optional are built, unless ticked: {_lines(marked)}."


def _heading_notes(outline: Sequence[Section], tasks: Sequence[Task]) -> Iterator[str]:
    if done := [task.lines.start + 1 for task in tasks if task.is_said_done]:
        yield f"Tasks that are said to be done or put off are not built: {_lines(done)}."
    taken = {line for task in tasks for line in task.lines}
    above = {each for task in tasks if task.section for each in task.section.lineage()}
    left_out = [
        each.line + 1
        for each in outline
        if TASK_HEADING.match(each.title) or UNNUMBERED_TASK.match(each.title)
        if each.line not in taken and each not in above
    ]
    if left_out:
        yield f"These headings are not read as tasks, and not built: {_lines(left_out)}."


def _is_marked(item: Node) -> bool:
    found = box(item)
    return bool((found and found["started"]) or OPTIONAL_MARK.match(box_title(item)))


def _lines(numbers: Sequence[int]) -> str:
    return f"{'lines' if len(numbers) > 1 else 'line'} {first_few(numbers)}"
