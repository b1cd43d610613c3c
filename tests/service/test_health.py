"""What `gantry doctor` makes of deliveries and workers."""

from datetime import UTC, datetime

import pytest

from bot.github.model import Delivery
from bot.service.health.deliveries import check_deliveries
from tests.support.console import command
from tests.support.workload import planned_pull, runnable_repository


def attempt(code, event="pull_request", guid=None, **more):
    known = {"id": 1, "delivered_at": datetime.now(UTC), "action": "opened", **more}
    return Delivery(guid=guid or str(code), event=event, status_code=code, **known)


@pytest.mark.parametrize(
    ("newest_first", "verdict", "said"),
    [
        ([], "note", "sent none"),
        ([attempt(202), attempt(0)], "ok", "1 of the latest 2 attempts failed"),
        ([attempt(0, status="timed out"), attempt(202)], "FAIL", "timed out"),
        ([attempt(302)], "FAIL", "Webhook URL"),
        ([attempt(400)], "FAIL", "1 of the latest 1"),
        ([attempt(413), attempt(202)], "note", "413"),
        ([attempt(200, "check_run"), attempt(200, guid="other")], "FAIL", "not by Gantry"),
        ([attempt(200, "ping")], "ok", "arrived"),
        ([attempt(200, action="assigned")], "ok", "arrived"),
        ([attempt(200, redelivery=True)], "ok", "arrived"),
        ([attempt(200, guid="same"), attempt(0, guid="same")], "ok", "arrived"),
        ([attempt(202, "push"), attempt(200)], "ok", "arrived"),
    ],
)
def test_githubs_log_is_judged(newest_first, verdict, said):
    found = check_deliveries(newest_first)
    assert found.verdict == verdict and said in found.finding + found.fix


def test_doctor_fails_until_deliveries_arrive_and_a_worker_takes_them(deploy, github):
    gantry = deploy(github)

    def doctor(expect):
        github.flush()
        return command("doctor", expect=expect, **gantry.environment)

    web = gantry.start("web", GITHUB_WEBHOOK_SECRET="another")
    repository = runnable_repository(github)
    assert "the same webhook secret" in doctor(1)

    web.stop()
    planned_pull(repository, "one")
    assert "got no answer" in doctor(1)

    gantry.start("web")
    planned_pull(repository, "two")
    report = doctor(1)
    assert "ok    deliveries" in report and "FAIL  workers      None is alive" in report

    gantry.start("worker")
    assert "ok    workers      1 alive" in doctor(0)

    github.faults.fail("GET", "/hook/deliveries", status=403, message="Not now", times=99)
    github.suspend()
    report = doctor(1)
    assert "ok    app " in report and "FAIL  deliveries   Their log can't be read" in report
    assert "FAIL  installed" in report and "is suspended" in report
