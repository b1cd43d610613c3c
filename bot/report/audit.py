"""Audits for a terminal: a one-line verdict over coloured diffs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from click import style

from bot.proof.model import FAILURES, Finding, Skipped, Verdict
from bot.proof.pull_request.model import Clearance, Judged, PullRequestAudit
from bot.report.audit_words import (
    Names,
    examined,
    explanation,
    names_for,
    other_side,
    severity,
    tally,
)
from bot.report.text import counted, printable

_DIFF_LINES = 40
_COMMITS_NAMED = 3
_VERDICT_COLOURS: dict[Verdict, str] = {
    "markers": "red",
    "dropped": "red",
    "contested": "yellow",
    "generated": "blue",
    "foreign": "blue",
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class Labels:
    """What people call the things that a finding refers to."""

    names: Names
    subjects: Mapping[str, str]  # By commit.


def merge_lines(judged: Judged, labels: Labels) -> Iterator[str]:
    audit = judged.audit
    proved = "nothing open" if judged.cleared else "nothing lost"
    yield f"{_verdict(judged.failures, proved)}  {_commit_label(audit.commit, audit.subject)}"
    for finding in sorted(judged.standing, key=severity):
        yield from _finding_lines(finding, labels)
    for finding, clearance in judged.clearances:
        yield _cleared_line(finding, clearance)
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


def _finding_lines(finding: Finding, labels: Labels) -> Iterator[str]:
    names = {side: printable(name) for side, name in labels.names.items()}
    mark = style(finding.verdict, fg=_VERDICT_COLOURS[finding.verdict], bold=True)
    yield ""
    yield f"  {mark}  {style(_place(finding), bold=True)}  {style(finding.key, dim=True)}"
    yield f"  {explanation(finding, names, printable)}"
    yield from _change_lines(finding.commits, finding.patch, labels)
    if finding.side and finding.other_patch:
        yield f"  In the same place, from {names[other_side(finding.side)]}:"
        yield from _change_lines(finding.other_commits, finding.other_patch, labels)


def _cleared_line(finding: Finding, clearance: Clearance) -> str:
    what = f"{clearance.status}  {_place(finding)}  {finding.key}"
    return style(f"  {what}  {_who_and_why(clearance)}".rstrip(), dim=True)


def _who_and_why(clearance: Clearance) -> str:
    return printable(": ".join(filter(None, (clearance.by, clearance.reason))))


def _repair_lines(repair: str, parent: str) -> Iterator[str]:
    yield ""
    yield f"  Repair, on top of {parent} and untested: {style(repair, bold=True)}"
    yield f"  To take it: git cherry-pick {repair[:12]}"


def _place(finding: Finding) -> str:
    return f"{printable(finding.path)}:{finding.line}"


def _change_lines(commits: Sequence[str], patch: str, labels: Labels) -> Iterator[str]:
    for commit in commits[:_COMMITS_NAMED]:
        yield f"    {_commit_label(commit, labels.subjects.get(commit, ''))}"
    if len(commits) > _COMMITS_NAMED:
        yield f"    and {counted(len(commits) - _COMMITS_NAMED, 'more commit')}"
    lines = patch.removesuffix("\n").split("\n") if patch else []
    for line in lines[:_DIFF_LINES]:
        yield f"    {style(printable(line), fg=_DIFF_COLOURS.get(line[:1]))}"
    if len(lines) > _DIFF_LINES:
        more = counted(len(lines) - _DIFF_LINES, "more line")
        yield style(f"    … {more}; --json has them all", dim=True)
