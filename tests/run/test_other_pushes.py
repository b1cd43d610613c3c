"""People push to, rewrite, delete and check out the branch while a run goes on."""

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow


def during_b(project, meddling):
    project.agent(execute=f'{WRITE_CHUNK}; if [ "$GANTRY_CHUNK" = b ] && once; then {meddling}; fi')


def test_someone_elses_commit_is_merged_in_through_the_proof(project):
    during_b(project, f"commit_to {BRANCH} 'echo theirs > note' 'Add a note'")
    project.run("a", "b", "c")
    assert project.files() == {"a.txt", "b.txt", "c.txt", "note"}
    assert [fold["source"] for fold in project.status["reconciliations"]] == ["branch", "main"]


def test_a_force_push_halts_and_a_resume_builds_what_the_new_history_lacks(project):
    during_b(project, f"commit_to {BRANCH} 'git reset -q --hard HEAD^; touch other' Other")
    project.run("a", "b", expect=1)
    assert (project.status["halt"]["reason"], project.subjects) == ("branch_rewritten", ["Other"])
    assert project.saved("b.txt") == ["built\n"]

    project.gantry("resume")
    assert project.subjects == ["Other", "a", "b"]


def test_a_deleted_branch_comes_back_only_when_asked(project):
    during_b(project, f'git -C "$REPO" branch -qD {BRANCH}')
    project.run("a", "b", expect=1)
    assert (project.status["halt"]["reason"], project.subjects) == ("branch_deleted", [])

    project.gantry("resume")
    assert (project.subjects, project.calls) == (["a", "b"], ["execute a", "execute b"])


def test_a_branch_that_someone_checked_out_is_not_moved_under_them(project):
    during_b(project, f'git -C "$REPO" switch -q {BRANCH}')
    assert "checked out" in project.run("a", "b", expect=1)
    assert (project.subjects, project.git("status", "--short")) == (["a"], "")

    project.git("switch", "-q", "main")
    project.gantry("resume")
    assert (project.subjects, project.calls) == (["a", "b"], ["execute a", "execute b"])


def test_a_commit_made_during_a_halt_is_built_upon(project):
    project.configure(fix_attempts=0)
    during_b(project, "touch broken")
    project.run("a", "b", expect=1)
    project.git("switch", "-q", BRANCH)
    project.checkout.commit("Help out", {"help": ""})
    project.git("switch", "-q", "main")

    project.gantry("resume")
    assert project.subjects == ["a", "Help out", "b"]


def test_a_deleted_base_is_named(project):
    during_b(project, 'git -C "$REPO" branch -qm main trunk')
    project.run("a", "b", expect=1)
    assert project.status["halt"]["reason"] == "base_deleted"
