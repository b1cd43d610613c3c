"""`gantry runs` and the ledger behind it, against sums that the tests make by themselves."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest
import sqlalchemy as sa

from bot.journal import events as ev
from bot.journal.database import connect, migrate
from bot.journal.store import Journal
from bot.journal.tables import events, runs
from bot.journal.values import FoldClearance, FoldFinding, Usage
from bot.run.control import request_resume
from bot.service.database import prepare_database
from bot.service.fleet import Fleet
from bot.service.ledger import queries
from bot.service.ledger.queries import Filter, Ownerless
from bot.service.ledger.tally import catch_up
from bot.settings import Settings
from tests.journal.test_store import HALTED, STARTED, request
from tests.support.console import command, listed
from tests.support.history import REPOSITORIES, store_history
from tests.support.stored import restore

pytestmark = pytest.mark.slow


@pytest.fixture
def journal(database_url, monkeypatch, tmp_path):
    monkeypatch.setenv("GANTRY_DATABASE_URL", database_url)
    monkeypatch.chdir(tmp_path)
    migrate(engine := connect(database_url))
    yield Journal(engine)
    engine.dispose()


def day_of(run):
    return f"{datetime.fromtimestamp(run.created, UTC):%Y-%m-%d}"


def sums(history, key):
    return pytest.approx({key(r): sum(o.usd for o in history if key(o) == key(r)) for r in history})


def costs(*args):
    found = listed("costs", *args)
    by_name = {row["repository"]: row["usd"] for row in found["repositories"]}
    return by_name, {row["day"]: row["usd"] for row in found["days"]}


def spend(journal, run, number, usd):
    journal.append(run, ev.StageStarted(number=number, stage="execute", chunk="a"))
    journal.append(run, ev.StageEnded(number=number, ending="ok", seconds=1, usage=Usage(usd=usd)))


def test_every_view_and_filter_agrees_with_the_history_though_many_count_it_at_once(journal):
    history = store_history(journal.engine, 450, days=9)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(catch_up, [journal] * 3))

    assert listed() == {
        "runs": [
            {"run": r.id, "state": r.status, "repository": r.repository}
            | {"number": r.number, "usd": r.usd}
            for r in history
        ]
    }
    assert costs() == (sums(history, lambda run: run.repository), sums(history, day_of))

    name, first, last = REPOSITORIES[1], day_of(history[300]), day_of(history[100])
    narrow = ["--repository", name, "--since", first, "--until", last]
    some = [run for run in history if run.repository == name and first <= day_of(run) <= last]
    assert costs(*narrow) == (sums(some, lambda run: run.repository), sums(some, day_of))
    for view, choice, is_wanted in [
        ("all", ["--state", "cancelled"], lambda run: run.status == "cancelled"),
        ("halts", [], lambda run: run.reason),
        ("halts", ["--reason", "budget"], lambda run: run.reason == "budget"),
        ("losses", ["--outcome", "open"], lambda run: run.loss == "unresolved"),
    ]:
        (found,) = listed(view, *narrow, *choice).values()
        assert [row["run"] for row in found] == [run.id for run in some if is_wanted(run)] != []

    with journal.engine.connect() as db:
        totals = queries.totals(db)
    assert totals.state == Counter(run.status for run in history)
    assert totals.halt == Counter(run.reason for run in history if run.reason)
    assert totals.loss["restored"] == sum(run.loss == "restored" for run in history)
    assert "raise --limit" in command("runs") and history[29].id in command("runs")


def test_pages_lose_and_repeat_no_run_even_where_all_began_at_once(journal):
    history, seen, before = store_history(journal.engine, 25, days=0), [], None
    with journal.engine.connect() as db:
        for _ in range(5):
            page = queries.list_runs(db, Filter(before=before), 5, Ownerless())
            seen, before = seen + [run.id for run in page.items], page.older
    assert before is None and sorted(seen) == sorted(run.id for run in history)


def test_a_run_is_counted_once_however_often_it_moves_on(journal, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: 86_399.0)
        run = journal.create(request())
        journal.append(run, STARTED)
        spend(journal, run, 1, 1.25)
        journal.append(run, HALTED)
    (halt,) = listed("halts")["halts"]
    assert (halt["reason"], halt["message"], halt["usd"]) == ("chunk", "It stayed red.", 1.25)

    request_resume(journal, run)
    assert listed("halts") == {"halts": []}
    for number, usd in enumerate([0.5, None, float("nan")], 2):
        spend(journal, run, number, usd)
    hunk = FoldFinding(
        key="k", side="main", outcome="unresolved", path="a\udce9\0", line=1, patch=""
    )
    journal.append(run, ev.MergeReconciled(source="main", theirs="1", merge="2", hunks=(hunk,)))
    assert [loss["outcome"] for loss in listed("losses")["losses"]] == ["open"]
    journal.append(run, ev.BranchAudited(head="2", cleared={"k": FoldClearance(status="accepted")}))

    assert [loss["outcome"] for loss in listed("losses")["losses"]] == ["accepted"]
    by_name, by_day = costs()
    assert by_name == {"acme/shop": 1.75}
    assert list(by_day.values()) == [0.5, 1.25] and "1970-01-01" in by_day
    assert "at least $1.75" in command("runs")
    with journal.engine.connect() as db:
        assert vars(queries.totals(db)) == {
            "state": {"queued": 1},
            "halt": {},
            "loss": {"accepted": 1},
        }


@pytest.mark.parametrize("is_counted_between", [False, True])
def test_a_halt_that_a_later_run_replaced_waits_for_nobody(journal, is_counted_between):
    for _ in range(2):
        journal.append(run := journal.create(request()), HALTED)
        assert not is_counted_between or catch_up(journal)
    assert [halt["run"] for halt in listed("halts")["halts"]] == [run]
    assert command("runs", "--state", "halted").count("since replaced") == 1
    with journal.engine.connect() as db:
        assert queries.totals(db).halt == {"chunk": 1}


def test_a_run_that_waits_for_ci_needs_no_worker(journal):
    run = journal.create(request("github:1#1"))
    journal.append(run, STARTED)
    assert "Paused" in command("runs")
    limits = {"start_minutes": 1, "minutes": 1}
    journal.append(run, ev.ChecksRequested(commit="1", tree="2", branch="try", checks=(), **limits))
    journal.append(run, ev.ChecksAwaited())
    assert "Paused" not in command("runs") and listed()["runs"][0]["state"] == "running"


def test_a_damaged_run_is_listed_as_such_and_hides_no_other(journal):
    damaged, sound = (journal.create(request(subject)) for subject in "ab")
    spend(journal, sound, 1, 2)
    with journal.engine.begin() as db:
        db.execute(events.update().where(events.c.run == damaged).values(body="{"))
    assert [(run["run"], run["usd"]) for run in listed()["runs"]] == [(sound, 2), (damaged, None)]
    assert "Its journal is damaged" in command("runs")


def test_the_first_releases_runs_appear_with_their_figures(
    database_url, github, monkeypatch, tmp_path
):
    restore("0.1.0", database_url, github)
    monkeypatch.setenv("GANTRY_DATABASE_URL", database_url)
    monkeypatch.chdir(tmp_path)
    engine, priced, restored = connect(database_url), Counter(), []
    with engine.begin() as db:  # Its scripted agent named no price.
        is_agents = False
        for row in db.execute(events.select().order_by(events.c.run, events.c.seq)).all():
            event = json.loads(row.body)
            restored += [hunk["outcome"] for hunk in event.get("hunks", ()) if "theirs" in event]
            if event["type"] == "stage_started":
                is_agents = event["stage"] != "gate"
            elif event["type"] == "stage_ended" and is_agents:
                priced[row.run] += 0.25
                change = events.update().where(events.c.run == row.run, events.c.seq == row.seq)
                db.execute(change.values(body=row.body.replace('"usd": null', '"usd": 0.25')))
        stored = db.execute(sa.text("SELECT * FROM runs ORDER BY created DESC")).all()
    engine.dispose()

    assert len(stored) == 3 and len(priced) == 2
    assert listed()["runs"] == [
        {"run": row.id, "state": row.status, "repository": row.repository}
        | {"number": int(row.subject.partition("#")[2]), "usd": priced.get(row.id)}
        for row in stored
    ]
    assert costs()[0] == {row.repository: priced[row.id] for row in stored if priced[row.id]}
    assert sorted(restored) == ["reapplied", "restored", "restored"]
    assert [loss["outcome"] for loss in listed("losses")["losses"]] == ["restored"] * 3
    assert "Paused: no live worker" in command("runs", "--state", "running")
    assert len(listed("--repository", "Zenith/WIDGETS")["runs"]) == 2
    for row in stored:
        said = command("status", row.id)
        assert f"/{row.repository}/pull/{row.subject.partition('#')[2]}\n" in said
        assert ("Paused: no live worker" in said) == (row.status == "running")
        assert json.loads(command("status", row.id, "--json"))["state"] == row.status
    assert "Raise the tax rate" in command("log", stored[-1].id, "--json")


def test_local_runs_are_listed_from_any_folder(project, tmp_path_factory, monkeypatch):
    project.agent(execute="wait_here")
    process, _ = project.start_until_waiting("run", project.plan("a"))
    monkeypatch.setenv("GANTRY_HOME", str(project.home))
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    try:
        (run,) = listed("--state", "running", "--repository", str(project.checkout.path))["runs"]
    finally:
        process.terminate()
        process.communicate()
    assert (run["repository"], run["number"]) == (str(project.checkout.path), None)
    assert (
        listed() == listed("--state", "interrupted") == {"runs": [run | {"state": "interrupted"}]}
    )
    assert listed("--state", "running") == {"runs": []}
    assert "Interrupted" in command("status", run["run"])
    assert "`gantry runs` lists them" in command("status", expect=2)
    assert "No service has used" in command("runs", "queue") + command("console", expect=2)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--state", "stuck"], "--state should be one of queued,"),
        (["--since", "yesterday"], "--since should be a day"),
        (["--repository", "caf\udce9"], "--repository has a character"),
        (["costs", "--state", "done"], "--state doesn't apply"),
    ],
)
def test_a_bad_filter_is_named(args, said):
    assert said in command("runs", *args, expect=2)


def test_no_query_does_more_work_as_history_grows(tmp_path):
    """SQLite counts its own steps, so this needs no clock."""
    name, steps = REPOSITORIES[0], []
    for count in (400, 2000):
        settings = Settings(home=tmp_path, database_url=f"sqlite:///{tmp_path}/{count}.db")
        prepare_database(engine := connect(settings.database_url), settings)
        middle = store_history(engine, count)[count // 2]
        catch_up(journal := Journal(engine))
        list_runs = partial(queries.list_runs, limit=2, ownerless=Ownerless())
        views = [
            list_runs,
            partial(list_runs, waiting=True),
            partial(queries.list_losses, limit=2),
            lambda db, wanted: queries.cost_by_day(db, replace(wanted, before=None), 2),
            queries.cost_by_repository,
            lambda db, _, settings=settings: Fleet.read(db, settings),
        ]
        choices = [{}, {"state": "queued"}, {"reason": "error"}, {"outcome": "gone"}]
        choices += [{"before": middle.id}, {"until": "2001-01-01"}]
        choices += [{"before": middle.id, "until": "9999-12-31"}]
        work = Counter()
        with engine.begin() as db:
            db.execute(runs.update().where(runs.c.created > middle.created).values(halt=None))
            for index, view in enumerate(views):
                for choice in (c | place for c in choices for place in ({}, {"repository": name})):
                    count_step = partial(work.update, [(index, *choice)])
                    db.connection.set_progress_handler(count_step, 1)
                    view(db, Filter.parse(choice))
        assert catch_up(journal)
        engine.dispose()
        steps.append(work)
    few, many = steps
    assert {
        query: (few[query], many[query]) for query in few if many[query] > 1.5 * few[query]
    } == {}
