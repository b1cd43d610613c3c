"""Commands that need neither the web stack nor the database don't wait for them to load."""

import subprocess
import sys

import click
import pytest

from bot.cli.main import main
from tests.guard.histories import CONFIG, bad_merge
from tests.support.programs import gantry

pytestmark = pytest.mark.slow

HEAVY = {
    "sqlalchemy",
    "alembic",
    "dbos",
    "psycopg",
    "flask",
    "werkzeug",
    "gunicorn",
    "github",
    "git",
}
CONTEXT = click.Context(main)
COMMANDS = main.list_commands(CONTEXT)


def packages_loaded_by(*args):
    command = [sys.executable, "-X", "importtime", "-m", "bot", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout and "Traceback" not in done.stderr
    return {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    "args", [["--help"], ["--version"], *([c, "--help"] for c in COMMANDS)], ids=" ".join
)
def test_help_and_version(args):
    assert not packages_loaded_by(*args) & HEAVY


@pytest.mark.parametrize(
    ("args", "needed"),
    [
        (["topic"], set()),
        (["--pr", "main", "topic"], set()),
        (["--pr", "main", "topic", "--repair"], {"git"}),  # To ask whether its user signs.
    ],
)
def test_audit(checkout, args, needed):
    bad_merge(checkout)
    checkout.git("switch", "-q", "main")
    checkout.commit("Configure", {CONFIG: "gate: make test\n"})
    assert packages_loaded_by("audit", *args, "--repo", checkout.path) & HEAVY == needed


def test_a_command_that_needs_the_database_is_seen_to_load_it(project):
    project.run("a")
    status = ["status", "--repo", project.checkout.path]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GANTRY_HOME", str(project.home))
        assert "sqlalchemy" in packages_loaded_by(*status)


def test_the_list_of_commands_says_what_each_ones_help_says():
    listing = " ".join(gantry("--help").stdout.split())
    for name in COMMANDS:
        assert f"{name} {main.get_command(CONTEXT, name).get_short_help_str(200)}" in listing
