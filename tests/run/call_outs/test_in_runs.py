"""Call-outs from whole runs: of chunks, maps and the finish, and never of main's own changes."""

import shlex
import shutil
import sys

import pytest

from bot.run.call_outs.signs import MANY_FILES
from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow

TESTS = "".join(f"def test_{name}():\n    assert '{name}' != 1\n\n\n" for name in "abc")
PYTEST = f"{shlex.quote(sys.executable)} -B -m pytest -p no:cacheprovider --junitxml=report.xml"
# A gate that reports each line of each file in tests/ as a test, unless `off` lists it.
REPORTER = """cat tests/* | grep -vxFf off | sed 's|.*|<testcase name="&"/>|' > cases
echo "<testsuite>$(cat cases)</testsuite>" > report.xml; test ! -e broken"""


def said(project, kind):
    return [notice["message"] for notice in project.status["notices"] if notice["kind"] == kind]


def test_a_chunk_and_its_fix_are_called_out_together(project):
    project.configure({"test_x.py": TESTS, "Makefile": "t:\n\ttest ! -e broken\n"}, gate="make t")
    project.agent(
        execute=f"sed -i 1,4d test_x.py; mkdir lib; (cd lib; seq {MANY_FILES} | xargs touch)\n"
        "touch broken",
        fix="sed -i \"s/'c' != 1/True/\" test_x.py; sed -i 's/broken/x/' Makefile",
    )
    assert "No action needed" not in project.run("a")
    assert project.notices == {
        "tests_weakened": ["test_x.py"],
        "gate_edited": ["Makefile"],
        "many_files": ["lib/"],
    }
    assert said(project, "tests_weakened") == [
        "Deleted or rewritten: test_a. "
        "An assertion or expected value changed or is gone in: test_c."
    ]


def test_a_map_is_called_out_once(project):
    project.configure({"test_x.py": TESTS, "test_y.py": TESTS})
    project.agent(execute="sed -i 's/!= 1/!= 2/' $GANTRY_CHUNK")
    project.gantry("map", "*.py", "Tidy", "--branch", BRANCH)
    assert [notice["paths"] for notice in project.status["notices"]] == [["test_x.py", "test_y.py"]]


@pytest.mark.parametrize("weakens", [False, True])
def test_the_finish_answers_for_its_agents_and_not_for_main(project, weakens):
    project.configure({"test_x.py": TESTS, "check": "test ! -e broken\n"}, gate="sh check")
    on_main = "sed -i 1,4d test_x.py; echo '# main' >> test_x.py; sed -i '1i :' check; touch broken"
    spoil = "sed -i \"s/'b' != 1/True/\" test_x.py" if weakens else "true"
    project.agent(
        execute=f"echo '# ours' >> test_x.py; commit_to main {shlex.quote(on_main)}",
        resolve="sed -i '/^[<=>]/d' test_x.py",
        fix=f"rm broken; {spoil}",
        adjudicate="rule superseded Needless",
    )
    project.run("a", expect=None)
    assert project.status["state"] == "done"
    assert said(project, "gate_edited") == []
    expected = ["An assertion or expected value changed or is gone in: test_b."]
    assert said(project, "tests_weakened") == expected * weakens


def test_a_test_that_pytest_skips_at_run_time_is_named(project):
    fixture = (
        "import pytest\n\n@pytest.fixture\ndef db():\n    open('db').read() or pytest.skip()\n"
    )
    files = {"test_x.py": f"{fixture}\n{TESTS.replace('b()', 'b(db)')}", "db": "up"}
    project.configure(files, gate=f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTEST}")
    project.agent(execute="printf 'def test_d():\\n    pass\\n' >> test_x.py; : > db")
    project.run("a")
    assert said(project, "fewer_tests") == [
        "The gate ran 3 of 4 tests, and at the start it ran 3 of 3 tests. "
        "No longer run: test_x::test_b."
    ]


def test_the_start_outlives_the_disk_and_each_loss_is_named_once(project):
    files = {"tests/x": "one\ntwo\n", "tests/y": "three\n", "off": "none\n"}
    project.configure(files, gate=project.command("gate", REPORTER), fix_attempts=0)
    project.agent(execute=f"{WRITE_CHUNK}; test $GANTRY_CHUNK = a || touch broken")
    project.run("a", "b", "c", expect=1)
    shutil.rmtree(project.home / "runs")

    project.agent(
        execute=f"{WRITE_CHUNK}; echo two > off; echo $GANTRY_CHUNK > tests/$GANTRY_CHUNK"
    )
    project.gantry("resume")
    [message] = said(project, "fewer_tests")
    assert message.endswith("No longer run: two.")


def test_tests_that_were_renamed_or_that_main_deleted_or_a_quick_gate_left_are_no_loss(project):
    files = {"tests/x": "one\ntwo\n", "tests/y": "three\nfour\n", "off": "none\n"}
    quick = """echo '<testsuite><testcase name="one"/></testsuite>' > report.xml"""
    project.configure(files, gate=project.command("gate", REPORTER), quick_gate=quick)
    project.agent(execute="sed -i s/two/second/ tests/x; commit_to main 'rm tests/y'")
    project.run("a")
    assert project.notices == {}


def test_tests_that_main_switches_off_are_no_loss(project):
    files = {"tests/x": "one\ntwo\n", "off": "none\n", "list": "x\n"}
    project.configure(
        files, gate=project.command("gate", REPORTER.replace("tests/*", "tests/$(cat list)"))
    )
    project.agent(execute=f"{WRITE_CHUNK}; commit_to main 'echo y > list; echo new > tests/y'")
    project.run("a")
    assert project.notices == {}
