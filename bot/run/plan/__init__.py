"""Read a plan into chunks. docs/plans.md describes the forms that it may take."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.journal.values import Background, Chunk
from bot.run.plan.description import plan_section
from bot.run.plan.errors import MAX_CHUNKS, MAX_PLAN_BYTES, PlanError, check_count, check_size
from bot.run.plan.failing_tests import joins
from bot.run.plan.markdown import read_markdown
from bot.run.plan.outline import parse_blocks
from bot.run.plan.records import read_front_matter, read_json
from bot.run.plan.tasks import Reading, Task, as_chunk, digest, first_few, keys
from bot.run.plan.text import normalise, visible_text, without_comments

__all__ = [
    "MAX_CHUNKS",
    "MAX_PLAN_BYTES",
    "PLAN_SUFFIXES",
    "Plan",
    "PlanError",
    "make_chunks",
    "parse_plan",
    "read_plan",
    "visible_text",
]

PLAN_SUFFIXES = (".md", ".markdown", ".txt", ".json")
_TEST_FIRST = "These tasks make one commit. Write the tests first, and then make them pass."


@dataclass(frozen=True)
class Plan:
    chunks: tuple[Chunk, ...]
    context: str  # What the plan says outside its tasks. With no chunks, that is all of it.
    notes: tuple[str, ...] = ()  # For its author: choices that it may not have meant.

    @property
    def goal(self) -> str:
        """What an agent is to cut into chunks, where the plan has none."""
        return "" if self.chunks else self.context

    @property
    def background(self) -> tuple[Background, ...]:
        if not (self.chunks and self.context):
            return ()
        return (Background(kind="plan", name="The plan, outside its tasks", text=self.context),)


def read_plan(text: str, *, pull_request_body: bool = False) -> Plan:
    """In a pull request's body, only the section headed "Plan" counts."""
    check_size(text)
    tasks, context, notes = _read(normalise(text), pull_request_body)
    if not tasks:
        return Plan((), context if pull_request_body else visible_text(text), tuple(notes))
    if not any(task.is_open for task in tasks):
        lead = "Every task in the plan is ticked or marked as done. Untick or add those to build."
        raise PlanError(" ".join([lead, *notes]))
    check_count(sum(task.is_open for task in tasks))
    passing = dict(joins(tasks, context))
    if alone := [tasks[test].title for test, later in passing.items() if not later]:
        notes = [*notes, f"No later task makes these failing tests pass: {first_few(alone)}."]
    if wide := [tasks[test].title for test, later in passing.items() if len(later) > 1]:
        notes = [*notes, f"These tests share a commit with several tasks: {first_few(wide)}."]
    return Plan(tuple(_chunks(tasks, passing)), context, tuple(notes))


def parse_plan(text: str, *, pull_request_body: bool = False) -> tuple[Chunk, ...]:
    """The chunks of `read_plan`; none where the text is a goal."""
    return read_plan(text, pull_request_body=pull_request_body).chunks


def make_chunks(items: Iterable[tuple[str, str]]) -> tuple[Chunk, ...]:
    """Chunks from titles and briefs that came from elsewhere than a plan."""
    tasks = [Task(normalise(title), normalise(brief).strip()) for title, brief in items]
    check_size("".join(task.title + task.brief for task in tasks))
    check_count(len(tasks))
    return tuple(_chunks(tasks, {}))


def _read(text: str, pull_request_body: bool) -> Reading:
    if not pull_request_body and (reading := read_json(text) or read_front_matter(text)):
        return reading
    lines = without_comments(text, strict=True).split("\n")
    blocks = parse_blocks(lines)
    if pull_request_body:
        blocks = plan_section(blocks)
    if [block.type for block in blocks] == ["fence"] and (reading := read_json(blocks[0].content)):
        return reading
    return read_markdown(blocks, lines)


def _chunks(tasks: Sequence[Task], passing: dict[int, list[int]]) -> Iterator[Chunk]:
    """`passing` has the tasks that make each failing test pass. They become one chunk with it."""
    key_of = list(keys(tasks))  # Closed tasks are counted too, so that a tick changes no other key.
    built_at = {index: later[-1] for later in passing.values() for index in later}
    built_at |= {test: later[-1] for test, later in passing.items() if later}
    for index in sorted(built_at, reverse=True):  # A task may have been joined to a later one.
        built_at[index] = built_at.get(built_at[index], built_at[index])
    members: dict[int, list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        if task.is_open:
            members[built_at.get(index, index)].append(index)
    for _, indexes in sorted(members.items()):
        lead = tasks[next((index for index in indexes if index not in passing), indexes[0])]
        if len(indexes) == 1:
            yield as_chunk(key_of[indexes[0]], lead.title, lead.brief)
        else:
            parts = (f"### {tasks[i].title}\n\n{tasks[i].brief}".rstrip() for i in indexes)
            key = digest(" ".join(key_of[index] for index in indexes))
            yield as_chunk(key, lead.title, "\n\n".join([_TEST_FIRST, *parts]))
