"""`gantry init`: write a first config, with commands suggested by the repository's files."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template

import click

from bot.cli.common import BadInput, repo_option
from bot.config import CONFIG_PATH
from bot.git.repo import Repo

_TEMPLATE = Template("""\
# Gantry reads this file from the base branch. A run needs only `gate`.

# Installs dependencies. It runs before the first gate, and may use the network.
$setup

# Decides whether a chunk is green. Gantry pushes nothing that fails it.
$gate

# Tidies the files after the agent and before the gate.
$format

# Stands in for a slow gate after each chunk. "$$@" is the changed paths.
# quick_gate: ./scripts/test-changed "$$@"

# A file that every prompt quotes, in place of AGENTS.md or CLAUDE.md.
# guidance: CONTRIBUTING.md

# What agents may not change. A list here replaces the default, so keep .github/ in it.
# protected: [.github/, deploy/]

# commit_subject: "feat: {title}"

# What one run may spend before it halts.
# budget:
#   usd: 10
#   minutes: 120

# Files that the merge proof reports apart and never patches.
# proof:
#   generated: ["*.lock"]
""")
_EXAMPLES = {"setup": "make deps", "gate": "make test", "format": "make format"}

# The first file of a kind that the repository has decides: its setup and its gate.
_ECOSYSTEMS: tuple[dict[str, tuple[str | None, str]], ...] = (
    {"Cargo.toml": ("cargo fetch", "cargo test")},
    {"go.mod": ("go mod download", "go test ./...")},
    {"mix.exs": ("mix deps.get", "mix test")},
    {
        ".rspec": ("bundle install", "bundle exec rspec"),
        "Gemfile": ("bundle install", "bundle exec rake test"),
    },
    {"Package.swift": ("swift package resolve", "swift test")},
    {"composer.json": ("composer install", "vendor/bin/phpunit")},
    {
        "gradlew": ("./gradlew testClasses", "./gradlew test"),
        "build.gradle": ("gradle testClasses", "gradle test"),
        "build.gradle.kts": ("gradle testClasses", "gradle test"),
        "mvnw": ("./mvnw -B dependency:go-offline", "./mvnw -B test"),
        "pom.xml": ("mvn -B dependency:go-offline", "mvn -B test"),
    },
)
_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")


@dataclass(frozen=True)
class _Suggestion:
    source: str
    setup: str | None
    gate: str


@click.command("init")
@repo_option
def init_command(repo: Repo) -> None:
    """Write a commented .github/gantry.yml to start from. Never overwrites one."""
    if repo.work_tree is None:
        raise BadInput(f"{repo.git_dir} is bare. Run this in a checkout.")
    file = repo.work_tree / CONFIG_PATH
    if os.path.lexists(file):
        raise BadInput(f"{CONFIG_PATH} exists already, and was left as it is.")
    found = list(_suggestions(repo.work_tree))
    try:
        file.parent.mkdir(exist_ok=True)
        with file.open("x") as stream:
            stream.write(_config_text(found, repo.work_tree))
    except OSError as error:
        raise BadInput(f"{CONFIG_PATH} can't be written: {error.strerror}.") from error
    if found:
        sources = ", ".join(suggestion.source for suggestion in found)
        click.echo(f"Wrote {CONFIG_PATH}, with commands guessed from {sources}. None was run.")
    else:
        click.echo(f"Wrote {CONFIG_PATH}. No test command was recognised, so set `gate` in it.")
    click.echo("Check it, then commit it to the base branch.")


def _config_text(found: list[_Suggestion], root: Path) -> str:
    gates = [one.gate for one in found]
    commands = {
        "setup": [one.setup for one in found if one.setup],
        # A project's own entry point knows better than a guess at its tools.
        "gate": [gate for gate in gates if gate.startswith("make ")] or gates,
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


def _suggestions(root: Path) -> Iterator[_Suggestion]:
    targets = re.findall(r"^(test|check)\s*:(?!=)", _text(root / "Makefile"), re.MULTILINE)
    if targets:
        yield _Suggestion("Makefile", None, "make test" if "test" in targets else "make check")
    yield from filter(None, (_python(root), _node(root)))
    for ecosystem in _ECOSYSTEMS:
        if name := _first_in(root, *ecosystem):
            yield _Suggestion(name, *ecosystem[name])


def _python(root: Path) -> _Suggestion | None:
    if _first_in(root, "uv.lock"):
        return _Suggestion("uv.lock", "uv sync", "uv run --no-sync pytest")
    if _first_in(root, "poetry.lock"):
        return _Suggestion("poetry.lock", "poetry install", "poetry run pytest")
    source = _first_in(root, "pyproject.toml", "setup.py", *_REQUIREMENTS)
    if source is None:
        return None
    wanted = [f"-r {name}" for name in _REQUIREMENTS if _first_in(root, name)]
    wanted += _own_package(root)
    install = " ".join([".venv/bin/pip install", *wanted, "pytest"])
    return _Suggestion(source, f"python3 -m venv .venv && {install}", ".venv/bin/python -m pytest")


def _own_package(root: Path) -> list[str]:
    """What pip needs to install the project itself, with the extra that its tests need."""
    try:
        pyproject = tomllib.loads(_text(root / "pyproject.toml"))
    except tomllib.TOMLDecodeError:
        pyproject = {}
    if not ({"project", "build-system"} & pyproject.keys() or _first_in(root, "setup.py")):
        return []
    with suppress(LookupError, TypeError):
        for extra in ("test", "tests", "testing", "dev"):
            if extra in pyproject["project"]["optional-dependencies"]:
                return [f"-e '.[{extra}]'"]
    return ["-e ."]


def _node(root: Path) -> _Suggestion | None:
    try:
        script = json.loads(_text(root / "package.json"))["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in str(script):  # What `npm init` writes.
        return None
    lock = _first_in(root, *_NODE_INSTALLS)
    install = _NODE_INSTALLS[lock] if lock else "npm install --no-package-lock"
    return _Suggestion("package.json", install, f"{install.split()[0]} run test")


def _first_in(root: Path, *names: str) -> str | None:
    return next((name for name in names if (root / name).is_file()), None)


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
