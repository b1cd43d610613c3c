"""Audits for a terminal: a one-line verdict over coloured diffs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from click import style

from bot.proof.model import FAILURES, Finding, Location, Skipped, Verdict
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit
from bot.report.audit.words import examined, names_for, tally
from bot.report.finding import DIFF_COLOURS, FindingView, Names, SideView
from bot.report.links import COMMITS_NAMED
from bot.report.text import counted, printable

_DIFF_LINES = 40
_VERDICT_COLOURS: dict[Verdict, str] = {
    "markers": "red",
    "dropped": "red",
    "contested": "yellow",
    "generated": "blue",
    "foreign": "blue",
}


@dataclass(frozen=True)
class Labels:
    """What people call the things that a finding refers to."""

    names: Names
    subjects: Mapping[str, str]  # By commit.


def merge_lines(judged: JudgedMerge, labels: Labels) -> Iterator[str]:
    audit = judged.audit
    proved = "nothing open" if judged.cleared else "nothing lost"
    yield f"{_verdict(judged.failures, proved)}  {_commit_label(audit.commit, audit.subject)}"
    names = {side: printable(name) for side, name in labels.names.items()}
    views = (FindingView.of(finding, names) for finding in judged.standing)
    for view in sorted(views, key=attrgetter("severity")):
        yield from _finding_lines(view, labels)
    for finding, clearance in judged.clearances:
        yield _cleared_line(FindingView.of(finding, names), clearance)
    if audit.repair:
        yield from _repair_lines(audit.repair, "the merge")


def pull_request_lines(
    audit: PullRequestAudit, labels: Labels, repair: str | None
) -> Iterator[str]:
    if audit.skipped and not audit.failures:
        outcome = style("! not proved", fg="yellow", bold=True)
    else:
        cleared = audit.waived or any(judged.cleared for judged in audit.judged)
        outcome = _verdict(audit.failures, "nothing open" if cleared else "nothing lost")
    yield f"{outcome}  {examined(audit)}"
    for judged in audit.judged:
        if judged.audit.proof.findings:
            yield ""
            yield from merge_lines(judged, replace(labels, names=names_for(judged, labels.names)))
    yield from map(skipped_line, audit.skipped)
    for skipped, clearance in audit.waived:
        yield f"{skipped_line(skipped)}  Accepted by {_who_and_why(clearance)}"
    if repair:
        yield from _repair_lines(repair, "the head")


def skipped_line(skipped: Skipped) -> str:
    mark = style("! not checked", fg="yellow", bold=True)
    return f"{mark}  {skipped.commit[:12]}  {printable(skipped.reason)}"


def sweep_line(merges: int, failing: int, skipped: int) -> str:
    if not merges and not skipped:
        return "No merges to examine."
    outcome = f"{failing:,} with findings" if failing else "nothing lost"
    if not skipped:
        return style(f"{counted(merges, 'merge')} examined: {outcome}.", bold=True)
    summary = f"{counted(merges, 'merge')} examined: {failing:,} with findings."
    return style(f"{summary} {skipped:,} skipped and not proved.", bold=True)


def _verdict(standing: Sequence[Finding], otherwise: str) -> str:
    if any(finding.verdict in ("dropped", "markers") for finding in standing):
        return style(f"✗ {tally(standing)}", fg="red", bold=True)
    if any(finding.verdict in FAILURES for finding in standing):
        return style(f"? {tally(standing)}", fg="yellow", bold=True)
    return style(f"✓ {otherwise}", fg="green", bold=True)


def _commit_label(commit: str, subject: str) -> str:
    return f"{style(commit[:12], fg='yellow')} {printable(subject)}".rstrip()


def _finding_lines(view: FindingView, labels: Labels) -> Iterator[str]:
    assert view.verdict
    mark = style(view.verdict, fg=_VERDICT_COLOURS[view.verdict], bold=True)
    yield ""
    yield f"  {mark}  {style(_place(view.found_at), bold=True)}  {style(view.key, dim=True)}"
    yield f"  {view.explanation(printable)}"
    yield from _change_lines(view.change, labels)
    if view.other:
        yield f"  In the same place, from {view.other.name}:"
        yield from _change_lines(view.other, labels)


def _cleared_line(view: FindingView, clearance: Clearance) -> str:
    what = f"{clearance.status}  {_place(view.found_at)}  {view.key}"
    return style(f"  {what}  {_who_and_why(clearance)}".rstrip(), dim=True)


def _who_and_why(clearance: Clearance) -> str:
    return printable(": ".join(filter(None, (clearance.by, clearance.reason))))


def _repair_lines(repair: str, parent: str) -> Iterator[str]:
    yield ""
    yield f"  Repair, on top of {parent} and untested: {style(repair, bold=True)}"
    yield f"  To take it: git cherry-pick {repair[:12]}"


def _place(location: Location) -> str:
    return f"{printable(location.path)}:{location.line}"


def _change_lines(side: SideView, labels: Labels) -> Iterator[str]:
    commits, patch = side.commits, side.patch
    for commit in commits[:COMMITS_NAMED]:
        yield f"    {_commit_label(commit, labels.subjects.get(commit, ''))}"
    if len(commits) > COMMITS_NAMED:
        yield f"    and {counted(len(commits) - COMMITS_NAMED, 'more commit')}"
    lines = patch.removesuffix("\n").split("\n") if patch else []
    for line in lines[:_DIFF_LINES]:
        yield f"    {style(printable(line), fg=DIFF_COLOURS.get(line[:1]))}"
    if len(lines) > _DIFF_LINES:
        more = counted(len(lines) - _DIFF_LINES, "more line")
        yield style(f"    … {more}; --json has them all", dim=True)
