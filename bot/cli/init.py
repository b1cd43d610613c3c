"""`gantry init`: write a first config, with commands suggested by the repository's files."""

import os
import shlex
from pathlib import Path
from string import Template

import click

from bot.cli.common import BadInput, repo_option
from bot.cli.suggestions import Suggestion, make_gate, suggest
from bot.config import CONFIG_PATH
from bot.git.repo import Repo

_TEMPLATE = Template("""\
# Gantry reads this file from the base branch. A run needs only `gate`.

# Installs dependencies. It runs before the first gate, and may use the network.
$setup

# Decides whether a chunk is green. Gantry pushes nothing that fails it.
$gate

# In the sandbox a gate has no network without this.
$gate_network

# Tidies the files after the agent and before the gate.
$format

# Stands in for a slow gate after each chunk. "$$@" is the changed paths.
# quick_gate: ./scripts/test-changed "$$@"

# A file that every prompt quotes, in place of AGENTS.md or CLAUDE.md.
# guidance: CONTRIBUTING.md

# What agents may not change. A list here replaces the default, so keep .github/ in it.
# protected: [.github/, deploy/]

# commit_subject: "feat: {title}"

# Wait with an agent's plan until a writer approves it.
# approve_plans: true

# Let a writer's "Request changes" review start `revise`.
# revise_on_request: true

# What one run may spend before it halts.
# budget:
#   usd: 10
#   minutes: 120

# Files that the merge proof reports apart and never patches.
# proof:
#   generated: ["*.lock"]
""")
_EXAMPLES = {
    "setup": "make deps",
    "gate": "make test",
    "gate_network": "true",
    "format": "make format",
}


@click.command("init")
@repo_option
def init_command(repo: Repo) -> None:
    """Write a commented .github/gantry.yml to start from. Never overwrites one."""
    if repo.work_tree is None:
        raise BadInput(f"{repo.git_dir} is bare. Run this in a checkout.")
    file = repo.work_tree / CONFIG_PATH
    if os.path.lexists(file):
        raise BadInput(f"{CONFIG_PATH} exists already, and was left as it is.")
    found = suggest(repo.work_tree)
    make = make_gate(repo.work_tree, found)
    try:
        file.parent.mkdir(exist_ok=True)
        with file.open("x") as stream:
            stream.write(_config_text(found, make, repo.work_tree))
    except OSError as error:
        raise BadInput(f"{CONFIG_PATH} can't be written: {error.strerror}.") from error
    if sources := ", ".join((["Makefile"] if make else []) + [one.source for one in found]):
        click.echo(f"Wrote {CONFIG_PATH}, with commands guessed from {sources}. None was run.")
    else:
        click.echo(f"Wrote {CONFIG_PATH}. No test command was recognised, so set `gate` in it.")
    where = shlex.quote(os.path.relpath(repo.work_tree))
    click.echo(f"Try it with `gantry doctor --repo {where}`, then commit it to the base branch.")


def _config_text(found: list[Suggestion], make: str | None, root: Path) -> str:
    commands = {
        "setup": [one.setup for one in found if one.setup],
        # A project's own entry point knows better than a guess at its tools.
        "gate": [make] if make else [one.gate for one in found],
        "gate_network": ["true"] if any(one.needs_network for one in found) else [],
        "format": [],
    }
    examples = dict(_EXAMPLES)
    if (root / ".pre-commit-config.yaml").is_file():
        examples["format"] = "pre-commit run --all-files"
    return _TEMPLATE.substitute(
        {key: _setting(key, steps, examples[key]) for key, steps in commands.items()}
    )


def _setting(key: str, steps: list[str], example: str) -> str:
    if len(steps) > 1:
        return "\n  - ".join([f"{key}:", *steps])
    return f"{key}: {steps[0]}" if steps else f"# {key}: {example}"
