"""The words that the comment, the terminal and the run page all use for a run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from textwrap import indent
from typing import get_args

from bot.journal.events import MergeTried
from bot.journal.state import ACTIVE, Recovery, RunState
from bot.journal.values import AgentStage, NoticeKind, Reconciliation, Usage
from bot.proof.lock_files import is_lock_file
from bot.proof.model import SIDES, Side, UncheckedFile
from bot.report.finding import by_lock_file
from bot.report.run.findings import RunFindingView
from bot.report.text import clip, counted, printable

# Makes a branch, login or commit safe for where it will stand. All other words are Gantry's own.
Name = Callable[[str], str]

NOTICES: dict[NoticeKind | str, str] = {
    "red_start": "Red before the run",
    "flaky_gate": "Flaky gate",
    "edited_by_command": "Files edited by a command",
    "nested_repository": "Nested repository left out",
    "tests_deleted": "Tests deleted",
    "skips_added": "Tests skipped",
    "sent_back": "Work sent back",
    "agent_committed": "Agent's own commits ignored",
    "main_moved": "Base moved again",
    "left_out": "Files left out",
    "replanned": "Plan changed",
    "work_undone": "Earlier work undone",
    "tests_weakened": "Tests weakened",
    "gate_edited": "The gate's own files edited",
    "fewer_tests": "Fewer tests ran",
    "ignored_source": "New source ignored",
    "many_files": "Very many files added",
    "concern": "The agent's concern",
    "disagreement": "The agent's objection",
    "nothing_to_fix": "Nothing to fix",
    "hosts_refused": "Hosts refused",
    "unsigned": "Unsigned commits",
    "checks_not_run": "Checks not run",
    "try_branch_left": "Try branch left",
    "lock_file_as_on_main": "Lock file taken from the base",
    "entry_released": "Changelog entry under a released version",
}
MERGED = "The pull request was merged."  # As the reason for a cancel.
_HINTED = ("chunk", "finish")
_NOT_PUSHED = {
    "stack": "since a stack needs a linear history",
    "linear": "since the history must be linear",
    "never": "since the config says never to fold",
    "not_needed": "since the branch doesn't need it",
}
_FILES_NAMED = 5


def plain(name: str) -> str:
    """The `Name` for plain text."""
    return printable(clip(name, 100))


def short(commit: str) -> str:
    return commit[:7]


def findings(state: RunState, name: Name) -> list[RunFindingView]:
    """Those of every fold, the most pressing first."""
    views = (
        RunFindingView.of_run(finding, names, state.pushed)
        for fold in state.reconciliations
        for names in [{side: side_name(state, fold, side, name) for side in SIDES}]
        for finding in fold.hunks
    )
    return sorted(views, key=attrgetter("urgency"))


def listed_findings(state: RunState, name: Name) -> list[RunFindingView]:
    """`findings`, with one entry for those of a lock file that had the same outcome."""
    kind = attrgetter("outcome", "is_removal", "is_open", "clearance")
    groups = by_lock_file(findings(state, name), _path_of_loss, kind)
    return [
        _whole(group) if is_lock_file(_path_of_loss(group[0])) else group[0] for group in groups
    ]


def _path_of_loss(view: RunFindingView) -> str:
    """What is broken in a lock file is listed by itself."""
    return "" if view.is_broken else view.found_at.path


def _whole(views: Sequence[RunFindingView]) -> RunFindingView:
    first = views[0]
    said = "Are they still needed?" if first.is_open else first.headline
    if first.is_open and len(views) == 1:
        said = "Is it still needed?"
    same_side = (view.change for view in views if view.change.name == first.change.name)
    commits = tuple(dict.fromkeys(commit for change in same_side for commit in change.commits))
    has_key = len(views) == 1 or first.accept_key != first.key
    return replace(
        first,
        # The guard's check has the key of the whole file, made from the findings that it sees.
        accept_key=first.accept_key if has_key else "KEY",
        reason=first.reason if first.is_judgement else "",
        change=replace(first.change, commits=commits, patch=""),
        other=None,
        summary=f"Lock file, {counted(len(views), 'change')}. {said}",
    )


def unchecked(state: RunState) -> list[UncheckedFile]:
    """The files that some fold could not search for broken code."""
    found = [one for fold in state.reconciliations for one in fold.unchecked]
    found += state.trial.unchecked if state.trial else ()
    return list({one.path: one for one in found}.values())


def open_elsewhere(state: RunState) -> int:
    """How many findings the branch has that are none of this run's."""
    return state.audit.others if state.audit else 0


def notice_title(kind: str) -> str:
    """A later release's kinds have no words here. Their message still says what happened."""
    return NOTICES.get(kind, "Call-out")


def subjects(state: RunState) -> dict[str, str]:
    """What each folded commit and each chunk's commit is about, by id."""
    built = {each.commit: each.chunk.title for each in state.chunks.values() if each.commit}
    folded = (one for fold in state.reconciliations for one in fold.folded)
    return built | {one.commit: one.subject for one in folded}


def side_name(state: RunState, fold: Reconciliation, side: Side, name: Name) -> str:
    if fold.source == "branch":
        return "the pushed commits" if side == "main" else "this run"
    return name(state.base if side == "main" else state.request.branch)


def fold_story(state: RunState, fold: Reconciliation, name: Name, commit: Name) -> str:
    if fold.source == "head":
        return f"The branch went through the full gate by itself, from {commit(fold.theirs)}."
    if not fold.merge:
        source = name(state.base if fold.source == "main" else state.request.branch)
        return f"Nothing to fold in: the branch already has {source} at {commit(fold.theirs)}."
    source = f"of {name(state.base)}" if fold.source == "main" else "pushed during the run"
    conflicts = counted(len(fold.conflicts), "file") if fold.conflicts else "No file"
    told = [
        f"Merge {commit(fold.merge)} folded in {counted(len(fold.folded), 'commit')} {source}, "
        f"up to {commit(fold.theirs)}. {conflicts} conflicted."
    ]
    if fold.combined:
        told.append(f"Both sides' entries were kept in {files(fold.combined, name)}.")
    if fold.regenerated:
        start = side_name(state, fold, "main", name)
        told.append(f"Generated again, starting from {start}: {files(fold.regenerated, name)}.")
    return " ".join(told)


def trial_story(state: RunState, trial: MergeTried, name: Name, commit: Name) -> str:
    """What a merge that was not pushed came to, and what a rebase will meet."""
    why = _NOT_PUSHED.get(trial.why, "as the repository wants")
    told = [f"The merge with {name(state.base)} at {commit(trial.theirs)} was not pushed, {why}."]
    if trial.conflicts:
        told.append(f"It conflicts in {files(trial.conflicts, name)}, so it could not be tested.")
    else:
        told.append(f"It is clean, and {'fails' if trial.failure else 'passes'} the gate.")
    if trial.broken:
        places = [f"{one.path}:{one.line}" for one in trial.broken]
        told.append(f"It breaks code at {files(places, name)}.")
    if stop := trial.rebase_stop:
        where = f"{commit(stop.commit)}, {name(stop.subject)}"
        told.append(f"A rebase will first stop at {where}, in {files(stop.paths, name)}.")
    elif trial.is_rebase_known:
        told.append("A rebase will meet no conflict.")
    else:
        told.append("The branch has too many commits to try a rebase.")
    return " ".join(told)


def files(paths: Sequence[str], name: Name) -> str:
    shown, more = ", ".join(map(name, paths[:_FILES_NAMED])), len(paths[_FILES_NAMED:])
    return f"{shown} and {more:,} more" if more else shown


def recovery_story(recovery: Recovery, name: Name) -> str:
    stages = ", ".join(map(name, dict.fromkeys(recovery.interrupted)))
    told = [f"Interrupted during {stages}." if stages else "Resumed."]
    if recovery.disk_lost:
        told.append("The worktree was gone, so the run went on from the branch.")
    for saved in recovery.saved:
        told.append(f"Saved {counted(len(saved.paths), 'file')} as {name(saved.manifest)}.")
    if recovery.reset_to:
        told.append(f"Reset to {name(recovery.reset_to[:7])}.")
    return " ".join(told)


def plan_markdown(state: RunState) -> str:
    """The chunks that are still to be built, as a plan that a person can edit."""
    waiting = (each.chunk for each in state.chunks.values() if each.status == "pending")
    return "\n".join(f"- [ ] {one.title}\n{indent(one.brief, '  ')}".rstrip() for one in waiting)


def next_steps(state: RunState) -> dict[str, str]:
    """The commands that continue a run, each with what it does in a button's 40 characters."""
    if state.status in ("queued", "running", "done"):
        return {}
    if state.cancel and state.cancel.reason == MERGED:
        return {}
    match state.halted_for:
        case "question" if state.next_chunk and state.next_chunk.agent_calls:
            return {"resume": "lets the agent decide", "skip": "goes on without the chunk"}
        case "question":
            return {"resume": "lets the agent decide"}
        case "approval":
            return {"resume": "builds the plan"}
        case "chunk" if state.next_chunk and state.next_chunk.agent_calls:
            return {"resume": "tries the chunk again", "skip": "goes on without it"}
        case "chunk":
            return {"resume": "tries the chunk again"}
        case "finish":
            return {"resume": "tries the finish again"}
        case "agent_unavailable" | "push_refused" | "error":
            return {"resume": "tries again"}
        case "checks":
            return {"resume": "asks for the checks again"}
        case "unsigned":
            return {"resume": "goes on, unsigned unless there is a key"}
        case "daily_budget":
            return {"resume": "goes on, at your own request"}
        case "push_secret":
            return {"resume": "pushes again, once GitHub allows it"}
        case "branch_rewritten" | "retargeted" | None:
            return {"resume": "continues from here"}
        case _:
            return {"resume": "continues, once the cause is mended"}


def comments_to_go_on(state: RunState) -> dict[str, str]:
    """`next_steps` as they are typed on a pull request, with those that no button can do."""
    steps = next_steps(state)
    match state.halted_for:
        case "question":
            return {"resume ANSWER": "gives the agent your answer", **steps}
        case "approval":
            return {
                "approve": "builds the plan, with any edits that you made to its comment",
                "plan WISHES": "has the agent plan again",
            }
        case "red_start":
            return steps | ways_from_red(state)
    return steps


def ways_from_red(state: RunState) -> dict[str, str]:
    """The commands that work on a red branch."""
    steps = {"fix": "has an agent mend the branch, in a new run"}
    if state.request.driver != "fold":
        steps["fold"] = "merges the base in, if that holds the mend"
    return steps


def takes_hint(state: RunState) -> bool:
    """Whether the run halted because an agent could not do its work."""
    return state.halted_for in _HINTED


def totals(state: RunState) -> list[str]:
    calls = counted(state.agent_calls, "agent call")
    return [duration(state.seconds), calls, total_cost(state)]


def total_cost(state: RunState) -> str:
    """An agent that was killed, or one that has no prices, reports no dollars."""
    if not state.agent_calls:
        return "no cost"
    calls = (stage for stage in state.stages.values() if stage.name in get_args(AgentStage))
    if state.usage.usd and any(call.usage.usd is None for call in calls):
        return f"at least ${state.usage.usd:,.2f}"
    return cost(state.usage) or "cost unknown"


def is_active(state: RunState) -> bool:
    return state.status in ACTIVE


def cost(usage: Usage) -> str:
    """Dollars where the agent reports them, else tokens, else nothing."""
    if usage.usd is not None:
        return "under $0.01" if 0 < usage.usd < 0.005 else f"${usage.usd:,.2f}"
    tokens = usage.input_tokens + usage.output_tokens
    return counted(tokens, "token") if tokens else ""


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
