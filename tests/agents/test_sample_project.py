"""A project whose tests need PostgreSQL, built in the sandbox with the config from the docs."""

import sys

import pytest
import yaml

from bot.config import CONFIG_PATH
from tests.agents.bench import documented, write_operator_file
from tests.support.postgres import postgres_program
from tests.support.programs import program
from tests.support.project import Project

pytestmark = pytest.mark.slow

TESTS = """\
from pathlib import Path

import psycopg


def test_the_schema_works_on_a_fresh_server():
    with psycopg.connect(autocommit=True) as db:
        db.execute(Path("schema.sql").read_text())
"""
NEW_TEST = """\
        db.execute("INSERT INTO orders (total) VALUES (3)")
        assert db.execute("SELECT total FROM orders").fetchall() == [(3,)]
"""


def test_a_project_whose_tests_need_postgresql_completes_a_run_in_the_sandbox(tmp_path):
    program("bwrap")
    postgres_program("initdb")
    project = Project(tmp_path, {"schema.sql": "CREATE TABLE orders ();\n", "test_db.py": TESTS})
    config = documented("services")
    project.checkout.commit("Start a database for the tests", {CONFIG_PATH: config})
    # The agent forgets the column at first. It then runs the tests against a server of its own.
    agent = f"""
        case $GANTRY_STAGE in
        execute) printf %s '{NEW_TEST}' >> test_db.py ;;
        fix) grep -q 'column "total" of relation "orders" does not exist' &&
          sed -i 's/()/(total integer)/' schema.sql &&
          export PYTHONDONTWRITEBYTECODE=1 && {yaml.safe_load(config)["gate"]} -p no:cacheprovider
        esac"""
    python = dict.fromkeys([sys.prefix, sys.base_prefix])  # With pytest and psycopg.
    write_operator_file(project.home, toolchains=list(python), limits={"services_seconds": 300})

    project.run("Store each order's total", flags=["--sandbox", "--agent", agent])

    assert project.subjects == ["Store each order's total"]
    assert project.files() == {"schema.sql", "test_db.py"}
    endings = [event["ending"] for event in project.events("stage_ended")]
    assert list(zip(project.stages, endings, strict=True)) == [
        *(("gate", "ok"), ("execute", "ok"), ("gate", "failed"), ("fix", "ok"), ("gate", "ok"))
    ]
    logs = project.worktree.parent / "logs"
    assert "1 passed" in (logs / "4-fix.log").read_text()
