"""The commands that start and steer runs on a local repository, and their options."""

import functools
from collections.abc import Callable
from typing import Any

import click

from bot.cli.common import BadInput, open_runs, repo_option
from bot.git.repo import Repo

_base_option = click.option("--base", help="The branch to fold in; the current one by default.")
_branch_option = click.option("--branch", help="The branch to build on; made if it is new.")
_hint_option = click.option(
    "--hint", default="", help="Advice for the next agent, or the answer to its question."
)
_run_argument = click.argument("run_id", metavar="[RUN]", required=False)

_POSITIVE = click.FloatRange(min=0, min_open=True)

# By config key. Each is unset by default, so that the config and earlier choices show through.
_CONFIG_FLAGS: dict[str, dict[str, Any]] = {
    "gate": {"metavar": "CMD", "help": "The command that must pass before a commit."},
    "quick_gate": {"metavar": "CMD", "help": 'A faster gate for chunks; gets their paths as "$@".'},
    "setup": {"metavar": "CMD", "help": "Installs what the gate needs."},
    "format": {"metavar": "CMD", "help": "Runs before each chunk's gate."},
    "review": {"is_flag": True, "help": "Have an agent review each chunk."},
    "approve_plans": {"is_flag": True, "help": "Wait with an agent's plan until it is resumed."},
    "allow_red_start": {"is_flag": True, "help": "Start even though the gate fails."},
    "fix_attempts": {"type": click.IntRange(min=0), "help": "Fixes to try before halting."},
    "budget.usd": {"type": _POSITIVE, "help": "The most that agents may cost."},
    "budget.minutes": {"type": _POSITIVE, "help": "The longest that the run may take."},
    "budget.attempts": {"type": click.IntRange(min=1), "help": "The most agent calls."},
}


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, and pass them to the command as one `options` argument."""

    @functools.wraps(command)
    def with_options(agent: str | None, sandbox: bool | None, **given: Any) -> None:
        from bot.journal.values import Options  # Late, as in `open_runs`.

        chosen = {key: given.pop(_parameter(key)) for key in _CONFIG_FLAGS}
        options = Options(
            agent=agent,
            sandbox=None if sandbox is None else "bwrap" if sandbox else "none",
            config={key: value for key, value in chosen.items() if value is not None},
        )
        command(options=options, **given)

    flags = [
        click.option("--agent", metavar="AGENT", help="A preset's name or a shell command."),
        click.option("--sandbox/--no-sandbox", default=None, help="Run programs in bubblewrap."),
        *(_config_flag(key, details) for key, details in _CONFIG_FLAGS.items()),
    ]
    decorated: Callable[..., None] = with_options
    for flag in reversed(flags):
        decorated = flag(decorated)
    return decorated


def _config_flag(key: str, details: dict[str, Any]) -> Callable[..., Any]:
    name = _parameter(key).replace("_", "-")
    spelling = f"--{name}/--no-{name}" if details.get("is_flag") else f"--{name}"
    return click.option(spelling, default=None, **details)


def _parameter(key: str) -> str:
    return key.replace(".", "_")


@click.command("run")
@click.argument("plan", required=False)
@_base_option
@_branch_option
@run_options
@repo_option
def run_command(plan: str | None, repo: Repo, **choices: Any) -> None:
    """Build PLAN chunk by chunk, then fold the base branch in.

    PLAN is a Markdown or JSON file of tasks (PLAN.md by default, - for standard input), or a
    goal in words. Your checkout is never touched: the result is a branch.
    """
    open_runs(repo).start_plan(plan or "PLAN.md", **choices)


@click.command("map")
@click.argument("glob")
@click.argument("instruction")
@_base_option
@_branch_option
@run_options
@repo_option
def map_command(glob: str, instruction: str, repo: Repo, **choices: Any) -> None:
    """Apply INSTRUCTION to each file that GLOB matches, in one commit."""
    if not instruction.strip():
        raise BadInput("The instruction is empty.")
    open_runs(repo).start(instruction, driver="map", glob=glob, goal=instruction, **choices)


@click.command("fold")
@_base_option
@click.option("--branch", required=True, help="The branch to fold the base into.")
@run_options
@repo_option
def fold_command(repo: Repo, branch: str, **choices: Any) -> None:
    """Merge the base into a branch, prove the merge and repair it."""
    open_runs(repo).start_on(branch, driver="fold", **choices)


@click.command("fix")
@_base_option
@click.option("--branch", required=True, help="The branch whose gate is red.")
@_hint_option
@run_options
@repo_option
def fix_command(repo: Repo, branch: str, hint: str, **choices: Any) -> None:
    """Have an agent make a red branch pass its gate, then fold the base in."""
    open_runs(repo).start_on(branch, driver="fix", goal=hint, **choices)


@click.command("resume")
@_run_argument
@_hint_option
@click.option("--base", help="Another branch to fold in from now on.")
@run_options
@repo_option
def resume_command(run_id: str | None, repo: Repo, **choices: Any) -> None:
    """Continue the latest or the named run."""
    open_runs(repo).resume(run_id, **choices)


@click.command("skip")
@_run_argument
@_hint_option
@repo_option
def skip_command(run_id: str | None, hint: str, repo: Repo) -> None:
    """Pass over the chunk at which a run stopped, and continue."""
    open_runs(repo).skip(run_id, hint)


@click.command("cancel")
@_run_argument
@repo_option
def cancel_command(run_id: str | None, repo: Repo) -> None:
    """Stop a run and save its unfinished work."""
    open_runs(repo).cancel(run_id)
