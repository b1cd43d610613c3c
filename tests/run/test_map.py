"""The `map` driver: one instruction, many files, one commit."""

import shutil

import pytest

from tests.support.project import BRANCH, Project

pytestmark = pytest.mark.slow

UNITS = [f"src/{name}.py" for name in "abcd"]
APPEND = 'echo mapped >> "$GANTRY_CHUNK"'
MAP = ("map", "src/*.py", "Add type hints", "--branch", BRANCH)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, dict.fromkeys([*UNITS, "src/deep/e.py", "index"], "old\n"))
    project.agent(execute=APPEND)
    return project


def assert_mapped_once(project):
    assert project.subjects == ["Add type hints"]
    assert project.git("diff", "--name-only", "main", BRANCH).split() == UNITS
    assert {project.read(unit) for unit in UNITS} == {"old\nmapped\n"}


def test_units_run_several_at_a_time_and_are_gated_and_committed_once(project):
    meet = (
        'touch "$NOTES/here-$$"; until [ $(ls "$NOTES"/here-* | wc -l) -gt 1 ]; do sleep 0.1; done'
    )
    project.configure(map_parallel=2, timeouts={"agent_minutes": 1})
    project.agent(execute=f"{meet}; {APPEND}")
    project.gantry(*MAP)

    assert_mapped_once(project)
    assert project.stages == ["gate", *["execute"] * 4, "gate"]


def test_units_that_edit_one_shared_file_lose_nothing(project):
    project.agent(execute='echo "$GANTRY_CHUNK" >> index')
    project.gantry(*MAP)
    assert sorted(project.read("index").split()) == ["old", *UNITS]


@pytest.mark.parametrize("lost", [None, "tree", ""], ids=["kill", "no worktree", "no folder"])
def test_after_a_kill_only_unfinished_units_are_redone(project, lost):
    project.configure(map_parallel=1)
    project.agent(execute=f'{APPEND}; if [ "$GANTRY_CHUNK" = src/c.py ]; then wait_here; fi')
    owner, _ = project.start_until_waiting(*MAP)
    owner.kill()
    owner.wait()
    assert (project.worktree / "src/b.py").read_text() == "old\nmapped\n"
    assert (project.worktree / "src/c.py").read_text() == "old\n", "an artifact enters only whole"
    if lost is not None:
        shutil.rmtree(project.worktree.parent / lost)
    project.agent(execute=APPEND)
    project.gantry("resume")

    assert_mapped_once(project)
    assert [call[-4] for call in project.calls] == list("abccd")
    assert project.events("worktree_reset") == []
    assert project.saved("src/c.py") == ([] if lost == "" else ["old\nmapped\n"])


def test_a_unit_reads_and_edits_anything_and_leaves_nothing_for_the_next(project):
    project.configure({".gitignore": "*.tmp\n"}, map_parallel=1)
    look = 'cat src/deep/e.py >> "$GANTRY_CHUNK"; ls src/deep >> "$GANTRY_CHUNK"'
    stray = "echo stray >> src/deep/e.py; touch src/deep/new src/deep/a.tmp"
    project.agent(execute=f"{look}; if once; then {stray}; fi")
    project.gantry(*MAP)

    assert {project.read(unit) for unit in UNITS} == {"old\nold\ne.py\n"}
    assert (project.read("src/deep/e.py"), project.read("src/deep/new")) == ("old\nstray\n", "")


def test_a_unit_that_adds_too_much_is_sent_back(project):
    project.agent(execute=f"{APPEND}; if once; then truncate -s 17M dump; fi")
    project.gantry(*MAP)
    assert_mapped_once(project)
    assert sum("at most 16 MiB" in prompt for prompt in project.prompts("execute")) == 1


def test_a_half_done_fix_is_reset_and_the_units_are_not_redone(project):
    project.configure(gate="! grep mapped src/a.py || test -e glue")
    project.agent(execute=APPEND, fix="echo half > half; wait_here")
    owner, _ = project.start_until_waiting(*MAP)
    owner.kill()
    owner.wait()
    project.agent(fix="touch glue")
    project.gantry("resume")

    assert project.git("diff", "--name-only", "main", BRANCH).split() == ["glue", *UNITS]
    assert (len(project.calls), project.saved("half")) == (6, ["half\n"])


def test_a_failing_unit_halts_the_map_and_alone_is_tried_again(project):
    project.configure(fix_attempts=0)
    project.agent(execute=f'{APPEND}; [ "$GANTRY_CHUNK" != src/b.py ]')
    assert "src/b.py" in project.gantry(*MAP, expect=1)
    project.agent(execute=APPEND)
    project.gantry("resume")

    assert_mapped_once(project)
    assert project.calls[4:] == ["execute src/b.py"]


def test_a_map_that_changes_nothing_commits_nothing(project):
    project.agent(execute="true")
    assert "No file needed a change" in project.gantry(*MAP)
    assert project.subjects == []


@pytest.mark.parametrize("glob", ["*.rs", "../*", ""])
def test_a_glob_without_files_is_explained(project, glob):
    assert glob in project.gantry("map", glob, "Add type hints", expect=1)
    assert project.calls == []


def test_protected_files_are_no_units(project):
    project.configure({"src/guarded.py": ""}, protected=["/src/guarded.py"])
    project.gantry(*MAP)
    assert_mapped_once(project)
    assert project.notices == {"left_out": ["src/guarded.py"]}


def test_units_that_run_side_by_side_share_the_money(project):
    project.configure(map_parallel=4, budget={"usd": 1})
    told = 'echo $GANTRY_BUDGET_USD >> "$NOTES/told"'
    project.agent(execute=f'{told}; until [ $(wc -l < "$NOTES/told") = 4 ]; do sleep 0.1; done')
    project.gantry(*MAP)
    assert (project.notes / "told").read_text().split() == ["0.2500"] * 4


def test_units_that_run_side_by_side_share_the_attempts(project):
    project.configure(map_parallel=4, budget={"attempts": 1})
    project.gantry(*MAP, expect=1)
    assert (project.status["halt"]["reason"], len(project.calls)) == ("budget", 1)


def test_too_many_units_are_refused(project):
    project.checkout.commit("Grow", {f"many/{number}": "" for number in range(2001)})
    assert "2001 files" in project.gantry("map", "many/*", "Add type hints", expect=1)
    assert project.calls == []
