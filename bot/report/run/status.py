"""A run's status, for a terminal and as JSON."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from bot.journal.state import ChunkState, ChunkStatus, Recovery, RunState
from bot.journal.values import FoldFinding, Reconciliation
from bot.proof.model import SIDES, Counts
from bot.report.finding import DIFF_COLOURS, finding_json
from bot.report.links import COMMITS_NAMED
from bot.report.run import words
from bot.report.run.findings import RunFindingView
from bot.report.run.summary import Tone, summarise
from bot.report.run.words import plain
from bot.report.text import clip, counted, one_line, printable, printable_lines, tail_of

_Json = dict[str, object]

_LISTED = 20
_TONES: dict[Tone, tuple[str, str]] = {
    "working": ("…", "cyan"),
    "good": ("✓", "green"),
    "look": ("!", "yellow"),
    "question": ("?", "yellow"),
    "halted": ("✗", "red"),
    "stopped": ("■", "yellow"),
}
_CHUNKS: dict[ChunkStatus, tuple[str, str]] = {
    "done": ("✓", "green"),
    "running": ("…", "cyan"),
    "failed": ("✗", "red"),
    "skipped": ("–", "yellow"),
    "pending": ("·", "dim"),
}


def status_json(state: RunState) -> _Json:
    """Every field here is public."""
    halt = state.halt if state.status == "halted" else None
    return {
        "run": state.id,
        "state": state.status,
        "worktree": state.worktree,
        "chunks": [_chunk_json(chunk) for chunk in state.chunks.values()],
        "base": state.base,
        "branch": state.request.branch,
        "head": state.pushed,
        "open_stages": [stage.name for stage in state.open_stages],
        "halt": halt and halt.model_dump(include={"reason", "message", "log"}),
        "notices": [
            each.model_dump(include={"kind", "message", "paths"}) for each in state.notices
        ],
        "recoveries": [_recovery_json(recovery) for recovery in state.recoveries],
        "salvage": list(state.salvage),
        "reconciliations": [_reconciliation_json(fold) for fold in state.reconciliations],
        "unresolved": len(state.unresolved),
        "open_elsewhere": words.open_elsewhere(state),
        "usage": state.usage.model_dump(),
        "agent_calls": state.agent_calls,
        "seconds": round(state.seconds, 3),
        "trial": state.trial and state.trial.model_dump(exclude={"type"}),
    }


def _chunk_json(chunk: ChunkState) -> _Json:
    return {
        "title": chunk.chunk.title,
        "state": chunk.status,
        "commit": chunk.commit,
        "note": chunk.note,
        "summary": chunk.summary,
        "usage": chunk.usage.model_dump(),
    }


def _recovery_json(recovery: Recovery) -> _Json:
    return {
        "at": recovery.at.isoformat(),
        "interrupted": recovery.interrupted,
        "saved": [saved.manifest for saved in recovery.saved],
        "reset_to": recovery.reset_to,
        "disk_lost": recovery.disk_lost,
    }


def _reconciliation_json(fold: Reconciliation) -> _Json:
    return {
        **fold.model_dump(
            include={"source", "theirs", "merge", "folded", "conflicts", "unchecked", "summaries"}
            | {"combined", "regenerated"}
        ),
        "hunks": [_hunk_json(hunk) for hunk in fold.hunks],
        "counts": {side: asdict(fold.counts.get(side, Counts())) for side in SIDES},
    }


def _hunk_json(hunk: FoldFinding) -> _Json:
    since = hunk.model_dump(include={"rank", "seen_at", "clearance"})
    return {**finding_json(hunk), **since, "open": hunk.is_open}


def status_text(state: RunState) -> RenderableType:
    said = summarise(state, plain)
    mark, colour = _TONES[said.tone]
    route = f"{plain(state.request.branch)} onto {plain(state.base)}"
    parts: list[RenderableType] = [
        Text(f"{mark} {said.headline}", f"bold {colour}"),
        Text(" · ".join((f"Run {state.id}", route, *words.totals(state))), "dim"),
    ]
    sections: dict[str, list[RenderableType]] = {
        "The agent asks": list(_question(state)),
        "Chunks": [_chunks(state)] if state.chunks else [],
        "Call-outs": list(_notices(state)),
        "Recoveries": [Text(words.recovery_story(each, plain)) for each in state.recoveries],
        "Reconciliation": list(_reconciliation(state)),
        "The merge": list(_trial(state)),
        "Not searched for broken code": list(_unchecked(state)),
        "What happened": list(_halt(state)),
        "The plan": list(_plan(state)),
        "To go on": list(_next_steps(state)),
    }
    for title, lines in sections.items():
        if lines:
            parts += [Text(), Text(title, "bold"), _Indented(Group(*lines))]
    if said.advice:
        parts += [Text(), Text(said.advice)]
    return Group(*parts)


@dataclass(frozen=True)
class _Indented:
    """Unlike rich's Padding, it leaves no spaces at the ends of lines."""

    body: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segments in console.render_lines(
            self.body, options.update(width=options.max_width - 2)
        ):
            line = Text.assemble("  ", *((each.text, each.style or "") for each in segments))
            line.rstrip()
            yield line


def _chunks(state: RunState) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")  # The title gives way, so that no commit's id is cut.
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, justify="right")
    for each in state.chunks.values():
        title = Text(one_line(each.chunk.title))
        if each.note:
            title.append(f" ({one_line(each.note)})", "dim")
        if each.summary:
            title.append(f"\n{one_line(clip(each.summary, 300))}", "dim")
        where = each.commit[:7] if each.commit else each.status
        if each.status == "running" and state.chunk_stage:
            where = state.chunk_stage
        cost = Text(words.cost(each.usage), "dim")
        mark, colour = _CHUNKS[each.status]
        table.add_row(Text(mark, colour), title, Text(where, "yellow"), cost)
    return table


def _trial(state: RunState) -> Iterator[Text]:
    if trial := state.trial:
        yield Text(words.trial_story(state, trial, plain, words.short))
        for one in trial.broken[:_LISTED]:
            yield Text(one_line(f"{one.path}:{one.line}: {one.reason}"))
        if trial.failure:
            yield Text(printable_lines(f"{trial.failure}\n{tail_of(trial.log)}"))


def _notices(state: RunState) -> Iterator[Text]:
    for notice in state.notices:
        yield Text.assemble(
            (f"{words.notice_title(notice.kind)}: ", "yellow"), one_line(notice.message)
        )
        yield from (Text(f"  {printable(path)}") for path in notice.paths[:_LISTED])
        yield from _more(state, len(notice.paths), "file")


def _reconciliation(state: RunState) -> Iterator[Text]:
    for fold in state.reconciliations:
        yield Text(words.fold_story(state, fold, plain, words.short))
        yield from (Text(one_line(clip(said, 300)), "dim") for said in fold.summaries)
        for side, counts in sorted(fold.counts.items(), reverse=True):
            yield Text(
                f"From {words.side_name(state, fold, side, plain)}: {counts.present:,} present, "
                f"{counts.dropped:,} dropped, {counts.contested:,} contested"
            )
    findings = words.listed_findings(state, plain)
    for view in findings[:_LISTED]:
        yield from _finding(view)
    yield from _more(state, len(findings), "change")


def _unchecked(state: RunState) -> Iterator[Text]:
    files = words.unchecked(state)
    for file in files[:_LISTED]:
        yield Text.assemble((printable(file.path), "bold"), f"  {one_line(file.reason)}")
    yield from _more(state, len(files), "file")


def _finding(view: RunFindingView) -> Iterator[Text]:
    needs_a_look = view.is_open or view.is_judgement or view.is_removal
    yield Text.assemble(
        (f"{printable(view.place.path)}:{view.place.line}  ", "bold"),
        (view.headline, "yellow" if needs_a_look else ""),
        ("".join(f"  {commit[:7]}" for commit in view.change.commits[:COMMITS_NAMED]), "dim"),
    )
    if reason := view.why_cleared or (needs_a_look and view.reason):
        yield Text(f"  {one_line(reason)}", "dim")
    if view.is_open and view.change.patch:
        for line in printable_lines(view.excerpt).split("\n"):
            yield Text(f"  {line}", DIFF_COLOURS.get(line[:1], "dim"))


def _question(state: RunState) -> Iterator[Text]:
    if state.halt and state.halted_for == "question":
        yield Text(printable_lines(state.halt.message))


def _plan(state: RunState) -> Iterator[Text]:
    if state.awaits_approval:
        yield Text(printable_lines(words.plan_markdown(state)))


def _halt(state: RunState) -> Iterator[Text]:
    if state.halt and state.halted_for not in (None, "question"):
        yield Text(printable_lines(state.halt.message))
        if state.halt.log.strip():
            yield Text("\n" + printable_lines(tail_of(state.halt.log)), "dim")


def _next_steps(state: RunState) -> Iterator[Text]:
    is_local = "installation" not in state.request.context
    steps = _local_steps(state) if is_local else _comments(state)
    for command, effect in steps.items():
        yield Text.assemble((command.ljust(max(map(len, steps))), "bold"), f"  {effect}")
    if steps and not is_local:
        yield Text("These are comments on the pull request.", "dim")
    elif words.takes_hint(state):
        yield Text("Add --hint TEXT to advise the next agent.", "dim")
    elif state.halted_for == "approval":
        yield Text("To build another plan, save it in a file and give that to gantry run.", "dim")


def _local_steps(state: RunState) -> dict[str, str]:
    steps = {f"gantry {word} {state.id}": does for word, does in words.next_steps(state).items()}
    if state.halted_for == "question":
        steps = {f"gantry resume {state.id} --hint ANSWER": "gives the agent your answer", **steps}
    base, branch = (printable(shlex.quote(one)) for one in (state.base, state.request.branch))
    if state.halted_for == "red_start" and state.pushed:
        for word, does in words.ways_from_red(state).items():
            steps[f"gantry {word} --base {base} --branch {branch}"] = does
    if steps and state.salvage:
        steps["gantry salvage"] = "shows the saved work"
    if state.status == "done" and (state.unresolved or words.open_elsewhere(state)):
        steps[f"git switch {branch}"] = "is where to answer"
        steps[f"gantry audit --pr {base} {branch}"] = "shows what is still open, and what to do"
    return steps


def _comments(state: RunState) -> dict[str, str]:
    """The service's runs are steered from their pull request."""
    steps = {f"/gantry {word}": does for word, does in words.comments_to_go_on(state).items()}
    if state.status == "done" and (state.unresolved or words.open_elsewhere(state)):
        steps["/gantry audit"] = "shows in its check what is still open, and what to do"
    return steps


def _more(state: RunState, total: int, noun: str) -> Iterator[Text]:
    if total > _LISTED:
        more = counted(total - _LISTED, f"more {noun}")
        yield Text(f"and {more}, in: gantry status {state.id} --json", "dim")
