"""The journal's store, on SQLite and on PostgreSQL."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from bot.journal.database import SchemaError, connect, migrate
from bot.journal.events import Noticed, Pushed, RunFinished, RunHalted, RunStarted
from bot.journal.store import Journal, SubjectBusy, Superseded, UnknownRun
from bot.journal.values import Chunk, RunRequest
from bot.run.control import Refused, request_cancel, request_resume, request_skip

STARTED = RunStarted(worktree="tree")
HALTED = RunHalted(reason="chunk", message="It stayed red.")


def request(subject="acme/shop#1"):
    chunks = (Chunk(key="a", title="A"), Chunk(key="b", title="B"))
    return RunRequest(
        repository="acme/shop", subject=subject, base="main", branch="work", chunks=chunks
    )


@pytest.fixture
def journal(database_url):
    migrate(engine := connect(database_url))
    yield Journal(engine)
    engine.dispose()


def test_any_text_comes_back_as_it_was_written(journal):
    run = journal.create(request())
    paths = (os.fsdecode(b"caf\xe9"), "nul\0", "'); DROP TABLE runs; --", "日本語")
    event = Noticed(kind="sent_back", message="%s :name", paths=paths)
    written = journal.append(run, event, journal.claim(run))
    assert journal.entries(run, after=1) == [written]
    assert journal.state(run).notices == [event]


def test_writers_at_the_same_time_leave_no_gap_and_lose_nothing(journal):
    run, commits = journal.create(request()), [str(number) for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda commit: journal.append(run, Pushed(commit=commit)), commits))
    entries = journal.entries(run, after=1)
    assert [entry.seq for entry in entries] == list(range(2, 42))
    assert {entry.event.commit for entry in entries} == set(commits)


def test_an_owner_that_was_replaced_can_write_nothing(journal):
    run = journal.create(request())
    old, new = journal.claim(run), journal.claim(run)
    for write in (
        lambda: journal.append(run, STARTED, old),
        lambda: journal.put_blob(run, "log/1", b"late", old),
        lambda: journal.position(run, old),
    ):
        with pytest.raises(Superseded):
            write()
    assert (journal.append(run, STARTED, new).seq, journal.blob(run, "log/1")) == (2, None)


def test_a_subject_has_one_active_run(journal):
    first = journal.create(request())
    with pytest.raises(SubjectBusy):
        journal.create(request())
    journal.append(first, HALTED)
    second = journal.create(request())
    with pytest.raises(Refused, match="Another run"):
        request_resume(journal, first)
    assert journal.active() == [second] == [journal.latest(subject="acme/shop#1")]

    journal.append(second, RunFinished())
    request_resume(journal, first)
    assert journal.active() == [first]


def test_creating_a_run_again_changes_nothing(journal):
    assert journal.create(request(), "once") == journal.create(request(), "once")
    assert len(journal.entries("once")) == 1


def test_a_prefix_is_text_and_no_pattern(journal):
    run = journal.create(request("a_b#1"))
    journal.create(request("axb#1"))
    assert journal.active("a_b") == [run]


def test_a_blob_is_replaced_whole(journal):
    run = journal.create(request())
    for content in (b"first", bytes(range(256))):
        journal.put_blob(run, "log/1", content)
    assert journal.blob(run, "log/1") == bytes(range(256))


def test_an_unknown_run_is_named(journal):
    for use in (journal.state, journal.claim, lambda run: journal.append(run, STARTED)):
        with pytest.raises(UnknownRun, match="nothing"):
            use("nothing")


def test_a_refused_request_leaves_no_trace(journal):
    run = journal.create(request())
    with pytest.raises(Refused, match="Cancel it first"):
        request_skip(journal, run)
    journal.append(run, HALTED)
    request_cancel(journal, run)
    with pytest.raises(Refused, match="already cancelled"):
        request_cancel(journal, run)
    request_skip(journal, run, by="octocat")

    assert [entry.seq for entry in journal.entries(run)] == [1, 2, 3, 4]
    assert journal.state(run).next_chunk.chunk.key == "b"


def test_a_database_from_a_newer_gantry_is_left_alone(journal):
    with journal.engine.begin() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SchemaError, match="Upgrade Gantry"):
        migrate(journal.engine)
