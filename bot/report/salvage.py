"""Saved work for a terminal, a comment and JSON. No hint tells anyone to remove a manifest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC

from click import style

from bot.report.text import clip, code, counted, fit_items, inline, one_line, printable
from bot.saved_work import Salvage, SavedPath, SavedWork, State

_COMMENT_BYTES = 58_000
_TABLE_BYTES = 10_000
_PATHS_SHOWN = 20
# In order of how much attention each needs.
_MEANINGS: dict[State, str] = {
    "dirty": "still uncommitted, and needs review",
    "unproven": "not shown to be in the branch; it may have been reverted or lost",
    "landed": "in the branch",
    "dismissed": "let go",
}
_COLOURS: dict[State, str] = {
    "dirty": "yellow",
    "unproven": "red",
    "landed": "green",
    "dismissed": "blue",
}
_REASONS = {
    "manual": "on request",
    "interrupted": "after an interruption",
    "halted": "when the run halted",
    "cancelled": "when the run was cancelled",
    "timeout": "after a timeout",
    "failed": "after a failed attempt",
    "handed_over": "when the worker shut down",
}


def salvage_json(salvage: Salvage) -> dict[str, object]:
    manifests = [
        {**asdict(work), "saved_at": work.saved_at.isoformat(), "resolved": work.resolved}
        for work in salvage.manifests
    ]
    return {"manifests": manifests, "unreadable": [asdict(one) for one in salvage.unreadable]}


def salvage_lines(salvage: Salvage, *, in_full: bool = False) -> Iterator[str]:
    """Resolved manifests take one line each, and long ones are cut short, unless `in_full`."""
    yield style(_headline(salvage), bold=True)
    for work in _by_need(salvage):
        yield ""
        yield from _work_lines(work, in_full)
    for broken in salvage.unreadable:
        yield ""
        verdict = style("unreadable", fg="red")
        yield f"{printable(broken.id)}  {verdict}: {printable(broken.problem)}"
        yield f"  manifest  {printable(broken.file)}"
        if broken.snapshot:
            yield f"  look      git diff {broken.snapshot[:12]}^ {broken.snapshot[:12]}"
    if legend := _legend(salvage):
        yield ""
        yield from (style(f"{state}: {_MEANINGS[state]}.", dim=True) for state in legend)


def salvage_markdown(salvage: Salvage) -> str:
    blocks = [
        f"{code(clip(one.id, 40))} is kept, but can't be read: {inline(clip(one.problem, 200))}"
        for one in salvage.unreadable
    ]
    blocks += map(_work_markdown, _by_need(salvage))
    parts = [
        f"**{_headline(salvage)}**",
        fit_items(blocks, len(blocks), _COMMENT_BYTES, "snapshot", "\n\n"),
        " ".join(f"`{state}`: {_MEANINGS[state]}." for state in _legend(salvage)),
    ]
    return "\n\n".join(filter(None, parts))


def _work_lines(work: SavedWork, in_full: bool) -> Iterator[str]:
    verdict = style("resolved", fg="green") if work.resolved else style("open", fg="yellow")
    yield f"{style(work.id, bold=True)}  {verdict}  {_tally(work)}; {printable(_occasion(work))}"
    if work.resolved and not in_full:
        return
    intent = work.intent if work.intent != work.chunk else ""  # A chunk may have no brief.
    facts = {
        "run": work.run,
        "branch": work.branch,
        "chunk": work.chunk,
        "intent": intent if in_full else clip(intent, 200),
        "rebuilt": work.rebuilt and f"green as {work.rebuilt[:12]}",
        "commits": " ".join(commit[:12] for commit in work.commits),
        "staged": work.staged and f"git diff {work.base[:12]} {work.staged[:12]}",
        "look": f"git diff {work.base[:12]} {work.snapshot[:12]}",
    }
    paths = _urgent_first(work)
    for path in paths if in_full else paths[:_PATHS_SHOWN]:
        state = style(f"{path.state:<9}", fg=_COLOURS[path.state])
        yield f"  {state}  {printable(path.path)}  {style(one_line(_note(path)), dim=True)}"
    if not in_full and len(paths) > _PATHS_SHOWN:
        yield f"  and {len(paths) - _PATHS_SHOWN:,} more: gantry salvage show {work.id}"
    if not work.resolved:
        facts["take back"] = f"gantry salvage restore {work.id}"
        facts["let go"] = f"gantry salvage dismiss {work.id}"
    for label, fact in facts.items():
        if fact:
            yield f"  {style(f'{label:<9}', dim=True)}  {one_line(fact)}"


def _work_markdown(work: SavedWork) -> str:
    verdict = "resolved" if work.resolved else "open"
    summary = f"{code(work.id)} is **{verdict}**: {_tally(work)}; {inline(_occasion(work))}."
    if work.chunk:
        summary += f" The chunk was “{inline(clip(work.chunk, 200))}”."
    if work.rebuilt:
        summary += f" It was rebuilt green as {code(work.rebuilt[:12])}."
    if work.resolved:
        return summary
    rows = (
        f"| {code(clip(path.path, 300))} | {path.state} | {inline(clip(_note(path), 300))} |"
        for path in _urgent_first(work)
    )
    table = "| Path | State | Note |\n|---|---|---|\n"
    table += fit_items(rows, len(work.paths), _TABLE_BYTES, "path")
    hint = f"This work is unverified. To let it go, comment `/gantry salvage dismiss {work.id}`."
    return f"{summary}\n\n{table}\n\n{hint}"


def _headline(salvage: Salvage) -> str:
    if not salvage.manifests and not salvage.unreadable:
        return "No saved work."
    resolved = sum(work.resolved for work in salvage.manifests)
    counts = {
        "open": len(salvage.manifests) - resolved,
        "resolved": resolved,
        "unreadable": len(salvage.unreadable),
    }
    return f"Saved work: {', '.join(f'{n} {word}' for word, n in counts.items() if n)}."


def _by_need(salvage: Salvage) -> list[SavedWork]:
    """Open before resolved, and the newest first."""
    return sorted(salvage.manifests, key=lambda work: (work.resolved, -work.saved_at.timestamp()))


def _urgent_first(work: SavedWork) -> list[SavedPath]:
    return sorted(work.paths, key=lambda path: list(_MEANINGS).index(path.state))


def _legend(salvage: Salvage) -> list[State]:
    states = {path.state for work in salvage.manifests for path in work.paths}
    return [state for state in ("dirty", "unproven") if state in states]


def _tally(work: SavedWork) -> str:
    counts = Counter(path.state for path in work.paths)
    states = ", ".join(f"{counts[state]:,} {state}" for state in _MEANINGS if counts[state])
    return (
        f"{counted(len(work.paths), 'path')} ({states})" if states else "no file's content differs"
    )


def _occasion(work: SavedWork) -> str:
    why = _REASONS.get(work.reason, f"({clip(work.reason, 100)})")
    return f"saved {work.saved_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC {why}"


def _note(path: SavedPath) -> str:
    notes: list[str] = [path.change]
    if path.unfit:
        fate = f"moved to {path.moved_to}" if path.moved_to else "not in the snapshot"
        notes = [f"{path.unfit}, {fate}"]
    if path.also_staged:
        notes.append("another version was staged")
    if path.dismissed_by:
        because = f": {path.dismissed_because}" if path.dismissed_because else ""
        notes.append(f"dismissed by {path.dismissed_by}{because}")
    return "; ".join(notes)
