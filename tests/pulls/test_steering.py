import shutil

import pytest

from tests.pulls.reading import built, open_checks, replies, report, verdict
from tests.support.github import eventually


@pytest.fixture
def halted(gantry, planned):
    pull = planned("Write one", "Break two", "Write three")
    pull.label()
    gantry.settle()
    assert "Halted: chunk 2 of 3" in verdict(pull)
    return pull


@pytest.mark.parametrize(
    ("stop", "reason"),
    [
        (lambda pull: pull.comment("/gantry cancel"), "writer"),
        (lambda pull: pull.unlabel(), "label was removed"),
        (lambda pull: pull.close(by="reader"), "was closed"),
    ],
    ids=["comment", "label", "closing"],
)
def test_a_run_is_cancelled_with_its_work_saved(gantry, repo, waiting, stop, reason):
    stop(waiting)
    gantry.settle()
    assert "Cancelled" in verdict(waiting)
    assert reason in report(waiting)
    assert waiting.check("Gantry").conclusion == "cancelled"
    assert built(waiting) == ["one"]
    assert [saved.paths for saved in gantry.run_of(waiting).salvage.values()] == [("two.txt",)]
    assert open_checks(repo) == []


def test_a_run_under_way_is_shown_and_not_disturbed(gantry, waiting, agent):
    run_id = gantry.run_of(waiting).id
    waiting.unlabel(by="triager")
    waiting.label()
    waiting.comment("/gantry fold\n/gantry status")
    [reply] = eventually(lambda: [body for body in replies(waiting) if "under way" in body])
    assert "building chunk 2 of 2" in reply
    assert "#issuecomment-" in reply
    assert waiting.check("Gantry").status == "in_progress"

    agent.go()
    gantry.settle()
    assert (gantry.run_of(waiting).id, gantry.run_of(waiting).status) == (run_id, "done")


def test_cancel_and_a_new_run_can_share_a_comment(gantry, repo, waiting):
    waiting.comment("/gantry cancel\n/gantry fold")
    gantry.settle()
    assert "Done: up to date" in verdict(waiting)
    assert waiting.check("Gantry").conclusion == "success"
    assert replies(waiting) == open_checks(repo) == []


def test_resume_takes_a_hint(gantry, halted):
    assert "/gantry resume" in report(halted)
    halted.comment("/gantry resume Use the magic word")
    gantry.settle()
    assert built(halted) == ["one", "three", "two"]
    assert halted.check("Gantry").conclusion == "success"


def test_a_halted_runs_buttons_follow_the_branch_and_obey_writers(gantry, repo, halted):
    repo.commit("feature", "Help out", {"help.md": "Helped\n"})
    gantry.settle()
    halted.check("Gantry").press("skip", by="reader")
    gantry.settle()
    assert "Halted" in verdict(halted)

    halted.check("Gantry").press("skip")
    gantry.settle()
    assert built(halted) == ["one", "three"]


def test_a_command_is_obeyed_once_though_it_is_delivered_and_answered_again(
    gantry, github, planned
):
    pull = planned("Break one", "Break two")
    pull.label()
    gantry.settle()
    pull.comment("/gantry skip")
    gantry.settle()
    [sent] = [
        d
        for d in github.deliveries
        if d.payload.get("comment", {}).get("id") == pull.comments[-1].id
    ]
    github.courier.post(sent.event, sent.payload)  # Under a new delivery id.
    gantry.settle()
    assert "Halted: chunk 2 of 2" in verdict(pull)


def test_an_earlier_runs_button_does_not_steer_a_later_run(gantry, halted):
    earlier = halted.check("Gantry")
    halted.comment("/gantry run")
    gantry.settle()
    earlier.press("skip")
    gantry.settle()
    assert "earlier run" in replies(halted)[0]
    assert built(halted) == ["one"]


def test_saved_work_is_listed_and_dismissed_on_a_machine_without_it(gantry, repo, halted):
    def ask(command):
        shutil.rmtree(gantry.home / "clones" / f"{repo.id}.git")
        halted.comment(command)
        gantry.settle()
        return replies(halted)[-1]

    [manifest] = gantry.run_of(halted).salvage
    shutil.rmtree(gantry.run_of(halted).worktree)
    listing = ask("/gantry salvage")
    assert manifest in listing
    assert "| `two.txt` | unproven |" in listing
    assert "is not the id" in ask("/gantry salvage dismiss nonsense")
    ask(f"/gantry salvage dismiss `{manifest[:6]}` It was no good")
    assert "dismissed" in ask("/gantry salvage")
    assert "unproven" not in replies(halted)[-1]
