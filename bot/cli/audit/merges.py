"""`gantry audit` on named commits, ranges and whole histories."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import click

from bot.cli.audit.common import (
    AuditOptions,
    Policy,
    audit_again,
    named_commit,
    named_commits,
    policy_at,
    repair_author,
    show,
    subjects_of,
    with_repair,
)
from bot.cli.common import BadInput
from bot.git.branches import all_tips, branch_tips
from bot.git.commits import read_commit
from bot.git.history import parent_counts, shallow_ends
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.audit import Described, audit_merges
from bot.proof.merge_subjects import names_in_subject
from bot.proof.model import MergeAudit, Side, Skipped, UncheckedFile
from bot.proof.pull_request.audit import write_repair
from bot.proof.pull_request.model import SHALLOW_END, JudgedMerge
from bot.proof.pull_request.needed_lines import clear_needed_in_commit
from bot.proof.pull_request.trailers import Trailers
from bot.report.audit.as_json import all_unchecked, merge_json, skipped_json
from bot.report.audit.mode import fails
from bot.report.audit.terminal import (
    Labels,
    merge_lines,
    merges_only_line,
    skipped_line,
    sweep_line,
    unchecked_lines,
)
from bot.report.audit.words import doubts, names_for
from bot.report.text import printable


@dataclass
class _Selection:
    commits: list[str]
    named: set[str]  # Listed even when clean, and bad input when they can't be judged.
    shallow_ends: list[str]
    sweeps: list[list[str]]  # The revisions of each.
    noun: str
    passed_over: int  # The ordinary commits of a sweep that takes only merges.


@dataclass
class _Totals:
    examined: int = 0
    failing: int = 0
    doubted: int = 0
    cleared: int = 0
    is_blocked: bool = False
    skipped: list[Skipped] = field(default_factory=list)
    unchecked: dict[str, UncheckedFile] = field(default_factory=dict)  # By path.


def report_merges(
    repo: Repo, revisions: Sequence[str], sweep_all: bool, main: str | None, options: AuditOptions
) -> bool:
    """Print the audits as they come. True if they pass."""
    if main:
        named_commit(repo, main)
    selection = _select(repo, revisions, sweep_all, options.commits)
    policy = policy_at(repo, "HEAD", options)
    totals = _Totals(skipped=[Skipped(commit, SHALLOW_END) for commit in selection.shallow_ends])
    judged = _iter_judged(repo, selection, totals, main, options, policy)  # Lazy.
    if options.as_json:
        _print_json(judged, totals)
    else:
        _print_text(repo, judged, totals, selection, main, options)
    refused = [skipped for skipped in totals.skipped if skipped.commit in selection.named]
    if refused:
        causes = (f"{skipped.commit[:12]}: {printable(skipped.reason)}" for skipped in refused)
        raise BadInput("\n".join(causes))
    return not totals.is_blocked and not fails(policy.mode, (), totals.skipped)


def _select(repo: Repo, revisions: Sequence[str], sweep_all: bool, ordinary: bool) -> _Selection:
    sweeps = [_range(repo, revision) for revision in revisions if ".." in revision]
    named = named_commits(repo, [revision for revision in revisions if ".." not in revision])
    if sweep_all:
        sweeps, named = [*sweeps, named if revisions else all_tips(repo)], []
    elif not revisions:
        named = [named_commit(repo, "HEAD")]
    swept = {commit: n for sweep in sweeps for commit, n in parent_counts(repo, sweep).items()}
    taken = [commit for commit, parents in swept.items() if ordinary or parents > 1]
    commits = list(dict.fromkeys(named + taken))
    cut = {commit: None for sweep in sweeps for commit in shallow_ends(repo, sweep)}
    noun = "commit" if ordinary or named else "merge"
    return _Selection(commits, set(named), list(cut), sweeps, noun, len(swept.keys() - commits))


def _range(repo: Repo, typed: str) -> list[str]:
    start, dots, end = typed.partition("..." if "..." in typed else "..")
    return [dots.join(named_commit(repo, revision or "HEAD") for revision in (start, end))]


def _iter_judged(
    repo: Repo,
    selection: _Selection,
    totals: _Totals,
    main: str | None,
    options: AuditOptions,
    policy: Policy,
) -> Iterator[JudgedMerge]:
    """The commits worth listing, one at a time. `totals` is complete once they run out."""
    rules = policy.rules
    trailers = Trailers(repo, [*all_tips(repo), *selection.commits], policy.trusts)
    totals.examined = len(selection.commits)
    json_detail: Described = "all" if selection.named else "with findings"
    audits = audit_merges(
        repo,
        selection.commits,
        rules,
        main=main,
        repair=options.repair,
        describes=json_detail if options.as_json else "none",
        may_fork=True,
        ordinary=options.commits or bool(selection.named),
        broken=options.broken,
    )
    if selection.sweeps and sys.stderr.isatty():
        audits = _with_progress(audits, selection)
    for audit in audits:
        if isinstance(audit, Skipped):
            totals.examined -= 1
            totals.skipped.append(audit)
            continue
        totals.unchecked |= {file.path: file for file in audit.proof.unchecked}
        if audit.proof.findings or audit.commit in selection.named:
            cleared = trailers.clearing(audit) if options.trailers else {}
            judged = JudgedMerge(audit, cleared, "commit" if audit.base else "merge")
            # Clear undone deletions whose lines the code needs, which only a parser can tell.
            if options.broken and audit.commit in selection.named:
                judged = clear_needed_in_commit(repo, judged, rules)
            totals.failing += bool(judged.failures)
            totals.cleared += bool(judged.cleared)
            totals.doubted += bool(not judged.failures and doubts(judged.standing))
            totals.is_blocked |= fails(policy.mode, judged.failures)
            repair = audit.repair
            # Write it again, signed or without what was accepted.
            if repair and ((author := repair_author(repo)).signer or judged.cleared):
                repair = write_repair(repo, audit.commit, [judged], rules, author)
            yield with_repair(repo, judged, repair, rules, options)


def _with_progress(
    audits: Iterator[MergeAudit | Skipped], selection: _Selection
) -> Iterator[MergeAudit | Skipped]:
    """Keep a count on the last line while waiting, and wipe it before anything is printed."""
    position = {commit: index for index, commit in enumerate(selection.commits, 1)}
    done = 0
    while True:
        click.echo(f"Examined {done:,} of {len(position):,} {selection.noun}s…", nl=False, err=True)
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
    rest = {"examined": totals.examined, "skipped": list(map(skipped_json, totals.skipped))}
    closing = json.dumps(rest | all_unchecked(totals.unchecked.values())).removeprefix("{")
    click.echo(f"{opening}\n], {closing}")


def _print_text(
    repo: Repo,
    judged: Iterable[JudgedMerge],
    totals: _Totals,
    selection: _Selection,
    main: str | None,
    options: AuditOptions,
) -> None:
    tips = branch_tips(repo)
    sides = ["--main", named_commit(repo, main)[:12]] if main else []
    with ObjectReader(repo) as objects:
        for one in judged:
            commands = audit_again([*sides, one.audit.commit[:12]], options)
            show(merge_lines(one, _labels(objects, one, tips, main), commands))
            if one.audit.proof.findings and len(selection.commits) > 1:
                click.echo()
    if totals.unchecked:
        show(unchecked_lines(list(totals.unchecked.values())))
    if selection.sweeps:
        lines = list(map(skipped_line, totals.skipped))
        if selection.passed_over:
            lines.append(merges_only_line(selection.passed_over))
        counts = (totals.examined, totals.failing, len(totals.skipped), totals.doubted)
        show([*lines, sweep_line(*counts, selection.noun, totals.cleared)])


def _labels(
    objects: ObjectReader, judged: JudgedMerge, tips: Mapping[str, str], main: str | None
) -> Labels:
    audit = judged.audit
    if judged.kind == "commit":
        return Labels(names_for(judged, {}), subjects_of(objects, audit.proof.findings))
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
