"""`gantry audit` on named merges, ranges and whole histories."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import click

from bot.cli.audit.common import (
    AuditOptions,
    named_commit,
    named_commits,
    rules_at,
    show,
    subjects_of,
)
from bot.cli.common import BadInput
from bot.git.branches import all_tips, branch_tips
from bot.git.commits import read_commit
from bot.git.history import merges_in, shallow_ends
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.audit import Described, audit_merges
from bot.proof.model import MergeAudit, Side, Skipped
from bot.proof.pull_request.audit import write_repair
from bot.proof.pull_request.model import SHALLOW_END, JudgedMerge
from bot.proof.pull_request.trailers import Trailers
from bot.report.audit.as_json import merge_json, skipped_json
from bot.report.audit.terminal import Labels, merge_lines, skipped_line, sweep_line
from bot.report.audit.words import names_in_subject
from bot.report.text import printable


@dataclass
class _Selection:
    merges: list[str]
    named: set[str]  # Listed even when clean, and bad input when they can't be judged.
    shallow_ends: list[str]
    is_sweep: bool


@dataclass
class _Totals:
    examined: int = 0
    failing: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def report_merges(
    repo: Repo, revisions: Sequence[str], sweep_all: bool, main: str | None, options: AuditOptions
) -> bool:
    """Print the audits as they come. True if all was checked and nothing stands."""
    if main:
        named_commit(repo, main)
    selection = _select(repo, revisions, sweep_all)
    totals = _Totals(skipped=[Skipped(commit, SHALLOW_END) for commit in selection.shallow_ends])
    judged = _iter_judged(repo, selection, totals, main, options)  # Works as it is printed.
    if options.as_json:
        _print_json(judged, totals)
    else:
        _print_text(repo, judged, totals, selection, main)
    refused = [skipped for skipped in totals.skipped if skipped.commit in selection.named]
    if refused:
        causes = (f"{skipped.commit[:12]}: {printable(skipped.reason)}" for skipped in refused)
        raise BadInput("\n".join(causes))
    return not totals.failing and not totals.skipped


def _select(repo: Repo, revisions: Sequence[str], sweep_all: bool) -> _Selection:
    sweeps = [_range(repo, revision) for revision in revisions if ".." in revision]
    named = named_commits(repo, [revision for revision in revisions if ".." not in revision])
    if sweep_all:
        sweeps, named = [*sweeps, named if revisions else all_tips(repo)], []
    elif not revisions:
        named = [named_commit(repo, "HEAD")]
    swept = [commit for sweep in sweeps for commit in merges_in(repo, sweep)]
    cut = {commit: None for sweep in sweeps for commit in shallow_ends(repo, sweep)}
    return _Selection(list(dict.fromkeys(named + swept)), set(named), list(cut), bool(sweeps))


def _range(repo: Repo, typed: str) -> list[str]:
    start, dots, end = typed.partition("..." if "..." in typed else "..")
    return [dots.join(named_commit(repo, revision or "HEAD") for revision in (start, end))]


def _iter_judged(
    repo: Repo, selection: _Selection, totals: _Totals, main: str | None, options: AuditOptions
) -> Iterator[JudgedMerge]:
    """The merges worth listing, one at a time. `totals` is complete once they run out."""
    rules = rules_at(repo, "HEAD")
    trailers = Trailers(repo, [*all_tips(repo), *selection.merges])
    totals.examined = len(selection.merges)
    json_detail: Described = "all" if selection.named else "with findings"
    audits = audit_merges(
        repo,
        selection.merges,
        rules,
        main=main,
        repair=options.repair,
        describes=json_detail if options.as_json else "none",
        may_fork=True,
        ordinary=True,
    )
    if selection.is_sweep and sys.stderr.isatty():
        audits = _with_progress(audits, selection.merges)
    for audit in audits:
        if isinstance(audit, Skipped):
            totals.examined -= 1
            totals.skipped.append(audit)
        elif audit.proof.findings or audit.commit in selection.named:
            cleared = trailers.clearing(audit) if options.trailers else {}
            judged = JudgedMerge(audit, cleared, "commit" if audit.base else "merge")
            totals.failing += bool(judged.failures)
            if judged.cleared and audit.repair:  # Write it again, without what was accepted.
                narrowed = write_repair(repo, audit.commit, [judged], rules)
                judged = replace(judged, audit=replace(audit, repair=narrowed))
            yield judged


def _with_progress(
    audits: Iterator[MergeAudit | Skipped], merges: Sequence[str]
) -> Iterator[MergeAudit | Skipped]:
    """Keep a count on the last line while waiting, and wipe it before anything is printed."""
    position = {commit: index for index, commit in enumerate(merges, 1)}
    done = 0
    while True:
        click.echo(f"Examined {done:,} of {len(merges):,} merges…", nl=False, err=True)
        try:
            audit = next(audits, None)
        finally:
            click.echo("\r\x1b[K", nl=False, err=True)
        if audit is None:
            return
        done = position[audit.commit]
        yield audit


def _print_json(judged: Iterable[JudgedMerge], totals: _Totals) -> None:
    # The opening waits for the first merge, so that an early error leaves no half document.
    opening = '{"merges": ['
    for one in judged:
        click.echo(f"{opening or ','}\n{json.dumps(merge_json(one))}", nl=False)
        opening = ""
    skipped = json.dumps([skipped_json(one) for one in totals.skipped])
    click.echo(f'{opening}\n], "examined": {totals.examined}, "skipped": {skipped}}}')


def _print_text(
    repo: Repo,
    judged: Iterable[JudgedMerge],
    totals: _Totals,
    selection: _Selection,
    main: str | None,
) -> None:
    tips = branch_tips(repo)
    with ObjectReader(repo) as objects:
        for one in judged:
            show(merge_lines(one, _labels(objects, one.audit, tips, main)))
            if one.audit.proof.findings and len(selection.merges) > 1:
                click.echo()
    if selection.is_sweep:
        summary = sweep_line(totals.examined, totals.failing, len(totals.skipped))
        show([*map(skipped_line, totals.skipped), summary])


def _labels(
    objects: ObjectReader, audit: MergeAudit, tips: Mapping[str, str], main: str | None
) -> Labels:
    if audit.base:
        earlier: dict[Side, str] = {"branch": "the picked commit", "main": main or "the history"}
        return Labels(earlier, subjects_of(objects, audit.proof.findings))
    first, second = read_commit(objects, audit.commit).parents
    target, merged = names_in_subject(audit.subject)
    by_parent = {
        first: target or tips.get(first, "the first parent"),
        second: merged or tips.get(second, "the second parent"),
    }
    names: dict[Side, str] = {
        "branch": by_parent[audit.branch],
        "main": main or by_parent[audit.main],
    }
    return Labels(names, subjects_of(objects, audit.proof.findings))
