"""The command group. Subcommands load on demand, so `gantry audit` starts without a database."""

import io
import os
import sys
from importlib import import_module

import click

from bot.cli.common import BadInput
from bot.git.repo import GitError

_MODULES = {
    "run": "runs",
    "map": "runs",
    "fold": "runs",
    "resume": "runs",
    "skip": "runs",
    "cancel": "runs",
    "status": "status",
    "log": "status",
    "salvage": "salvage",
    "audit": "audit",
    "init": "init",
    "doctor": "doctor",
    "serve": "serve",
    "web": "serve",
    "worker": "serve",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"bot.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except GitError as error:
            raise BadInput(str(error)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gantry-bot")
def main() -> None:
    """Build a plan in tested commits, and prove that merges lose nothing.

    Exit status: 0 done or nothing lost, 1 halted or findings, 2 bad usage or input.
    """
    if sys.getfilesystemencoding() != "utf-8":  # Git's text is UTF-8, whatever the locale says.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Under PYTHONUNBUFFERED, Python drops the rest of a write that a pipe took only part of.
    if isinstance(raw := sys.stdout.buffer, io.RawIOBase):
        sys.stdout = open(raw.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
