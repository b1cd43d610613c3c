"""`fix`, and a fold of a branch that is red."""

import pytest

from tests.support.project import BRANCH

GATE = "git grep -q '^limit = 2'"
MEND = "echo 'limit = 2' > app"


@pytest.fixture
def red(project):
    """Main was red when the branch left it."""
    project.configure({"app": "limit = 0\n"}, gate=GATE)
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Work", {"work": "ours\n"})
    project.git("switch", "-q", "main")
    return project


def mend_main(project):
    project.checkout.commit("Mend", {"app": "limit = 2\n"})


@pytest.mark.parametrize("config", [{}, {"setup": GATE}], ids=["gate", "setup"])
def test_a_fold_takes_the_mend_from_main_without_an_agent(red, config):
    red.configure(gate=GATE, **config)
    mend_main(red)
    assert "the gate passes again" in red.gantry("fold", "--branch", BRANCH)
    assert (red.files(), red.calls) == ({"app", "work"}, [])


def test_a_fold_that_stays_red_spends_and_pushes_nothing(red):
    red.checkout.commit("Other", {"other": ""})
    output = red.gantry("fold", "--branch", BRANCH, expect=1)
    assert "doesn't hold the mend" in output
    assert f"gantry fix --base main --branch {BRANCH}  " in output
    assert (red.subjects, red.calls) == (["Work"], [])
    assert red.status["halt"]["reason"] == "red_start"
    mend_main(red)
    red.gantry("resume")
    assert red.files() == {"app", "work", "other"}


@pytest.mark.parametrize(
    "config",
    [{"fix_attempts": 0}, {"setup": GATE}, {"quick_gate": "true"}],
    ids=["one attempt", "setup", "quick gate"],
)
def test_fix_mends_the_branch_and_folds_main_in(red, config):
    red.configure(gate=GATE, **config)
    red.agent(fix=MEND)
    output = red.gantry("fix", "--branch", BRANCH, "--hint", "Look for litter")

    assert "No action needed" in output
    assert red.subjects[:2] == ["Work", "Make the gate pass"]
    assert red.files() == {"app", "work"}
    [prompt] = red.prompts("fix")
    assert GATE in prompt.partition("## The problem")[2].partition("\n## ")[0]
    assert "Look for litter" in prompt


def test_a_fix_that_only_passes_the_quick_gate_is_not_pushed(red):
    red.configure(gate=GATE, quick_gate="true", fix_attempts=1)
    red.agent(fix="date +%N >> tried")
    red.gantry("fix", "--branch", BRANCH, expect=1)
    assert red.subjects == ["Work"]
    red.agent(fix=MEND)
    red.gantry("resume")
    assert red.files() == {"app", "work"}


def test_fix_offers_the_work_of_an_agent_that_asked_and_says_why_another_gave_up(red):
    red.configure(gate=GATE, fix_attempts=0)
    red.agent(fix="""echo begun > draft; answer '{"blocked": "Which limit?"}'""")
    red.gantry("fix", "--branch", BRANCH, expect=1)
    red.agent(fix="""answer '{"summary": "The database is down."}'""")
    assert "The database is down." in red.gantry("resume", "--hint", "Two", expect=1)
    assert "+begun" in red.prompts("fix")[1]


def test_fix_on_a_green_branch_says_that_it_did_nothing(project):
    project.git("branch", BRANCH)
    output = project.gantry("fix", "--branch", BRANCH, "--hint", "The typo")
    assert ("Nothing to fix" in output, "No action needed" in output) == (True, False)
    assert project.calls == []


def test_a_branch_that_turns_green_by_itself_is_called_flaky(project):
    project.configure(gate=project.command("gate", "! once"), gate_reruns=0)
    project.git("branch", BRANCH)
    assert "No action needed" not in project.gantry("fold", "--branch", BRANCH)
    assert list(project.notices) == ["flaky_gate"]
