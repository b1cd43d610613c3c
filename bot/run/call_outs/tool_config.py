"""The settings with which test runners and linters decide what to check, and what passes."""

import json
import re
import tomllib
from collections.abc import Set
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from bot.run.call_outs.recipes import INSTALLS, Parts, code_lines, ini_sections, load, python_blocks
from bot.run.call_outs.tokens import Source


class _Tool(NamedTuple):
    started_by: str  # Any of these words in what the gate runs.
    files: str = ""  # Patterns for names of files that are wholly its own.
    sections: str = ""  # Its tables, sections, keys or blocks in files that it shares.


_TOOLS = (
    _Tool(
        "pytest py.test hatch",
        "pytest.ini .pytest.ini pytest.toml .pytest.toml conftest.py",
        "tool.pytest tool:pytest pytest",
    ),
    _Tool("pytest coverage", ".coveragerc", "tool.coverage coverage:run coverage:report"),
    _Tool("tox", "tox.toml", "tool.tox"),
    _Tool("hatch", "", "tool.hatch.envs"),
    _Tool("pdm", "", "tool.pdm.scripts"),
    _Tool("poe", "", "tool.poe"),
    _Tool("mypy", "mypy.ini .mypy.ini", "tool.mypy mypy"),
    _Tool("pyright", "pyrightconfig.json", "tool.pyright"),
    _Tool("ruff", "ruff.toml .ruff.toml", "tool.ruff"),
    _Tool("flake8", ".flake8", "flake8"),
    _Tool("pylint", "pylintrc .pylintrc", "tool.pylint"),
    _Tool("pre-commit", ".pre-commit-config.yaml"),
    _Tool("jest react-scripts", "jest.config.* jest.setup.* setupTests.*", "jest"),
    _Tool("vitest", "vitest.config.* vitest.workspace.* vitest.setup.*", "test"),
    _Tool("mocha", ".mocharc* mocha.opts", "mocha"),
    _Tool("ava", "ava.config.*", "ava"),
    _Tool("jasmine karma ng", "jasmine.json karma.conf.*"),
    _Tool("nyc c8", ".nycrc* .c8rc*", "nyc c8"),
    _Tool("playwright", "playwright.config.*"),
    _Tool("cypress", "cypress.config.*"),
    _Tool("eslint", "eslint.config.* .eslintrc* .eslintignore", "eslintConfig"),
    _Tool("tsc", "tsconfig*.json"),
    _Tool("rspec rake", ".rspec"),
    _Tool("phpunit pest", "phpunit.xml*"),
    _Tool("golangci-lint", ".golangci.*"),
    _Tool("dotnet", "*.runsettings"),
    _Tool(
        "cargo",
        "nextest.toml",
        "test lib.test lib.doctest package.autotests workspace.default-members workspace.exclude",
    ),
    _Tool("mvn mvnw", "", "surefire"),
    _Tool("gradle gradlew", "", "test"),
)
_SHARED = re.compile(
    r"(pyproject\.toml|Cargo\.toml|package\.json|setup\.cfg|tox\.ini|pom\.xml"
    r"|vite\.config\.\w+|build\.gradle(\.kts)?)$"
)
_CONFTEST_HOOK = re.compile(r"pytest_\w+|collect_ignore\w*")
_SKIPS_IN_MAVEN = re.compile(r"<(skipTests|skipITs|maven\.test\.\w[\w.]*)>([^<]*)")
_UNIMPORTANT = ("markers", *INSTALLS)  # To declare a marker deselects nothing.


def is_config(name: str, words: Set[str] | None) -> bool:
    return bool(_sections(words) and _SHARED.match(name)) or _is_wholly_config(name, words)


def settings_in(name: str, text: str, words: Set[str] | None) -> Parts:
    """For the tools among `words`, or for any tool where it is not known what the gate starts."""
    if name == "conftest.py":
        blocks = python_blocks(text)
        return {k: _code(v, ".py") for k, v in blocks.items() if _CONFTEST_HOOK.match(k)}
    if name.endswith("pytest.ini"):
        return _ini(text, {"pytest"})
    if name == ".pre-commit-config.yaml":
        text = re.sub(r"\brev:.*", "", text)  # A hook's version is a dependency.
    if _is_wholly_config(name, words):
        is_script = name.endswith(("js", "ts", ".json"))
        return {"": _code(text, ".js") if is_script else "\n".join(code_lines(text))}
    sections = _sections(words)
    if name.endswith((".toml", ".json")):
        document = load(json.loads if name.endswith(".json") else tomllib.loads, text)
        found = {section: _look_up(document, section) for section in sections}
        return {key: _canonical(value) for key, value in found.items() if value is not None}
    if name.endswith((".ini", ".cfg")):
        return _ini(text, sections)
    if name == "pom.xml":
        return {"surefire": _maven(text)} if "surefire" in sections else {}
    return {"test": _test_blocks(text)} if "test" in sections else {}


def _tools(words: Set[str] | None) -> list[_Tool]:
    return [t for t in _TOOLS if words is None or not words.isdisjoint(t.started_by.split())]


def _sections(words: Set[str] | None) -> set[str]:
    return {section for tool in _tools(words) for section in tool.sections.split()}


def _is_wholly_config(name: str, words: Set[str] | None) -> bool:
    return any(fnmatchcase(name, one) for tool in _tools(words) for one in tool.files.split())


def _code(text: str, suffix: str) -> str:
    source = Source(text, suffix)
    return " ".join(source.words(0, len(source)))


def _ini(text: str, wanted: Set[str]) -> Parts:
    return {
        name: _canonical({key: value.split() for key, value in settings.items()})
        for name, settings in ini_sections(text).items()
        if name in wanted or name.partition("-")[0] in wanted  # As in [mypy-tests.*].
    }


def _look_up(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _canonical(value: Any, depth: int = 4) -> str:
    """Empty for a table that holds nothing of importance."""
    if not isinstance(value, dict) or not depth:
        try:
            return repr(value)
        except RecursionError:
            return "…"
    kept = {k: _canonical(v, depth - 1) for k, v in value.items() if k not in _UNIMPORTANT}
    return "".join(f"{key}=({text})" for key, text in sorted(kept.items()) if text)


def _maven(text: str) -> str:
    plugins = (one.partition("</plugin>")[0] for one in text.split("<plugin>")[1:])
    of_tests = (one for one in plugins if re.search("surefire|failsafe|jacoco", one))
    settings = [one.partition("<configuration>")[2] for one in of_tests]
    settings += map("".join, _SKIPS_IN_MAVEN.findall(text))
    return "".join("".join(settings).split())


def _test_blocks(text: str) -> str:
    """Vite's `test: {…}`, and Gradle's `test {…}`, `withType<Test> {…}` and `named("test") {…}`."""
    source, at, blocks = Source(text, ".js"), 0, []
    while at < len(source):
        if source[at] in ("test", "Test", '"test'):
            at += 1
            while source[at] in (":", ")", ">", "(", ".", "configureEach"):
                at += 1
            if source[at] in ("{", "enabled", "ignoreFailures", "exclude"):
                end = source.after(at) if source[at] == "{" else source.end_of_expression(at)
                blocks += source.words(at, end)
                at = end
        else:
            at += 1
    return " ".join(blocks)
