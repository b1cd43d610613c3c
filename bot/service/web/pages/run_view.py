"""What a run's pages know beyond its journal: its worker, its pull request and its logs."""

import re
import secrets
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Self, get_args

from click import unstyle
from werkzeug.exceptions import NotFound

from bot.agents.secrets import Secrets
from bot.agents.steps import Step, read_steps
from bot.journal import events as ev
from bot.journal.logs import StoredLog, read_log
from bot.journal.replay import replay
from bot.journal.state import ACTIVE, ChunkState, RunState, StageState
from bot.journal.values import AgentStage, FoldClearance
from bot.report.links import Links
from bot.report.log_excerpt import failure_in
from bot.report.run import words
from bot.report.run.summary import RunSummary, summarise
from bot.report.text import clip
from bot.service.context import Service
from bot.service.fleet import Fleet
from bot.service.pulls.proof_pages import pull_state
from bot.service.pulls.ref import RunContext
from bot.service.pulls.store import PullRequestStore
from bot.service.web.pages import html

_RUN_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_OVERWRITTEN = re.compile(r"^.*\r(?!\r*$)", re.MULTILINE)  # As by a progress bar.
_NO_RUN = "There is no run at this address. Follow the Details link of its check."
_LATEST_PIECES, _LATEST_LINES, _LATEST_STEPS = 20, 14, 8
_STAGES_SEARCHED = 6  # For the log of a halt, from the last.
_NO_WORKER = (
    "No worker is on this run: its worker has stopped, or is waiting out an outage. "
    "The next free worker goes on with it, so nobody needs to resume it."
)
_RETIRED = {
    "replaced": "A newer run has taken this one's place, so no command reaches this one.",
    "closed": "The pull request is closed. Reopen it to go on.",
    "merged": "The pull request was merged, so this run can't go on.",
}


@dataclass(frozen=True)
class Excerpt:
    """A little of a stage's log: an agent's steps, or else text."""

    stage: StageState | None
    text: str = ""
    steps: tuple[Step, ...] = ()


@dataclass
class RunView:
    service: Service
    key: str
    entries: list[ev.JournalEntry]
    state: RunState

    @classmethod
    def unlock(cls, service: Service, run_id: str, key: str) -> Self:
        """A wrong key and an unknown run get the same answer."""
        if _RUN_ID.fullmatch(run_id) and (entries := service.journal.entries(run_id)):
            state = replay(run_id, entries)
            expected = RunContext.of(state).page_key
            if isinstance(expected, str) and secrets.compare_digest(
                key.encode(), expected.encode()
            ):
                view = cls(service, key, entries, state)
                view._notice_lost_worker()
                view._notice_acceptances()
                return view
        raise NotFound(_NO_RUN)

    @property
    def links(self) -> Links:
        return Links(RunContext.of(self.state).html_url)

    @property
    def poll(self) -> int:
        return html.BUSY_SECONDS if self.state.status in ACTIVE else html.IDLE_SECONDS

    @cached_property
    def retired(self) -> str:
        """Why the commands that would continue the run, or answer it, no longer work."""
        subject = self.state.request.subject
        if self.state.status in ACTIVE:
            return ""
        if self.service.journal.latest(subject=subject) != self.state.id:
            return _RETIRED["replaced"]
        if self.state.status == "done" and self.verdict.tone != "question":
            return ""
        return _RETIRED.get(pull_state(self.service.engine, subject), "")

    @cached_property
    def verdict(self) -> RunSummary:
        said = summarise(self.state, words.plain)
        return replace(said, advice=_NO_WORKER) if self.state.status == "interrupted" else said

    @property
    def commands(self) -> dict[str, str]:
        is_useless = self.retired or self.state.status in ACTIVE
        return {} if is_useless else words.comments_to_go_on(self.state)

    def status_of(self, chunk: ChunkState) -> str:
        if chunk.status == "failed" and self.state.halted_for == "question":
            return "waiting"
        is_left = chunk.status == "running" and self.state.status == "interrupted"
        return "interrupted" if is_left else chunk.status

    def is_running(self, stage: StageState) -> bool:
        return stage.ending is None and self.state.status == "running"

    def ending(self, stage: StageState) -> str:
        return "running" if self.is_running(stage) else stage.ending or "interrupted"

    def seconds(self, stage: StageState) -> float:
        return _since(stage.started) if self.is_running(stage) else stage.seconds

    @property
    def longest_stage(self) -> float:
        return max(map(self.seconds, self.state.stages.values()), default=0)

    @property
    def working_seconds(self) -> float:
        is_working = any(map(self.is_running, self.state.open_stages))
        return self.state.seconds + (_since(self.state.updated) if is_working else 0)

    @cached_property
    def titles(self) -> dict[int, str]:
        """By stage, such as "the gate stage of chunk 2, “Add totals”, attempt 3"."""
        titles, phase = {}, "the health check"
        numbers = {key: number for number, key in enumerate(self.state.chunks, 1)}
        attempts: Counter[object] = Counter()
        for event in (entry.event for entry in self.entries):
            if isinstance(event, ev.HealthChecked | ev.FoldStarted):
                phase = "the finish" if isinstance(event, ev.FoldStarted) else "the run"
            if not isinstance(event, ev.StageStarted):
                continue
            if event.chunk in numbers:
                title = clip(self.state.chunks[event.chunk].chunk.title, 80)
                subject = event.unit or f"chunk {numbers[event.chunk]}, “{title}”"
                work: object = subject  # An attempt is an agent's work, and the stages after it.
                attempts[work] += event.stage in ("execute", "fix")
            else:
                subject, work = phase, (phase, event.stage)
                attempts[work] += 1
            attempt = attempts[work] or 1
            titles[event.number] = f"the {event.stage} stage of {subject}, attempt {attempt}"
        return titles

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets([*self.service.secrets(), *self.service.operator.secret_values])

    def log(self, stage: StageState, after: int = 0, newest: int | None = None) -> StoredLog:
        return read_log(
            self.service.engine, self.state.id, stage.number, after=after, newest=newest
        )

    def raw(self, log: bytes) -> str:
        # Colours go first, since they may stand in the middle of a secret.
        return self.secrets.redact(unstyle(log.decode(errors="surrogateescape")))

    def text(self, log: bytes) -> str:
        return _OVERWRITTEN.sub("", self.raw(log))

    def steps(self, log: bytes) -> list[Step]:
        def safe(text: str) -> str:
            return self.secrets.redact(unstyle(text))  # Again, now that its JSON is decoded.

        steps = read_steps(self.text(log))
        return [replace(step, text=safe(step.text), detail=safe(step.detail)) for step in steps]

    def latest(self, stage: StageState) -> Excerpt:
        """The last that an open stage has printed."""
        return self._end_of(stage, self.log(stage, newest=_LATEST_PIECES).content)

    @cached_property
    def failure(self) -> Excerpt | None:
        """Of the stage that the run halted on. The halt itself has only the end of its log."""
        state = self.state
        if not (
            state.halt
            and state.halted_for
            and (end := state.halt.log.encode(errors="replace")).strip()
        ):
            return None
        recent = list(state.stages.values())[::-1][:_STAGES_SEARCHED]
        logs = ((stage, self.log(stage).content) for stage in recent)
        stage, log = next((pair for pair in logs if pair[1].endswith(end)), (None, end))
        if stage and is_agent(stage):
            return self._end_of(stage, log)
        return Excerpt(stage, failure_in(self.text(log)))

    def _end_of(self, stage: StageState, log: bytes) -> Excerpt:
        end = b"\n".join(log.rstrip().rsplit(b"\n", _LATEST_LINES)[-_LATEST_LINES:])
        if is_agent(stage) and any(step.kind != "text" for step in self.steps(end)):
            return Excerpt(stage, steps=tuple(self.steps(end)[-_LATEST_STEPS:]))
        return Excerpt(stage, "\n".join(clip(line, 400) for line in self.text(end).split("\n")))

    def _notice_lost_worker(self) -> None:
        state, service = self.state, self.service
        if state.status != "running" or state.awaited_checks:
            return
        with service.engine.connect() as db:
            is_held = state.id not in Fleet.read(db, service.settings).ownerless.served
        # A run that has just ended has no worker either.
        if not is_held and not service.journal.entries(state.id, after=state.seq):
            state.status = "interrupted"

    def _notice_acceptances(self) -> None:
        """The guard tells only the newest run of them, and only at its next audit."""
        state = self.state
        if not state.unresolved:
            return
        store = PullRequestStore.of(self.service.engine, RunContext.of(state))
        accepted = {
            one.key: FoldClearance(status=one.status, reason=one.reason, by=one.by)
            for one in store.acceptances()
        }
        keys = ((one.key, key) for one in state.unresolved for key in (one.key, one.lock_file_key))
        cleared = {own: accepted[key] for own, key in keys if key in accepted}
        news = ev.BranchAudited(head="", cleared=cleared)
        state.reconciliations = list(map(news.applied_to, state.reconciliations))


def is_agent(stage: StageState) -> bool:
    return stage.name in get_args(AgentStage)


def _since(moment: datetime) -> float:
    return max((datetime.now(UTC) - moment).total_seconds(), 0)
