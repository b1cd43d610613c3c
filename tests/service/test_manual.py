"""docs/operations.md says what the service does."""

import os
import re
import subprocess

from prometheus_client.parser import text_string_to_metric_families

from bot.settings import Settings
from tests.support.postgres import postgres_program
from tests.support.programs import PROJECT, program
from tests.support.workload import HeldAgent, built_chunks, planned_pull, runnable_repository

MANUAL = (PROJECT / "docs/operations.md").read_text("utf-8")


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"(?m)^\| `([A-Z_]+)` \| (.+?) \|", MANUAL))
    defaults = {Settings.variable(name): f.default for name, f in Settings.model_fields.items()}
    assert listed.keys() == defaults.keys()
    for variable, default in defaults.items():
        assert not default or listed[variable] == f"`{default}`", variable


def test_every_metric_is_listed_with_its_labels(deploy):
    rows = dict(re.findall(r"(?m)^\| `(gantry_\w+?)(?:_total)?` \|(.*?)\|", MANUAL))
    gantry = deploy()
    gantry.start("web")
    families = text_string_to_metric_families(gantry.get("/metrics").text)
    ours = [each for each in families if re.fullmatch(r"gantry_\w+(?<!_created)", each.name)]
    assert {family.name for family in ours} == rows.keys()
    for family in ours:
        for name, value in (pair for sample in family.samples for pair in sample.labels.items()):
            assert name == "le" or f"`{name}`" in rows[family.name]
            assert name == "le" or f"`{value}`" in MANUAL


def test_a_backup_of_a_run_in_flight_is_restored_and_builds_nothing_twice(
    serve, github, database_url, request, tmp_path
):
    kind = database_url.partition(":")[0]
    tools = program("sqlite3") if kind == "sqlite" else postgres_program("pg_dump")
    agent = HeldAgent(tmp_path / "agent")
    gantry = serve(
        GANTRY_AGENT=agent.command,
        GANTRY_DATABASE_URL=None if kind == "sqlite" else database_url,
        GANTRY_WORKER_TIMEOUT_SECONDS=3,
    )

    def follow_the_manual(step):
        script = re.search(rf"(?s)# {step} {kind}\n(.*?)```", MANUAL)[1]
        environment = {name: str(value) for name, value in gantry.environment.items()}
        environment["PATH"] = f"{tools.parent}:{os.defpath}"
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)

    pull = planned_pull(runnable_repository(github), "one", "two", "three")
    agent.hold("one", "three")
    pull.label()
    agent.wait_for("one")
    follow_the_manual("Back up")
    agent.release("one")
    agent.wait_for("three")
    assert gantry.processes[0].stop() == 0

    if kind == "postgresql":
        database_url = request.getfixturevalue("postgres").create_database()
    else:
        database_url = f"sqlite:///{gantry.home}/gantry.db"
    gantry.environment["GANTRY_DATABASE_URL"] = database_url
    follow_the_manual("Restore")
    agent.release("three")
    gantry.start()
    gantry.settle()

    assert built_chunks(pull) == ["one", "two", "three"]
    assert agent.starts == ["one", "two", "three", "three"]
    assert len(pull.bot_comments) == 1
    assert pull.check("Gantry").conclusion == "success"
