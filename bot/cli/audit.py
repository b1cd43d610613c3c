"""`gantry audit`. It loads no database or web stack, and pydantic only to read a config."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import click

from bot.cli.common import BadInput, json_option, repo_option
from bot.git.commits import read_file, resolve
from bot.git.lineage import all_tips, branch_tips, look_up, merges_in, shallow_ends
from bot.git.repo import GitError, Repo
from bot.proof.audit import audit_merges
from bot.proof.model import MergeAudit, Rules, Side, Skipped
from bot.proof.pull_request.model import Judged
from bot.proof.pull_request.repair import write_repair
from bot.proof.pull_request.trailers import Trailers
from bot.report.audit import Labels, merge_lines, skipped_line, sweep_line
from bot.report.audit_json import merge_json, skipped_json
from bot.report.audit_words import names_in_subject
from bot.report.text import printable

_CONFIG_PATH = ".github/gantry.yml"  # Importing bot.config for this would load pydantic.
_CUT = "The clone is shallow and ends here; `git fetch --unshallow` gets the history before it."


@click.command("audit")
@click.argument("revisions", nargs=-1, metavar="[REV]...")
@repo_option
@json_option
@click.option("--repair", is_flag=True, help="Write a commit that puts the drops back.")
@click.option("--all", "sweep_all", is_flag=True, help="Sweep every branch and tag, or each REV.")
@click.option("--main", metavar="REF", help="Tell a merge's sides apart by ancestry of REF.")
def audit_command(
    revisions: tuple[str, ...],
    repo: Repo,
    as_json: bool,
    repair: bool,
    sweep_all: bool,
    main: str | None,
) -> None:
    """Show what merges lost.

    REV is a merge (HEAD by default) or a range such as v1.0..main. No branch is moved and no
    working tree is touched.
    """
    if main:
        _commit(repo, main)
    selection = _select(repo, revisions, sweep_all)
    totals = _Totals(skipped=[Skipped(commit, _CUT) for commit in selection.cut])
    judged = _judge(repo, selection, totals, main, repair)
    if as_json:
        _print_json(judged, totals)
    else:
        _print_text(repo, judged, totals, selection, main)
    refused = [skipped for skipped in totals.skipped if skipped.commit in selection.named]
    if refused:
        causes = (f"{skipped.commit[:12]}: {printable(skipped.reason)}" for skipped in refused)
        raise BadInput("\n".join(causes))
    sys.exit(1 if totals.failing or totals.skipped else 0)


@dataclass
class _Selection:
    merges: list[str]
    named: set[str]  # Listed even when clean, and bad input when they can't be judged.
    cut: list[str]
    is_sweep: bool


@dataclass
class _Totals:
    examined: int = 0
    failing: int = 0
    skipped: list[Skipped] = field(default_factory=list)


def _commit(repo: Repo, revision: str) -> str:
    commit = resolve(repo, revision)
    if commit is None:
        raise BadInput(f"{printable(revision)} names no commit in this repository")
    return commit


def _select(repo: Repo, revisions: Sequence[str], sweep_all: bool) -> _Selection:
    sweeps = [[revision] for revision in revisions if ".." in revision]
    named = [_commit(repo, revision) for revision in revisions if ".." not in revision]
    if sweep_all:
        sweeps, named = [*sweeps, named if revisions else all_tips(repo)], []
    elif not revisions:
        named = [_commit(repo, "HEAD")]
    try:
        swept = [commit for sweep in sweeps for commit in merges_in(repo, sweep)]
    except GitError as error:
        raise BadInput(f"that range is not in this repository ({printable(str(error))})") from None
    cut = {commit: None for sweep in sweeps for commit in shallow_ends(repo, sweep)}
    return _Selection(list(dict.fromkeys(named + swept)), set(named), list(cut), bool(sweeps))


def _rules(repo: Repo, revision: str) -> Rules:
    content = read_file(repo, revision, _CONFIG_PATH)
    if content is None:
        return Rules()
    from bot.config import ConfigError, parse_config

    try:
        section = parse_config(content).proof
    except ConfigError as error:
        raise BadInput(str(error)) from error
    return Rules(generated=section.generated, ignore=section.ignore)


def _judge(
    repo: Repo, selection: _Selection, totals: _Totals, main: str | None, repair: bool
) -> Iterator[Judged]:
    """The merges worth listing, one at a time. `totals` is complete once they run out."""
    rules = _rules(repo, "HEAD")
    trailers = Trailers(repo, [*all_tips(repo), *selection.merges])
    totals.examined = len(selection.merges)
    audits = audit_merges(
        repo, selection.merges, rules, main=main, repair=repair, findings_only=not selection.named
    )
    if selection.is_sweep and sys.stderr.isatty():
        audits = _with_progress(audits, selection.merges)
    for audit in audits:
        if isinstance(audit, Skipped):
            totals.examined -= 1
            totals.skipped.append(audit)
        elif audit.proof.findings or audit.commit in selection.named:
            judged = Judged(audit, trailers.clearing(audit))
            totals.failing += bool(judged.failures)
            if judged.cleared and audit.repair:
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


def _print_json(judged: Iterable[Judged], totals: _Totals) -> None:
    # The opening waits for the first merge, so that an early error leaves no half document.
    opening = '{"merges": ['
    for one in judged:
        click.echo(f"{opening or ','}\n{json.dumps(merge_json(one))}", nl=False)
        opening = ""
    skipped = json.dumps([skipped_json(one) for one in totals.skipped])
    click.echo(f'{opening}\n], "examined": {totals.examined}, "skipped": {skipped}}}')


def _print_text(
    repo: Repo, judged: Iterable[Judged], totals: _Totals, selection: _Selection, main: str | None
) -> None:
    tips = branch_tips(repo)
    for one in judged:
        _show(merge_lines(one, _labels(repo, one.audit, tips, main)))
        if one.audit.proof.findings and len(selection.merges) > 1:
            click.echo()
    if selection.is_sweep:
        summary = sweep_line(totals.examined, totals.failing, len(totals.skipped))
        _show([*map(skipped_line, totals.skipped), summary])


def _labels(repo: Repo, audit: MergeAudit, tips: Mapping[str, str], main: str | None) -> Labels:
    cited = {
        commit
        for finding in audit.proof.findings
        for commit in (*finding.commits, *finding.other_commits)
    }
    entries = look_up(repo, {audit.commit, *cited})
    first, second = entries[audit.commit].parents
    target, merged = names_in_subject(audit.subject)
    by_parent = {
        first: target or tips.get(first, "the first parent"),
        second: merged or tips.get(second, "the second parent"),
    }
    names: dict[Side, str] = {
        "branch": by_parent[audit.branch],
        "main": main or by_parent[audit.main],
    }
    return Labels(names, {commit: entry.subject for commit, entry in entries.items()})


def _show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)
