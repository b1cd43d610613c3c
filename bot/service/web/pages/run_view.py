"""What a run's pages know beyond its journal: its worker and its pull request."""

import re
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

from werkzeug.exceptions import NotFound

from bot.journal import events as ev
from bot.journal.replay import replay
from bot.journal.state import ACTIVE, ChunkState, RunState, StageState
from bot.journal.values import FoldClearance
from bot.report.links import Links
from bot.report.run import words
from bot.report.run.summary import RunSummary, summarise
from bot.service.context import Service
from bot.service.fleet import Fleet
from bot.service.pulls.proof_pages import pull_state
from bot.service.pulls.ref import RunContext
from bot.service.pulls.store import PullRequestStore
from bot.service.web.pages import html
from bot.service.web.pages.run_logs import RunLogs

_RUN_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_NO_RUN = "There is no run at this address. Follow the Details link of its check."
_NO_WORKER = (
    "No worker is on this run: its worker has stopped, or is waiting out an outage. "
    "The next free worker goes on with it, so nobody needs to resume it."
)
_RETIRED = {
    "replaced": "A newer run has taken this one's place, so no command reaches this one.",
    "closed": "The pull request is closed. Reopen it to go on.",
    "merged": "The pull request was merged, so this run can't go on.",
}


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

    @cached_property
    def logs(self) -> RunLogs:
        return RunLogs(self.service, self.entries, self.state)

    @property
    def poll(self) -> int:
        return html.BUSY_SECONDS if self.state.status in ACTIVE else html.IDLE_SECONDS

    @cached_property
    def retired(self) -> str:
        """Why the commands that would continue the run, or answer it, no longer work."""
        state = self.state
        if state.status in ACTIVE:
            return ""
        if self._is_replaced:
            return _RETIRED["replaced"]
        if state.status == "done" and self.verdict.tone != "question" and not state.outdated_by:
            return ""
        return _RETIRED.get(pull_state(self.service.engine, state.request.subject), "")

    @cached_property
    def _is_replaced(self) -> bool:
        return self.service.journal.latest(subject=self.state.request.subject) != self.state.id

    @cached_property
    def verdict(self) -> RunSummary:
        # Only the newest run hears when the base ceases to conflict.
        is_stale = self.state.outdated_by and self._is_replaced
        state = replace(self.state, outdated_by=None) if is_stale else self.state
        said = summarise(state, words.plain)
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
    def waiting_seconds(self) -> float:
        return _since(self.state.awaited_checks.at) if self.state.awaited_checks else 0

    @property
    def longest_stage(self) -> float:
        return max(map(self.seconds, self.state.stages.values()), default=0)

    @property
    def working_seconds(self) -> float:
        is_working = any(map(self.is_running, self.state.open_stages))
        return self.state.seconds + (_since(self.state.updated) if is_working else 0)

    def _notice_lost_worker(self) -> None:
        state, service = self.state, self.service
        if state.status != "running" or state.awaited_checks:
            return
        if state.is_parked:  # Its checks have ended.
            state.status = "queued"
            return
        with service.engine.connect() as db:
            is_held = any(state.id in one.runs for one in Fleet.read(db, service.settings).alive)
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


def _since(moment: datetime) -> float:
    return max((datetime.now(UTC) - moment).total_seconds(), 0)
