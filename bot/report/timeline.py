"""A run's journal as rows: each stage once, with the other events between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from bot.journal.events import Entry, Pushed, StageEnded, StageStarted
from bot.journal.state import RunState, StageState
from bot.report.progress import describe


@dataclass(frozen=True)
class Moment:
    at: datetime
    words: str
    stage: StageState | None = None


def timeline(state: RunState, entries: Iterable[Entry]) -> list[Moment]:
    moments = []
    for entry in entries:
        if isinstance(event := entry.event, StageStarted):
            chunk = state.chunks.get(event.chunk or "")
            subject = event.unit or (chunk.chunk.title if chunk else "")
            moments.append(Moment(entry.at, subject, state.stages[event.number]))
        elif not isinstance(event, StageEnded | Pushed) and (line := describe(state, entry)):
            moments.append(Moment(entry.at, line.plain))
    return moments
