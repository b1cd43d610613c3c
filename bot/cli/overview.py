"""The operator's view of all repositories: `gantry runs`, and the link to the console."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from bot.cli.common import BadInput, json_option
from bot.git.repo import GitError, Repo

# The database is imported inside each command, so that its `--help` needn't load it.

_SHOWN = 30
# Each view, with the options that narrow it.
_VIEWS = {
    "all": {"repository", "since", "until", "limit", "state"},
    "halts": {"repository", "since", "until", "limit", "reason"},
    "costs": {"repository", "since", "until", "limit"},
    "losses": {"repository", "since", "until", "limit", "outcome"},
    "queue": set(),
}


@click.command("runs")
@click.argument("view", type=click.Choice(list(_VIEWS)), default="all")
@click.option("--repository", metavar="NAME", help="OWNER/NAME, or a local repository's path.")
@click.option("--state", help="Only runs in this state, such as halted.")
@click.option("--reason", help="Only halts with this reason, such as budget.")
@click.option("--outcome", help="Only losses with this outcome, such as restored.")
@click.option("--since", metavar="DAY", help="From this day on, as 2026-03-31, in UTC.")
@click.option("--until", metavar="DAY", help="Up to and including this day.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help=f"At most so many: {_SHOWN}, or all as JSON."
)
@json_option
def runs_command(view: str, as_json: bool, **given: Any) -> None:
    """List the runs of all repositories, or their halts, costs or losses.

    `halts` are the runs that wait for a person, and `queue` shows the jobs and the workers. It
    works in any folder, on the database that the settings name.
    """
    from rich.console import Console

    from bot.cli.journal import open_journal
    from bot.cli.listings import LISTINGS, Source
    from bot.service.fleet import Fleet, has_queue
    from bot.service.ledger.queries import Filter, spelling_of
    from bot.service.ledger.tally import catch_up

    given = {name: value for name, value in given.items() if value is not None}
    if unused := given.keys() - _VIEWS[view]:
        raise BadInput(f"--{min(unused)} doesn't apply to `gantry runs {view}`.")
    limit = given.pop("limit", 10**9 if as_json else _SHOWN)
    if name := given.get("repository"):
        given["repository"] = _as_stored(name)
    try:
        wanted = Filter.parse(given)
    except ValueError as error:
        raise BadInput(f"--{error}") from None
    settings, journal = open_journal()
    console = Console(highlight=False)
    with Console(stderr=True).status("Counting"):
        catch_up(journal)
    with journal.engine.connect() as db:
        if wanted.repository:
            wanted = replace(wanted, repository=spelling_of(db, wanted.repository))
        fleet = Fleet.read(db, settings, is_served=has_queue(db))
        listing = LISTINGS[view](Source(db, fleet, wanted, limit))
    if as_json:
        click.echo(json.dumps(listing.json, indent=2))
    else:
        console.print(listing.text())


def _as_stored(repository: str) -> str:
    """A local repository is known by its whole path."""
    if repository.startswith((".", "/")) and Path(repository).is_dir():
        with suppress(GitError):
            return str(Repo.discover(Path(repository), is_named=True).location)
    return repository


@click.command("console")
@click.option("--sign-out", is_flag=True, help="Instead, end every session and unused link.")
def console_command(sign_out: bool) -> None:
    """Print a one-time link that signs you in to the console."""
    from bot.cli.journal import open_journal
    from bot.service import sign_in
    from bot.service.credentials import load_credentials
    from bot.service.fleet import has_queue
    from bot.settings import SettingsError

    settings, journal = open_journal()
    with journal.engine.connect() as db:
        if not has_queue(db):
            raise BadInput(
                f"No service has used {journal.engine.url}. Start `gantry serve`, or run this as "
                "its user and with its settings."
            )
    if sign_out:
        sign_in.close_all(journal.engine)
        click.echo("Everyone is signed out.")
        return
    try:
        stored = load_credentials(settings)
    except SettingsError as error:
        raise BadInput(str(error)) from None
    address = settings.public_url or (stored and stored.public_url) or settings.local_url
    click.echo(f"{address}/console/sign-in?key={sign_in.make_link_key(journal.engine)}")
    click.echo(f"It works once, within {sign_in.LINK_SECONDS // 60} minutes.", err=True)
