"""What `gantry doctor` looks at. It changes no setting, schema or repository."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from bot.agents.operator import Operator, OperatorError
from bot.cli.doctor_repository import try_repository
from bot.git.repo import OLDEST_GIT, Repo, git_version
from bot.git.signing import KeyFile, SigningError
from bot.journal.database import is_current
from bot.run.signing import operators_key
from bot.service.database import is_sqlite, open_database
from bot.service.fleet import Fleet, has_queue
from bot.service.health.confinement import check_keys, check_network
from bot.service.health.diagnosis import Diagnosis
from bot.service.health.github import check_github
from bot.service.health.machine import check_agent, check_sandbox
from bot.service.health.workers import check_workers
from bot.settings import Settings, SettingsError

_LOW_DISK = 1 << 30


def examine(*, call_model: bool, repo: Repo | None = None) -> Iterator[Diagnosis]:
    yield _git()
    try:
        settings = Settings.load()
    except SettingsError as error:
        for fault in str(error).splitlines():
            yield Diagnosis("FAIL", "settings", fault, "Correct it; the other checks depend on it.")
        return
    yield _home(settings.home)
    yield from _runs(settings, call_model, repo)
    yield (database := _database(settings))
    yield from check_github(settings)
    if database.verdict == "ok":
        yield from _service(settings)


def _git() -> Diagnosis:
    fix = f"Install git {'.'.join(map(str, OLDEST_GIT))} or newer."
    try:
        version = git_version()
    except FileNotFoundError:
        return Diagnosis("FAIL", "git", "It is not on PATH.", fix)
    name = ".".join(map(str, version))
    if version < OLDEST_GIT:
        return Diagnosis("FAIL", "git", f"{name} is too old.", fix)
    return Diagnosis("ok", "git", name)


def _home(home: Path) -> Diagnosis:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home):
            free = shutil.disk_usage(home).free
    except OSError as error:
        fix = "Set GANTRY_HOME to a folder that this user can write."
        return Diagnosis("FAIL", "home", f"{home} can't be written ({error.strerror}).", fix)
    finding = f"{home}, {free / (1 << 30):.1f} GB free"
    if free < _LOW_DISK:
        return Diagnosis(
            "note", "home", finding, "Free some space; runs keep clones and caches here."
        )
    return Diagnosis("ok", "home", finding)


def _runs(settings: Settings, call_model: bool, repo: Repo | None) -> Iterator[Diagnosis]:
    try:
        operator = Operator.load(settings.operator_file)
    except OperatorError as error:
        yield Diagnosis(
            "FAIL", "operator", str(error), "Correct the file; docs/agents.md lists its keys."
        )
        return
    if key := operators_key(operator):
        yield _signing(key)
    diagnosis, sandbox = check_sandbox(settings, operator)
    yield diagnosis
    yield check_agent(settings.agent, operator, sandbox, call_model)
    yield from check_keys(settings.agent, operator, sandbox)
    yield from (network := list(check_network(operator, sandbox)))
    can_run = all(each.verdict != "FAIL" for each in (diagnosis, *network))
    if repo and can_run:
        yield from try_repository(repo, settings.home, operator, sandbox)
    elif repo:
        yield Diagnosis(
            "note", "gate", "It was not tried.", "Mend the sandbox or its network first."
        )


def _signing(key: KeyFile) -> Diagnosis:
    try:
        key.check()
    except SigningError as error:
        fix = "Give `signing` a key with no passphrase, and install openssh-client or gnupg."
        return Diagnosis("FAIL", "signing", str(error), fix)
    return Diagnosis("ok", "signing", f"{key.path} signs for {key.committer.email}")


def _database(settings: Settings) -> Diagnosis:
    try:
        engine = open_database(settings)
    except SettingsError as error:
        return Diagnosis("FAIL", "database", str(error), "Correct GANTRY_DATABASE_URL.")
    try:
        with engine.connect() as connection:
            sa.inspect(connection).get_table_names()
            may_create = is_sqlite(engine) or connection.scalar(
                sa.select(
                    sa.func.has_database_privilege(sa.func.current_database(), "CREATE")
                    & sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE")
                )
            )
    except sa.exc.DBAPIError as error:
        fix = "Check GANTRY_DATABASE_URL, and that its folder exists or its server is up."
        return Diagnosis("FAIL", "database", f"{engine.url} can't be used: {error.orig}", fix)
    finally:
        engine.dispose()
    if not may_create:
        finding = f"The user of {engine.url} may not create tables and schemas."
        return Diagnosis("FAIL", "database", finding, "Make that user the database's owner.")
    return Diagnosis("ok", "database", str(engine.url))


def _service(settings: Settings) -> Iterator[Diagnosis]:
    """Nothing, where no service of this release has used the database."""
    engine = open_database(settings)
    try:
        with engine.connect() as db:
            if is_current(db) and has_queue(db):
                yield from check_workers(Fleet.read(db, settings), is_needed=False)
    finally:
        engine.dispose()
