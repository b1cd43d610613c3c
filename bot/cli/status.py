"""Show a run: where it stands, and how it got there."""

import json

import click

from bot.cli.common import json_option, open_runs, repo_option
from bot.git.repo import Repo

# Reports are imported inside each command, so that its `--help` needn't load them.


@click.command("status")
@click.argument("run_id", metavar="[RUN]", required=False)
@json_option
@repo_option
def status_command(run_id: str | None, as_json: bool, repo: Repo) -> None:
    """Show the latest or the named run."""
    from rich.console import Console

    from bot.report.run.status import status_json, status_text

    state = open_runs(repo).find(run_id)
    if as_json:
        click.echo(json.dumps(status_json(state), indent=2))
    else:
        Console(highlight=False).print(status_text(state))


@click.command("log")
@click.argument("run_id", metavar="[RUN]", required=False)
@json_option
@repo_option
def log_command(run_id: str | None, as_json: bool, repo: Repo) -> None:
    """List a run's events, one to a line."""
    from rich.console import Console

    from bot.report.run.progress import describe

    runs = open_runs(repo)
    state = runs.find(run_id)
    console = Console(highlight=False, soft_wrap=True)
    for entry in runs.journal.entries(state.id)[: state.seq]:
        if as_json:
            place = {"type": entry.event.type, "seq": entry.seq, "at": entry.at.isoformat()}
            click.echo(json.dumps(place | entry.event.model_dump()))
        elif line := describe(state, entry):
            console.print(f"[dim]{entry.at.astimezone():%H:%M:%S}[/]", line)
