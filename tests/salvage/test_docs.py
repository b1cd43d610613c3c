import re
import shlex
import subprocess
from dataclasses import fields
from typing import get_args

from click.testing import CliRunner

from bot.cli.main import main
from bot.saved_work import SavedPath, SavedWork, State, Unreadable
from tests.support.docs import Page

PAGE = Page("salvage.md")
ID = r"\b[0-9a-f]{12}\b"


def without_ids_and_times(text):
    return re.sub(rf"{ID}|\d{{4}}-\d\d-\d\d \d\d:\d\d", "…", text)


def test_the_example_prints_what_it_shows(project, monkeypatch):
    monkeypatch.chdir(project.path)
    (example,) = PAGE.fences("console")
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", example.content, re.M):
        if not command.startswith("gantry"):
            subprocess.run(command, shell=True, check=True)
            continue
        saved = project.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/gantry")
        result = CliRunner().invoke(main, shlex.split(re.sub(ID, saved, command))[1:])
        assert result.exit_code == 0, result.output
        if shown:
            assert without_ids_and_times(result.output) == without_ids_and_times(shown)
    assert (project.path / "notes.txt").read_text() == "An idea\n"


def test_every_state_and_json_field_is_listed():
    assert {state.strip("`") for state, _ in PAGE.rows("State")} == set(get_args(State))
    listed = [name for _, names, _ in PAGE.rows("In") for name in re.findall(r"\w+", names)]
    real = [field.name for kind in (SavedWork, SavedPath, Unreadable) for field in fields(kind)]
    assert sorted(listed) == sorted([*real, "resolved"])
