"""The repository's own CI as the gate."""

import pytest
import yaml

from tests.support import scenario
from tests.support.github import GitHub, eventually

TESTS = "if grep -sqx red *.txt; then echo FAILED the red test; seq 1000; exit 1; fi"


def configure(repo, **config):
    config = {"checks": ["test"], "fix_attempts": 1, **config}
    repo.commit("main", "Configure", {".github/gantry.yml": yaml.safe_dump(config)})


def folding(repo, main=None, branch=None):
    repo.commit("feature", "Begin", branch or {"begin.md": "Begun\n"})
    pull = repo.open_pull("feature")
    repo.commit("main", "Move on", main or {"moved.md": "Moved\n"})
    pull.comment("/gantry fold")
    return pull


def awaited(gantry, pull, count=1):
    """Once the run has left its worker for the candidate with that number."""

    def is_waiting():
        state = gantry.run_of(pull)
        return state and state.awaited_checks and len(state.candidates) == count

    eventually(is_waiting)
    return pull.repo.ci


def tree(repo, commit):
    return repo.git("rev-parse", f"{commit}^{{tree}}")


def test_only_trees_that_ci_passed_reach_the_branch(gantry, repo, planned, agent):
    configure(repo, quick_gate='test -n "$1"')
    repo.ci.workflow = {"test": TESTS}
    pull = planned("Explain one", "Break red")
    begun = pull.head
    repo.commit("main", "Move on", {"moved.md": "Moved\n"})
    pull.label()
    gantry.settle()

    state = gantry.run_of(pull)
    assert state.halted_for == "chunk"  # The fix took all of the chunk's work out.
    assert "FAILED the red test" in agent.prompt("red", "fix")
    assert "Post job cleanup" not in agent.prompt("red", "fix")
    pull.comment("/gantry resume the magic word")
    gantry.settle()

    state = gantry.run_of(pull)
    passed = {
        tree(repo, job.head_sha) for job in repo.checks(name="test") if job.conclusion == "success"
    }
    added = repo.git("rev-list", "--first-parent", f"{begun}..feature").split()
    assert len(added) == 3 and {tree(repo, commit) for commit in added} <= passed
    assert "It was missing" in repo.git("log", "-1", added[-1])
    assert pull.check("test").conclusion == pull.check("Gantry").conclusion == "success"
    assert [s.name for s in state.stages.values()].count("execute") == 3
    assert not state.recoveries[1:] and repo.ci.branches == []


def test_a_red_merge_goes_to_the_fix_agent_a_bounded_number_of_times(gantry, repo, agent):
    configure(repo, checks=["one", "two"])
    long = "seq 5000; echo End of {}; test ! -e moved.md"
    repo.ci.workflow = {name: long.format(name) for name in ("one", "two")}
    pull = folding(repo, main={"moved.md": "Moved\n", "red.txt": "For the agent to remove\n"})
    before = pull.head
    gantry.settle()
    state = gantry.run_of(pull)
    assert (state.halted_for, state.agent_calls) == ("finish", 1)
    assert repo.tip("feature") == before and repo.ci.branches == []
    assert "End of one" in agent.prompt("", "fix") and "End of two" in agent.prompt("", "fix")


def test_a_red_merge_is_shown_though_ci_wont_run_on_the_branch_alone(gantry, repo):
    configure(repo)
    repo.ci.workflow, repo.ci.instead = {"test": TESTS}, {2: ("test", "skipped")}
    pull = folding(repo, main={"red.txt": "red\n"})
    gantry.settle()
    halt = gantry.run_of(pull).halt
    assert "tested nothing" in halt.message and "FAILED the red test" in halt.log


def test_a_branch_that_is_red_by_itself_costs_no_agent(gantry, repo):
    configure(repo)
    repo.ci.workflow = {"test": TESTS}
    pull = folding(repo, branch={"red.txt": "red\n"})
    gantry.settle()
    assert (gantry.run_of(pull).halted_for, gantry.run_of(pull).agent_calls) == ("red_start", 0)

    pull.comment("/gantry fix")
    gantry.settle()
    assert (gantry.run_of(pull).status, gantry.run_of(pull).agent_calls) == ("done", 1)


def test_every_job_of_a_name_counts_by_its_last_attempt(gantry, repo):
    configure(repo, checks=["test", "ci/legacy"])
    pull = folding(repo)
    before, ci = pull.head, awaited(gantry, pull)
    first, again = ci.start("test"), ci.start("test", attempt=2)
    first.finish("failure")  # Heard of only once it is being run again.
    in_other_workflow = ci.start("test", suite=3)
    again.finish("success")
    ci.set_status("ci/legacy", "success")
    gantry.settle()  # No job is left, so the run holds no worker.
    assert repo.tip("feature") == before
    assert pull.check("Gantry").title == "Running: waiting for the checks"

    in_other_workflow.finish("success")
    gantry.settle()
    assert repo.tip("feature") == ci.tried[0][1]


@pytest.mark.parametrize("knows_attempts", [True, False])
def test_a_job_is_not_hidden_by_its_namesake_in_a_matrix(gantry, repo, knows_attempts):
    if not knows_attempts:
        del repo.installation.permissions["actions"]
    configure(repo, fix_attempts=0)
    pull = folding(repo)
    before, ci = pull.head, awaited(gantry, pull)
    slow, quick = ci.start("test"), ci.start("test")
    quick.finish("success")
    gantry.settle()
    assert repo.tip("feature") == before

    ci.workflow = {"test": "true"}
    slow.finish("failure")
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "finish" and repo.tip("feature") == before


def test_a_fix_is_not_paid_for_again_after_checks_without_a_verdict(gantry, repo):
    configure(repo)
    repo.ci.workflow, repo.ci.instead = {"test": TESTS}, {2: ("test", "skipped")}
    repo.commit("feature", "Begin", {"red.txt": "red\n", "begin.md": "Begun\n"})
    pull = repo.open_pull("feature")
    for command in ("fix", "resume"):
        pull.comment(f"/gantry {command}")
        gantry.settle()
    assert (gantry.run_of(pull).status, gantry.run_of(pull).agent_calls) == ("done", 1)


def test_a_try_branch_stays_while_it_alone_has_the_work(gantry, repo, planned):
    configure(repo)
    pull, main = planned("Write one"), repo.tip("main")
    pull.label()
    awaited(gantry, pull).start("test").finish("success")
    job = awaited(gantry, pull, 2).start("test")
    repo.git("update-ref", "-d", "refs/heads/main")
    job.finish("success")
    gantry.settle()
    [kept] = repo.ci.branches
    assert gantry.run_of(pull).halted_for == "base_deleted"
    assert kept in gantry.run_of(pull).halt.message

    repo.git("update-ref", "refs/heads/main", main)
    pull.comment("/gantry resume")
    gantry.settle()
    assert repo.read("feature", "one.txt") == "written\n" and repo.ci.branches == []
    assert gantry.run_of(pull).agent_calls == 1


@pytest.mark.parametrize(
    ("name", "conclusion", "said"),
    [
        ("tests", "success", "“test” never started"),
        ("test", "cancelled", "nobody ran it again"),
        ("test", "skipped", "tested nothing"),
    ],
)
def test_checks_without_a_verdict_halt_and_keep_the_work(
    gantry, repo, planned, name, conclusion, said
):
    configure(repo, timeouts={"checks_start_minutes": 0.0001})
    repo.ci.workflow = {"test": "true"}
    repo.ci.instead = {2: (name, conclusion)}  # The first try is the health check.
    pull = planned("Write one")
    pull.label()
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "checks" and said in gantry.run_of(pull).halt.message
    assert repo.ci.branches == []

    pull.comment("/gantry resume")
    gantry.settle()
    assert repo.read("feature", "one.txt") == "written\n"
    assert gantry.run_of(pull).agent_calls == 1


def test_an_older_app_is_told_what_it_lacks(gantry, repo, agent):
    for permission in ("actions", "statuses"):
        del repo.installation.permissions[permission]
    configure(repo, allow_red_start=True)
    pull = folding(repo, main={"red.txt": "red\n"})
    ci = awaited(gantry, pull)
    needed = ci.start("build")
    needed.summary = "The build broke"
    needed.finish("failure", "Not to be had")
    repo.ci.workflow = {"test": TESTS}
    ci.start("test").finish("skipped")
    gantry.settle()
    assert "The build broke" in agent.prompt("", "fix")
    assert "lacks `actions: read`" in agent.prompt("", "fix")
    assert gantry.run_of(pull).status == "done"


def test_a_cancel_during_the_wait_saves_the_work(gantry, repo, planned):
    configure(repo)
    pull = planned("Write one")
    pull.label()
    awaited(gantry, pull).start("test").finish("success")
    awaited(gantry, pull, 2)
    pull.comment("/gantry cancel")
    gantry.settle()
    state = gantry.run_of(pull)
    assert state.status == "cancelled" and repo.ci.branches == []
    assert [saved.paths for saved in state.salvage.values()] == [("one.txt",)]


def test_workers_killed_during_each_wait_leave_a_run_that_ends_once(deploy, tmp_path, agent):
    with GitHub(tmp_path / "github") as github:
        gantry = deploy(github, GANTRY_AGENT=scenario.AGENT, GANTRY_WORKER_TIMEOUT_SECONDS=3)
        gantry.start("web")
        worker = gantry.start_worker()
        repo = github.create_repository(files={"scripts/agent.sh": agent.script})
        configure(repo)
        begun = repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
        pull = repo.open_pull("feature", body="## Plan\n- [ ] Write one\n")
        main = repo.commit("main", "Move on", {"moved.md": "Moved\n"})
        pull.label()
        for count in (1, 2, 3):  # The health check, the chunk and the merge.
            ci = awaited(gantry, pull, count)
            worker.kill()
            ci.start("test").finish("success")
            worker = gantry.start_worker()  # On a machine that has never seen the run.
        gantry.settle()

        state = gantry.run_of(pull)
        events = [entry.event.type for entry in gantry.journal.entries(state.id)]
        assert (events.count("run_finished"), state.agent_calls, len(ci.tried)) == (1, 1, 3)
        subjects = repo.git("log", "--first-parent", "--format=%s", f"{begun}..feature")
        assert subjects.split("\n") == ["Merge main into feature", "Write one"]
        assert repo.tip("feature") == ci.tried[-1][1] and repo.holds(pull.head, main)
        assert ci.branches == [] and not state.salvage and len(pull.bot_comments) == 1
        assert pull.check("Gantry").conclusion == "success"
