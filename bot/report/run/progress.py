"""A run's events in words: one line for each that a person would want to hear of."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import assert_never

from rich.text import Text

from bot.journal import events as ev
from bot.journal.state import RunState, StageState
from bot.journal.values import Ending
from bot.report.finding import needs_a_look
from bot.report.run import words
from bot.report.run.words import plain
from bot.report.text import clip, counted, one_line

_Line = tuple[str, str]  # Words, and their style.

_ENDINGS: dict[Ending | str, str] = {
    "ok": "finished",
    "failed": "failed",
    "timeout": "timed out",
    "stopped": "was stopped",
    "bad_key": "was refused its key",
    "unavailable": "found the agent unavailable",
    "misconfigured": "found the agent set up wrongly",
}
_FOLLOWED = {
    "start": "Starting from {}",
    "pushed_to": "Someone pushed; going on from {}",
    "rewritten": "The branch was rewritten; going on from {}",
    "disk_lost": "The worktree was gone; going on from {}",
}


def describe(state: RunState, entry: ev.JournalEntry) -> Text | None:
    """`state` is as of that entry, or later."""
    line = _line(state, entry.event)
    if not line:
        return None
    is_detail = isinstance(entry.event, ev.StageStarted | ev.StageEnded | ev.Pushed)
    return Text("  " * is_detail + one_line(clip(line[0], 400)), line[1])


def _line(state: RunState, event: ev.Event | ev.UnknownEvent) -> _Line | None:
    match event:
        case ev.RunRequested(request=request):
            return (
                f"Run {state.id} of {request.branch} onto {request.base}{_by(request.by)}",
                "bold",
            )
        case ev.ResumeRequested():
            skipping = f", skipping “{_title(state, event.skip)}”" if event.skip else ""
            return f"Resumed{_by(event.by)}{skipping}", "bold"
        case ev.CancelRequested():
            return _with(f"Cancel requested{_by(event.by)}", event.reason), "yellow"
        case ev.RunStarted() | ev.GatePassed() | ev.ChunkVerified():
            return None
        case ev.ChecksAwaited() | ev.TryBranchCleared():
            return None
        case ev.ChecksRequested():
            return f"Waiting for {', '.join(event.checks)} on {event.branch}", "dim"
        case ev.ChecksEnded():
            return event.message, "dim" if event.ending == "passed" else "red"
        case ev.MergeTried():
            story = words.trial_story(state, event, plain, words.short)
            return story, "green" if event.is_sound else "yellow"
        case ev.BaseMoved():
            how = "conflicts" if event.conflicts else "no longer conflicts"
            return f"{plain(state.base)} moved to {event.tip[:7]}, and {how}", "yellow"
        case ev.BranchFollowed():
            return _FOLLOWED.get(event.cause, "Going on from {}").format(event.commit[:7]), ""
        case ev.HealthChecked():
            if event.passed:
                return "Health check passed", "green"
            return "Health check failed; going on, to mend that", "yellow"
        case ev.PlanMade():
            units = f" over {counted(len(event.units), 'file')}" if event.units else ""
            return f"Planned {counted(len(event.chunks), 'chunk')}{units}", ""
        case ev.RunHalted(reason="question"):
            return f"The agent asks: {event.message}", "bold yellow"
        case ev.RunHalted():
            return f"Halted: {event.message}", "bold red"
        case ev.RunCancelled():
            return "Cancelled", "bold yellow"
        case ev.RunFinished():
            return "Done", "bold green"
        case ev.Noticed():
            return f"{words.notice_title(event.kind)}: {event.message}", "yellow"
        case ev.StageStarted():
            subject = event.unit or clip(_title(state, event.chunk), 56)
            return _with(f"Running {event.stage}", subject), "dim"
        case ev.StageEnded():
            return _stage_ended(state, event) if event.number in state.stages else None
        case ev.UnitFinished():
            return f"Finished {event.unit}{'' if event.artifact else ', unchanged'}", ""
        case ev.ChunkCommitted():
            return f"Committed {event.commit[:7]}: {_title(state, event.chunk)}", "green"
        case ev.ChunkAlreadyDone(is_declined=True):
            return f"Left as it is: {_title(state, event.chunk)}", "yellow"
        case ev.ChunkAlreadyDone():
            return _with(f"Already done: {_title(state, event.chunk)}", event.reason), "green"
        case ev.Pushed():
            return f"The branch is now at {event.commit[:7]}", "dim"
        case ev.SalvageSaved():
            files = counted(len(event.paths), "file")
            return f"Saved {files} of unfinished work as {event.manifest}", "yellow"
        case ev.WorktreeReset():
            return f"Reset the worktree to {event.commit[:7]}", "yellow"
        case ev.StageInterrupted():
            return f"Found {event.stage} interrupted", "yellow"
        case ev.FoldStarted(source="head") | ev.MergeReconciled(source="head"):
            return None
        case ev.FoldStarted():
            source = plain(state.base) if event.source == "main" else "pushed commits"
            return f"Folding in {source} at {event.theirs[:7]}", ""
        case ev.MergeCommitted():
            count = len(event.conflicts)
            conflicts = counted(count, "conflicted file") if count else "no conflict"
            return f"Merged as {event.commit[:7]}, with {conflicts}", ""
        case ev.FoldRepaired():
            return _repaired(event), "yellow"
        case ev.MergeReconciled():
            return _reconciled(event)
        case ev.BranchAudited():
            standing = len(event.open) + event.others
            said = f"{counted(standing, 'finding')} open" if standing else "nothing open"
            return f"The merge proof at {event.head[:7]}: {said}", "yellow" if standing else "green"
        case ev.UnknownEvent():
            return f"An event that this Gantry can't read: {event.type}", "yellow"
        case _:
            assert_never(event)


def _stage_ended(state: RunState, event: ev.StageEnded) -> _Line:
    stage = state.stages[event.number]
    passed = event.ending == "ok" and stage.name in ("gate", "quick_gate")
    ending = "passed" if passed else _ENDINGS.get(event.ending, "ended")
    spent = ", ".join(filter(None, (words.duration(event.seconds), words.cost(event.usage))))
    name = f"{stage.name} of {stage.unit}" if stage.unit else stage.name
    said = _with(f"The {name} stage {ending} ({spent})", event.message)
    return said, "dim" if event.ending == "ok" else "red"


def _repaired(event: ev.FoldRepaired) -> str:
    match event.step:
        case "restore":
            return f"Restored {counted(len(event.hunks), 'dropped change')} in {event.commit[:7]}"
        case "adjudicate":
            return f"An agent was asked about {counted(len(event.hunks), 'contested change')}"
        case "fix":
            return f"Committed {event.commit[:7]}: a fix for the finish"
        case "mend":
            return f"An agent was asked to mend {counted(len(event.hunks), 'broken place')}"
        case "reopen":
            return f"Committed {event.commit[:7]}, which names what the merge still lacks"
        case "withdraw":
            return f"The repairs stayed red; went back to {event.commit[:7]}"
    return f"The repair went on to {event.commit[:7]}"


def _reconciled(event: ev.MergeReconciled) -> _Line:
    if not event.merge:
        return "Nothing to fold in", "green"
    outcomes = Counter(
        hunk.clearance.status if hunk.clearance else hunk.outcome
        for hunk in event.hunks
        if hunk.outcome != "foreign"
    )
    tally = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
    if doubted := bool(event.unchecked) or any(map(needs_a_look, event.hunks)):
        tally = ", ".join(filter(None, (tally, "take a look")))
    said = f"Reconciled {counted(len(event.folded), 'commit')}: {tally or 'nothing lost'}"
    return said, "yellow" if doubted or any(hunk.is_open for hunk in event.hunks) else "green"


def _title(state: RunState, key: str | None) -> str:
    """A later plan may have dropped the chunk."""
    return state.chunks[key].chunk.title if key in state.chunks else key or ""


def _by(login: str) -> str:
    return f" by {login}" if login else ""


def _with(said: str, detail: str) -> str:
    return f"{said}: {detail}" if detail else said


@dataclass(frozen=True)
class TimelineRow:
    at: datetime
    words: str
    stage: StageState | None = None


def timeline(state: RunState, entries: Iterable[ev.JournalEntry]) -> list[TimelineRow]:
    """Each stage once, with the other events between them."""
    rows = []
    for entry in entries:
        if isinstance(event := entry.event, ev.StageStarted):
            chunk = state.chunks.get(event.chunk or "")
            subject = event.unit or (chunk.chunk.title if chunk else "")
            rows.append(TimelineRow(entry.at, subject, state.stages[event.number]))
        elif not isinstance(event, ev.StageEnded | ev.Pushed) and (line := describe(state, entry)):
            rows.append(TimelineRow(entry.at, line.plain))
    return rows
