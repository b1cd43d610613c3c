"""`gantry audit`. It loads no database or web stack, and pydantic only to read a config."""

import json
import os
import sys
from typing import get_args

import click

from bot.cli.audit.common import AuditOptions, FailOn, show
from bot.cli.audit.merges import report_merges
from bot.cli.audit.pending import report_pending
from bot.cli.audit.pull_request import report_pull_request
from bot.cli.common import json_option, repo_option
from bot.git.pending import is_unfinished, pending_operation
from bot.git.repo import Repo
from bot.report.audit.as_json import pending_json
from bot.report.audit.terminal import head_only_line


@click.command("audit")
@click.argument("revisions", nargs=-1, metavar="[REV]...")
@repo_option
@json_option
@click.option("--repair", is_flag=True, help="Write a commit that puts the drops back.")
@click.option("--all", "sweep_all", is_flag=True, help="Sweep every branch and tag, or each REV.")
@click.option("--commits", is_flag=True, help="In a sweep, judge ordinary commits too.")
@click.option("--text-only", is_flag=True, help="Leave out the search for broken code.")
@click.option(
    "--staged", is_flag=True, help="For hooks: judge what is about to be committed, quietly."
)
@click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn)),
    help="The mildest verdict that gives status 1; `config` follows proof.mode. "
    "Without it `contested` does, unless a run's agent settled it.",
)
@click.option(
    "--main", metavar="REF", help="The branch on which work lands; tells the sides apart."
)
@click.option("--pr", nargs=2, metavar="BASE HEAD", help="Judge a whole pull request.")
@click.option("--previous", metavar="REV", help="With --pr: the head before a force-push.")
@click.option(
    "--landed",
    multiple=True,
    metavar="REV",
    help="With --pr: the head of a squashed pull request that this one was stacked on.",
)
@click.option(
    "--ignore-trailers", is_flag=True, help="Let no trailer accept a finding; use it for forks."
)
@click.option(
    "--github", is_flag=True, help="With --pr: annotations and a job summary for GitHub Actions."
)
def audit_command(
    revisions: tuple[str, ...],
    repo: Repo,
    as_json: bool,
    repair: bool,
    sweep_all: bool,
    main: str | None,
    pr: tuple[str, str] | None,
    previous: str | None,
    landed: tuple[str, ...],
    ignore_trailers: bool,
    commits: bool = False,
    staged: bool = False,
    fail_on: FailOn | None = None,
    github: bool = False,
    text_only: bool = False,
) -> None:
    """Show what merges and commits lost or broke.

    REV is a merge, an ordinary commit, or a range such as v1.0..main. With none, this judges the
    merge, rebase or cherry-pick in progress, or else HEAD. No branch is moved and no working tree
    is touched.
    """
    options = AuditOptions(
        as_json, repair, not ignore_trailers, fail_on, commits, staged, github, not text_only
    )
    if staged and (revisions or sweep_all or pr):
        raise click.UsageError("--staged takes no REV, --all or --pr")
    if github and (as_json or not pr):
        raise click.UsageError("--github needs --pr, and takes no --json")
    if pr is not None:
        if revisions or sweep_all or main:
            raise click.UsageError("--pr takes BASE and HEAD, and no REV, --all or --main")
        passed = report_pull_request(repo, *pr, previous, landed, options)
    elif previous or landed:
        raise click.UsageError("--previous and --landed need --pr")
    elif revisions or sweep_all:
        passed = report_merges(repo, revisions, sweep_all, main, options)
    else:
        passed = _report_what_is_at_hand(repo, main, options)
    sys.exit(0 if passed else 1)


def _report_what_is_at_hand(repo: Repo, main: str | None, options: AuditOptions) -> bool:
    operation = pending_operation(repo, os.environ)
    passed = report_pending(repo, operation, main, options) if operation or options.staged else None
    if passed is not None:
        return passed
    if not options.staged:
        if not options.as_json and (operation or is_unfinished(repo)):
            show([head_only_line()])
        return report_merges(repo, (), False, main, options)
    if options.as_json:
        click.echo(json.dumps(pending_json(None, None, ())))
    return True
