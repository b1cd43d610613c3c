"""What a kill leaves, and agents, gates and disks that misbehave."""

import os
import shutil
import signal
import subprocess

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK, is_running

pytestmark = pytest.mark.slow


def killed_in_b(project, mess=""):
    """Kill a run in the middle of its second chunk, and mend the agent."""
    project.agent(execute=f'{WRITE_CHUNK}; if [ "$GANTRY_CHUNK" = b ]; then {mess}\nwait_here; fi')
    owner, agent = project.start_until_waiting("run", project.plan("a", "b"), "--branch", BRANCH)
    owner.kill()
    owner.wait()
    project.agent()
    return agent


def assert_finished(project):
    assert (project.subjects, project.files()) == (["a", "b"], {"a.txt", "b.txt"})
    assert project.calls == ["execute a", "execute b", "execute b"]
    assert project.status["open_stages"] == []


def test_recovery_saves_then_resets_then_closes_the_stage_and_status_tells_it(project):
    agent = killed_in_b(project, "touch $(git rev-parse --git-dir)/index.lock")
    assert project.status["state"] == "interrupted"
    project.gantry("resume")

    assert_finished(project)
    assert not is_running(agent)
    steps = ["salvage_saved", "worktree_reset", "stage_interrupted"]
    assert [event["type"] for event in project.events(*steps)] == steps
    [recovery], [manifest] = project.status["recoveries"], project.manifests
    assert recovery["reset_to"] == project.status["chunks"][0]["commit"]
    assert (recovery["saved"], recovery["interrupted"]) == ([manifest["id"]], ["execute"])
    assert manifest["id"] in project.gantry("status")
    assert "+built" in project.prompts("execute")[-1]


def test_a_clean_tree_is_left_exactly_as_it_is(project):
    project.configure({".gitignore": "cache\n"})
    killed_in_b(project, "rm b.txt; touch cache")
    before = (project.worktree / "a.txt").stat()
    project.agent(execute="exit 1")  # A run that is done has no worktree to look at.
    project.gantry("resume", expect=1)

    assert project.events("salvage_saved", "worktree_reset") == []
    assert len(project.events("stage_interrupted")) == 1
    assert (project.worktree / "a.txt").stat().st_ctime_ns == before.st_ctime_ns
    assert (project.worktree / "cache").exists()


def test_all_that_the_reset_destroys_is_saved(project):
    killed_in_b(
        project,
        """echo staged > only-staged; git add only-staged; rm only-staged
        echo hidden > hidden; echo hidden > .gitignore
        git init -q nested; echo inner > nested/inner""",
    )
    project.gantry("resume")

    assert_finished(project)
    assert (project.saved("only-staged"), project.saved("hidden")) == (["staged\n"], ["hidden\n"])
    assert [file.read_text() for file in project.home.glob("aside/**/inner")] == ["inner\n"]


def test_an_agents_own_commit_is_unverified_whatever_its_trailers_say(project):
    trailers = "$(git log -1 --format=%b)"
    killed_in_b(project, f'touch broken; git add -A; git commit -qm b -m "{trailers}"')
    project.gantry("resume")
    assert_finished(project)
    assert project.saved("broken") == [""]


@pytest.mark.parametrize("lost", ["tree", "git", ""], ids=["worktree", "git folder", "both"])
def test_a_deleted_worktree_is_made_again(project, lost):
    killed_in_b(project)
    shutil.rmtree(project.worktree.parent / lost)
    project.gantry("resume")
    assert_finished(project)
    assert project.saved("b.txt") == (["built\n"] if lost == "git" else [])


def test_an_agent_that_outlived_its_owner_is_ended_before_the_tree_is_touched(project):
    project.agent(execute=f"{WRITE_CHUNK}; wait_here")
    owner, agent = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    children = subprocess.check_output(["pgrep", "-P", str(owner.pid), "-f", "process_tree.py"])
    os.kill(int(children), signal.SIGKILL)  # The watcher, which would end the agent itself.
    owner.kill()
    owner.wait()
    assert is_running(agent)

    project.agent(execute=f"grep -s '^State:.[RS]' /proc/{agent}/status > a.txt; true")
    project.gantry("resume")
    assert project.read("a.txt") == ""


def test_a_run_has_one_owner(project):
    project.agent(execute="wait_here")
    owner, _ = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    try:
        assert project.status["state"] == "running"
        assert "another process" in project.gantry("resume", expect=2)
        assert "unfinished" in project.run("a", expect=2)
    finally:
        owner.terminate()
        owner.wait()


def test_of_several_resumes_at_once_one_does_the_work(project):
    killed_in_b(project)
    endings = [resume.wait() for resume in [project.start("resume") for _ in range(3)]]
    assert 0 in endings and set(endings) <= {0, 2}
    assert_finished(project)
    assert len(project.events("run_finished")) == 1


def test_a_hanging_gate_is_ended_and_the_work_saved(project):
    gate = project.command("gate", "test ! -e a.txt || wait_here")
    project.configure(gate=gate, fix_attempts=0, timeouts={"gate_minutes": 0.05})
    project.run("a", expect=1)
    assert "time limit" in project.status["halt"]["message"]
    assert not is_running(int((project.notes / "waiting").read_text()))
    assert project.saved("a.txt") == ["built\n"]


@pytest.mark.parametrize(("ending", "reason"), [("exit 3", "failed"), ("wait_here", "timeout")])
def test_a_failed_agents_edits_are_saved_and_the_next_starts_clean(project, ending, reason):
    project.configure(timeouts={"agent_minutes": 0.05})
    project.agent(execute=f"if once; then echo half > half; {ending}; fi; {WRITE_CHUNK}")
    project.run("a")
    assert (project.files(), project.saved("half")) == ({"a.txt"}, ["half\n"])
    assert [manifest["reason"] for manifest in project.manifests] == [reason]


@pytest.mark.parametrize(
    "nonsense",
    ["answer '{\"already_done\": 7'", 'head -c 9999 /dev/urandom | tee "$GANTRY_ANSWER"'],
)
def test_a_nonsensical_answer_is_a_failed_attempt(project, nonsense):
    project.configure(fix_attempts=0)
    project.agent(execute=nonsense)
    project.run("a", expect=1)
    assert (project.status["halt"]["reason"], project.subjects) == ("chunk", [])


@pytest.mark.parametrize(
    "meddling",
    [
        "git add -A; git commit -qm Mine",
        "git switch -qc $GANTRY_CHUNK; git add -A; git commit -qm Mine",
        "git checkout -q --orphan $GANTRY_CHUNK; git commit -qm Mine",
        "rm .git; git init -q; git add -A; git commit -qm Mine",
    ],
)
def test_of_an_agent_that_commits_by_itself_only_the_files_count(project, meddling):
    project.agent(execute=f"{WRITE_CHUNK}; {meddling}")
    project.run("a", "b")
    assert (project.subjects, project.files()) == (["a", "b"], {"a.txt", "b.txt"})


def test_edits_that_an_agent_had_stashed_are_saved(project):
    killed_in_b(project, "echo stashed >> a.txt; git stash -q --include-untracked")
    project.gantry("resume")
    assert (project.saved("a.txt"), project.saved("b.txt")) == (["built\nstashed\n"], ["built\n"])
    assert_finished(project)
