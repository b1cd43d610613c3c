"""Starting and stopping `gantry serve`, `web` and `worker`."""

import json
import os
import signal
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bot.service.credentials import Credentials, credentials_file, store_credentials
from bot.settings import Settings
from tests.support.github import eventually
from tests.support.programs import GANTRY
from tests.support.webhooks import remark, signed
from tests.support.workload import HeldAgent, built_chunks, planned_pull, runnable_repository

pytestmark = pytest.mark.slow

linux_only = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="reads /proc")


def living_in_group(group):
    def fields(file):
        try:
            return file.read_text().rpartition(")")[2].split()
        except OSError:
            return []

    found = {int(file.parent.name): fields(file) for file in Path("/proc").glob("[0-9]*/stat")}
    return [pid for pid, f in found.items() if f and f[0] != "Z" and int(f[2]) == group]


@pytest.fixture
def real_serve(github, tmp_path):
    """The command as a person starts it, without the test harness around it."""
    environment = {**os.environ, **github.environment, "PORT": "0"}
    with subprocess.Popen(
        [*GANTRY, "serve"], env=environment, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            records = map(json.loads, process.stderr)
            port = next(record["port"] for record in records if "port" in record)
            next(record for record in records if record["message"] == "Worker started")
            with socket.create_connection(("127.0.0.1", port)) as web:
                web.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
                assert b" 200 " in web.recv(100)
            yield process
        finally:
            if living_in_group(process.pid):
                os.killpg(process.pid, signal.SIGKILL)


@linux_only
def test_serve_leaves_no_child_when_it_is_killed(real_serve):
    eventually(lambda: len(living_in_group(real_serve.pid)) == 3)  # The sandbox is tried first.
    real_serve.kill()
    eventually(lambda: not living_in_group(real_serve.pid))


@linux_only
@pytest.mark.parametrize("how", ["sigterm", "ctrl-c"])
def test_serve_stops_cleanly(serve, how):
    gantry = serve()
    (process,) = gantry.processes
    gantry.get("/healthz")
    eventually(lambda: process.logged("Worker started"))
    os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else process.send(signal.SIGTERM)

    assert process.wait() == 0
    assert not living_in_group(process.pid)
    (warning,) = [record for record in process.records if record["level"] != "info"]
    assert warning["message"].startswith("GANTRY_SANDBOX is none")
    assert "Traceback" not in process.output


@linux_only
def test_a_worker_stops_whichever_of_its_threads_gets_the_signal(deploy, github):
    worker = deploy(github).start("worker")
    threads = sorted(int(task.name) for task in Path(f"/proc/{worker.pid}/task").iterdir())
    # Linux offers a signal first to the thread that it is addressed to. This one is a heartbeat's.
    os.kill([each for each in threads if each != worker.pid][1], signal.SIGTERM)
    assert worker.wait() == 0


@linux_only
def test_serve_fails_when_its_web_process_dies(serve):
    gantry = serve()
    (process,) = gantry.processes
    gantry.get("/healthz")
    (web,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(web), signal.SIGKILL)

    assert process.wait() == 1
    eventually(lambda: not living_in_group(process.pid))


def test_a_restart_after_a_kill_resumes_without_waiting_for_a_timeout(serve, github, tmp_path):
    agent = HeldAgent(tmp_path)
    gantry = serve(GANTRY_AGENT=agent.command, GANTRY_WORKER_TIMEOUT_SECONDS=3600)
    pull = planned_pull(runnable_repository(github), "one", "two")
    agent.hold("two")
    pull.label()
    agent.wait_for("two")

    gantry.processes[0].kill()
    agent.release("two")
    gantry.start()
    gantry.settle()

    assert built_chunks(pull) == ["one", "two"]
    assert [saved.paths for saved in gantry.run_of(pull).salvage.values()] == [("two.txt",)]


def test_without_credentials_it_says_what_it_needs_and_serves_once_they_are_stored(deploy, github):
    body = json.dumps(remark(github)).encode()
    headers = signed(github.webhook_secret, body)
    gantry = deploy(GITHUB_APP_ID="7")
    gantry.start()

    assert gantry.get("/healthz").status_code == gantry.get("/readyz").status_code == 200
    assert gantry.post("/webhook", body, headers=headers).status_code == 503
    assert "set GITHUB_PRIVATE_KEY_FILE, GITHUB_WEBHOOK_SECRET" in gantry.output
    assert f"{gantry.url}/" in gantry.output

    settings = Settings(home=gantry.home)
    made = Credentials(github.app_id, github.private_key, github.webhook_secret, github.api_url)
    store_credentials(settings, made)

    assert gantry.post("/webhook", body, headers=headers).status_code == 202
    eventually(lambda: gantry.logged("Job done"))
    assert stat.S_IMODE(credentials_file(settings).stat().st_mode) == 0o600
    with pytest.raises(FileExistsError):
        store_credentials(settings, made)


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("PORT", "eighty", "integer"),
        ("GANTRY_SANDBOX", "docker", "'bwrap' or 'none'"),
        ("GANTRY_PUBLIC_URL", "gantry.example.com", "https://"),
        ("GANTRY_HOME", f"{os.devnull}/home", "can't make"),
        ("GANTRY_DATABASE_URL", "mysql://gantry:hunter2@127.0.0.1/gantry", "postgresql://"),
        ("GANTRY_DATABASE_URL", "postgresql://gantry:hunter2@127.0.0.1:port/g", "malformed"),
        ("GANTRY_DATABASE_URL", f"sqlite:///{os.devnull}/gantry.db", "can't use"),
        ("GITHUB_PRIVATE_KEY_FILE", "-----BEGIN RSA PRIVATE KEY-----\nhunter2", "path of a .pem"),
        ("GITHUB_PRIVATE_KEY_FILE", os.devnull, "key"),
    ],
)
def test_a_bad_setting_is_named_and_its_secrets_are_not(deploy, github, name, value, says):
    process = deploy(github).start(wait=False, **{name: value})
    assert process.wait() == 2
    assert says in process.output.partition(f"Error: {name}: ")[2]
    assert "hunter2" not in process.output


def test_a_database_that_refuses_is_waited_for_and_then_explained(deploy, postgres_url):
    url = postgres_url.replace("gantry@", "gantry:hunter2@") + "_missing"
    process = deploy(GANTRY_DATABASE_URL=url, GANTRY_WORKER_TIMEOUT_SECONDS=1).start(wait=False)
    assert process.wait() == 2
    assert "does not exist" in process.output
    assert "hunter2" not in process.output


def test_a_port_that_is_taken_is_explained(deploy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = deploy(PORT=taken.getsockname()[1]).start(wait=False)
        assert process.wait() == 2
    assert "PORT: can't listen" in process.output


def test_processes_that_start_together_on_an_empty_database_all_come_up(
    deploy, github, database_url
):
    gantry = deploy(github, GANTRY_DATABASE_URL=database_url)
    for command in ("web", "worker", "worker"):
        gantry.start(command, wait=False)
    for process in gantry.processes:
        process.wait_until_ready()
    assert "gantry_workers 2.0" in gantry.get("/metrics").text


def test_a_database_that_hangs_gets_503_within_githubs_deadline(deploy, github):
    pull = planned_pull(runnable_repository(github), "one")
    gantry = deploy(github)
    gantry.start("web")
    with closing(sqlite3.connect(gantry.home / "gantry.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        pull.label()
        assert github.deliveries[-1].status == 503
