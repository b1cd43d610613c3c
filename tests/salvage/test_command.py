import json
import re

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.salvage.support import edited, save_here
from tests.support.markdown import assert_plain


def salvage(*args, status=0):
    result = CliRunner().invoke(main, ["salvage", *map(str, args)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.path)
    return project


def test_save_show_restore_and_land(here):
    assert salvage() == "No saved work.\n"
    assert "Nothing to save" in salvage("save")
    assert json.loads(salvage("save", "--json"))["manifests"] == []
    here.write({"app.py": edited(5)})
    assert re.search(r"dirty +app.py", salvage("save", "-m", "Try line five"))
    here.git("checkout", ".")

    (manifest,) = json.loads(salvage("--json"))["manifests"]
    assert here.read(manifest["snapshot"], "app.py") == edited(5)
    assert (manifest["resolved"], manifest["intent"]) == (False, "Try line five")
    assert [(path["path"], path["state"]) for path in manifest["paths"]] == [("app.py", "unproven")]

    hint = salvage()
    assert "+edited 5" in here.git(*re.search(r"git (diff .*)", hint)[1].split())
    assert "restored  app.py" in salvage(*re.search(r"salvage (restore .*)", hint)[1].split())
    here.commit("Take it")
    assert "1 resolved" in salvage()
    assert re.search(r"landed +app.py", salvage("show", manifest["id"][:6]))


def test_repo_works_before_or_after_the_subcommand(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project.write({"new": "x"})
    before = salvage("--repo", project.path, "--json", "save")
    assert salvage("save", "--json", "--repo", project.path) == before
    assert salvage("--repo", project.path, "--json") == before
    assert "not a git repository" in salvage("save", status=2)


def test_the_users_global_ignore_rules_hold(here, tmp_path, monkeypatch):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/ignore").write_text(".env\n")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    here.write({".env": "KEY=1"})
    assert "Nothing to save" in salvage("save")


def test_dismiss_takes_the_name_from_git_and_paths_from_the_current_folder(here, monkeypatch):
    here.write({"docs/a": "a", "a": "a"})
    name = save_here(here).id
    monkeypatch.chdir(here.path / "docs")
    monkeypatch.delenv("GIT_AUTHOR_NAME")
    assert "--by NAME" in salvage("dismiss", name, status=2)
    here.git("config", "user.name", "writer")
    salvage("dismiss", name, "a", "--reason", "a draft")
    assert re.search(r"dirty +a .*\n +dismissed +docs/a .*by writer: a draft", salvage())


def test_saving_again_takes_the_new_message_and_keeps_the_old_without_one(here):
    here.write({"a": "a"})
    for message in (["-m", "First"], ["-m", "Second"], []):
        salvage("save", *message)
    assert [one["intent"] for one in json.loads(salvage("--json"))["manifests"]] == ["Second"]


def test_work_that_is_saved_again_after_a_dismissal_is_open(here):
    here.write({"a": "a"})
    salvage("dismiss", save_here(here).id)
    assert save_here(here) == save_here(here)
    assert "1 open, 1 resolved" in salvage()


def test_a_dismissal_does_not_hide_what_has_landed(here):
    here.write({"a": "a", "b": "b"})
    name = save_here(here).id
    here.commit("Half", {"b": None})
    salvage("dismiss", name)
    assert re.search(r"landed +a .*\n +dismissed +b ", salvage("show", name))
    here.commit("Undo", {"a": None})
    assert "2 dismissed" in salvage()


def test_a_restore_on_another_branch_says_so(here):
    here.git("switch", "-qc", "feature")
    here.commit("Add", {"new.py": "one\n"})
    here.write({"new.py": "two\n"})
    name = save_here(here).id
    here.git("switch", "-qf", "main")
    assert salvage("restore", name, status=1).splitlines() == [
        "skipped   new.py: HEAD has no such file to edit",
        "No file was changed.",
        "It was saved on feature, which is not checked out here.",
    ]
    assert "show and save only" in salvage("--json", "restore", name, status=2)


def test_a_blocked_restore_names_what_is_in_the_way(here):
    here.write({"app.py": "saved"})
    name = save_here(here).id
    here.write({"app.py": "other"})
    assert "nothing was restored.\n  app.py" in salvage("restore", name, status=1)
    here.commit("Other")
    assert "conflict  app.py" in salvage("restore", name, status=1)


@pytest.mark.parametrize("command", ["show", "restore", "dismiss"])
def test_an_unknown_id_is_bad_input(here, command):
    assert "No saved work has the id ../x" in salvage(command, "../x", status=2)


def test_a_bare_repository_can_be_shown_but_not_saved(project, tmp_path):
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))
    assert salvage("--repo", tmp_path / "bare.git") == "No saved work.\n"
    assert "no working tree" in salvage("save", "--repo", tmp_path / "bare.git", status=2)


def test_odd_names_stay_text_in_a_terminal_and_exact_in_json(here):
    name = "\x1b]0;title\x07\udcff"
    here.write({name: "x"})
    assert_plain(salvage("save"))
    assert json.loads(salvage("--json"))["manifests"][0]["paths"][0]["path"] == name
