"""The action and the CI recipes of docs/ci.md: their own scripts, in shallow clones."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from tests.guard.histories import (
    CONFIG,
    bad_merge,
    contested_merge,
    diverge,
    merge,
    on_main,
    squash_onto_main,
    text,
)
from tests.guard.shell import shell
from tests.support.docs import Page
from tests.support.programs import PROJECT, TOOLS, program
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

_, WORKFLOW, GITLAB = (fence.content for fence in Page("ci.md").fences("yaml"))
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
BASH = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
ZEROS = "0" * 40


class Job(NamedTuple):
    status: int
    log: str
    summary: str

    @property
    def commands(self):
        """The lines that the runner would obey."""
        heeded = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return [line for line in heeded.splitlines() if "::" in line or "##[" in line]


def evaluate(expression, context):
    """As much of Actions' expressions as the action uses: fields, and `||`."""
    if not expression.startswith("${{"):
        return expression
    for operand in expression.removeprefix("${{").removesuffix("}}").split("||"):
        value = context
        for name in operand.strip().split("."):
            value = (value or {}).get(name)
        if value:
            return str(value)
    return ""


def shallow_clone(folder, origin, revision):
    clone = Checkout.init(folder / "workspace")
    clone.git("remote", "add", "origin", origin.as_uri())
    clone.git("fetch", "-q", "--depth=1", "origin", revision)
    clone.git("checkout", "-q", "FETCH_HEAD")
    return clone


@pytest.fixture
def job(github, repo, tmp_path_factory):
    """Runs the action's last step for the latest delivery, or for a push."""

    def run(push=None, **given):
        name, event = github.deliveries[-1].event, github.deliveries[-1].payload
        if push:
            name, event = "push", {"repository": event["repository"], **push}
        context = {"github": {"event": event}}
        defaults = {key: evaluate(one["default"], context) for key, one in ACTION["inputs"].items()}
        context["inputs"] = defaults | given
        step = ACTION["runs"]["steps"][-1]
        temp = tmp_path_factory.mktemp("runner")
        (temp / "gantry").symlink_to(Path(sys.executable).parents[1])
        (temp / "summary").touch()
        status, log = shell(
            shallow_clone(temp, repo.path, "main"),
            step["run"],
            BASH,
            **{key: evaluate(value, context) for key, value in step["env"].items()},
            RUNNER_TEMP=str(temp),
            GITHUB_EVENT_NAME=name,
            GITHUB_REF=event.get("ref", "refs/pull/1/merge"),
            GITHUB_REPOSITORY="acme/widgets",
            GITHUB_REPOSITORY_ID=str(event["repository"]["id"]),
            GITHUB_SERVER_URL="https://example.com",
            GITHUB_STEP_SUMMARY=str(temp / "summary"),
        )
        return Job(status, log, (temp / "summary").read_text())

    repo.switch("main")
    return run


def publish(repo):
    repo.push("main")
    repo.push("topic", force=True)


def test_the_workflow_is_valid_and_no_script_holds_an_expression():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    linter = program("actionlint", TOOLS / "conda/bin")
    linted = subprocess.run([linter, "-"], input=WORKFLOW, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout


def test_it_passes_a_faithful_merge_and_fails_a_rebase_that_loses_a_change(repo, job):
    diverge(repo.work)
    merge(repo.work)
    publish(repo)
    repo.open_pull("topic")
    done = job()
    assert (done.status, done.commands) == (0, [])
    assert done.summary.startswith("## Merge proof: Nothing lost")

    on_main(repo.work, "Fix line ten", {"app.txt": text(l5="fixed", l10="fixed too")})
    squash_onto_main(repo.work)
    publish(repo)
    done = job()
    assert done.status == 1
    assert done.commands[0].startswith("::error file=app.txt,line=10,")

    repo.git("gc", "-q", "--prune=now")
    done = job(**{"fail-on": "contested"})
    assert (done.status, "not checked" in done.summary) == (1, True)


@pytest.mark.parametrize(("is_fork", "accepted"), [(False, 0), (True, 1)])
def test_it_fails_a_drop_and_believes_no_trailer_from_a_fork(repo, job, is_fork, accepted):
    bad_merge(repo.work)
    repo.push("main")
    source = repo.fork() if is_fork else repo
    repo.work.git("push", "-q", str(source.path), "topic")
    repo.open_pull("topic", fork=source)
    done = job()
    assert done.status == 1
    assert "https://example.com/acme/widgets/blob/" in done.summary
    assert ("gantry audit --repair" in done.summary, "/gantry" in done.summary) == (True, False)
    assert ("Gantry-Accept" in done.summary) != is_fork

    key = re.search(r"app.txt:5 +([0-9a-f]{12})", done.log)[1]
    source.commit("topic", f"Keep ours\n\nGantry-Accept: {key} It is meant")
    assert job().status == accepted


def test_the_mode_comes_from_the_base(repo, job):
    contested_merge(repo.work)
    repo.work.commit("Be strict", {CONFIG: "proof:\n  mode: strict\n"})
    publish(repo)
    repo.open_pull("topic")
    done = job()
    assert (done.status, done.commands[0].split()[0]) == (0, "::warning")
    repo.commit("main", "Be strict", {CONFIG: "proof:\n  mode: strict\n"})
    repo.commit("topic", "Excuse it", {CONFIG: "proof:\n  mode: observe\n"})
    assert job().status == 1


def test_names_and_lines_stay_text(repo, job):
    branch = "a$(touch${IFS}ran)"
    diverge(repo.work, on_main={"a,b::c.txt": "::error::one\n##[error]two\n"})
    merge(repo.work, {"a,b::c.txt": None}, "::error::three")
    repo.work.git("branch", branch, "main")
    repo.push(branch)
    repo.push("topic")
    repo.open_pull("topic", base=branch)
    done = job()
    [command] = done.commands
    assert command.startswith("::error file=a%2Cb%3A%3Ac.txt,line=1,")
    assert f"From origin/{branch}." in done.log


def test_a_merge_group_is_judged_against_its_parent(repo, job):
    bad_merge(repo.work)
    publish(repo)
    repo.open_pull("topic").enqueue()
    done = job()
    assert (done.status, "app.txt" in done.summary) == (1, True)


def test_a_push_is_judged_against_the_base_or_on_the_base_against_its_old_tip(repo, job):
    head = bad_merge(repo.work)
    publish(repo)
    repo.open_pull("topic")
    old = repo.tip("main")

    def push(branch, before, after):
        return job({"ref": f"refs/heads/{branch}", "before": before, "after": after})

    assert push("topic", ZEROS, head).status == 1
    assert push("topic", head, ZEROS).status == 0
    repo.git("update-ref", "refs/heads/main", head)
    assert push("main", old, head).status == 1
    assert "Nothing examined" in push("main", ZEROS, head).summary
    gone = push("main", "1" * 40, head)
    assert (gone.status, gone.commands[0].endswith("::1 commit not checked")) == (0, True)


@pytest.mark.parametrize("kind", ["detached", "merged results", "fork"])
def test_gitlab_fails_a_drop_and_believes_no_trailer_from_a_fork(checkout, tmp_path_factory, kind):
    [script] = yaml.safe_load(GITLAB)["merge-proof"]["script"]
    bad_merge(checkout)
    on_main(checkout, "Add notes", {"notes": "notes\n"})

    def pipeline():
        folder = tmp_path_factory.mktemp("pipeline")
        origin = project = folder / "project.git"
        checkout.git("clone", "-q", "--bare", ".", project)
        head = commit = checkout.id("topic")
        if kind == "merged results":
            server = Checkout(project)
            tree = server.git("merge-tree", "--write-tree", "main", "topic")
            commit = server.git("commit-tree", tree, "-p", "main", "-p", head, "-m", "Trial")
            server.git("update-ref", "refs/merge-requests/1/merge", commit)
        if kind == "fork":
            origin = folder / "fork.git"
            checkout.git("clone", "-q", "--bare", "--single-branch", ".", origin)
        return shell(
            shallow_clone(folder, origin, commit),
            script,
            CI_COMMIT_SHA=commit,
            CI_PROJECT_ID="2" if kind == "fork" else "1",
            CI_MERGE_REQUEST_PROJECT_ID="1",
            CI_MERGE_REQUEST_PROJECT_URL=(folder / "project").as_uri(),
            CI_MERGE_REQUEST_SOURCE_PROJECT_ID="2" if kind == "fork" else "1",
            CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=head if kind == "merged results" else "",
            CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        )

    status, said = pipeline()
    assert (status, "not checked" in said) == (1, False)
    key = re.search(r"app.txt:5 +([0-9a-f]{12})", said)[1]
    checkout.commit(f"Gantry-Accept: {key} It is meant")
    assert pipeline()[0] == (kind == "fork")
