"""The options that starting and resuming a run share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from bot.journal.values import Options

_POSITIVE = click.FloatRange(min=0, min_open=True)

# By config key. Each is unset by default, so that the config and earlier choices show through.
_CONFIG_FLAGS: dict[str, dict[str, Any]] = {
    "gate": {"metavar": "CMD", "help": "The command that must pass before a commit."},
    "quick_gate": {"metavar": "CMD", "help": 'A faster gate for chunks; gets their paths as "$@".'},
    "setup": {"metavar": "CMD", "help": "Installs what the gate needs."},
    "format": {"metavar": "CMD", "help": "Runs before each chunk's gate."},
    "review": {"is_flag": True, "help": "Have an agent review each chunk."},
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
