"""Audits for a terminal: a one-line verdict over coloured diffs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from click import style

from bot.proof.model import FAILURES, Finding, Location, Skipped, UncheckedFile, Verdict
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit, key_of_skipped
from bot.report.audit.advice import Commands, Step, steps
from bot.report.audit.mode import BLOCKING
from bot.report.audit.words import (
    all_clear,
    doubts,
    examined,
    listed,
    listed_clearances,
    names_for,
    standing_in,
    tally,
)
from bot.report.diff_excerpt import telling_lines
from bot.report.finding import DIFF_COLOURS, FindingView, Names, SideView
from bot.report.links import COMMITS_NAMED
from bot.report.text import counted, printable

_DIFF_LINES = 40
_UNCHECKED_NAMED = 5
_NOT_CHECKED = style("! not checked", fg="yellow", bold=True)
_VERDICT_COLOURS: dict[Verdict, str] = {
    "markers": "red",
    "dropped": "red",
    "broken": "red",
    "contested": "yellow",
    "generated": "blue",
    "foreign": "blue",
}


@dataclass(frozen=True)
class Labels:
    """What people call the things that a finding refers to."""

    names: Names
    subjects: Mapping[str, str]  # By commit.


def merge_lines(
    judged: JudgedMerge, labels: Labels, commands: Commands | None = None
) -> Iterator[str]:
    audit = judged.audit
    yield from _judged_lines(judged, labels, _commit_label(audit.commit, audit.subject))
    if commands:
        yield from _advice_lines(steps([judged], commands))
    if audit.repair:
        yield from _repair_lines(audit.repair, f"the {judged.kind}")
        yield from _left_broken_lines(judged.broken_after_repair)


def pending_lines(
    judged: JudgedMerge | Skipped,
    labels: Labels,
    commands: Commands,
    operation: str | None,
    has_unstaged: bool,
    in_the_way: Sequence[str] = (),
) -> Iterator[str]:
    """What is not committed yet: the resolution of an `operation`, or else the staged changes.

    `in_the_way` are untracked files that the repair would replace.
    """
    what = f"the {operation} in progress" if operation else "the staged changes"
    if isinstance(judged, Skipped):
        yield f"{_NOT_CHECKED}  {what}  {printable(judged.reason)}"
        return
    audit = judged.audit
    subject = f": {printable(audit.subject)}" if operation and audit.subject else ""
    yield from _judged_lines(judged, labels, what + subject)
    yield from unchecked_lines(audit.proof.unchecked)
    advice = list(steps([judged], commands))
    if has_unstaged and judged.standing:
        advice.insert(0, Step("Some files were read from the working tree; `git add` them first."))
    yield from _advice_lines(advice)
    if audit.repair:
        # A two-way merge changes the index and the files alike, and refuses to overwrite an edit.
        take = f"git read-tree -m -u {audit.commit[:12]} {audit.repair[:12]}"
        yield ""
        yield f"  Repair, on top of what is staged and untested: {style(audit.repair, bold=True)}"
        if in_the_way:  # Git would overwrite an ignored one without a word.
            paths = ", ".join(map(printable, in_the_way))
            yield f"  It would replace untracked files. Move them aside, and audit again: {paths}"
        else:
            yield f"  To take it: git update-index -q --refresh && {take}"
        yield from _left_broken_lines(judged.broken_after_repair)


def pull_request_lines(
    audit: PullRequestAudit,
    labels: Labels,
    repair: str | None,
    commands: Commands | None = None,
    broken_after_repair: Sequence[Finding] = (),
) -> Iterator[str]:
    if audit.skipped and not audit.failures:
        outcome = style("! not proved", fg="yellow", bold=True)
    else:
        outcome = _verdict(standing_in(audit), all_clear(audit))
    yield f"{outcome}  {examined(audit)}"
    for judged in audit.judged:
        if judged.audit.proof.findings:
            yield ""
            yield from merge_lines(judged, replace(labels, names=names_for(judged, labels.names)))
    yield from map(skipped_line, audit.skipped)
    for skipped, clearance in audit.waived:
        yield f"{skipped_line(skipped)}  Accepted by {_who_and_why(clearance)}"
    for trailer in audit.distrusted:
        if trailer.status == "settled":
            yield f"  An agent's word doesn't settle {trailer.key}: {printable(trailer.reason)}"
    yield from unchecked_lines(audit.unchecked)
    if commands:
        unchecked = list(map(key_of_skipped, audit.skipped))
        yield from _advice_lines(steps(audit.judged, commands, unchecked))
    if repair:
        yield from _repair_lines(repair, "the head")
        yield from _left_broken_lines(broken_after_repair)


def skipped_line(skipped: Skipped) -> str:
    return f"{_NOT_CHECKED}  {skipped.commit[:12]}  {printable(skipped.reason)}"


def unchecked_lines(files: Sequence[UncheckedFile]) -> Iterator[str]:
    if files:
        yield style(f"Not checked for broken code: {counted(len(files), 'file')}", fg="yellow")
    for file in files[:_UNCHECKED_NAMED]:
        yield f"  {printable(file.path)}  {printable(file.reason)}"
    if len(files) > _UNCHECKED_NAMED:
        yield style(f"  … {len(files) - _UNCHECKED_NAMED:,} more; --json has them all", dim=True)


def sweep_line(
    merges: int, failing: int, skipped: int, doubted: int = 0, noun: str = "merge", cleared: int = 0
) -> str:
    """`doubted` counts those that fail nothing and need a look."""
    if not merges and not skipped:
        return f"No {noun}s to examine."
    outcomes = [f"{failing:,} with findings"] if failing or skipped else []
    outcomes += [f"take a look at {doubted:,}{' more' if failing else ''}"] if doubted else []
    proved = "nothing open" if cleared else "nothing lost"
    summary = f"{counted(merges, noun)} examined: {', '.join(outcomes) or proved}."
    return style(
        f"{summary} {skipped:,} skipped and not proved." if skipped else summary, bold=True
    )


def head_only_line() -> str:
    return f"{_NOT_CHECKED}  what git has in progress. This is about HEAD alone:"


def merges_only_line(ordinary: int) -> str:
    commits = counted(ordinary, "ordinary commit was", "ordinary commits were")
    return f"Merges only: {commits} not examined. --commits judges those too."


def _judged_lines(judged: JudgedMerge, labels: Labels, title: str) -> Iterator[str]:
    proved = "nothing open" if judged.cleared else "nothing lost"
    if judged.audit.main == judged.audit.commit:  # A root commit.
        proved = "nothing examined"
    yield f"{_verdict(judged.standing, proved)}  {title}"
    names = {side: printable(name) for side, name in labels.names.items()}
    for finding in listed(judged):
        yield from _finding_lines(FindingView.of(finding, names), labels)
    for finding, clearance, count in listed_clearances(judged):
        yield _cleared_line(FindingView.of(finding, names), clearance, count)


def _verdict(standing: Sequence[Finding], otherwise: str) -> str:
    if any(finding.verdict in BLOCKING["default"] for finding in standing):
        return style(f"✗ {tally(standing)}", fg="red", bold=True)
    if any(finding.verdict in FAILURES for finding in standing):
        return style(f"? {tally(standing)}", fg="yellow", bold=True)
    if doubted := doubts(standing):
        return style(f"! take a look: {doubted}", fg="yellow", bold=True)
    if otherwise == "nothing examined":
        return style(f"- {otherwise}", bold=True)
    return style(f"✓ {otherwise}", fg="green", bold=True)


def _commit_label(commit: str, subject: str) -> str:
    return f"{style(commit[:12], fg='yellow')} {printable(subject)}".rstrip()


def _finding_lines(view: FindingView, labels: Labels) -> Iterator[str]:
    assert view.verdict
    mark = style(view.verdict, fg=_VERDICT_COLOURS[view.verdict], bold=True)
    heading = f"  {mark}  {style(_place(view.found_at), bold=True)}  {style(view.key, dim=True)}"
    yield ""
    if view.summary:
        yield f"{heading}  {view.summary}"
        return
    yield heading
    yield f"  {view.explanation(printable)}"
    yield from _change_lines(view.change, view.other, labels)
    if view.other:
        yield f"  In the same place, from {view.other.name}:"
        yield from _change_lines(view.other, view.change, labels)


def _cleared_line(view: FindingView, clearance: Clearance, count: int) -> str:
    which = view.key if count == 1 else f"and {count - 1:,} more in this lock file"
    what = f"{clearance.status}  {_place(view.found_at)}  {which}"
    return style(f"  {what}  {_who_and_why(clearance)}".rstrip(), dim=True)


def _who_and_why(clearance: Clearance) -> str:
    return printable(": ".join(filter(None, (clearance.by, clearance.reason))))


def _repair_lines(repair: str, parent: str) -> Iterator[str]:
    yield ""
    yield f"  Repair, on top of {parent} and untested: {style(repair, bold=True)}"
    yield f"  To take it: git cherry-pick {repair[:12]}"


def _left_broken_lines(findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield style("  The repair leaves code broken, to be mended by hand:", fg="red", bold=True)
    for finding in findings:
        yield f"    {_place(Location(finding.path, finding.line))}  {printable(finding.reason)}"


def _advice_lines(advice: Iterable[Step]) -> list[str]:
    lines = [
        f"  {words} {command and style(command, bold=True)}".rstrip() for words, command in advice
    ]
    return ["", *lines] if lines else []


def _place(location: Location) -> str:
    return f"{printable(location.path)}:{location.line}"


def _change_lines(side: SideView, other: SideView | None, labels: Labels) -> Iterator[str]:
    commits, patch = side.commits, side.patch
    for commit in commits[:COMMITS_NAMED]:
        yield f"    {_commit_label(commit, labels.subjects.get(commit, ''))}"
    if len(commits) > COMMITS_NAMED:
        yield f"    and {counted(len(commits) - COMMITS_NAMED, 'more commit')}"
    for line in telling_lines(patch, other.patch if other else "", _DIFF_LINES) if patch else ():
        if line.startswith("…"):
            yield style(f"    {line}; --json has them all", dim=True)
        else:
            yield f"    {style(printable(line), fg=DIFF_COLOURS.get(line[:1]))}"
