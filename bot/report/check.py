"""The `Gantry` check run."""

from bot.journal.state import RunState, Status
from bot.report.check_report import Annotation, Button, CheckReport, Conclusion
from bot.report.comment import run_report
from bot.report.excerpts import head_of
from bot.report.links import Links
from bot.report.run_words import OUTCOMES, Change, changes, next_steps, plain, question
from bot.report.text import clip, counted, one_line, printable_lines
from bot.report.verdict import verdict

_ANNOTATIONS = 50  # What one request to GitHub takes.
_CONCLUSIONS: dict[Status, Conclusion] = {
    "done": "success",
    "halted": "failure",
    "cancelled": "cancelled",
}


def run_check(state: RunState, links: Links) -> CheckReport:
    """Each button's identifier is the name of the command that it stands for."""
    said = verdict(state, plain)
    conclusion = _CONCLUSIONS.get(state.status)
    # A hunk's line number holds for the final commit only.
    marked = [c for c in changes(state) if c.hunk.outcome != "foreign" and state.status == "done"]
    unmarked = len(marked[_ANNOTATIONS:])
    return CheckReport(
        title=said.headline,
        summary=run_report(state, links),
        text=f"{counted(unmarked, 'annotation')} left out for space." if unmarked else "",
        conclusion="action_required" if said.tone == "question" else conclusion,
        annotations=tuple(_annotation(state, change) for change in marked[:_ANNOTATIONS]),
        buttons=tuple(
            Button(command.capitalize(), effect.capitalize(), command)
            for command, effect in next_steps(state).items()
            if conclusion
        ),
    )


def _annotation(state: RunState, change: Change) -> Annotation:
    hunk = change.hunk
    is_open = hunk.outcome == "unresolved"
    origin = f"From {', '.join(commit[:7] for commit in hunk.commits[:3])}:" if hunk.commits else ""
    parts = (one_line(clip(hunk.reason, 1000)), origin, printable_lines(head_of(hunk.patch)))
    return Annotation(
        path=hunk.path,
        line=hunk.line,
        level="warning" if is_open else "notice",
        title=question(state, change, plain) if is_open else OUTCOMES[hunk.outcome],
        message="\n".join(filter(None, parts)) or OUTCOMES[hunk.outcome],
    )
