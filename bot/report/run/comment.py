"""A run's report in GitHub's Markdown, for its comment and its check."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from markupsafe import Markup

from bot.journal.state import RunState, Status
from bot.report.check_report import Annotation, Button, CheckReport, Conclusion
from bot.report.finding import OUTCOMES
from bot.report.links import COMMITS_NAMED, Links, link
from bot.report.markdown import Listing, environment, name, share
from bot.report.run import words
from bot.report.run.findings import RunFindingView
from bot.report.run.summary import Tone, summarise
from bot.report.run.words import next_steps, plain
from bot.report.text import clip, counted, one_line, printable_lines, with_names

_LIMIT = 64_000  # Bytes: GitHub's 65,535, less room for the verdict and a marker.
_MARKS: dict[Tone, str] = {
    "working": "⏳",
    "good": "✅",
    "look": "🔎",
    "question": "⚠️",
    "halted": "🛑",
    "stopped": "⏹️",
}

EarlierRun = tuple[RunState, Links]

_ANNOTATIONS = 50  # What one request to GitHub takes.
_CONCLUSIONS: dict[Status, Conclusion] = {
    "done": "success",
    "halted": "failure",
    "cancelled": "cancelled",
}


def run_comment(state: RunState, links: Links, earlier: Sequence[EarlierRun] = ()) -> str:
    said = summarise(state, name)
    heading = f"### {_MARKS[said.tone]} {said.headline}\n\n"
    return heading + run_report(state, links, _LIMIT - len(heading.encode()), earlier)


def run_report(
    state: RunState, links: Links, limit: int = _LIMIT, earlier: Sequence[EarlierRun] = ()
) -> str:
    """Everything below the verdict, in at most `limit` bytes."""
    # A fold that nobody asked for must not hide what an earlier run has called out.
    tones = (summarise(replace(run, outdated_by=None), plain).tone for run, _ in earlier)
    is_doubted = any(tone in ("look", "question") for tone in tones)
    context = _context(state, links) | {
        "earlier": list(map(_earlier_line, earlier)),
        "shows_earlier": state.request.is_unattended and is_doubted,
    }
    listings = _listings(state, context)
    render = partial(environment().get_template("run.md.j2").render, context, listings=listings)
    frame = render(fitted=dict.fromkeys(listings, ""))
    return render(fitted=share(listings, limit - len(frame.encode()))).strip()


def _earlier_line(run: EarlierRun) -> Markup:
    state, links = run
    said, by = summarise(replace(state, outdated_by=None), name), state.request.by
    parts = (
        f"{_MARKS[said.tone]} {link(f'Run {name(state.id)}', links.run_page)}",
        said.headline,
        f"started by {name(by)}" if by else "",
        f"up to {links.commit(state.pushed)}" if state.pushed else "",
    )
    return Markup(" · ".join(filter(None, parts)))


def _context(state: RunState, links: Links) -> dict[str, Any]:
    return {
        "state": state,
        "links": links,
        "words": words,
        "name": name,
        "link": link,
        "with_names": with_names,
        "verdict": summarise(state, name),
        # A chunk's row must fit, so many chunks get shorter summaries.
        "summary_length": min(1000, 20_000 // (len(state.chunks) or 1)),
        "subjects": words.subjects(state),
        "priced": any(words.cost(chunk.usage) for chunk in state.chunks.values()),
    }


def _listings(state: RunState, context: dict[str, Any]) -> dict[str, Listing]:
    macros = environment().get_template("run_items.md.j2").make_module(context)

    def listing(macro: str, noun: str, values: Sequence[object], between: str = "\n") -> Listing:
        items: map[Markup] = map(getattr(macros, macro), values)
        return Listing(noun, len(values), items, between)

    findings = words.listed_findings(state, name)
    questions = [view for view in findings if view.is_open]
    judged = [view for view in findings if view.is_judgement and not view.is_open]
    settled = findings[len(questions) + len(judged) :]
    folded = [one for fold in state.reconciliations for one in fold.folded]
    return {
        "chunks": listing("chunk", "chunk", list(enumerate(state.chunks.values(), 1))),
        "notices": listing("notice", "call-out", state.notices),
        "recoveries": listing("recovery", "interruption", state.recoveries),
        "folds": listing("fold", "merge", state.reconciliations, "\n\n"),
        "questions": listing("question", "question", questions, "\n\n"),
        "judgements": listing("judgement", "judgement", judged),
        "changes": listing("change", "change", settled),
        "unchecked": listing("unchecked", "file", words.unchecked(state)),
        "folded": listing("folded", "commit", folded),
    }


def run_check(state: RunState, links: Links) -> CheckReport:
    """Each button's identifier is the name of the command that it stands for."""
    said = summarise(state, plain)
    conclusion = _conclusion(state, said.tone)
    findings = words.listed_findings(state, plain) if state.status == "done" else []
    marked = [
        view
        for view in findings
        if view.commit == state.pushed and (view.outcome != "foreign" or view.is_removal)
    ]
    unmarked = len(marked[_ANNOTATIONS:])
    return CheckReport(
        title=said.headline,
        summary=run_report(state, links),
        text=f"{counted(unmarked, 'annotation')} left out for space." if unmarked else "",
        conclusion=conclusion,
        annotations=tuple(map(_annotation, marked[:_ANNOTATIONS])),
        buttons=tuple(
            Button(command.capitalize(), effect.capitalize(), command)
            for command, effect in next_steps(state).items()
            if conclusion
        ),
    )


def _conclusion(state: RunState, tone: Tone) -> Conclusion | None:
    """The check stays on the run's last commit, which a later push neither mends nor spoils."""
    audit = state.audit
    if state.status == "done" and audit and audit.head != state.head and not state.unresolved:
        hunks = (hunk for fold in state.reconciliations for hunk in fold.hunks)
        if tone == "question" or any(hunk.clearance for hunk in hunks):
            return "neutral"
    if state.outdated_by and tone == "look":
        return "neutral"
    return "action_required" if tone == "question" else _CONCLUSIONS.get(state.status)


def _annotation(view: RunFindingView) -> Annotation:
    commits = ", ".join(map(words.short, view.change.commits[:COMMITS_NAMED]))
    parts = (
        one_line(clip(view.reason, 1000)),
        f"From {commits}:" if commits else "",
        printable_lines(view.excerpt),
    )
    message = "\n".join(filter(None, parts)) or OUTCOMES.get(view.outcome or "", view.headline)
    return view.annotation("warning" if view.is_open else "notice", message)
