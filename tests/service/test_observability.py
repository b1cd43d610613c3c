import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.service import logs
from bot.settings import Settings
from tests.support.github import eventually
from tests.support.workload import HeldAgent, planned_pull, runnable_repository


def scrape(gantry):
    families = text_string_to_metric_families(gantry.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_and_logs_tell_the_story_of_a_run(serve, github, tmp_path, database_url):
    agent = HeldAgent(tmp_path)
    gantry = serve(
        GANTRY_AGENT=agent.command,
        GANTRY_DATABASE_URL=database_url,
        GANTRY_MAX_RUNS=1,
        GANTRY_LOG_LEVEL="debug",
    )
    repository = runnable_repository(github)
    first, second = planned_pull(repository, "one"), planned_pull(repository, "two")
    agent.hold("one")
    first.label()
    label = next(each for each in github.deliveries if each.payload["action"] == "labeled")
    agent.wait_for("one")
    second.label()
    gantry.post("/webhook", b"{}")

    eventually(lambda: scrape(gantry)["gantry_jobs", "runs", "waiting"])
    busy = scrape(gantry)
    assert busy["gantry_runs", "running"] == busy["gantry_runs", "queued"] == 1
    assert busy["gantry_jobs", "runs", "running"] == busy["gantry_workers",] == 1
    assert busy["gantry_job_wait_seconds", "runs"] > 0
    assert busy["gantry_deliveries_total", "forged"] == 1

    agent.release("one")
    gantry.settle()
    idle = scrape(gantry)
    assert idle["gantry_runs", "done"] == 2
    assert idle["gantry_job_wait_seconds", "runs"] == 0
    assert idle["gantry_deliveries_total", "queued"] == sum(
        delivery.status == 202 for delivery in github.deliveries
    )

    state = gantry.run_of(first)
    story = [record for record in gantry.logged("Run event") if record["run"] == state.id]
    assert {record["delivery"] for record in story} == {label.guid}
    assert story[-1]["event"] == "run_finished"
    page_key = state.request.context["page_key"]
    assert gantry.get(f"/runs/{state.id}/{page_key}").status_code == 200
    key_line = github.private_key.splitlines()[1]
    for secret in (github.webhook_secret, key_line, page_key, *github.tokens):
        assert secret not in gantry.output
    assert all(json.loads(line) for line in gantry.output.splitlines())


def test_metrics_can_be_kept_behind_a_token(deploy):
    gantry = deploy(GANTRY_METRICS_TOKEN="sesame-sesame")
    gantry.start("web")
    for header, status in (None, 401), ("Bearer sésame", 401), ("Bearer sesame-sesame", 200):
        assert gantry.get("/metrics", headers={"Authorization": header}).status_code == status


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_a_log_line_shows_no_secret_and_no_control_character(log_format):
    token = "ghs_" + "a" * 36
    try:
        raise ValueError(f"{token} and webhook-secret")
    except ValueError as error:
        fields = {"msg": "Title: \x1b[2J\nforged webhook-secret", "said": token}
        record = logging.makeLogRecord(
            {
                "name": "bot.test",
                "levelname": "INFO",
                "exc_info": (ValueError, error, None),
                **fields,
            }
        )

    with logs.about(delivery="d-1"):
        line = logs.Formatter(log_format == "text", lambda: ["webhook-secret"]).format(record)

    assert line.count("[redacted]") == 4
    assert "d-1" in line
    assert not any(bad in line for bad in (token, "webhook-secret", "\x1b", "\nforged"))


def test_settings_are_read_as_people_type_them(monkeypatch, tmp_path):
    typed = {
        "HOME": str(tmp_path),
        "GANTRY_HOME": "~/gantry",
        "GANTRY_SANDBOX": "None ",
        "GANTRY_LOG_LEVEL": "DEBUG",
        "GANTRY_PUBLIC_URL": " https://gantry.example.com/\r",
        "GANTRY_DATABASE_URL": "postgres://gantry@127.0.0.1/gantry\n",
        "GITHUB_WEBHOOK_SECRET": "from-a-file\n",
        "GANTRY_AGENT": "",
        "PORT": "8080\r",
    }
    for name, value in typed.items():
        monkeypatch.setenv(name, value)
    settings = Settings.load()
    assert settings.home == tmp_path / "gantry"
    assert (settings.sandbox, settings.log_level, settings.agent) == ("none", "debug", None)
    assert (settings.public_url, settings.port) == ("https://gantry.example.com", 8080)
    assert settings.database_url == "postgresql://gantry@127.0.0.1/gantry"
    assert settings.github_webhook_secret.get_secret_value() == "from-a-file"
