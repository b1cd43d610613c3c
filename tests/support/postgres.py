"""A real PostgreSQL server on loopback, started by the tests themselves."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.github import eventually
from tests.support.programs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda f: float(f.parent.name))
    return program(name, debian[-1] if debian else None)


class Postgres:
    def __init__(self, durable=False):
        self.port = free_port()
        self._durable = durable
        self._numbers = itertools.count()
        # The server refuses to run as root.
        self._as_owner = {"user": "nobody"} if os.geteuid() == 0 else {}

    def __enter__(self):
        initdb = postgres_program("initdb")
        self._folder = Path(tempfile.mkdtemp(prefix="gantry-postgres-"))
        if self._as_owner:
            shutil.chown(self._folder, **self._as_owner)
        options = ["--username=gantry", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        command = [initdb, *options, "--no-sync", self._folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", **self._as_owner)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "shared_buffers": "128MB" if self._durable else "16MB",
            "fsync": "on" if self._durable else "off",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = [postgres_program("postgres"), "-D", self._folder, *options]
        with (self._folder / "log").open("a") as log:
            self._server = subprocess.Popen(command, stderr=log, cwd="/", **self._as_owner)
        eventually(self._answers)

    def stop(self):
        """At once, as in a crash."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def create_database(self):
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://gantry@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        assert self._server.poll() is None, (self._folder / "log").read_text()
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@pytest.fixture(scope="session")
def postgres():
    """Shared by many tests. One that stops the server starts its own."""
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path_factory):
    """An empty database of each kind."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path_factory.mktemp('database') / 'gantry.db'}"
