"""The output here is that of the real programs."""

import subprocess
import sys

import pytest

from bot.run.start_failures import why_not_started
from tests.support.programs import program

FILES = {
    "Makefile": (
        "test:; absent\nnested:; $(MAKE) shell\nshell:; true && absent\nfail:; false\n"
        "outer:; $(MAKE) check\n"
    ),
    "package.json": '{"scripts": {"test": "absent"}}',
    "script": "#!/usr/bin/env absent\n",
    "broken/conftest.py": "import absent\n",
    "red/test_a.py": "import os\n\ndef test_a():\n    assert os.system('absent') == 0\n",
}
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest"
ABSENT = "`absent` was not found."


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("absent", ABSENT),
        ("bash -c absent", ABSENT),
        ("bash -c .venv/bin/python", "`.venv/bin/python` was not found."),
        (". .venv/bin/activate && make test", "`.venv/bin/activate` was not found."),
        ("./script", "`./script` is not executable."),
        ("chmod +x script && ./script", ABSENT),
        ("make test", ABSENT),
        ("make nested", ABSENT),
        ("make check", "make has no target `check`."),
        ("make outer", "make has no target `check`."),
        (f"{sys.executable} -S -m pytest", "Python has no module `pytest`."),
        (f"{sys.executable} -S -c 'import pytest'", "Python has no module `pytest`."),
        slow(f"{PYTEST} broken", "Python has no module `absent`."),
        slow(f"{PYTEST} --cov red", "The test runner lacks the plugin for `--cov`."),
        slow("npm test", ABSENT),
        slow("npm run check", "package.json has no script `check`."),
        slow(f"{PYTEST} red", None),
        ("make fail", None),
        ("absent; echo 1 failed; false", None),
        ("cat expected.txt", None),
        (f"{sys.executable} -S -c 'import pricing'", None),
        ("false", None),
    ],
)
def test_what_was_missing_is_named_and_a_red_test_is_left_to_be_one(checkout, command, cause):
    if (tool := command.split()[0]) in ("make", "npm"):
        program(tool)
    checkout.write(FILES)
    script = f"export npm_config_update_notifier=false; exec 2>&1; {command}"
    shell = ["/bin/sh", "-c", script, "gantry"]

    done = subprocess.run(shell, cwd=checkout.path, capture_output=True, text=True)

    assert (bool(done.returncode), why_not_started(done.stdout)) == (True, cause), done.stdout


def test_a_halt_on_a_gate_that_could_not_run_does_not_blame_the_tests(project):
    project.configure(gate="no-such-runner tests")

    project.run("a", expect=1)

    [halt] = project.events("run_halted")
    assert halt["reason"] == "red_start"
    assert "`no-such-runner` was not found" in halt["message"]
    assert "Mend the tests" not in halt["message"]
