"""Databases that a release left with work in flight, and the GitHub that they speak of.

Each release adds its own, which is never edited afterwards:

    python -m tests.support.stored
"""

import itertools
import json
import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import sqlalchemy as sa

from tests.support import scenario
from tests.support.github import GitHub, eventually
from tests.support.github.records import Comment
from tests.support.github.repository import Repository
from tests.support.postgres import Postgres, postgres_program
from tests.support.programs import PROJECT
from tests.support.service import Gantry
from tests.support.workload import HeldAgent, planned_pull, runnable_repository

STORED = PROJECT / "tests/service/stored"

# How a text can stand in a dump: as it is, or in a blob of either database.
_SPELLINGS = (str, lambda text: text.encode().hex(), lambda text: text.encode().hex().upper())


def restore(release, url, github):
    """Fill the empty database and the stand-in. Gives the pull requests by branch."""
    parsed = sa.make_url(url)
    folder = STORED / release / parsed.get_backend_name()
    script = (folder / "database.sql").read_text("utf-8")
    if parsed.get_backend_name() == "sqlite":
        with closing(sqlite3.connect(parsed.database)) as db:
            db.executescript(script)
    else:
        with psycopg.connect(url) as db:
            db.execute(script)

    known = json.loads((folder / "github.json").read_bytes())
    github.ids = itertools.count(known["repository"])
    repo = Repository(github, known["name"])
    repo.git("fast-import", "--quiet", stdin=(folder / "repository.fast-export").read_bytes())
    github.ids = itertools.count(known["installation"])
    repo.install()
    github.ids = itertools.count(1_000_000)
    for each in known["pulls"]:
        pull = repo.open_pull(each["branch"], body=each["body"])
        pull.labels = each["labels"]
        pull.comments = [Comment(pull, *comment) for comment in each["comments"]]
    github.deliveries.clear()  # The database has heard of all this.
    return {pull.branch: pull for pull in repo.pulls.values()}


def _leave_work_in_flight(gantry, agent):
    github = gantry.github
    gantry.start("web")
    worker = gantry.start("worker", GANTRY_AGENT=scenario.AGENT)
    scenario.stage(github).pull.label()  # A finished run, with a fold and its repairs.
    gantry.settle()
    worker.stop()

    repo = runnable_repository(github, "zenith/widgets")
    running = planned_pull(repo, "one", "two", "three")
    queued, asked, unread = (planned_pull(repo, name) for name in ("queued", "asked", "unread"))
    agent.hold("two")
    running.label()
    worker = gantry.start("worker")
    agent.wait_for("two")
    worker.stop()  # It saves the chunk's unfinished work.
    worker = gantry.start("worker")
    agent.wait_for("two", times=2)
    queued.label()
    eventually(lambda: queued.bot_comments and len(gantry.unfinished_jobs()) == 2)

    github.faults.down = True  # So a command and a proof wait for their next attempts.
    asked.comment("/gantry run")
    repo.commit("asked", "Go on", {"asked.md": "More notes\n"})
    failed = "Job failed, and will"
    eventually(lambda: {"answer", "guard.check"} <= {r["job"] for r in worker.logged(failed)})
    worker.kill()
    unread.label()
    github.flush()
    return repo


def _tidy(gantry):
    """Keep the dump small, and usable on a machine whose clock is behind this one's."""
    client = gantry.jobs.client
    client.delete_workflows([job.workflow_id for job in client.list_workflows(status="SUCCESS")])
    schema = "" if gantry.journal.engine.name == "sqlite" else "dbos."
    overdue = "SET delay_until_epoch_ms = 1 WHERE status = 'DELAYED'"
    with gantry.journal.engine.begin() as db:
        db.execute(sa.text(f"UPDATE {schema}workflow_status {overdue}"))
        db.execute(sa.text("UPDATE workers SET seen = 1"))


def _dump(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(sa.make_url(url).database)) as db:
            return "".join(f"{statement}\n" for statement in db.iterdump())
    command = [postgres_program("pg_dump"), "--no-owner", "--inserts", url]
    # Without comments, blank lines, and the commands that only psql knows.
    return re.sub(r"(?m)^(--.*|\\.*)?\n", "", subprocess.check_output(command, text=True))


def _describe(repo):
    pulls = [
        {
            "branch": pull.branch,
            "body": pull.body,
            "labels": pull.labels,
            "comments": [[each.id, each.body, each.author] for each in pull.comments],
        }
        for pull in repo.pulls.values()
    ]
    ids = {"repository": repo.id, "installation": repo.installation.id}
    return json.dumps({"name": repo.full_name, **ids, "pulls": pulls}, indent=2) + "\n"


def store(url, scratch, folder):
    agent = HeldAgent(scratch / "agent")
    settings = {"GANTRY_DATABASE_URL": url, "GANTRY_AGENT": agent.command, "GANTRY_MAX_RUNS": 1}
    with GitHub(scratch / "github") as github, Gantry(scratch, github, **settings) as gantry:
        repo = _leave_work_in_flight(gantry, agent)
        _tidy(gantry)
        files = {"database.sql": _dump(url), "github.json": _describe(repo)}
        history = repo.git("fast-export", "--branches") + "\n"

    local = {
        str(gantry.home): "/var/lib/gantry",
        github.web_url: "https://github.invalid",
        gantry.url: "https://gantry.invalid",
        f"'{socket.gethostname()}-": "'worker-",
    }
    folder.mkdir(parents=True)
    for name, text in files.items():
        for here, anywhere in local.items():
            for spell in _SPELLINGS:
                text = text.replace(spell(here), spell(anywhere))
        for private in map(str, (scratch, PROJECT, github.webhook_secret, *github.tokens)):
            assert not any(spell(private) in text for spell in _SPELLINGS), private
        (folder / name).write_text(text, "utf-8")
    (folder / "repository.fast-export").write_text(history, "utf-8")


if __name__ == "__main__":
    release = STORED / version("gantry-bot")
    if release.exists():
        sys.exit(f"{release} exists. Raise the version first.")
    with TemporaryDirectory() as scratch, Postgres() as server:
        store(f"sqlite:///{scratch}/gantry.db", Path(scratch, "a"), release / "sqlite")
        store(server.create_database(), Path(scratch, "b"), release / "postgresql")
