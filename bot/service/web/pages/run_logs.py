"""A run's logs as its pages show them: named, redacted, and cut down to what matters."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from click import unstyle

from bot.agents.secrets import Secrets
from bot.agents.steps import Step, read_steps
from bot.journal import events as ev
from bot.journal.logs import StoredLog, read_log
from bot.journal.state import RunState, StageState
from bot.journal.values import AgentStage
from bot.report.log_excerpt import failure_in
from bot.report.text import clip
from bot.service.context import Service

_LATEST_PIECES, _LATEST_LINES, _LATEST_STEPS = 20, 14, 8
_STAGES_SEARCHED = 6  # For the log of a halt, from the last.
_COMPARED_BYTES = 1000


@dataclass(frozen=True)
class Excerpt:
    """A little of a log: an agent's steps, or else text."""

    log: str  # The last part of that log's address.
    title: str
    text: str = ""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class LogEnd:
    """The end of a log, as an event holds it."""

    title: str
    text: bytes


@dataclass
class RunLogs:
    service: Service
    entries: list[ev.JournalEntry]
    state: RunState

    @cached_property
    def titles(self) -> dict[int, str]:
        """By stage, such as "the gate stage of chunk 2, “Add totals”, attempt 3"."""
        titles, phase = {}, "the health check"
        attempts: Counter[object] = Counter()
        for event in (entry.event for entry in self.entries):
            if isinstance(event, ev.HealthChecked | ev.FoldStarted):
                phase = "the finish" if isinstance(event, ev.FoldStarted) else "the run"
            if not isinstance(event, ev.StageStarted):
                continue
            if event.chunk in self._chunk_names:
                subject = event.unit or self._chunk_names[event.chunk]
                work: object = subject  # An attempt is an agent's work, and the stages after it.
                attempts[work] += event.stage in ("execute", "fix")
            else:
                subject, work = phase, (phase, event.stage)
                attempts[work] += 1
            attempt = attempts[work] or 1
            titles[event.number] = f"the {event.stage} stage of {subject}, attempt {attempt}"
        return titles

    @cached_property
    def _chunk_names(self) -> dict[str | None, str]:
        return {
            key: f"chunk {number}, “{clip(each.chunk.title, 80)}”"
            for number, (key, each) in enumerate(self.state.chunks.items(), 1)
        }

    @cached_property
    def ends(self) -> dict[str, LogEnd]:
        """The logs that only the journal has, by the last part of their addresses."""
        state, ends = self.state, {}
        for number, tried in reversed(list(enumerate(state.candidates, 1))):
            chunk = self._chunk_names.get(tried.request.chunk)
            title = f"the checks on {chunk}, try {number}" if chunk else f"the checks, try {number}"
            ends[f"checks-{number}"] = title, tried.result.log if tried.result else ""
        if state.halt and state.halted_for:
            ends["halt"] = "what the run halted on", state.halt.log
        if state.trial:
            ends["trial"] = "the trial merge's gate", state.trial.log
        return {
            name: LogEnd(title, log.encode(errors="replace"))
            for name, (title, log) in ends.items()
            if log.strip()
        }

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets([*self.service.secrets(), *self.service.operator.secret_values])

    def read(self, stage: StageState, after: int = 0, newest: int | None = None) -> StoredLog:
        return read_log(
            self.service.engine, self.state.id, stage.number, after=after, newest=newest
        )

    def raw(self, log: bytes) -> str:
        # Colours go first, since they may stand in the middle of a secret.
        return self.secrets.redact(unstyle(log.decode(errors="surrogateescape")))

    def text(self, log: bytes) -> str:
        """Without what a progress bar has overwritten."""
        lines = self.raw(log).split("\n")
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)

    def steps(self, log: bytes) -> list[Step]:
        def safe(text: str) -> str:
            return self.secrets.redact(unstyle(text))  # Again, now that its JSON is decoded.

        steps = read_steps(self.text(log))
        return [replace(step, text=safe(step.text), detail=safe(step.detail)) for step in steps]

    def latest(self, stage: StageState) -> Excerpt:
        """The last that an open stage has printed."""
        return self._end_of(stage, self.read(stage, newest=_LATEST_PIECES).content)

    @cached_property
    def failure(self) -> Excerpt | None:
        """What the run halted on, or how its trial merge failed. Events have only a log's end."""
        source = "halt" if self.state.halted_for else "trial"
        if not (failed := self.ends.get(source)):
            return None
        text = self.text(failed.text)
        # A finish may have added its own words to the log that it failed with.
        for name, end in self.ends.items():
            if end is not failed and text.startswith(self.text(end.text).strip()):
                return _excerpt_of_end(name, end, text)
        for stage in list(self.state.stages.values())[::-1][:_STAGES_SEARCHED]:
            log = self.read(stage).content.rstrip()
            if (added := _after(log, failed.text)) is None or (added and stage.ending == "ok"):
                continue
            if is_agent(stage):
                return self._end_of(stage, log)
            return self._excerpt(stage, failure_in(self.text(log + added)))
        return _excerpt_of_end(source, failed, text)

    def _end_of(self, stage: StageState, log: bytes) -> Excerpt:
        end = b"\n".join(log.rstrip().rsplit(b"\n", _LATEST_LINES)[-_LATEST_LINES:])
        steps = self.steps(end) if is_agent(stage) else []
        if any(step.kind != "text" for step in steps):
            return replace(self._excerpt(stage, ""), steps=tuple(steps[-_LATEST_STEPS:]))
        lines = self.text(end).split("\n")
        return self._excerpt(stage, "\n".join(clip(line, 400) for line in lines))

    def _excerpt(self, stage: StageState, text: str) -> Excerpt:
        return Excerpt(str(stage.number), f"The whole log of {self.titles[stage.number]}", text)


def is_agent(stage: StageState) -> bool:
    return stage.name in get_args(AgentStage)


def _excerpt_of_end(name: str, end: LogEnd, text: str) -> Excerpt:
    return Excerpt(name, f"The end of the log of {end.title}", failure_in(text))


def _after(log: bytes, end: bytes) -> bytes | None:
    """What follows the end of `log` in `end`. None if that is another log's end."""
    if log.endswith(end.rstrip()):
        return b""
    last = log[-_COMPARED_BYTES:].lstrip()
    return end.rpartition(last)[2] if last and last in end else None
