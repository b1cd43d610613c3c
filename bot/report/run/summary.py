"""A run in one line, and whether anybody has to act on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.journal.events import MergeTried
from bot.journal.state import RunState
from bot.journal.values import FoldFinding, HaltReason
from bot.report.finding import OUTCOMES, removes_untouched
from bot.report.run.words import Name, files, notice_title, open_elsewhere, unchecked
from bot.report.text import counted

Tone = Literal["working", "good", "look", "question", "halted", "stopped"]

_HALTS: dict[HaltReason | str, str] = {
    "config": "the configuration needs mending",
    "unsupported": "this repository needs something that Gantry lacks",
    "sandbox": "the sandbox doesn't work",
    "setup": "the setup command failed",
    "red_start": "the gate was red before any change",
    "plan": "there is no usable plan",
    "chunk": "{chunk} could not be finished",
    "finish": "the final merge or gate did not pass",
    "budget": "the budget is spent",
    "daily_budget": "the day's budget for fresh pull requests is spent",
    "checks": "the checks gave no verdict",
    "unsigned": "{base} takes only signed commits, and Gantry has no key",
    "bad_key": "the agent's key was refused",
    "agent_unavailable": "the agent is unavailable",
    "agent_misconfigured": "the agent can't do this as it is set up",
    "base_deleted": "{base} was deleted",
    "branch_deleted": "{branch} was deleted",
    "branch_rewritten": "{branch} was rewritten",
    "retargeted": "the pull request has a new base",
    "push_protected": "branch protection refused the push",
    "push_secret": "GitHub found a secret in the push",
    "push_signatures": "{branch} takes only signed commits",
    "push_linear_history": "{branch} takes no merge commits",
    "push_workflows": "Gantry may not push changes to workflows",
    "push_refused": "the push was refused",
    "error": "Gantry met an error",
}
_ELSEWHERE = ("finding open elsewhere on the branch", "findings open elsewhere on the branch")
_UNCHECKED = ("file not searched for broken code", "files not searched for broken code")


@dataclass(frozen=True)
class RunSummary:
    tone: Tone
    headline: str
    advice: str = ""


def summarise(state: RunState, name: Name) -> RunSummary:
    match state.status:
        case "done":
            return _done(state, name)
        case "halted" if state.halted_for == "question":
            return RunSummary("question", "Halted: the agent has a question")
        case "halted" if state.halted_for == "approval":
            planned = counted(len(state.chunks), "chunk")
            return RunSummary("question", f"Halted: a plan of {planned} awaits approval")
        case "halted":
            assert state.halt
            names = {"base": name(state.base), "branch": name(state.request.branch)}
            why = _HALTS.get(state.halt.reason, "its message says why")
            return RunSummary(
                "halted", f"Halted: {why.format(chunk=_current_chunk(state), **names)}"
            )
        case "cancelled":
            by = f" by {name(state.cancel.by)}" if state.cancel and state.cancel.by else ""
            return RunSummary("stopped", f"Cancelled{by}{_progress(state)}")
        case "interrupted":
            return RunSummary("stopped", f"Interrupted{_progress(state)}")
        case "queued":
            return RunSummary("working", "Queued: waiting for a worker")
        case "running":
            return RunSummary("working", f"Running: {_activity(state, name)}")


def _done(state: RunState, name: Name) -> RunSummary:
    blocking = open_elsewhere(state) if state.audit and state.audit.others_block else 0
    if state.unresolved or blocking:
        return _with_questions(state.unresolved, blocking)
    if moved := state.outdated_by:
        base, where = name(state.base), files(moved.conflicts, name)
        advice = f"{base} has moved since, and conflicts with the branch in {where}."
        return RunSummary("look", f"Outdated: {base} conflicts with the branch now", advice)
    if state.trial and not state.trial.is_sound:
        return _with_unsound_merge(state.trial, name(state.base))
    hunks = [hunk for fold in state.reconciliations for hunk in fold.hunks]
    outcomes = Counter(hunk.outcome for hunk in hunks if not hunk.clearance)
    cleared = Counter(hunk.clearance.status for hunk in hunks if hunk.clearance)
    judged = outcomes["adapted"] + outcomes["superseded"] + cleared.pop("settled", 0)
    removals = sum(map(removes_untouched, hunks))
    skipped = sum(chunk.status == "skipped" for chunk in state.chunks.values())
    unknown = state.unknown_events + sum(n for word, n in outcomes.items() if word not in OUTCOMES)
    doubts = list(dict.fromkeys(notice_title(notice.kind).lower() for notice in state.notices))
    doubts += _tallied(
        (judged, "change settled on an agent's word", "changes settled on an agent's word"),
        (outcomes["generated"], "change to generate again", "changes to generate again"),
        (removals, "removal that neither side made", "removals that neither side made"),
        (open_elsewhere(state), *_ELSEWHERE),
        (len(unchecked(state)), *_UNCHECKED),
        (skipped, "skipped chunk", "skipped chunks"),
        (unknown, "record that needs a newer Gantry", "records that need a newer Gantry"),
    )
    if state.trial and state.trial.rebase_stop and state.trial.why != "not_needed":
        doubts.append("a rebase will conflict")
    repaired = outcomes["restored"] + outcomes["reapplied"]
    is_proved = not (judged or unknown or removals or outcomes["generated"] or cleared)
    regenerated = {path for fold in state.reconciliations for path in fold.regenerated}
    is_proved &= not regenerated
    parts = [f"{counted(_built(state), 'chunk')} built"] if state.chunks else []
    if state.started_red and state.request.driver in ("fix", "fold"):
        parts = ["the gate passes again"]
    if state.trial:
        parts.append(f"merges cleanly with {name(state.base)}")
    elif any(fold.merge for fold in state.reconciliations if fold.source == "main"):
        parts.append(f"{name(state.base)} folded in")
        if repaired:
            parts.append(f"{counted(repaired, 'lost change')} put back")
        elif is_proved and not open_elsewhere(state):
            parts.append("nothing lost")
        if outcomes["mended"]:
            parts.append(f"{counted(outcomes['mended'], 'broken place')} mended")
        if regenerated:
            parts.append(f"{counted(len(regenerated), 'lock file')} generated again")
    elif state.reconciliations:
        parts.append(f"up to date with {name(state.base)}")
    if cleared:
        parts.append(f"{counted(cleared.total(), 'question')} answered")
    story = f": {', '.join(parts)}" if parts else ""
    if doubts:
        return RunSummary("look", f"Done, but take a look{story}", f"Check: {', '.join(doubts)}.")
    proved = " Everything that the merge lost is proved to be back." if is_proved else ""
    return RunSummary("good", f"Done{story}", f"No action needed.{proved if repaired else ''}")


def _with_unsound_merge(trial: MergeTried, base: str) -> RunSummary:
    what = "conflicts" if trial.conflicts else "fails the gate" if trial.failure else "breaks code"
    advice = f"Don't merge yet: rebase the branch on {base}, and mend that."
    return RunSummary("question", f"Done, but the merge with {base} {what}", advice)


def _with_questions(hunks: Sequence[FoldFinding], elsewhere: int) -> RunSummary:
    broken = sum(hunk.is_broken for hunk in hunks)
    judged = sum(hunk.is_judgement for hunk in hunks)
    lost = len(hunks) - broken - judged
    causes = (
        (broken, f"the merge left {counted(broken, 'place')} broken"),
        (lost, f"the proof could not settle {counted(lost, 'change')}"),
        (judged, f"strict mode takes no agent's word for {counted(judged, 'change')}"),
        (elsewhere, f"the merge proof has {counted(elsewhere, *_ELSEWHERE)}"),
    )
    return RunSummary(
        "question",
        f"Done, with {counted(len(hunks) + elsewhere, 'question')} for you",
        f"Don't merge yet: {', and '.join(cause for count, cause in causes if count)}.",
    )


def _tallied(*tallies: tuple[int, str, str]) -> list[str]:
    return [counted(*tally) for tally in tallies if tally[0]]


def _activity(state: RunState, name: Name) -> str:
    """Coarse on purpose: each change of wording costs a write to GitHub."""
    if state.cancel:
        return "stopping, and saving the work"
    if state.awaited_checks:
        on = f" on {_current_chunk(state)}" if state.awaited_checks.request.chunk else ""
        return f"waiting for the checks{on}"
    if not state.healthy and state.request.driver != "fold":
        will_plan = state.request.driver != "fix" and state.request.goal and not state.planned
        return "checking the gate, then planning" if will_plan else "checking the gate"
    if not state.planned:
        return "planning"
    if state.next_chunk:
        return f"building {_current_chunk(state)}"
    return f"folding {name(state.base)} in"


def _current_chunk(state: RunState) -> str:
    if not (chunk := state.next_chunk):
        return "a chunk"
    return f"chunk {list(state.chunks).index(chunk.chunk.key) + 1} of {len(state.chunks)}"


def _built(state: RunState) -> int:
    return sum(chunk.status == "done" and not chunk.is_declined for chunk in state.chunks.values())


def _progress(state: RunState) -> str:
    if not state.chunks:
        return ""
    return f" with {_built(state)} of {counted(len(state.chunks), 'chunk')} built"
