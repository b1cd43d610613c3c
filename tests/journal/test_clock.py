"""The time of day may jump. A run's working time doesn't."""

import time

import pytest

from bot.journal.database import connect, migrate
from bot.journal.events import Pushed, RunFinished
from bot.journal.store import Journal
from tests.journal.test_store import STARTED, request
from tests.support.project import WRITE_CHUNK

DAY = 86_400


@pytest.fixture
def journal(tmp_path):
    migrate(engine := connect(f"sqlite:///{tmp_path}/journal.db"))
    yield Journal(engine)
    engine.dispose()


@pytest.mark.slow
@pytest.mark.parametrize("jump", [DAY, -DAY])
def test_a_jump_is_not_working_time(project, monkeypatch, jump):
    real, jumped = time.time, project.notes / "jumped"
    monkeypatch.setattr(time, "time", lambda: real() + jump * jumped.exists())
    project.agent(execute=f'{WRITE_CHUNK}; touch "$NOTES/jumped"')
    project.run("a", "b", flags=["--budget-minutes", "600"])
    in_stages = sum(event["seconds"] for event in project.events("stage_ended"))
    assert in_stages < project.status["seconds"] < DAY / 2


def test_events_of_earlier_releases_count_by_their_times_but_never_backwards(journal, monkeypatch):
    run = journal.create(request())
    pushed = Pushed(commit="a")
    for at, event in [(1000, STARTED), (1030, pushed), (10, pushed), (15, pushed)]:
        monkeypatch.setattr(time, "time", lambda at=at: at)
        journal.append(run, event)
    journal.append(run, pushed, elapsed=7.0)
    assert journal.state(run).seconds == 30 + 5 + 7


def test_the_latest_run_is_the_last_one_made_though_the_clock_went_back(journal, monkeypatch):
    journal.append(journal.create(request()), RunFinished())
    yesterday = time.time() - DAY
    monkeypatch.setattr(time, "time", lambda: yesterday)
    second = journal.create(request())
    assert journal.latest(repository="acme/shop") == journal.latest(subject="acme/shop#1") == second
