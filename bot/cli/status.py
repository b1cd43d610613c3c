"""Show a run: where it stands, and how it got there."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.cli.common import BadInput, json_option, open_runs
from bot.git.repo import GitError, Repo

if TYPE_CHECKING:
    from bot.journal.state import RunState
    from bot.journal.store import Journal

_repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The repository whose latest run is meant; the current folder by default.",
)

# Reports are imported inside each command, so that its `--help` needn't load them.


@click.command("status")
@click.argument("run_id", metavar="[RUN]", required=False)
@json_option
@_repo_option
def status_command(run_id: str | None, as_json: bool, repo: Path | None) -> None:
    """Show the latest or the named run."""
    from rich.console import Console

    from bot.report.run.status import status_json, status_text

    journal, state = _find(run_id, repo)
    if as_json:
        click.echo(json.dumps(status_json(state), indent=2))
        return
    console = Console(highlight=False)
    for line in _on_the_server(journal, state):
        console.print(line, markup=False, soft_wrap=True)
    console.print(status_text(state))


@click.command("log")
@click.argument("run_id", metavar="[RUN]", required=False)
@json_option
@_repo_option
def log_command(run_id: str | None, as_json: bool, repo: Path | None) -> None:
    """List a run's events, one to a line."""
    from rich.console import Console

    from bot.report.run.progress import describe

    journal, state = _find(run_id, repo)
    console = Console(highlight=False, soft_wrap=True)
    for entry in journal.entries(state.id)[: state.seq]:
        if as_json:
            place = {"type": entry.event.type, "seq": entry.seq, "at": entry.at.isoformat()}
            click.echo(json.dumps(place | entry.event.model_dump()))
        elif line := describe(state, entry):
            console.print(f"[dim]{entry.at.astimezone():%H:%M:%S}[/]", line)


def _on_the_server(journal: "Journal", state: "RunState") -> Iterator[str]:
    """Outside a clone nothing else says whose run it is, and no journal tells of a dead worker."""
    from bot.cli.journal import LOCAL

    if state.request.subject.startswith(LOCAL):
        return
    from bot.service.fleet import Fleet, has_queue
    from bot.service.ledger.digest import Digest
    from bot.service.ledger.queries import PAUSED
    from bot.settings import Settings

    digest = Digest.of(state)
    if digest.pull_url:
        yield digest.pull_url
    if state.status == "running" and not digest.awaits_checks:
        with journal.engine.connect() as db:
            fleet = Fleet.read(db, Settings.load(), is_served=has_queue(db))
        if state.id in fleet.ownerless.served:
            yield f"{PAUSED}. The next free one goes on from here:"


def _find(run_id: str | None, folder: Path | None) -> "tuple[Journal, RunState]":
    """A run that is named needs no repository."""
    from bot.cli.journal import open_journal, read_run

    if run_id and not folder:
        settings, journal = open_journal()
        return journal, read_run(settings, journal, run_id)
    try:
        repo = Repo.discover(folder or Path(), is_named=bool(folder))
    except GitError as error:
        raise BadInput(f"{error}. Name a run; `gantry runs` lists them.") from None
    runs = open_runs(repo)
    return runs.journal, runs.find(run_id)
