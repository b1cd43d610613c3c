"""What the local commands accept, and what they say to bad input."""

import json
import os

import pytest

from bot.config import CONFIG_PATH
from tests.support.programs import gantry
from tests.support.project import BRANCH
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow


def test_with_a_config_and_a_plan_file_no_option_is_needed(project):
    project.checkout.write({"PLAN.md": "\ufeff# Plan\r\n\r\n* [ ] a\r\n* [X] b\r\n"})
    project.gantry("run")
    assert project.files("gantry/plan") == {"a.txt"}


def test_flags_stand_in_for_a_config(project):
    project.checkout.commit("Remove the config", {CONFIG_PATH: None})
    assert "gate: make test" in project.run("a", expect=2)
    flags = ["--base", "main", "--branch", BRANCH, "--agent", "touch made", "--gate", "true"]
    project.gantry("run", "-", *flags, stdin="- [ ] a\n")
    assert project.files() == {"made"}


def test_commits_bear_the_users_name(project):
    project.run("a")
    assert project.git("log", "-1", "--format=%an <%ae>", BRANCH) == "Test <test@example.com>"


def test_status_and_log_have_their_fixed_shape(project):
    project.run("a")
    status = project.status
    assert {"run", "state", "worktree", "chunks"} <= status.keys()
    assert {"title": "a", "state": "done"}.items() <= status["chunks"][0].items()
    assert json.loads(project.gantry("status", status["run"], "--json")) == status
    types = [event["type"] for event in project.events()]
    assert (types[0], types[-2:]) == ("run_requested", ["merge_reconciled", "run_finished"])
    assert status["chunks"][0]["commit"][:7] in project.gantry("log")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "missing.md"], "no file 'missing.md'"),
        (["run", "Do it", "--base", "nowhere"], "no branch 'nowhere'"),
        (["run", "Do it", "--branch", "main"], "never writes to the base"),
        (["run", "Do it", "--branch", "a..b"], "not a valid name"),
        (["run", "Do it", "--branch=--force"], "not a valid name"),
        (["run", "Do it", "--gate", " "], "gate is empty"),
        (["map", "*", " "], "instruction is empty"),
        (["fold", "--branch", "nowhere"], "no branch 'nowhere'"),
        (["resume"], "no run yet"),
        (["status", "../x"], "no run '../x'"),
    ],
)
def test_bad_usage_is_explained_and_starts_no_run(project, words, cause):
    assert cause in project.gantry(*words, expect=2)
    assert "no run yet" in project.gantry("status", expect=2)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "Do it", "--base", "origin/side", "--branch", "side"], "never writes to the base"),
        (["run", "Do it", "--branch", "main"], "never writes to the default"),
        (["run", "Do it"], "beside the branch gantry"),
        (["run", "Do it", "--branch", "side"], "git branch side origin/side"),
        (["fold", "--branch", "side"], "git branch side origin/side"),
        (["fold", "--branch", "origin/side"], "pass --branch side"),
    ],
)
def test_a_branch_that_a_run_could_not_or_must_not_write_is_refused(project, words, cause):
    project.git("branch", "side")
    project.git("remote", "add", "-f", "origin", ".")
    project.git("remote", "set-head", "origin", "main")
    project.git("branch", "-D", "side")
    project.git("switch", "-qc", "gantry")
    assert cause in project.gantry(*words, expect=2)


def test_a_resume_takes_another_base_when_the_first_is_gone(project):
    project.git("branch", "release")
    project.agent(execute='touch a.txt; git -C "$REPO" branch -D release')
    project.run("a", flags=["--base", "release"], expect=1)
    assert "no branch 'nowhere'" in project.gantry("resume", "--base", "nowhere", expect=2)
    project.gantry("resume", "--base", "main")
    assert (project.status["base"], project.subjects) == ("main", ["a"])


def test_a_partial_clone_that_lacks_a_file_is_named_as_the_cause(project, tmp_path):
    project.git("branch", BRANCH)
    project.checkout.commit("Reword", {"README.md": "Other words\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "--filter=blob:none", f"file://{project.checkout.path}", tmp_path / "thin")
    project.checkout = Checkout(tmp_path / "thin")
    project.git("branch", BRANCH, f"origin/{BRANCH}")
    assert "--refetch" in project.gantry("fold", "--branch", BRANCH, expect=1)
    project.git("fetch", "--refetch", "--no-filter")
    project.gantry("resume")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!-- - [ ] hidden -->\n", "empty"),
        ("- [ ] a\n".encode("utf-16"), "Save it as UTF-8"),
        (b"x" * (2 << 20), "limit"),
    ],
    ids=["empty", "UTF-16", "huge"],
)
def test_an_unusable_plan_is_explained(project, content, cause):
    project.checkout.write({"PLAN.md": content})
    assert cause in project.gantry("run", expect=2)


def test_a_folder_that_is_no_repository_is_explained(tmp_path):
    done = gantry("status", "--repo", tmp_path)
    assert (done.returncode, "not a git repository" in done.stderr) == (2, True)


def test_any_script_works_under_an_ascii_locale(project):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["run", project.plan("日本語"), "--branch", BRANCH, "--repo", project.checkout.path]
    done = gantry(*words, env=os.environ | project.environment | locale)
    assert (done.returncode, done.stderr, project.files()) == (0, "", {"日本語.txt"})
