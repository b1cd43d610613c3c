"""`gantry audit`. It loads no database or web stack, and pydantic only to read a config."""

import sys

import click

from bot.cli.audit.common import AuditOptions
from bot.cli.audit.merges import report_merges
from bot.cli.audit.pull_request import report_pull_request
from bot.cli.common import json_option, repo_option
from bot.git.repo import Repo


@click.command("audit")
@click.argument("revisions", nargs=-1, metavar="[REV]...")
@repo_option
@json_option
@click.option("--repair", is_flag=True, help="Write a commit that puts the drops back.")
@click.option("--all", "sweep_all", is_flag=True, help="Sweep every branch and tag, or each REV.")
@click.option("--main", metavar="REF", help="Tell a merge's sides apart by ancestry of REF.")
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
) -> None:
    """Show what merges lost.

    REV is a merge (HEAD by default) or a range such as v1.0..main. No branch is moved and no
    working tree is touched.
    """
    options = AuditOptions(as_json, repair, not ignore_trailers)
    if pr is None:
        if previous or landed:
            raise click.UsageError("--previous and --landed need --pr")
        proved = report_merges(repo, revisions, sweep_all, main, options)
    elif revisions or sweep_all or main:
        raise click.UsageError("--pr takes BASE and HEAD, and no REV, --all or --main")
    else:
        proved = report_pull_request(repo, *pr, previous, landed, options)
    sys.exit(0 if proved else 1)
