"""Be the operator of a deployment: run its commands, and sign in to its console."""

import json

from click.testing import CliRunner

from bot.cli.main import main


def command(*args, expect=0, **environment):
    """What `gantry ARGS` prints to standard output, or to both if it fails."""
    given = {name: None if value is None else str(value) for name, value in environment.items()}
    result = CliRunner().invoke(main, args, env={"COLUMNS": "200", **given}, catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.output if expect else result.stdout


def listed(*args, **environment):
    return json.loads(command("runs", *args, "--json", **environment))


def sign_in_link(gantry):
    return command("console", **gantry.environment).strip()


def sign_in(gantry, tab):
    tab.goto(sign_in_link(gantry))
    tab.get_by_role("button", name="Sign in").click()
    tab.wait_for_url("**/console/")
