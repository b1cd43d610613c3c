"""Tasks, which every form of plan is read into, and their keys."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.journal.values import Chunk
from bot.run.plan.errors import PlanError
from bot.run.plan.outline import Section
from bot.run.plan.text import BULLET

MAX_TITLE = 200
_MARKERS = re.compile(rf"^[ \t]*{BULLET}[ \t]+(?:\[[ xX]\])?", re.MULTILINE)


@dataclass(frozen=True)
class Task:
    title: str
    brief: str = ""
    is_open: bool = True
    # The title and brief that make the key, where they are not the two above.
    identity: tuple[str, str] | None = None
    lines: range = range(0)  # Of a Markdown plan, counted from 0.
    section: Section | None = None  # Under which heading it stands.
    is_group: bool = False  # It only names the tasks that follow it.
    is_said_done: bool = False  # Closed by its wording, which may have been misread.


class Reading(NamedTuple):
    """What was found in a plan, closed tasks included."""

    tasks: Sequence[Task]
    context: str
    notes: Sequence[str] = ()


def keys(tasks: Iterable[Task]) -> Iterator[str]:
    """Branches carry these in their commits, so the recipe must never change."""
    seen: Counter[str] = Counter()
    for position, task in enumerate(tasks, 1):
        if not _one_line(task.title):
            raise PlanError(f"Task {position} has no title. Say what is to be done.")
        title, brief = task.identity or (task.title, task.brief)
        words = " ".join(f"{_one_line(title)} \0 {_MARKERS.sub('', brief)}".split())
        seen[words] += 1
        yield digest(f"{words}\0{seen[words]}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def as_chunk(key: str, title: str, brief: str) -> Chunk:
    title = _one_line(title)
    if len(title) > MAX_TITLE:
        brief = brief if title in brief else f"{title}\n\n{brief}".strip()
        title = f"{title[: MAX_TITLE - 1].rstrip()}…"
    return Chunk(key=key, title=title, brief=brief)


def first_few(names: Iterable[object], most: int = 5) -> str:
    """For a message, as in "3, 4, 9 and 2 more"."""
    shown = [str(name)[:60] for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def _one_line(title: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", title).split())
