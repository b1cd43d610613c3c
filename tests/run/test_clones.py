"""In a partial, shallow or shared clone, a run works, or says at once what would make it."""

import re

import pytest

from tests.support.programs import program
from tests.support.project import BRANCH
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow


def work_in_clone(project, *options):
    """Main has moved on twice since the branch `work` left it."""
    project.checkout.commit("Base", {"shared": "base\n", "lib/code": "0\n"})
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Begin", {"begun": "begun\n"})
    project.git("switch", "-q", "main")
    for number in "12":
        project.checkout.commit(f"Move {number}", {"lib/code": f"{number}\n"})
    project.git("config", "uploadpack.allowFilter", "true")
    clone = project.notes.parent / "clone"
    project.git("clone", "-q", *options, f"file://{project.checkout.path}", clone)
    project.checkout = Checkout(clone)


@pytest.mark.parametrize("option", ["--filter=blob:none", "--depth=1"])
def test_a_new_branch_needs_no_history(project, option):
    work_in_clone(project, option)
    project.agent(execute="echo built | tee a.txt > lib/code")
    project.gantry("run", project.plan("a"), "--branch", "new")
    assert project.read("a.txt", "new") == "built\n"


@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_a_merge_that_would_lack_its_history_is_refused_with_advice_that_works(project, option):
    work_in_clone(project, option, "--no-single-branch")
    project.git("branch", BRANCH, f"origin/{BRANCH}")
    project.run("a", expect=1)
    assert project.calls == []

    [advice] = re.findall(r"`git (.*?)`", project.status["halt"]["message"])
    project.git(*advice.split())
    project.gantry("resume")
    assert (project.read("a.txt"), project.read("lib/code")) == ("built\n", "2\n")


def test_git_works_in_the_sandbox_of_a_clone_that_borrows_from_a_borrower(project, tmp_path):
    program("bwrap")
    for name in ("first", "second"):
        project.git("clone", "-q", "--shared", ".", tmp_path / name)
        project.checkout = Checkout(tmp_path / name)
    agent = "git show HEAD:README.md > copy"
    project.run("a", flags=("--sandbox", "--agent", agent))
    assert project.read("copy") == "# Project\n"
