"""What the subcommands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.git.repo import Repo

if TYPE_CHECKING:
    from bot.cli.local import LocalRuns


class BadInput(click.ClickException):
    exit_code = 2


def _find_repo(context: click.Context, _option: click.Parameter, folder: Path) -> Repo:
    is_named = context.get_parameter_source("repo") is not click.core.ParameterSource.DEFAULT
    return Repo.discover(folder, is_named=is_named)


repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    callback=_find_repo,
    help="The repository; the current folder by default.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def open_runs(repo: Repo) -> "LocalRuns":
    from bot.cli.local import LocalRuns  # Late, so that `--help` loads no database.

    return LocalRuns.open(repo)
