"""Retries and sweeps: nothing is lost to an outage, a missed delivery or a missed wake-up."""

import errno
import json
from dataclasses import replace

import pytest
import sqlalchemy as sa

from bot.git.remote import Unreachable
from bot.github.errors import GitHubError, Unavailable
from bot.journal.values import RunRequest
from bot.run.plan import make_chunks
from bot.service.pulls.runs import queue_run
from bot.service.queue import Job
from bot.service.worker.dispatch import next_attempt, pause_after
from tests.support.github import eventually
from tests.support.workload import built_chunks, planned_pull, runnable_repository

AGENT = 'echo built > "$GANTRY_CHUNK.txt"'
JOB = Job("publish", "commands", "key", None)


def attempts_until_given_up(error):
    job, count = JOB, 1
    while job := next_attempt(job, error):
        count += 1
    return count


@pytest.mark.parametrize(
    "outage",
    [
        Unavailable("down"),
        Unreachable("down"),
        OSError(errno.ENOSPC, "full"),
        sa.exc.OperationalError("", None, Exception()),
    ],
)
def test_an_outage_is_waited_out_for_more_than_three_days(outage):
    attempts = range(attempts_until_given_up(outage))
    assert sum(pause_after(replace(JOB, attempt=n), outage) for n in attempts) > 3 * 24 * 3600


@pytest.mark.parametrize("fault", [KeyError("bug"), GitHubError("refused", 422)])
def test_any_other_failure_gets_three_attempts(fault):
    assert attempts_until_given_up(fault) == 3


def test_the_pause_that_github_asks_for_is_kept():
    assert pause_after(JOB, Unavailable("rate limit", retry_after=1800)) == 1800


def test_a_job_of_a_later_release_is_read_without_its_new_fields():
    assert Job.load(json.dumps(vars(JOB) | {"novelty": 1})) == JOB


def queue_run_silently(gantry, pull, **context):
    """As when a worker dies between writing the journal and waking the run."""
    repo = pull.repo
    place = {"installation": gantry.github.installations[repo.owner].id, "repository_id": repo.id}
    request = RunRequest(
        repository=repo.full_name,
        subject=f"github:{repo.id}#{pull.number}",
        base="main",
        branch=pull.branch,
        chunks=make_chunks([("one", "")]),
        context=place | {"number": pull.number, "html_url": "", "page_key": "key"} | context,
    )
    return gantry.journal.create(request)


def test_the_sweep_wakes_a_run_that_nobody_woke(serve, github):
    gantry = serve(GANTRY_AGENT=AGENT, GANTRY_SWEEP_SECONDS=1)
    pull = planned_pull(runnable_repository(github), "one")
    queue_run_silently(gantry, pull)
    eventually(lambda: built_chunks(pull) == ["one"])


def test_a_run_that_no_worker_can_move_halts_and_frees_its_pull_request(serve, github):
    gantry = serve(GANTRY_SWEEP_SECONDS=3600)
    pull = planned_pull(runnable_repository(github), "one")
    queue_run(gantry.jobs, queue_run_silently(gantry, pull, number="not a number"))

    (failure,) = eventually(lambda: gantry.logged("Job failed for good"))
    state = gantry.run_of(pull)
    assert (state.status, state.halt.reason) == ("halted", "error")
    assert (failure["run"], failure["attempt"]) == (state.id, 3)
    failed = 'gantry_jobs{queue="runs",state="failed"} 1.0'
    eventually(lambda: failed in gantry.get("/metrics").text)


def test_a_label_added_while_gantry_was_down_starts_its_run(serve, github):
    pull = planned_pull(runnable_repository(github), "one")
    pull.label()
    missed = {delivery.guid for delivery in github.deliveries}

    gantry = serve(GANTRY_AGENT=AGENT, GANTRY_SWEEP_SECONDS=0.5)

    eventually(lambda: built_chunks(pull) == ["one"])
    gantry.settle()
    arrived = [each.guid for each in github.deliveries if each.redelivery and each.status == 202]
    assert sorted(arrived) == sorted(missed)


def test_a_delivery_that_was_stored_or_refused_for_good_is_not_asked_for_again(deploy, github):
    gantry = deploy(github)
    gantry.start("web")
    pull = planned_pull(runnable_repository(github), "one")
    stored = github.deliveries[-1]
    stored.status = 0  # Its answer was lost on the way back.
    github.flush()
    github.webhook_url = None
    pull.comment("Malformed")
    pull.comment("Lost")
    malformed, lost = github.deliveries[-2:]
    malformed.status = 400
    github.webhook_url = f"{gantry.url}/webhook"

    gantry.start("worker")
    gantry.settle()
    eventually(lambda: gantry.logged("Asked for a missed delivery"))
    gantry.settle()

    assert [each.guid for each in github.deliveries if each.redelivery] == [lost.guid]


def test_a_command_outlasts_an_outage_of_github(serve, github):
    gantry = serve(GANTRY_AGENT=AGENT)
    pull = planned_pull(runnable_repository(github), "one")
    gantry.settle()
    github.faults.down = True

    pull.comment("/gantry run")
    eventually(lambda: any(r["job"] == "answer" for r in gantry.logged("Job failed, and will")))
    github.faults.down = False

    gantry.settle()
    assert built_chunks(pull) == ["one"]


def test_a_job_of_an_unknown_kind_waits_for_a_worker_that_knows_it(serve):
    gantry = serve()
    gantry.jobs.enqueue(Job("from_a_later_release", "commands", "key", None))
    eventually(lambda: len(gantry.logged("Job failed, and will be tried again")) == 3)
    assert not gantry.logged("Job failed for good")
