"""The stand-in must be as strict as GitHub, or the tests that lean on it show nothing."""

import base64

import pytest

from bot.github.checks import Check, set_check
from bot.github.errors import GitHubError
from bot.report.check_report import Button
from tests.support.github import openapi
from tests.support.programs import missing


@pytest.fixture
def described():
    if not openapi.DESCRIPTION.exists():
        missing("@octokit/openapi")


def push(repo, token, refspec):
    """Push from a person's clone over HTTP, as the App. Gives git's complaint, if any."""
    header = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    options = ["-c", f"http.extraHeader=Authorization: Basic {header}"]
    done = repo.work.repo.run(*options, "push", "-q", repo.clone_url, refspec, ok=(0, 1, 128))
    return done.stderr.decode() if done.returncode else None


def test_a_request_that_breaks_the_description_is_a_violation(described, github, pull, client):
    button = Button("a label of more than twenty characters", "Too long", "long")
    with pytest.raises(GitHubError):
        set_check(client, Check("Gantry", pull.head, "1", "Title", "Summary", buttons=(button,)))
    assert "too long" in github.violations.pop()


def test_answers_payloads_and_queries_that_break_the_description_are_noticed(described):
    assert openapi.answer_errors("GET", "/app", 200, {"id": 1})
    assert openapi.payload_errors("pull_request", {"action": "opened"})
    assert openapi.request_errors("GET", "/repos/{owner}/{repo}/pulls", {"state": "ajar"}, None)
    assert openapi.request_errors("PUT", "/app", {}, None)


def test_everything_that_people_do_is_delivered_as_described(described, github, repo, pull, client):
    pull.label()
    pull.unlabel()
    pull.edit("New body")
    comment = pull.comment("Hello")
    comment.edit("Hello again")
    comment.delete()
    repo.commit("feature", "More")
    repo.commit("release", "Branch off")
    pull.retarget("release")
    button = Button("Repair", "Put it back", "repair")
    set_check(client, Check("A", pull.head, "1", "T", "S", conclusion="failure", buttons=(button,)))
    pull.check("A").press("repair")
    pull.check("A").rerun()
    pull.rerun_checks()
    pull.enqueue()
    pull.close()
    pull.reopen()
    pull.merge(squash=True)
    github.create_repository("acme/gadgets")
    github.suspend()
    github.unsuspend()
    github.uninstall()

    assert len({(each.event, each.payload["action"]) for each in github.deliveries}) == 20
    assert github.violations == []


def test_a_push_needs_a_live_token_that_may_write_this_repository(github, repo, pull, client):
    other = github.create_repository("acme/gadgets")
    commit = repo.switch("feature").commit("More")

    assert "403" in push(repo, client.git_token(write=False), "feature")
    assert "not found" in push(repo, other.client().git_token(write=True), "feature")
    assert push(repo, "ghs_unknown", "feature")
    assert "hidden ref" in push(repo, client.git_token(write=True), "feature:refs/pull/1/head")
    assert push(repo, client.git_token(write=True), "feature") is None
    assert pull.head == repo.git("rev-parse", "refs/pull/1/head") == commit
    assert github.deliveries[-1].payload["sender"]["login"] == "gantry[bot]"


@pytest.mark.parametrize(
    ("rule", "words"),
    [("protected", "pull request"), ("signatures", "signatures"), ("linear", "merge commits")],
)
def test_branch_rules_refuse_a_push(repo, pull, client, rule, words):
    repo.protect("feature", rule)
    repo.commit("main", "Move on")
    repo.switch("feature").git("merge", "-q", "--no-edit", "origin/main")
    assert words in push(repo, client.git_token(write=True), "feature")


def test_editing_a_workflow_takes_the_permission(repo, pull):
    repo.switch("feature").commit("Add CI", {".github/workflows/ci.yml": "on: push\n"})
    assert "`workflows` permission" in push(repo, repo.client().git_token(write=True), "feature")
    repo.installation.permissions["workflows"] = "write"
    assert push(repo, repo.client().git_token(write=True), "feature") is None


def test_a_forks_pushes_reach_the_pull_requests_ref(repo, client):
    fork = repo.fork()
    fork.commit("patch", "Begin")
    pull = repo.open_pull("patch", fork=fork, by="stranger")
    commit = fork.commit("patch", "More")
    assert repo.git("rev-parse", "refs/pull/1/head") == commit
    assert client.pull_request(pull.number).is_fork
