"""Read plans whose tasks are headings: all that is under one, boxes included, is its brief."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from bot.run.plan.errors import PlanError
from bot.run.plan.outline import Section, box_title, is_ticked, joined, span
from bot.run.plan.tasks import Task
from bot.run.plan.wording import (
    FIRST_STEP,
    NUMBERED_TASK,
    STAGE_HEADING,
    TASK_HEADING,
    is_aside,
)

_DONE = r"(?:done|completed?|finished|skipped|cancell?ed|deferred|已完成|完了)"
_TICK = r"(?:\[[xX]\]|[✅✓✔☑]\ufe0f?)"
# At either end of the title, since "Show ✅ for paid orders" is still to be done.
_CLOSED_TITLE = re.compile(
    rf"(?:^(?:- )?|\d[:：.]? ){_TICK}|{_TICK}\W*(?:(?i:{_DONE})\b.*)?$|^~~|~~$"
    rf"|(?i:[(\[]{_DONE}[)\]]|[—–-] {_DONE}$)|(?<! as| to| is) (?:DONE|COMPLETED?)$"
)
# But not "Status: cancelled orders are hidden".
_CLOSED_STATUS = re.compile(
    rf"^[-* ]{{0,4}}status[:* ]{{1,5}}\W{{0,4}}{_DONE}\b(?! (?!(?:on|in|by|at|and)\b)[a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_OPEN_MARK = re.compile(r"^(?:- )?\[[ ~/-]?\] ?")
_TASKS_TITLE = re.compile(r"(?:implementation )?(?:tasks|steps)", re.IGNORECASE)
_ATX_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")


def task_headings(sections: Sequence[Section]) -> list[Section]:
    """The sections that are one task each. Of a task and its subtasks, that is the task."""
    named = {each: found for each in sections if (found := TASK_HEADING.match(each.title))}
    if any(found["separator"] is not None for found in named.values()):
        # Beside "Task 1: Export", "Task 1 notes" is no task.
        labels = {found["label"] for found in named.values() if found["separator"] is not None}
        named = {
            each: found
            for each, found in named.items()
            if found["separator"] is not None or found["label"] not in labels
        }
    with_boxes = [each for each in sections if each.boxes() and not is_aside(each.title)]
    if len(named) > 1 or with_boxes:
        titles = [each for each in sections if each.level == 1]
        if titles and titles == sections[1:2] and not _starts_the_count(list(named)):
            named.pop(titles[0], None)  # The whole plan's title, such as a ticket's.
    if len(named) == 1 and with_boxes and not _is_only_task(next(iter(named)), with_boxes):
        named = {}
    chosen = set(named) or _unnamed_task_headings(sections)
    return [each for each in sections if each in chosen and not _is_subtask(each, chosen)]


def _starts_the_count(headings: Sequence[Section]) -> bool:
    return [_number(each.title) for each in headings[:2]] == [1, 2]


def _is_only_task(heading: Section, with_boxes: Sequence[Section]) -> bool:
    """Beside a task list, one "Task 4711" is a ticket, and one "T5 support" is a topic."""
    own = [each for each in with_boxes if heading in each.lineage()]
    if own and FIRST_STEP.match(box_title(own[0].boxes()[0])):
        return True
    label = TASK_HEADING.match(heading.title)
    is_first = label and re.search(r"(?<![1-9])1$", label["label"])
    return bool(is_first and (own or heading.line < with_boxes[0].line))


def _is_subtask(heading: Section, tasks: set[Section]) -> bool:
    """ "### Task 1.2" is part of "## Task 1", but "### Task 2" only has the wrong level."""
    outer = next((each for each in list(heading.lineage())[1:] if each in tasks), None)
    if outer is None:
        return False
    number, of_outer = _number(heading.title), _number(outer.title)
    return number is None or of_outer is None or number <= of_outer


def _unnamed_task_headings(sections: Sequence[Section]) -> set[Section]:
    """Those that each have a "Step 1", or else "### 1. Title" under "## Tasks"."""
    first_boxes = {each: box_title(boxes[0]) for each in sections if (boxes := each.boxes())}
    stepped = {each for each, title in first_boxes.items() if FIRST_STEP.match(title)}
    if len(stepped) > 1:
        return {each for each in stepped if each.level}
    numbered = {
        each
        for each in sections
        if re.match(r"\d+[.)] ", each.title)
        and each.parent
        and each.parent.level > 1
        and _TASKS_TITLE.fullmatch(each.parent.title)
    }
    titles = [first_boxes[each] for each in numbered if each in first_boxes]
    # "1. Back end" only groups its boxes, where "1. Add the writer" is a task with steps.
    are_topics = all(len(each.title.split()) <= 3 and len(each.blocks) == 1 for each in numbered)
    is_list = are_topics or any(map(NUMBERED_TASK.match, titles))
    return numbered if titles and not is_list else set()


def heading_tasks(
    headings: Sequence[Section], sections: Sequence[Section], lines: Sequence[str]
) -> Iterator[Task]:
    position = {section: index for index, section in enumerate(sections)}
    starts = [position[heading] for heading in headings]
    bodies = [
        _body(sections[start:stop], is_last=stop == len(sections))
        for start, stop in pairwise([*starts, len(sections)])
    ]
    ticked = _ticked_labels(set(sections).difference(*bodies))
    for body in bodies:
        heading = body[0]
        title = _OPEN_MARK.sub("", heading.title)
        first = span(heading.blocks[0]).start if heading.blocks else heading.stop
        brief = joined(lines[first : body[-1].stop]).removesuffix("\n---").rstrip()
        boxes = [item for section in body for item in section.boxes()]
        label = TASK_HEADING.match(title)
        is_open = not (boxes and all(map(is_ticked, boxes)))
        is_said_done = is_open and bool(
            _CLOSED_TITLE.search(title[:1000])
            or _CLOSED_STATUS.search(_opening_prose(heading, lines))
            or (label and label["label"] in ticked)
        )
        # Without its number, so that a task put in above changes no key.
        identity = (title[label.end() :] if label else title.lstrip("0123456789.) "), brief)
        place = range(heading.line, body[-1].stop)
        is_open = is_open and not is_said_done
        yield Task(
            title, brief, is_open, identity, place, heading.parent, is_said_done=is_said_done
        )


def _opening_prose(heading: Section, lines: Sequence[str]) -> str:
    prose = (block for block in heading.blocks if block.type not in ("fence", "code_block"))
    return joined(islice((lines[line] for block in prose for line in span(block)), 6))


def _body(sections: Sequence[Section], *, is_last: bool) -> Sequence[Section]:
    """The first section, with those that belong to it. Between tasks, its equals mostly do."""
    level = sections[0].level
    for index, later in enumerate(sections[1:], 1):
        stands_apart = is_last or STAGE_HEADING.match(later.title) or is_aside(later.title)
        if later.level < level or (later.level == level and stands_apart):
            return sections[:index]
    return sections


def _ticked_labels(others: set[Section]) -> set[str]:
    """A plan may track its headings in a list, as in "- [x] Task 1"."""
    ticked = (box_title(item) for each in others for item in each.boxes() if is_ticked(item))
    return {
        found["label"]
        for title in ticked
        if (found := TASK_HEADING.match(title)) and found["separator"] is not None
    }


def refuse_hidden_heading(
    headings: Sequence[Section], sections: Sequence[Section], lines: Sequence[str]
) -> None:
    """A fence that ends too late hides the next task. An example has a number of its own."""
    numbers = {each: _number(each.title) for each in headings}
    known, last = set(numbers.values()), None
    for section in sections:
        last = section if section in numbers else last
        if last is None or (number := numbers[last]) is None or number + 1 in known:
            continue
        for block in section.blocks:
            if block.type not in ("fence", "html_block"):
                continue
            for index in span(block):
                found = _ATX_HEADING.match(lines[index])
                if found and len(found[1]) == last.level and _number(found[2]) == number + 1:
                    raise PlanError(
                        f"The task on line {index + 1} is inside the code or HTML that starts on "
                        f"line {span(block).start + 1}. End that above the task. A fence that "
                        "holds fences needs more backticks than they have."
                    )


def _number(title: str) -> int | None:
    found = TASK_HEADING.match(title[:40])
    return int(found["number"]) if found and (found["number"] or "").isdecimal() else None
