"""`gantry serve`, `web` and `worker`."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from bot.cli.common import BadInput

# The service is imported inside each command, so that its `--help` needn't load it.


@click.command("serve")
def serve_command() -> None:
    """Run the GitHub App on one machine: the receiver and a worker."""
    from bot.service.processes import open_service, run_both

    with _explained():
        run_both(open_service())


@click.command("web")
def web_command() -> None:
    """Run only the receiver and the pages."""
    from bot.service.processes import open_service, run_web

    with _explained():
        run_web(open_service())


@click.command("worker")
def worker_command() -> None:
    """Run only a worker."""
    from bot.service.processes import open_service, run_worker

    with _explained():
        run_worker(open_service())


@contextmanager
def _explained() -> Iterator[None]:
    from bot.agents.operator import OperatorError
    from bot.journal.database import SchemaError
    from bot.settings import SettingsError

    try:
        yield
    except (SettingsError, OperatorError, SchemaError) as error:
        raise BadInput(str(error)) from None
