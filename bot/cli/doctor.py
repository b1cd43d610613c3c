"""`gantry doctor`."""

import click

from bot.report.text import one_line, printable

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command("doctor")
@click.option("--call-model", is_flag=True, help="Also try the model key, with one short prompt.")
def doctor_command(call_model: bool) -> None:
    """Check git, the sandbox, the agent, the database and the GitHub App."""
    # Imported here, so that its `--help` needn't load the service.
    from bot.cli.doctor_checks import examine

    failed = False
    for check in examine(call_model=call_model):
        verdict = click.style(f"{check.verdict:4}", fg=_COLOURS[check.verdict])
        click.echo(f"{verdict}  {check.subject:11}  {printable(one_line(check.finding))}")
        if check.fix:
            click.echo(f"{'':19}Fix: {printable(check.fix)}")
        failed |= check.verdict == "FAIL"
    click.get_current_context().exit(int(failed))
