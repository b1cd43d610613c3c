"""Read tasks that are records: Ralph's prd.json, task-master's tasks.json, Cursor's todos."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Any

import yaml

from bot.run.plan.errors import MAX_PLAN_BYTES, PlanError
from bot.run.plan.tasks import Reading, Task, first_few
from bot.run.plan.text import normalise, visible_text

Record = dict[str, Any]

_JSON_START = re.compile(r"""\s*(?://.*\n\s*)*(?:\[\s*)?\{\s*(?:["'}]|//|\w+:)|\s*\[\s*"[^\n]*",""")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*$", re.DOTALL | re.MULTILINE)
_MAX_DEPTH = 12

_LISTS = ("userStories", "user_stories", "stories", "tasks", "todos", "features")
_TITLES = ("title", "name", "content", "description")
_FLAGS = ("passes", "done", "completed")
_NEEDS = ("dependencies", "dependsOn", "depends_on")
_OPEN = {"pending", "todo", "open", "ready", "new", "notstarted", "inprogress", "failed"}
_DONE = {"done", "complete", "completed", "passed", "closed"}
_SET_ASIDE = {"cancelled", "canceled", "skipped", "deferred", "blocked", "review"}
# What the tools change as work goes on. It is no part of a brief, and so of no key.
_PROGRESS = {"id", "status", "priority", "updatedAt", "createdAt", "metadata", *_FLAGS, *_NEEDS}


def read_json(text: str) -> Reading | None:
    """None if the text is not meant as JSON."""
    if not _JSON_START.match(text):
        return None
    try:
        data = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text[error.pos].isalpha():
            return None  # A goal that starts with an example.
        raise PlanError(
            f"The plan is not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})."
        ) from None
    except (ValueError, RecursionError):
        raise PlanError("The plan's JSON nests too deeply, or has too long a number.") from None
    plan = data if isinstance(data, dict) else {"tasks": data}
    return _read(plan) if _list_name(plan) else _read_tags(plan)


def read_front_matter(text: str) -> Reading | None:
    """None without `todos` in the front matter. Each is one line, so the body is its brief."""
    found = _FRONT_MATTER.match(text)
    if not found or not re.search(r"^todos:\s+- ", found[1], re.MULTILINE):
        return None
    try:
        _refuse_costly_yaml(found[1])
        plan = yaml.load(found[1], yaml.BaseLoader)  # It makes only text, lists and mappings.
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        first_line = text.count("\n", 0, found.start(1)) + 1
        where = f", at line {first_line + mark.line}" if mark else ""
        raise PlanError(f"The plan's front matter is not valid YAML{where}.") from None
    name = _list_name(plan)
    if not name or not any(isinstance(todo, dict) for todo in plan[name]):
        return None  # Bare lines are its author's reminders, and the tasks are in the body.
    tasks, context, notes = _read(plan)
    body = visible_text(text[found.end() :])
    if len(body) * len(tasks) > 8 * MAX_PLAN_BYTES:
        raise PlanError(f"The plan is too long to repeat for {len(tasks)} todos. Split it.")
    tasks = [replace(task, brief=f"{task.brief}\n\n{body}".strip()) for task in tasks]
    return Reading(tasks, f"{context}\n\n{body}".strip(), notes)


def _refuse_costly_yaml(source: str) -> None:
    """Aliases multiply a text, and PyYAML's time grows with the square of its depth."""
    depth = 0
    for event in yaml.parse(source, yaml.BaseLoader):
        if isinstance(event, yaml.AliasEvent):
            raise PlanError("The plan's front matter has a YAML alias. Write its value out.")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_depth(depth)


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise PlanError(f"The plan's fields nest more than {_MAX_DEPTH} deep. Flatten them.")


def _read_tags(plan: Record) -> Reading:
    """task-master keeps a list for each tag, and works on `master` unless told otherwise."""
    tags = {tag: _read(each) for tag, each in plan.items() if _list_name(each)}
    if not tags:
        raise PlanError(
            'The plan is JSON, but has no list of "userStories" or "tasks". '
            "Add one, or write the goal in words."
        )
    unfinished = [tag for tag, each in tags.items() if any(task.is_open for task in each.tasks)]
    if len(unfinished) < 2:
        return tags[(unfinished or list(tags))[0]]
    advice = f"Several tags have open tasks: {normalise(first_few(unfinished))}."
    if "master" not in unfinished:
        raise PlanError(f"{advice} Put the one to be built in a file of its own.")
    return tags["master"]._replace(notes=[*tags["master"].notes, f"{advice} Only master is built."])


def _list_name(plan: object) -> str | None:
    if not isinstance(plan, dict):
        return None
    return next((name for name in _LISTS if plan.get(name) and isinstance(plan[name], list)), None)


def _read(plan: Record) -> Reading:
    name = _list_name(plan)
    records = [each if isinstance(each, dict) else {"title": each} for each in plan[name or ""]]
    tasks = [_task(record, position) for position, record in enumerate(records, 1)]
    waiting = [t.title for t, r in zip(tasks, records, strict=True) if _status(r) in _SET_ASIDE]
    notes = [f"Not built, because of their status: {first_few(waiting)}."] if waiting else []
    context = _describe({key: value for key, value in plan.items() if key != name})
    return Reading([tasks[index] for index in _order(records, tasks)], context, notes)


def _task(record: Record, position: int) -> Task:
    field = next((key for key in _TITLES if isinstance(record.get(key), str) and record[key]), None)
    if not field:
        raise PlanError(f'Task {position} has no "title". Say what is to be done.')
    status = _status(record)
    if status not in _OPEN | _DONE | _SET_ASIDE:
        raise PlanError(
            f"Task {position} has the status {status[:40]!r}, which may mean open or done. "
            'Write "pending" or "done", or for "passes" true or false.'
        )
    title, rest = normalise(record[field]), {k: v for k, v in record.items() if k != field}
    identity = (title, _describe({k: v for k, v in rest.items() if k != "notes"}))
    return Task(title, _describe(rest), status in _OPEN, identity)


def _status(record: Record) -> str:
    flag = next((record[key] for key in _FLAGS if record.get(key) is not None), None)
    status = re.sub(r"[\s_-]", "", str(record.get("status") or "pending").lower())
    if flag is None:
        return status
    written = str(flag).lower()
    if written == "false":
        return status if status in _SET_ASIDE else "pending"
    return "done" if written == "true" else written


def _order(records: Sequence[Record], tasks: Sequence[Task]) -> Iterator[int]:
    """By numbered priority and then as written, but each after the open tasks that it needs."""
    by_id = {str(r.get("id")): index for index, r in enumerate(records) if tasks[index].is_open}
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for index, record in enumerate(records):
        needs = [
            each for key in _NEEDS if isinstance(record.get(key), list) for each in record[key]
        ]
        sorter.add(index, *{by_id.get(str(each), index) for each in needs} - {index})
    try:
        sorter.prepare()
    except CycleError as error:
        circle = first_few(tasks[index].title for index in error.args[1][1:])
        raise PlanError(f"These tasks depend on each other: {circle}. Break the circle.") from None
    ready: list[tuple[float, int]] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heappush(ready, (_priority(records[index]), index))
        _, index = heappop(ready)
        sorter.done(index)
        yield index


def _priority(record: Record) -> float:
    """1, "1" and "P1" come first. Words, such as task-master's "high", set no order."""
    found = re.fullmatch(r"[Pp]?(-?\d+(?:\.\d+)?)", str(record.get("priority")).strip())
    return float(found[1] if found else "inf")


def _describe(record: Record, depth: int = 0) -> str:
    """Every field but those of progress, as Markdown."""
    paragraphs = []
    for key, value in record.items():
        if key in _PROGRESS or not (text := _as_text(value, depth + 1)):
            continue
        label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", normalise(key)).capitalize()
        gap = "\n" if isinstance(value, list | dict) else " "
        paragraphs.append(text if key in _TITLES else f"{label}:{gap}{text}")
    return "\n\n".join(paragraphs)


def _as_text(value: object, depth: int) -> str:
    _check_depth(depth)
    if isinstance(value, dict):
        return _describe(value, depth)
    if isinstance(value, list):
        return "\n".join(_as_item(each, depth + 1) for each in value)
    return "" if value is None else normalise(str(value)).strip()


def _as_item(value: object, depth: int) -> str:
    """A subtask's state becomes its box, which keys leave out."""
    mark = ""
    if isinstance(value, dict) and value.keys() & {"status", *_FLAGS}:
        mark = "[x] " if _status(value) in _DONE | _SET_ASIDE else "[ ] "
    return f"- {mark}{textwrap.indent(_as_text(value, depth), '  ').lstrip()}"
