"""A run's report in GitHub's Markdown, for its comment and its check."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from markupsafe import Markup

from bot.journal.state import RunState
from bot.report import run_words
from bot.report.links import Links, link
from bot.report.markdown import Listing, environment, name, share
from bot.report.verdict import Tone, verdict

_LIMIT = 64_000  # Bytes: GitHub's 65,535, less room for the verdict and a marker.
_MARKS: dict[Tone, str] = {
    "working": "⏳",
    "good": "✅",
    "look": "🔎",
    "question": "⚠️",
    "halted": "🛑",
    "stopped": "⏹️",
}


def run_comment(state: RunState, links: Links) -> str:
    said = verdict(state, name)
    heading = f"### {_MARKS[said.tone]} {said.headline}\n\n"
    return heading + run_report(state, links, _LIMIT - len(heading.encode()))


def run_report(state: RunState, links: Links, limit: int = _LIMIT) -> str:
    """Everything below the verdict, in at most `limit` bytes."""
    context = _context(state, links)
    listings = _listings(state, context)
    render = partial(environment().get_template("run.md.j2").render, context, listings=listings)
    frame = render(fitted=dict.fromkeys(listings, ""))
    return render(fitted=share(listings, limit - len(frame.encode()))).strip()


def _context(state: RunState, links: Links) -> dict[str, Any]:
    return {
        "state": state,
        "links": links,
        "words": run_words,
        "name": name,
        "link": link,
        "verdict": verdict(state, name),
        "subjects": run_words.subjects(state),
        "priced": any(run_words.cost(chunk.usage) for chunk in state.chunks.values()),
    }


def _listings(state: RunState, context: dict[str, Any]) -> dict[str, Listing]:
    macros = environment().get_template("run_items.md.j2").make_module(context)

    def listing(macro: str, noun: str, values: Sequence[object], between: str = "\n") -> Listing:
        items: map[Markup] = map(getattr(macros, macro), values)
        return Listing(noun, len(values), items, between)

    changes = run_words.changes(state)
    questions = [change for change in changes if change.hunk.outcome == "unresolved"]
    judged = [change for change in changes if change.is_judgement]
    settled = changes[len(questions) + len(judged) :]
    folded = [one for fold in state.reconciliations for one in fold.folded]
    return {
        "chunks": listing("chunk", "chunk", list(enumerate(state.chunks.values(), 1))),
        "notices": listing("notice", "call-out", state.notices),
        "recoveries": listing("recovery", "interruption", state.recoveries),
        "folds": listing("fold", "merge", state.reconciliations, "\n\n"),
        "questions": listing("question", "question", questions, "\n\n"),
        "judgements": listing("judgement", "judgement", judged),
        "changes": listing("change", "change", settled),
        "folded": listing("folded", "commit", folded),
    }
