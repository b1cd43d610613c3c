"""What others do to the branch, the repository or the App while a run is under way."""

from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

import pytest

from tests.pulls.reading import built, open_checks, replies, report, verdict
from tests.support.github import eventually


@contextmanager
def deliveries_lost(github):
    github.flush()
    url, github.webhook_url = github.webhook_url, None
    yield
    github.flush()
    github.webhook_url = url


def test_someone_elses_push_is_merged_in(gantry, repo, waiting, agent):
    theirs = repo.commit("feature", "Help out", {"help.md": "Helped\n"})
    eventually(lambda: waiting.check("Gantry"))
    agent.go()
    gantry.settle()
    assert built(waiting) == ["one", "two"]
    assert theirs in waiting.commits
    assert waiting.check("Gantry").conclusion == "success"
    assert open_checks(repo) == []


def test_a_force_push_halts_and_the_run_resumes_from_the_new_history(gantry, repo, waiting, agent):
    repo.switch("feature").git("reset", "-q", "--hard", "HEAD^")
    rewound = repo.push("feature", force=True)
    agent.go()
    gantry.settle()
    assert "`feature` was rewritten" in verdict(waiting)
    assert waiting.head == rewound
    assert waiting.check("Gantry").conclusion == "failure"
    assert open_checks(repo) == []

    waiting.comment("/gantry resume")
    gantry.settle()
    assert built(waiting) == ["one", "two"]


@pytest.mark.parametrize("heard", [True, False], ids=["delivered", "delivery lost"])
def test_a_deleted_branch_is_named_and_stays_deleted(gantry, github, repo, waiting, agent, heard):
    if heard:
        repo.delete_branch("feature")
    else:
        with deliveries_lost(github):
            repo.delete_branch("feature")
        agent.go()
    gantry.settle()
    assert "was deleted" in report(waiting)
    assert repo.tip("feature") is None
    assert gantry.run_of(waiting).salvage
    assert open_checks(repo) == []


def test_a_retargeted_pull_request_halts_and_resumes_on_its_new_base(gantry, repo, waiting, agent):
    release = repo.commit("release", "Branch off", {"release.md": "1.0\n"})
    waiting.retarget("release")
    agent.go()
    gantry.settle()
    assert "new base" in verdict(waiting)
    assert built(waiting) == ["one"]

    waiting.comment("/gantry resume")
    gantry.settle()
    assert built(waiting) == ["one", "two"]
    assert repo.git("rev-parse", f"{waiting.head}^2") == release


def test_a_head_that_became_the_default_branch_is_not_pushed_to(gantry, repo, waiting, agent):
    repo.default_branch = "feature"
    agent.go()
    gantry.settle()
    assert "default branch" in report(waiting)
    assert built(waiting) == ["one"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("protected", "branch protection refused"),
        ("signatures", "only signed commits"),
        ("linear", "no merge commits"),
        ("workflows", "changes to workflows"),
    ],
)
def test_each_refused_push_has_its_own_message_and_keeps_the_work(
    gantry, repo, planned, rule, said
):
    pull = planned("Automate one" if rule == "workflows" else "Write one")
    repo.commit("main", "Move on", {"main.md": "Moved\n"})
    repo.protect("feature", rule)
    pull.label()
    gantry.settle()
    assert said in verdict(pull)

    repo.rules.clear()
    repo.installation.permissions["workflows"] = "write"
    pull.comment("/gantry resume")
    gantry.settle()
    assert "Done: 1 chunk built" in verdict(pull)
    assert gantry.run_of(pull).agent_calls == 1


def test_a_rename_and_lapsed_tokens_disturb_nothing(gantry, github, repo, waiting, agent):
    repo.rename("sprockets")
    github.expire_tokens()
    agent.go()
    gantry.settle()
    assert built(waiting) == ["one", "two"]
    assert "Done" in verdict(waiting)


def test_a_filter_that_main_gained_during_an_outage_stops_the_push(
    gantry, github, repo, waiting, agent
):
    repo.commit("main", "Encrypt", {".gitattributes": "two.txt filter=crypt\n"})
    github.faults.down = True
    agent.go()
    eventually(lambda: not gantry.run_of(waiting).next_chunk)
    github.faults.down = False
    gantry.settle()
    state = gantry.run_of(waiting)
    assert (state.halted_for, state.agent_calls, built(waiting)) == ("unsupported", 2, ["one"])


def test_an_outage_fails_no_run_and_loses_no_report(gantry, github, repo, waiting, agent):
    failed = len(gantry.logged("Job failed"))
    github.faults.down = True
    agent.go()
    eventually(lambda: len(gantry.logged("Job failed")) > failed)
    github.faults.down = False
    gantry.settle()
    assert "Done: 2 chunks built" in verdict(waiting)
    assert gantry.run_of(waiting).agent_calls == 2
    assert open_checks(repo) == []


def test_a_suspension_halts_the_run_which_is_reported_once_it_is_lifted(
    gantry, github, owner, repo, waiting, agent
):
    github.suspend(owner)
    agent.go()
    gantry.settle()
    assert gantry.run_of(waiting).status == "halted"

    github.unsuspend(owner)
    gantry.settle()
    assert "lost access" in report(waiting)
    assert open_checks(repo) == []


def test_a_run_resumes_under_a_new_installation(gantry, github, owner, repo, waiting, agent):
    github.uninstall(owner)
    agent.go()
    gantry.settle()
    repo.install()
    waiting.comment("/gantry resume")
    gantry.settle()
    assert "Done: 2 chunks built" in verdict(waiting)


def test_a_finished_report_is_made_again_and_vouches_for_no_later_commit(gantry, repo, planned):
    pull = planned("Write one")
    look_alike = pull.comment("All good\n\n<!-- gantry:run -->", by="stranger")
    pull.label()
    gantry.settle()
    said = report(pull)

    repo.commit("feature", "Break it", {"one.txt": "red\n"})
    pull.bot_comments[0].delete()
    gantry.settle()
    assert report(pull) == said
    assert pull.check("Gantry") is None
    assert look_alike.body.startswith("All good")


def test_a_push_that_github_fails_to_store_is_made_again(gantry, repo, planned):
    pull = planned("Write one")
    repo.protect("feature", "incident")
    pull.label()
    gantry.settle()
    assert (repo.path / "incident").exists()
    assert "Done: 1 chunk built" in verdict(pull)


def test_a_late_delivery_of_a_removed_label_leaves_a_newer_run_alone(
    gantry, github, planned, agent
):
    pull = planned("Wait one")
    pull.labels.append("gantry")
    pull.unlabel()
    gantry.settle()
    removal = [each for each in github.deliveries if each.payload.get("action") == "unlabeled"][-1]
    pull.comment("/gantry run")
    agent.is_waiting()

    removal.payload["pull_request"]["updated_at"] = "2001-01-01T00:00:00Z"
    github.courier.send(replace(removal, guid=str(uuid4())))
    pull.comment("/gantry status")  # Handled after the removal, since both share a key.
    eventually(lambda: replies(pull))
    agent.go()
    gantry.settle()
    assert "Done: 1 chunk built" in verdict(pull)
