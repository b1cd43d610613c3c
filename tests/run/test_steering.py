"""Budgets, cancelling, and the ways on from a halt."""

import signal

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK, is_running

pytestmark = pytest.mark.slow

PRICED = """
agents:
  priced:
    command: sh "$NOTES/agent.sh"; echo '{"type":"bill","cost":0.4}'
    output: [{when: {type: bill}, usd: cost}]
"""
BREAK_B = f'{WRITE_CHUNK}; [ "$GANTRY_CHUNK" != b ] || touch broken'


def set_operator(project, text):
    project.home.mkdir(exist_ok=True)
    (project.home / "operator.yml").write_text(text)


def test_a_resume_passes_on_its_hint_and_the_saved_work(project):
    project.configure(fix_attempts=0)
    project.agent(execute=f"{BREAK_B}; echo first draft >> $GANTRY_CHUNK.txt")
    project.run("a", "b", "c", expect=1)
    project.agent()
    project.gantry("resume", "--hint", "Use the old API")

    assert project.calls == ["execute a", "execute b", "execute b", "execute c"]
    *_, again, later = project.prompts("execute")
    assert "Use the old API" in again and "+first draft" in again
    assert "Use the old API" not in later and "first draft" not in later
    assert project.files() == {"a.txt", "b.txt", "c.txt"}
    assert [manifest["rebuilt"] for manifest in project.manifests] == [
        project.status["chunks"][1]["commit"]
    ]


def test_skip_passes_over_the_chunk(project):
    project.configure(fix_attempts=0)
    project.agent(execute=BREAK_B)
    project.run("a", "b", "c", expect=1)
    project.gantry("skip")

    assert [chunk["state"] for chunk in project.status["chunks"]] == ["done", "skipped", "done"]
    assert (project.files(), project.saved("b.txt")) == ({"a.txt", "c.txt"}, ["built\n"])


@pytest.mark.parametrize("mended", ["in the config", "by a flag", "in the code"])
def test_a_resume_sees_a_mended_gate(project, mended):
    project.configure({"broken": ""})
    project.run("a", expect=1)
    if mended == "in the config":
        project.configure(gate="true")
    elif mended == "in the code":
        project.checkout.commit("Mend", {"broken": None})
    project.gantry("resume", *(["--gate", "true"] if mended == "by a flag" else []))
    assert project.subjects == ["a"]


def test_a_resume_remembers_the_runs_options(project):
    project.configure(gate="false")
    project.agent(execute="exit 1")
    project.run("a", flags=["--gate", "true", "--fix-attempts", "0"], expect=1)
    project.gantry("resume", expect=1)
    assert project.calls == ["execute a", "execute a"]


def test_the_money_budget_halts_and_a_raised_one_goes_on(project):
    set_operator(project, PRICED)
    project.configure(agent="priced", budget={"usd": 0.7})
    project.run("a", "b", "c", expect=1)
    assert (project.status["halt"]["reason"], project.subjects) == ("budget", ["a", "b"])

    project.gantry("resume", "--budget-usd", "2")
    status = project.status
    assert [chunk["usage"]["usd"] for chunk in status["chunks"]] == [0.4, 0.4, 0.4]
    assert status["usage"]["usd"] == pytest.approx(1.2)


def test_an_outage_is_not_waited_out_past_the_money_budget(project):
    failing = PRICED.replace("0.4}'", "0.4}'; exit 75")
    set_operator(project, f"{failing}outage: {{first_wait_seconds: 0.01, give_up_minutes: 0.02}}")
    project.configure(agent="priced", budget={"usd": 0.7})
    project.run("a", expect=1)
    assert (project.status["halt"]["reason"], len(project.calls)) == ("budget", 2)


def test_a_skip_is_refused_where_no_chunk_is_to_blame(project):
    project.configure(gate="false")
    project.run("a", expect=1)
    assert "would not help" in project.gantry("skip", expect=2)
    project.gantry("resume", "--gate", "true")
    assert project.subjects == ["a"]


def test_the_operators_ceiling_holds_over_any_budget(project):
    set_operator(project, "budget: {attempts: 1}")
    project.agent(execute=f"{WRITE_CHUNK}; touch broken")
    project.run("a", flags=["--budget-attempts", "9"], expect=1)
    assert "operator" in project.status["halt"]["message"]
    assert (project.calls, project.saved("a.txt")) == (["execute a"], ["built\n"])


def test_the_time_budget_stops_an_agent_and_saves_its_work(project):
    project.agent(execute=f"{WRITE_CHUNK}; exit 77")
    project.run("a", expect=1)  # So that the clock below runs for little but the agent.
    project.agent(execute="echo slow > a.txt; wait_here")
    minutes = (project.status["seconds"] + 5) / 60
    project.gantry("resume", "--budget-minutes", minutes, expect=1)
    assert "budget.minutes" in project.status["halt"]["message"]
    assert project.saved("a.txt")[-1] == "slow\n"


def test_a_bad_key_halts_at_once(project):
    project.agent(execute="exit 77")
    project.run("a", expect=1)
    assert (project.status["halt"]["reason"], project.calls) == ("bad_key", ["execute a"])


def test_an_outage_spends_no_attempt(project):
    set_operator(project, "outage: {first_wait_seconds: 0.01}")
    project.configure(fix_attempts=0, budget={"attempts": 1})
    project.agent(execute=f"once 1 && exit 75; once 2 && exit 75; {WRITE_CHUNK}")
    project.run("a")
    assert (project.subjects, len(project.calls)) == (["a"], 3)


def test_cancelling_stops_the_agent_and_saves_its_work(project):
    project.agent(execute=f"{WRITE_CHUNK}; wait_here")
    owner, agent = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    project.gantry("cancel")

    assert owner.wait(60) == 1
    assert not is_running(agent)
    assert (project.status["state"], project.saved("a.txt")) == ("cancelled", ["built\n"])
    project.agent()
    project.gantry("resume")
    assert project.subjects == ["a"]


def test_ctrl_c_saves_the_work_and_leaves_the_run_to_be_resumed(project):
    project.agent(execute=f"{WRITE_CHUNK}; wait_here")
    owner, agent = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    owner.send_signal(signal.SIGTERM)

    assert owner.wait(60) == 1
    assert not is_running(agent)
    assert (project.status["state"], project.saved("a.txt")) == ("interrupted", ["built\n"])
    project.gantry("cancel")
    assert (project.status["state"], len(project.manifests)) == ("cancelled", 1)


def test_a_finished_run_is_left_as_it_is(project):
    project.run("a")
    before = project.events()
    project.gantry("resume")
    for command in ("cancel", "skip"):
        assert "already done" in project.gantry(command, expect=2)
    assert project.events() == before
