"""A fold that keeps every line, passes the gate and still breaks the code."""

import json

import pytest

from tests.guard.histories import RENAMED, STORE, SUMMARY
from tests.guard.shell import shell
from tests.support.project import BRANCH, Project

pytestmark = pytest.mark.slow

MEND = "sed -i s/fetch_totals/load_totals/ summary.py"
OPTIONS = "OPTIONS = {\n%s    'a': 1,\n    'b': 2,\n    'c': 3,\n%s}\n"


def diverged(tmp_path, start, ours, theirs):
    project = Project(tmp_path, start)
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Our work", ours)
    project.git("switch", "-q", "main")
    project.checkout.commit("Their work", theirs)
    return project


@pytest.fixture
def project(tmp_path):
    return diverged(tmp_path, {"store.py": STORE}, {"summary.py": SUMMARY}, RENAMED)


def fold(project, expect=0):
    """The fold's findings. The audit of the pull request must agree on what is open."""
    project.gantry("fold", "--branch", BRANCH, expect=expect)
    status = project.status
    assert status["state"] == "done"
    hunks = [h for h in status["reconciliations"][0]["hunks"] if h["outcome"] != "foreign"]
    code, said = shell(project.checkout, f"gantry audit --json --pr main {BRANCH}")
    standing = [f for one in json.loads(said)["merges"] for f in one["findings"]]
    unresolved = {hunk["key"] for hunk in hunks if hunk["outcome"] == "unresolved"}
    assert (code, {f["key"] for f in standing if f["verdict"] != "foreign"}) == (expect, unresolved)
    return sorted(hunk["outcome"] for hunk in hunks)


def test_it_goes_to_the_fix_agent_though_the_gate_is_green(project):
    project.agent(fix=MEND)
    assert fold(project) == ["mended"]
    [prompt] = project.prompts("fix")
    assert "summary.py:3" in prompt
    assert project.subjects[-1] == "Mend what the merge broke"


@pytest.mark.parametrize("fix", ["true", "exit 1", f"{MEND}; touch broken"])
def test_what_stays_broken_is_pushed_and_unresolved(project, fix):
    project.agent(fix=fix)
    assert fold(project, expect=1) == ["unresolved"]
    assert project.subjects[-1] == f"Merge main into {BRANCH}"
    said = project.gantry("status", expect=None)
    assert "the merge left 1 place broken" in " ".join(said.split())


def test_a_spent_budget_halts_nothing(project):
    project.configure(budget={"attempts": 1})
    project.agent(fix="true")
    assert fold(project, expect=1) == ["unresolved"]
    assert len(project.prompts("fix")) == 1
    [hunk] = project.status["reconciliations"][0]["hunks"]
    assert hunk["reason"].endswith("No agent could work on it: the budget is spent.")


def test_a_line_that_the_mend_removed_is_judged_and_not_put_back(tmp_path):
    start, ours, theirs = (
        {"options.py": OPTIONS % lines}
        for lines in (("", ""), ("", "    'timeout': 5,\n"), ("    'timeout': 60,\n", ""))
    )
    project = diverged(tmp_path, start, ours, theirs)
    project.agent(fix="sed -i /60/d options.py", adjudicate="rule superseded 'One is enough.'")
    assert fold(project) == ["mended", "superseded"]
    assert project.read("options.py") == ours["options.py"]


def test_a_restore_says_what_it_leaves_broken(tmp_path):
    store = STORE + "\n\n# One\n# Two\n# Three\nLIMIT = %d\n"
    ours = {"summary.py": SUMMARY, "store.py": store % 2}
    theirs = {"store.py": store.replace("fetch_", "load_") % 2 + "MORE = 1\n"}
    project = diverged(tmp_path, {"store.py": store % 1}, ours, theirs)
    project.agent(resolve="git show :2:store.py > store.py; echo 'MORE = 1' >> store.py", fix=MEND)
    assert fold(project) == ["mended", "restored"]
    assert "This leaves code broken:\n- summary.py:3" in project.git("log", BRANCH, "--format=%b")


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_mend_that_deletes_the_use_is_questioned_whatever_the_budget(project, attempts):
    project.configure(budget={"attempts": attempts})
    project.agent(fix="sed -i /fetch_totals/d summary.py")
    assert fold(project, expect=1) == ["mended", "unresolved"]
    assert len(project.prompts("adjudicate")) == attempts - 1
    assert (project.status["state"], project.status["unresolved"]) == ("done", 1)


def test_a_renumbered_migration_stays_renumbered(tmp_path):
    start = {f"migrations/000{number}_step.sql": f"-- {number}\n" for number in (1, 2, 3)}
    ours, theirs = ({f"migrations/0004_{name}.sql": f"create table {name};\n"} for name in "ab")
    project = diverged(tmp_path, start, ours, theirs)
    project.agent(
        fix="mv migrations/0004_a.sql migrations/0005_a.sql",
        adjudicate="rule superseded 'It has the next number.'",
    )
    assert "mended" in fold(project)
    assert "migrations/0004_a.sql" not in project.files()


def test_a_mend_that_rewords_another_line_is_questioned(tmp_path):
    summary = f"{SUMMARY}\nIS_SAFE = True\n"
    project = diverged(tmp_path, {"store.py": STORE}, {"summary.py": summary}, RENAMED)
    project.agent(fix=f"{MEND}; sed -i s/True/False/ summary.py")
    assert fold(project, expect=1) == ["mended", "unresolved"]


def test_a_mend_that_breaks_something_else_is_not_kept(tmp_path):
    ours = {"summary.py": SUMMARY, "second.py": SUMMARY}
    project = diverged(tmp_path, {"store.py": STORE}, ours, RENAMED)
    project.configure(fix_attempts=1)
    project.agent(fix=f"{MEND}; echo 'def (' >> second.py")
    assert fold(project, expect=1) == ["unresolved"] * 2
    assert project.subjects[-1] == f"Merge main into {BRANCH}"


def test_a_mend_is_told_in_the_words_of_the_attempts_that_it_holds(tmp_path):
    ours = {"summary.py": SUMMARY, "second.py": SUMMARY}
    project = diverged(tmp_path, {"store.py": STORE}, ours, RENAMED)
    project.agent(
        fix=f"if once 1; then {MEND}; s=Kept; elif once 2; then touch broken; s=Dropped;"
        """ else s=Stuck; fi; answer "{\\"summary\\": \\"$s\\"}" """
    )
    output = project.gantry("fold", "--branch", BRANCH, expect=1)
    body = project.git("log", "-1", "--format=%b", BRANCH)
    assert ("Kept" in body, "Dropped" in body, "Stuck" in output) == (True, False, True)


def test_no_repair_after_a_mend_halts_the_run(project):
    project.configure(gate="test -e store.py -a ! -e extra -o ! -e marker", budget={"attempts": 1})
    project.checkout.commit("More", {"extra": "Main's\n"})
    project.agent(fix=f"{MEND}; rm extra; touch marker")
    assert fold(project, expect=1) == ["mended", "unresolved"]
    assert "load_totals" in project.read("summary.py")


def test_a_file_that_could_not_be_searched_is_named(tmp_path):
    start, ours, theirs = (
        {"old.py": f"print 'a{first}'\n\n\nprint 'b{last}'\n"}
        for first, last in (("", ""), ("!", ""), ("", "!"))
    )
    project = diverged(tmp_path, start, ours, theirs)
    said = project.gantry("fold", "--branch", BRANCH)
    assert "old.py" in said.partition("Not searched for broken code")[2]
    assert "No action needed" not in said
