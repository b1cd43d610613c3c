"""A journal may hold what a later release wrote, as after a rollback, or what is damaged."""

import json
import sqlite3
from contextlib import closing

import pytest

from bot.journal.database import connect
from bot.journal.store import Journal
from bot.report.links import Links
from bot.report.run.comment import run_check, run_comment
from bot.report.run.progress import timeline
from tests.guard.histories import text
from tests.support.project import BRANCH, Project

# The field of an event, and a word for it that this release doesn't have.
WORDS = [
    ("run_requested", "request.driver"),
    ("branch_followed", "cause"),
    ("stage_started", "stage"),
    ("stage_ended", "ending"),
    ("noticed", "kind"),
    ("fold_started", "source"),
    ("fold_repaired", "step"),
    ("merge_reconciled", "source"),
    ("merge_reconciled", "hunks.0.outcome"),
]
TYPES = ["branch_followed", "stage_started", "chunk_committed", "fold_started", "merge_reconciled"]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A run with a call-out and a repaired fold."""
    project = Project(tmp_path_factory.mktemp("done"), {"app": text()})
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Rewrite", {"app": text(l5="ours")})
    project.git("switch", "-q", "main")
    project.checkout.commit("Rewrite too", {"app": text(l5="theirs", l25="more")})
    project.agent(
        "touch a; git add a; git commit -qm Own",
        resolve="git show :2:app > app",
        adjudicate="rule superseded Replaced",
    )
    project.run("a")
    return project


@pytest.fixture
def run(done):
    with closing(sqlite3.connect(done.home / "gantry.db")) as db:
        rows = db.execute("SELECT body, seq FROM events").fetchall()
        yield done
        with db:
            db.executemany("UPDATE events SET body = ? WHERE seq = ?", rows)


def rewrite_first(project, event_type, edit):
    with closing(sqlite3.connect(project.home / "gantry.db")) as db, db:
        query = "SELECT seq, body FROM events WHERE body LIKE ? ORDER BY seq"
        seq, body = db.execute(query, [f'%"type": "{event_type}"%']).fetchone()
        db.execute("UPDATE events SET body = ? WHERE seq = ?", [edit(body), seq])


def setting(field, value):
    def edit(body):
        holder = event = json.loads(body)
        *path, last = field.split(".")
        for key in path:
            holder = holder[int(key) if key.isdigit() else key]
        holder[last] = value
        return json.dumps(event)

    return edit


def read_every_way(project):
    """The text of its status."""
    journal = Journal(connect(f"sqlite:///{project.home / 'gantry.db'}"))
    state = journal.state(project.status["run"])
    assert run_comment(state, Links()) and run_check(state, Links()).title
    assert timeline(state, journal.entries(state.id))
    assert project.gantry("log") and len(project.events()) == state.seq
    journal.engine.dispose()
    return project.gantry("status")


@pytest.mark.parametrize(("event_type", "field"), WORDS)
def test_an_unknown_word_costs_nothing_else(run, event_type, field):
    before = run.status
    rewrite_first(run, event_type, setting(field, "novelty"))
    assert "Done, but take a look" in read_every_way(run)
    assert (run.status["chunks"], run.status["head"]) == (before["chunks"], before["head"])
    assert "novelty" in run.gantry("log", "--json")


@pytest.mark.parametrize("event_type", TYPES)
@pytest.mark.parametrize(
    "edit",
    [setting("type", "novelty"), lambda body: body[:20], lambda _: "[]"],
    ids=["new", "cut", "list"],
)
def test_an_unknown_event_is_passed_over_with_those_that_build_on_it(run, event_type, edit):
    rewrite_first(run, event_type, edit)
    assert "a newer Gantry" in read_every_way(run)
    assert run.status["state"] == "done"


def test_an_unknown_event_is_never_under_no_action_needed_and_keeps_its_fields(project):
    project.run("a")
    assert "No action needed" in project.gantry("status")
    rewrite_first(project, "health_checked", setting("type", "novelty"))
    assert "No action needed" not in project.gantry("status")
    assert project.events("novelty")[0]["passed"] is True


def test_a_run_with_an_unknown_halt_is_still_halted_and_resumes(project):
    project.agent("true")
    project.run("a", expect=1)
    rewrite_first(project, "run_halted", setting("reason", "novelty"))
    rewrite_first(project, "gate_passed", setting("type", "novelty"))
    assert "The agent changed nothing" in read_every_way(project)
    assert project.status["state"] == "halted"
    project.agent()
    project.gantry("resume")
    assert project.subjects == ["a"]


def test_a_run_of_an_unknown_kind_halts_rather_than_being_built_as_another(project):
    project.agent("true")
    project.run("a", expect=1)
    rewrite_first(project, "run_requested", setting("request.driver", "novelty"))
    assert "needs a newer Gantry" in project.gantry("resume", expect=1)


def test_a_run_without_its_request_is_named_as_unreadable(run):
    rewrite_first(run, "run_requested", lambda _: "{}")
    assert "damaged, or needs a newer Gantry" in run.gantry("status", expect=2)
