"""The workflow in docs/audit.md: its own script, fed the stand-in's payloads."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.guard.histories import bad_merge, diverge, merge, on_main, squash_onto_main, text
from tests.support.programs import PROJECT, TOOLS, program
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

[WORKFLOW] = re.findall(
    r"```yaml\n(name: .*?)```", (PROJECT / "docs/audit.md").read_text(), re.DOTALL
)


def evaluate(expression, event):
    """As much of Actions' expressions as the recipe uses: a field of the event, and `!=`."""
    values = []
    for operand in expression.removeprefix("${{").removesuffix("}}").split("!="):
        value = event
        for name in operand.strip().removeprefix("github.event.").split("."):
            value = value.get(name, "")
        values.append(value)
    return values[0] if len(values) == 1 else str(values[0] != values[1]).lower()


@pytest.fixture
def job(github, repo, tmp_path_factory):
    """Runs the last step for the latest event, in a fresh clone such as `checkout` leaves."""

    def run():
        step = yaml.safe_load(WORKFLOW)["jobs"]["audit"]["steps"][-1]
        event = github.deliveries[-1].payload
        base = event["pull_request"]["base"]["ref"]
        clone = Checkout(tmp_path_factory.mktemp("runner"))
        clone.git("clone", "-q", "--no-local", "--branch", base, str(repo.path), ".")
        environment = {
            **os.environ,
            **{name: evaluate(value, event) for name, value in step["env"].items()},
            "GITHUB_BASE_REF": base,
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        command = ["bash", "-e", "-c", step["run"]]
        done = subprocess.run(command, cwd=clone.path, env=environment, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    repo.switch("main")
    return run


def publish(repo):
    repo.push("main")
    repo.push("topic", force=True)


def test_it_is_a_valid_workflow():
    linter = program("actionlint", TOOLS / "conda/bin")
    linted = subprocess.run([linter, "-"], input=WORKFLOW, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout


def test_it_passes_a_faithful_merge_and_fails_a_rebase_that_loses_a_change(repo, job):
    diverge(repo.work)
    merge(repo.work)
    publish(repo)
    repo.open_pull("topic")
    assert job()[0] == 0

    on_main(repo.work, "Fix line ten", {"app.txt": text(l5="fixed", l10="fixed too")})
    squash_onto_main(repo.work)
    publish(repo)
    status, said = job()
    assert (status, "app.txt" in said) == (1, True)

    repo.git("gc", "-q", "--prune=now")
    status, said = job()
    assert (status, "not checked" in said) == (1, True)


@pytest.mark.parametrize(("is_fork", "accepted"), [(False, 0), (True, 1)])
def test_it_fails_a_drop_and_believes_no_trailer_from_a_fork(repo, job, is_fork, accepted):
    bad_merge(repo.work)
    repo.push("main")
    source = repo.fork() if is_fork else repo
    repo.work.git("push", "-q", str(source.path), "topic")
    repo.open_pull("topic", fork=source)
    status, said = job()
    assert status == 1

    key = re.search(r"app.txt:5 +([0-9a-f]{12})", said)[1]
    source.commit("topic", f"Keep ours\n\nGantry-Accept: {key} It is meant")
    assert job()[0] == accepted
