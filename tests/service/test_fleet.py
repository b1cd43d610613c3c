"""Several workers on PostgreSQL, each with a disk of its own."""

import os
import shutil
import signal
import socket
import time

import pytest

from bot.journal.events import RunStarted
from bot.journal.tables import runs
from bot.journal.values import RunRequest
from bot.service.context import Service
from bot.service.database import prepare_database
from bot.settings import Settings
from tests.support.github import eventually
from tests.support.postgres import Postgres
from tests.support.workload import HeldAgent, built_chunks, planned_pull, runnable_repository

NEVER = 3600


@pytest.fixture
def agent(tmp_path):
    return HeldAgent(tmp_path / "agent")


@pytest.fixture
def fleet(deploy, github, postgres_url, agent):
    def start(**environment):
        environment = {"GANTRY_DATABASE_URL": postgres_url, **environment}
        gantry = deploy(github, GANTRY_AGENT=agent.command, **environment)
        gantry.start("web")
        return gantry

    return start


def held_in_second_chunk(github, agent):
    pull = planned_pull(runnable_repository(github), "one", "two", "three")
    agent.hold("two")
    pull.label()
    agent.wait_for("two")
    return pull


def assert_finished_once(gantry, pull):
    gantry.settle()
    assert gantry.run_of(pull).status == "done"
    assert built_chunks(pull) == ["one", "two", "three"]
    assert len(pull.bot_comments) == 1
    assert pull.check("Gantry").conclusion == "success"


def test_another_worker_finishes_the_run_of_one_that_was_killed_with_its_disk(fleet, github, agent):
    gantry = fleet(GANTRY_WORKER_TIMEOUT_SECONDS=3)
    first = gantry.start_worker()
    pull = held_in_second_chunk(github, agent)
    second = gantry.start_worker()

    first.kill()
    first.home.rename(first.home.with_name("lost"))  # A git that it started may still be writing.
    agent.release("two")

    assert_finished_once(gantry, pull)
    assert agent.starts == ["one", "two", "two", "three"]
    assert second.logged("Took over")
    assert gantry.run_of(pull).recoveries[0].interrupted == ["execute"]


def test_a_frozen_worker_that_wakes_neither_writes_nor_pushes(fleet, github, agent):
    gantry = fleet(GANTRY_WORKER_TIMEOUT_SECONDS=3)
    frozen = gantry.start_worker()
    pull = held_in_second_chunk(github, agent)

    frozen.send(signal.SIGSTOP)
    written = len(frozen.logged("Run event"))
    # The adopter's agent waits, so the branch still stands where the frozen worker expects it.
    second = gantry.start_worker(
        GANTRY_AGENT=agent.command.replace("hold-$GANTRY_CHUNK", "hold-all")
    )
    agent.hold("all")
    agent.wait_for("two", times=2)
    agent.release("two")
    tip, seq = pull.repo.tip(pull.branch), gantry.run_of(pull).seq
    frozen.send(signal.SIGCONT)

    eventually(lambda: frozen.logged("Another worker has this run"))
    assert (pull.repo.tip(pull.branch), gantry.run_of(pull).seq) == (tip, seq)
    agent.release("all")
    assert_finished_once(gantry, pull)
    assert len(frozen.logged("Run event")) == written

    second.kill()
    later = planned_pull(pull.repo, "later")
    later.label()
    gantry.settle()
    assert built_chunks(later) == ["later"], "the worker that woke takes new work"


def test_a_process_frozen_inside_a_transaction_loses_its_locks(postgres_url):
    service = Service(Settings(database_url=postgres_url, worker_timeout_seconds=1))
    prepare_database(service.engine, service.settings)
    request = RunRequest(repository="acme/widgets", subject="github:1#1", base="main", branch="b")
    run_id = service.journal.create(request)

    frozen = service.engine.connect()
    frozen.execute(runs.update().values(epoch=100))

    assert service.journal.claim(run_id) == 1
    frozen.invalidate()
    service.engine.dispose()


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="an option of Linux")
@pytest.mark.parametrize(("query", "milliseconds"), [("", 15000), ("?tcp_user_timeout=700", 700)])
def test_a_connection_gives_up_on_a_server_that_has_vanished(postgres_url, query, milliseconds):
    engine = Service(Settings(database_url=postgres_url + query)).engine
    with engine.connect() as db, socket.socket(fileno=os.dup(db.connection.fileno())) as line:
        assert line.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == milliseconds
    engine.dispose()


def test_sigterm_hands_the_run_over_with_its_unfinished_work(fleet, github, agent):
    gantry = fleet(GANTRY_WORKER_TIMEOUT_SECONDS=NEVER, GANTRY_SWEEP_SECONDS=NEVER)
    first = gantry.start_worker()
    pull = held_in_second_chunk(github, agent)
    gantry.start_worker()

    assert first.stop() == 0
    shutil.rmtree(first.home)
    agent.release("two")

    assert_finished_once(gantry, pull)
    state = gantry.run_of(pull)
    (saved,) = state.salvage.values()
    assert (saved.reason, saved.paths) == ("handed_over", ("two.txt",))
    assert b"+built" in gantry.journal.blob(state.id, f"salvage/{saved.manifest}.patch")


def test_limits_hold_overall_and_for_each_installation(fleet, github, agent):
    gantry = fleet(GANTRY_MAX_RUNS=3, GANTRY_INSTALLATION_RUNS=2, GANTRY_WORKER_RUNS=2)
    gantry.start_worker()
    gantry.start_worker()
    acme, zenith = (runnable_repository(github, name) for name in ("acme/a", "zenith/z"))
    agent.hold("a1", "a2", "a3", "z1", "z2")

    def started_after_queueing(repository, chunks, expected):
        pulls = [planned_pull(repository, chunk) for chunk in chunks]
        for pull in pulls:
            pull.label()
        eventually(lambda: all(pull.bot_comments for pull in pulls))
        eventually(lambda: len(agent.starts) >= expected)
        time.sleep(1)  # Ten polls, in which a run too many would start.
        return sorted(chunk[0] for chunk in agent.starts)

    assert started_after_queueing(acme, ["a1", "a2", "a3"], 2) == ["a", "a"]
    assert started_after_queueing(zenith, ["z1", "z2"], 3) == ["a", "a", "z"]

    agent.release("a1", "a2", "a3", "z1", "z2")
    gantry.settle()
    assert sorted(agent.starts) == ["a1", "a2", "a3", "z1", "z2"]


def test_proofs_and_commands_go_on_while_every_run_slot_is_taken(fleet, github, agent):
    gantry = fleet(GANTRY_MAX_RUNS=1)
    gantry.start_worker()
    running = held_in_second_chunk(github, agent)

    waiting = planned_pull(running.repo, "waiting")
    eventually(lambda: (check := waiting.check("Gantry merge proof")) and check.conclusion)
    waiting.comment("/gantry run")
    eventually(lambda: gantry.run_of(waiting))
    waiting.comment("/gantry cancel")

    eventually(lambda: (check := waiting.check("Gantry")) and check.conclusion == "cancelled")
    assert gantry.run_of(running).status == "running"
    assert agent.starts == ["one", "two"]


def test_a_pull_request_has_one_run_however_many_ask_at_once(fleet, github, agent):
    gantry = fleet()
    pull = planned_pull(runnable_repository(github), "one")
    agent.hold("one")
    pull.label()
    asks = [pull.comment("/gantry run") for _ in range(3)]

    for _ in range(2):
        gantry.start("worker", wait=False)
    eventually(lambda: all(ask.reactions for ask in asks))
    agent.release("one")
    gantry.settle()

    with gantry.journal.engine.connect() as db:
        (run,) = db.execute(runs.select())
    events = [entry.event for entry in gantry.journal.entries(run.id)]
    assert sum(isinstance(event, RunStarted) for event in events) == 1
    assert agent.starts == ["one"]


def test_the_service_rides_out_an_outage_of_the_database(fleet, github, agent):
    with Postgres() as server:
        gantry = fleet(GANTRY_DATABASE_URL=server.create_database(), GANTRY_SWEEP_SECONDS=0.5)
        gantry.start_worker()
        pull = held_in_second_chunk(github, agent)
        other = planned_pull(pull.repo, "other")

        server.stop()
        other.label()
        assert github.deliveries[-1].status == 503
        assert gantry.get("/readyz").status_code == 503
        assert gantry.get("/healthz").status_code == 200
        assert "gantry_database_up 0.0" in gantry.get("/metrics").text
        assert "no answer" not in gantry.output, "a refusal is passed on without a wait"
        agent.release("two")
        server.start()

        assert gantry.get("/readyz").status_code == 200
        eventually(lambda: built_chunks(other) == ["other"])
        assert_finished_once(gantry, pull)
