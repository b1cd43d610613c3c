"""The command group. Subcommands load on demand, so `gantry audit` starts without a database."""

import io
import os
import sys
from importlib import import_module

import click

from bot.cli.common import BadInput
from bot.cli.full_disk import explaining_a_full_disk
from bot.git.repo import GitError

# For each command NAME, the module in `bot.cli` that defines `NAME_command`, and its line in
# `gantry --help`, which so needs to load none of them.
_COMMANDS = {
    "run": ("runs", "Build PLAN chunk by chunk, then fold the base branch in."),
    "plan": ("plan", "Show how a plan is read, and build nothing."),
    "map": ("runs", "Apply INSTRUCTION to each file that GLOB matches, in one commit."),
    "fold": ("runs", "Merge the base into a branch, prove the merge and repair it."),
    "fix": ("runs", "Have an agent make a red branch pass its gate, then fold the base in."),
    "resume": ("runs", "Continue the latest or the named run."),
    "skip": ("runs", "Pass over the chunk at which a run stopped, and continue."),
    "cancel": ("runs", "Stop a run and save its unfinished work."),
    "runs": ("overview", "List the runs of all repositories, or their halts, costs or losses."),
    "status": ("status", "Show the latest or the named run."),
    "log": ("status", "List a run's events, one to a line."),
    "salvage": ("salvage", "Show saved work and what became of it; save, restore or dismiss it."),
    "audit": ("audit.command", "Show what merges and commits lost or broke."),
    "init": ("init", "Write a commented .github/gantry.yml to start from."),
    "doctor": ("doctor", "Check git, the sandbox, the agent, the database and the GitHub App."),
    "console": ("overview", "Print a one-time link that signs you in to the console."),
    "serve": ("serve", "Run the GitHub App on one machine: the receiver and a worker."),
    "web": ("serve", "Run only the receiver and the pages."),
    "worker": ("serve", "Run only a worker."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"bot.cli.{_COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with explaining_a_full_disk():  # `--help` writes from here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with explaining_a_full_disk():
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
