import re

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.config import CONFIG_PATH, parse_config

PACKAGE = '{"scripts": {"test": "vitest run"}}'
EXTRAS = "[project.optional-dependencies]\ndev = []\ntest = []\n"
VENV = "python3 -m venv .venv && .venv/bin/pip install"
PYTEST = ".venv/bin/python -m pytest"
MAKEFILE = "test:\n\tpython -m pytest\n"
LOCK = '[[package]]\nname = "{}"\n'
BUNDLE = "bundle config set --local path vendor/bundle && bundle install"


def init(checkout):
    return CliRunner().invoke(main, ["init", "--repo", str(checkout.path)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("files", "setup", "gate"),
    [
        ({}, None, None),
        ({"uv.lock": "", "pyproject.toml": ""}, "uv sync", "uv run --no-sync pytest"),
        ({"pyproject.toml": "[project]\n"}, f"{VENV} -e . pytest", PYTEST),
        ({"pyproject.toml": EXTRAS}, f"{VENV} -e '.[test]' pytest", PYTEST),
        ({"pyproject.toml": "[project", "setup.py": ""}, f"{VENV} -e . pytest", PYTEST),
        ({"requirements.txt": ""}, f"{VENV} -r requirements.txt pytest", PYTEST),
        ({"package.json": "\ufeff" + PACKAGE, "package-lock.json": ""}, "npm ci", "npm run test"),
        ({"package.json": PACKAGE.replace("vitest run", "echo no test specified")}, None, None),
        ({"package.json": "[1"}, None, None),
        ({"go.mod": "", "Makefile": "check: a\r\ntest: b\r\n"}, "go mod download", "make test"),
        ({"Makefile": "test := 1\n"}, None, None),
        ({"Makefile": "test:\n\ttox\n"}, None, "make test"),
        (
            {"Makefile": MAKEFILE, "setup.py": "", "requirements/test.txt": ""},
            f"{VENV} -r requirements/test.txt -e . pytest",
            ". .venv/bin/activate && make test",
        ),
        (
            {"Makefile": "T = tox\ntest: all\nall:\n\t@$(T)\n", "setup.py": ""},
            f"{VENV} -e . pytest",
            PYTEST,
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ntest = []\n"},
            f"{VENV} 'pip>=25.1' && .venv/bin/pip install --group test pytest",
            PYTEST,
        ),
        (
            {
                "Makefile": "test:\n\tuv run pytest\n",
                "uv.lock": LOCK.format("pytest"),
                "pyproject.toml": EXTRAS,
            },
            "uv sync --extra test",
            "uv run --no-sync make test",
        ),
        (
            {"Makefile": MAKEFILE, "poetry.lock": LOCK.format("six")},
            "poetry install && poetry run pip install pytest",
            "poetry run make test",
        ),
        ({"Gemfile": "", ".rspec": ""}, BUNDLE, "bundle exec rspec"),
        ({"Gemfile": "", "Rakefile": "", "Makefile": "check:\n"}, BUNDLE, "bundle exec make check"),
        ({"Gemfile": "", "composer.json": "{}"}, None, None),
        (
            {"composer.json": '{"require-dev": {"pestphp/pest": "3"}}'},
            "composer install",
            "vendor/bin/pest",
        ),
        ({"pom.xml": ""}, None, "mvn -B test"),
        ({"gradlew": "", "build.gradle": ""}, None, "bash gradlew test"),
        (
            {"package.json": PACKAGE, "pnpm-lock.yaml": "", "Cargo.toml": ""},
            "pnpm install --frozen-lockfile && cargo fetch",
            "pnpm run test && cargo test",
        ),
    ],
)
def test_commands_are_suggested_by_the_repositorys_files(checkout, files, setup, gate):
    checkout.write(files)
    result = init(checkout)
    config = parse_config((checkout.path / CONFIG_PATH).read_bytes())
    assert (result.exit_code, config.setup, config.gate) == (0, setup, gate)
    assert ("set `gate`" in result.output) == (gate is None)
    assert config.gate_network == bool({"pom.xml", "gradlew"} & files.keys())
    assert "`gantry doctor --repo " in result.output


def test_every_commented_example_is_valid_once_uncommented(checkout):
    checkout.write({".pre-commit-config.yaml": ""})
    init(checkout)
    text = re.sub(r"(?m)^# (?= *\w+:)", "", (checkout.path / CONFIG_PATH).read_text())
    config = parse_config(text.encode())
    assert (config.format, config.budget.usd) == ("pre-commit run --all-files", 10)
    assert config.quick_gate.endswith('"$@"')


def test_an_existing_config_is_never_overwritten(checkout):
    checkout.write({CONFIG_PATH: "gate: mine\n", "go.mod": ""})
    result = init(checkout)
    assert (result.exit_code, "exists already" in result.output) == (2, True)
    assert (checkout.path / CONFIG_PATH).read_text() == "gate: mine\n"
