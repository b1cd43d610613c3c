"""What no commit holds: ignored work, the files of `setup`, and at last the checkout itself."""

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow


def kill_when_waiting(project):
    owner, _ = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    owner.kill()
    owner.wait()


def test_ignored_source_is_called_out_once_and_kept_but_output_is_not(project):
    rules = "lib/\nbuild/\ndist/\nnode_modules/\n__pycache__/\nenv/\n.cache/\n*.log\ngen.py\n"
    project.configure({".gitignore": rules, "src/index.ts": ""}, gate="touch gen.py")
    source = ["src/build/plan.py", "web/lib/api.js"]
    output = [
        *("build/lib/a.py", "dist/app.js", "lib/index.js", "web/node_modules/x/index.js"),
        *("__pycache__/a.pyc", "env/pyvenv.cfg", "env/bin/a.py", ".cache/a.js", "a.log", "gen.py"),
    ]
    write = f"for f in {' '.join(source + output)}; do mkdir -p $(dirname $f); echo new > $f; done"
    project.agent(execute=f"{WRITE_CHUNK}; {write}")
    project.run("a", "b")

    assert [(n["kind"], n["paths"]) for n in project.status["notices"]] == [
        ("ignored_source", source)
    ]
    assert [file.read_text() for file in project.home.glob("aside/**/api.js")] == ["new\n"]


def test_ignored_data_and_large_source_outlast_the_checkout(project):
    project.configure({".gitignore": "*.csv\n*.log\n*.sql\nbuild/\n"})
    kept = {"dump.sql": 101 << 20, "rates.csv": 9, "seed.sql": 2 << 20, "tests/fixtures/a.log": 9}
    sizes = kept | {"build/fixtures/a.csv": 9, "tests/run.log": 9}
    write = "; ".join(f"truncate -s {size} {path}" for path, size in sizes.items())
    folders = "mkdir -p tests/fixtures build/fixtures"
    project.agent(execute=f"{WRITE_CHUNK}; if once; then {folders}; {write}; fi")
    project.run("a", "b")

    assert [notice["paths"] for notice in project.status["notices"]] == [list(kept)]
    [aside] = project.home.glob("aside/*/ignored")
    assert {path: (aside / path).stat().st_size for path in kept} == kept


def test_the_agent_after_a_failed_fix_finds_no_placeholder(project):
    project.configure({"data": "small\n"}, fix_attempts=2)
    project.agent(
        execute=f"{WRITE_CHUNK}; truncate -s 101M data dump",
        fix="! once && test ! -L dump && test ! -L data",
    )
    project.run("a")
    assert (project.read("data"), "dump" in project.files()) == ("small\n", False)
    assert project.notices["left_out"] == ["data", "dump"]


def test_ignored_source_of_a_maps_unit_is_called_out(project):
    project.configure({".gitignore": "lib/\n"})
    project.agent(execute="echo more >> README.md; mkdir lib; touch lib/api.js")
    project.gantry("map", "README.md", "Extend it", "--branch", BRANCH)
    assert project.notices == {"ignored_source": ["lib/api.js"]}


def test_a_repository_inside_the_tree_outlasts_the_checkout(project):
    project.agent(execute=f"{WRITE_CHUNK}; git init -q web; echo work > web/app")
    project.run("a")
    assert project.notices == {"nested_repository": ["web/"]}
    assert [file.read_text() for file in project.home.glob("aside/**/web/app")] == ["work\n"]


def test_a_crash_keeps_an_agents_edit_to_a_file_that_setup_made(project):
    project.configure(setup="test -e lock || echo 1 > lock")
    project.agent(execute=f"if once; then echo 2 >> lock; wait_here; fi; {WRITE_CHUNK}")
    kill_when_waiting(project)
    project.gantry("resume")
    assert (project.saved("lock"), project.files()) == (["1\n2\n"], {"a.txt"})


def test_what_a_killed_setup_made_is_neither_saved_nor_used(project):
    setup = "mkdir deps || exit; touch deps/half; ! once || wait_here"
    project.configure(setup=project.command("setup", setup))
    kill_when_waiting(project)
    project.gantry("resume")
    assert (project.manifests, project.files()) == ([], {"a.txt"})


def test_a_checkout_stays_through_a_halt_and_goes_once_the_run_is_cancelled_or_done(project):
    project.configure(fix_attempts=0)
    project.agent(execute=f"{WRITE_CHUNK}; ! once || touch broken")
    project.run("a", expect=1)
    (project.worktree / "by-hand").write_text("mine\n")

    project.gantry("cancel")
    assert (project.worktree.exists(), project.saved("by-hand")) == (False, ["mine\n"])

    project.gantry("resume")
    folder = project.worktree.parent
    assert project.files() == {"a.txt"}
    assert {entry.name for entry in folder.iterdir()} == {"lock", "logs"}
    assert len(list(folder.glob("logs/*"))) == len(project.stages)
