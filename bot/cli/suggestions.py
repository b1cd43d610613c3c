"""Guess a setup and a gate that fit each other from a repository's files.

They must work in the sandbox: setup may write only to the checkout and the caches, and the gate
finds nothing on PATH that setup installed, and has no network unless it asks for it.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.run.call_outs.recipes import Makefile

_FIXED_COMMANDS = {
    "Cargo.toml": ("cargo fetch", "cargo test"),
    "go.mod": ("go mod download", "go test ./..."),
    "mix.exs": ("mix local.hex --force && mix local.rebar --force && mix deps.get", "mix test"),
    "Package.swift": ("swift package resolve", "swift test"),
}
_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_FOR_TESTS = ("test", "tests", "testing", "dev")  # Names of extras and groups, the likeliest first.
_REQUIREMENTS = (
    *("requirements.txt", "requirements/base.txt", "tests/requirements.txt"),
    *(f"requirements{gap}{name}.txt" for gap in "-_/" for name in ("dev", "test", "tests")),
    *("dev-requirements.txt", "test-requirements.txt"),
)
# A recipe with one of these would not use what setup installed, or would need the network.
_OWN_ENVIRONMENT = re.compile(
    r"(?<![\w.-])(tox|nox|hatch|pdm|pipenv|poetry|uvx?|conda|docker|virtualenv|venv(?=[ /])"
    r"|pip3? install|npm (?:ci|install))(?![\w.-])"
)


@dataclass(frozen=True)
class Suggestion:
    source: str
    setup: str | None
    gate: str
    prefix: str = ""  # Makes the command after it find what setup installed.
    needs_network: bool = False


def suggest(root: Path) -> list[Suggestion]:
    """One for each ecosystem that the repository has."""
    found = [_python(root), _node(root), _ruby(root), _php(root), _java(root), *_fixed(root)]
    return [suggestion for suggestion in found if suggestion]


def make_gate(root: Path, found: list[Suggestion]) -> str | None:
    """The Makefile's own test target, run among what was installed. None if that can't work."""
    text = _text(root / "Makefile")
    if not (targets := re.findall(r"^(test|check)\s*:(?!=)", text, re.MULTILINE)):
        return None
    target = "test" if "test" in targets else "check"
    _, commands = Makefile({"Makefile": text}).used_by([target])
    prefix = "".join(suggestion.prefix for suggestion in found)
    others = set(_OWN_ENVIRONMENT.findall("\n".join(commands))) - set(prefix.split())
    return None if found and others else f"{prefix}make {target}"


def _fixed(root: Path) -> Iterator[Suggestion]:
    for name, (setup, gate) in _FIXED_COMMANDS.items():
        if _first_in(root, name):
            yield Suggestion(name, setup, gate)


def _python(root: Path) -> Suggestion | None:
    pyproject = _toml(root / "pyproject.toml")
    extra = _for_tests(_at(pyproject, "project", "optional-dependencies"))
    group = _for_tests(_at(pyproject, "dependency-groups"))
    if _first_in(root, "uv.lock"):
        setup = "uv sync" + _option("--extra", extra) + _option("--group", group)
        setup += " && uv pip install pytest" if _lacks_pytest(root / "uv.lock") else ""
        return Suggestion("uv.lock", setup, "uv run --no-sync pytest", "uv run --no-sync ")
    if _first_in(root, "poetry.lock"):
        extra = extra or _for_tests(_at(pyproject, "tool", "poetry", "extras"))
        group = group or _for_tests(_at(pyproject, "tool", "poetry", "group"))
        setup = "poetry install" + _option("--extras", extra) + _option("--with", group)
        setup += " && poetry run pip install pytest" if _lacks_pytest(root / "poetry.lock") else ""
        return Suggestion("poetry.lock", setup, "poetry run pytest", "poetry run ")
    if not (source := _first_in(root, "pyproject.toml", "setup.py", *_REQUIREMENTS)):
        return None
    wanted = [f"-r {name}" for name in _REQUIREMENTS if _first_in(root, name)]
    if {"project", "build-system"} & pyproject.keys() or _first_in(root, "setup.py"):
        wanted.append(f"-e '.[{extra}]'" if extra else "-e .")
    steps = [
        "python3 -m venv .venv",
        *([".venv/bin/pip install 'pip>=25.1'"] if group else []),  # The first that has --group.
        " ".join([".venv/bin/pip install" + _option("--group", group), *wanted, "pytest"]),
    ]
    activate = ". .venv/bin/activate && "
    return Suggestion(source, " && ".join(steps), ".venv/bin/python -m pytest", activate)


def _for_tests(table: Any) -> str | None:
    return next((name for name in _FOR_TESTS if _at(table, name) is not None), None)


def _option(flag: str, value: str | None) -> str:
    return f" {flag} {value}" if value else ""


def _lacks_pytest(lock: Path) -> bool:
    packages = re.findall(r'^name = "(.+)"', _text(lock), re.MULTILINE)
    return bool(packages) and "pytest" not in packages


def _node(root: Path) -> Suggestion | None:
    script = _at(_json(root / "package.json"), "scripts", "test")
    if script is None or "no test specified" in str(script):  # What `npm init` writes.
        return None
    lock = _first_in(root, *_NODE_INSTALLS)
    install = _NODE_INSTALLS[lock] if lock else "npm install --no-package-lock"
    return Suggestion("package.json", install, f"{install.split()[0]} run test")


def _ruby(root: Path) -> Suggestion | None:
    runners = {".rspec": "rspec", "spec/spec_helper.rb": "rspec", "Rakefile": "rake test"}
    if not (_first_in(root, "Gemfile") and (sign := _first_in(root, *runners))):
        return None
    setup = "bundle config set --local path vendor/bundle && bundle install"
    return Suggestion("Gemfile", setup, f"bundle exec {runners[sign]}", "bundle exec ")


def _php(root: Path) -> Suggestion | None:
    composer = _json(root / "composer.json")
    gates = {
        ("require-dev", "pestphp/pest"): "vendor/bin/pest",
        ("require-dev", "phpunit/phpunit"): "vendor/bin/phpunit",
        ("scripts", "test"): "composer test",
    }
    gate = next((gate for keys, gate in gates.items() if _at(composer, *keys)), None)
    if composer and not gate and _first_in(root, "phpunit.xml", "phpunit.xml.dist"):
        gate = "vendor/bin/phpunit"  # It comes with a framework's test package.
    return Suggestion("composer.json", "composer install", gate) if gate else None


def _java(root: Path) -> Suggestion | None:
    """Both tools download a test framework's runner only once they run the tests."""
    source = _first_in(root, "gradlew", "build.gradle", "build.gradle.kts", "mvnw", "pom.xml")
    if not source:
        return None
    if source in ("gradlew", "mvnw"):
        tool = f"./{source}" if os.access(root / source, os.X_OK) else f"bash {source}"
    else:
        tool = "mvn" if source == "pom.xml" else "gradle"
    gate = f"{tool} -B test" if "mvn" in tool else f"{tool} test"
    return Suggestion(source, None, gate, needs_network=True)


def _at(document: Any, *keys: str) -> Any:
    """None where the document has another shape."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(file))
    except tomllib.TOMLDecodeError:
        return {}


def _json(file: Path) -> Any:
    try:
        return json.loads(_text(file))
    except ValueError:
        return None


def _first_in(root: Path, *names: str) -> str | None:
    return next((name for name in names if (root / name).is_file()), None)


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
