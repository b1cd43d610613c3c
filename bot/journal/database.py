"""Open the database, SQLite or PostgreSQL, and bring its schema up to date."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x67616E747279  # "gantry"


class SchemaError(Exception):
    """The database was written by a newer Gantry."""


def connect(url: str) -> sa.Engine:
    parsed = sa.make_url(url)
    if parsed.get_backend_name() != "sqlite":
        psycopg = parsed.set(drivername="postgresql+psycopg")
        return sa.create_engine(psycopg, pool_pre_ping=True, connect_args={"connect_timeout": 2})
    engine = sa.create_engine(parsed, connect_args={"timeout": 60})
    sa.event.listen(engine, "connect", _make_durable)
    return engine


def migrate(engine: sa.Engine) -> None:
    """Safe to call from many processes at once: one migrates while the others wait."""
    with engine.begin() as connection:
        if is_current(connection):
            return
    # Imported late, since it costs a tenth of a second that most starts don't need.
    from alembic import command, config

    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if (found := _revision(connection)) > _newest_revision():
            raise SchemaError(
                f"The database has schema {found}, and this Gantry knows {_newest_revision()}. "
                "Upgrade Gantry, or restore a backup from before the upgrade."
            )
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")


def is_current(connection: sa.Connection) -> bool:
    return _revision(connection) == _newest_revision()


def _revision(connection: sa.Connection) -> str:
    if not sa.inspect(connection).has_table("alembic_version"):
        return ""
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or ""


def _newest_revision() -> str:
    """Migrations are named `vREVISION_what.py`."""
    return max(file.name[1:5] for file in (_MIGRATIONS / "versions").glob("v*.py"))


# Switching a new file to WAL fails at once, without waiting, if another process does the same.
@retry(
    retry=retry_if_exception_type(sqlite3.OperationalError),
    stop=stop_after_delay(2),
    wait=wait_random(0.01, 0.1),
    reraise=True,
)
def _make_durable(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
