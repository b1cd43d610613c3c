"""Whoever gave a command hears of it when its job fails for good."""

import pytest

from bot.journal.tables import events
from bot.service.queue import Job
from tests.guard.histories import bad_merge
from tests.guard.pulls import open_pull, settled
from tests.support.github import eventually
from tests.support.workload import planned_pull, runnable_repository

REFUSED = {"status": 422, "message": "secret-looking detail", "times": 999}


def failure_notices(gantry, pull):
    eventually(lambda: gantry.logged("Job failed for good") and not gantry.unfinished_jobs())
    return [each.body for each in pull.bot_comments if "could not finish" in each.body]


@pytest.fixture
def lossy_pull(github):
    repo = github.create_repository()
    repo.switch("main")
    return lambda: open_pull(repo, bad_merge)


def test_only_the_commands_that_got_no_answer_are_named(serve, github):
    gantry = serve()
    pull = planned_pull(runnable_repository(github), "one")
    gantry.settle()
    github.faults.fail("GET", r"/pulls/\d+$", **REFUSED)

    pull.comment("/gantry help\n/gantry run")

    [notice] = failure_notices(gantry, pull)
    [logged] = gantry.logged("Job failed for good")
    assert "could not finish `/gantry run` for `writer`" in notice
    assert logged["delivery"] in notice and "secret-looking" not in notice


def test_a_button_of_the_guard_is_answered_too(serve, github, lossy_pull):
    gantry, pull = serve(), lossy_pull()
    check = settled(gantry, pull)
    github.faults.fail("GET", r"/pulls/\d+$", **REFUSED)

    check.press("repair")

    [notice] = failure_notices(gantry, pull)
    assert "`/gantry repair`" in notice


def test_a_rerun_of_all_checks_is_answered_too(serve, github, lossy_pull):
    gantry, pull = serve(), lossy_pull()
    settled(gantry, pull)
    github.faults.fail("GET", "check-runs", **REFUSED)

    pull.rerun_checks()

    [notice] = failure_notices(gantry, pull)
    assert "`/gantry audit` for `writer`" in notice


def test_a_rerun_of_all_checks_by_a_reader_is_denied_in_a_comment(serve, lossy_pull):
    gantry, pull = serve(), lossy_pull()
    settled(gantry, pull)
    pull.rerun_checks(by="reader")
    settled(gantry, pull)
    assert "`reader` doesn't have it" in pull.bot_comments[-1].body


def test_a_run_that_cannot_be_read_is_named_for_its_button_and_for_its_report(serve, github):
    gantry = serve()
    pull = planned_pull(runnable_repository(github), "one")
    pull.comment("/gantry run")
    gantry.settle()
    with gantry.journal.engine.begin() as db:
        db.execute(events.update().where(events.c.seq == 1).values(body="{"))

    pull.check("Gantry").rerun()
    pull.bot_comments[0].delete()

    eventually(lambda: len(gantry.logged("Job failed for good")) == 2)
    notices = " ".join(failure_notices(gantry, pull))
    assert "`/gantry resume` for `writer`" in notices and "the report of this run," in notices


def test_while_permissions_cannot_be_read_each_person_gets_one_notice(serve, github):
    gantry = serve()
    pull = planned_pull(runnable_repository(github), "one")
    gantry.settle()
    github.faults.fail("GET", "/permission$", **REFUSED)

    for _ in range(2):
        pull.comment("/gantry run", by="stranger")

    eventually(lambda: len(gantry.logged("Job failed for good")) == 2)
    assert len(failure_notices(gantry, pull)) == 1


def test_a_run_whose_job_fails_is_reported_as_halted_without_waiting_for_a_sweep(serve, github):
    gantry = serve(GANTRY_SWEEP_SECONDS=3600)
    pull = planned_pull(runnable_repository(github), "one")
    github.faults.fail("GET", "^/users/|/api/v3/users/", **REFUSED)

    pull.comment("/gantry run")

    assert failure_notices(gantry, pull) == []
    [report] = pull.bot_comments
    assert "Halted: Gantry met an error" in report.body


def test_a_check_that_nobody_asked_for_fails_without_a_comment(serve, github, lossy_pull):
    gantry = serve()
    github.faults.fail("GET", r"/pulls/\d+$", **REFUSED)
    pull = lossy_pull()
    assert failure_notices(gantry, pull) == []


@pytest.mark.parametrize("by", ["writer", "reader"])
def test_a_press_that_the_first_release_queued_unchecked_is_checked(serve, github, lossy_pull, by):
    gantry, pull = serve(), lossy_pull()
    settled(gantry, pull)
    head, repo = pull.head, pull.repo
    ids = {"installation": repo.installation.id, "repository": repo.id, "number": pull.number}
    press = {**ids, "id": "press", "by": by, "commit": head, "authorised": False}

    gantry.jobs.enqueue(Job("guard.repair", "proofs", "guard", press))

    settled(gantry, pull)
    assert (pull.head != head) == (by == "writer")
    assert ("write permission" in pull.bot_comments[-1].body) == (by == "reader")


def test_an_acceptance_that_the_first_release_answered_is_not_made_again(serve, lossy_pull):
    gantry, pull = serve(), lossy_pull()
    settled(gantry, pull)
    [reply], repo = pull.bot_comments, pull.repo
    reply.body = "There is nothing to accept.\n\n<!-- gantry:guard-7.0 -->"
    ids = {"installation": repo.installation.id, "repository": repo.id, "number": pull.number}
    asked = {**ids, "id": "7.0", "by": "writer", "argument": "Meant", "authorised": True}

    gantry.jobs.enqueue(Job("guard.accept", "proofs", "guard", asked, attempt=1))

    assert settled(gantry, pull).conclusion == "failure"
    assert reply.body.startswith("There is nothing to accept.")


def test_a_button_of_the_guard_is_no_job_that_the_first_release_would_take(serve, lossy_pull):
    gantry, pull = serve(), lossy_pull()
    settled(gantry, pull).press("repair")
    settled(gantry, pull)
    kinds = {record["job"] for record in gantry.logged("Job done")}
    assert "press" in kinds and "answer" not in kinds
