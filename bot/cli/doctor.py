"""`gantry doctor`."""

from pathlib import Path

import click

from bot.git.repo import Repo
from bot.report.text import one_line, printable

_WIDEST_LINE = 300
_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.option("--call-model", is_flag=True, help="Also try the model key, with one short prompt.")
@click.option(
    "--repo",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also run this repository's setup and gate, in a fresh checkout in the sandbox.",
)
def doctor_command(call_model: bool, folder: Path | None = None) -> None:
    """Check git, the sandbox, the agent, the database and the GitHub App."""
    # Imported here, so that its `--help` needn't load the service.
    from bot.cli.doctor_checks import examine

    repo = Repo.discover(folder, is_named=True) if folder else None
    failed = False
    for check in examine(call_model=call_model, repo=repo):
        verdict = click.style(f"{check.verdict:4}", fg=_COLOURS[check.verdict])
        click.echo(f"{verdict}  {check.subject:11}  {printable(one_line(check.finding))}")
        if check.fix:
            click.echo(f"{'':19}Fix: {printable(check.fix)}")
        for line in check.log:
            click.secho(f"{'':19}| {printable(line.expandtabs()[:_WIDEST_LINE])}", dim=True)
        failed |= check.verdict == "FAIL"
    click.get_current_context().exit(int(failed))
