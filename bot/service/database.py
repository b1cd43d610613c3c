"""The one database that holds the journal, the queue and the service's own tables."""

import logging
import time
from typing import Any

import sqlalchemy as sa
from dbos import DBOS
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import (
    Retrying,
    retry_if_exception_message,
    retry_if_exception_type,
    stop_after_delay,
    wait_exponential,
)

from bot.journal.database import connect, migrate
from bot.journal.tables import metadata
from bot.settings import Settings, SettingsError

_log = logging.getLogger(__name__)

# Unreachable, locked for too long, out of connections, or it ended a transaction that stood idle.
DATABASE_DOWN = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
)

# Left to the system, a query to a server that has vanished waits for a quarter of an hour or more.
_NOTICE_DEAD_PEER = {
    "tcp_user_timeout": "15000",
    "keepalives_idle": "5",
    "keepalives_interval": "5",
}

_eagerly = Retrying(
    retry=retry_if_exception_message(match=".*database is locked"),
    stop=stop_after_delay(10),
    reraise=True,
)

# When each worker last showed that it is alive. Times are Unix seconds.
workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen", sa.Double, nullable=False),
    sa.Column("health", sa.Text),  # What it found of its sandbox and agent.
)

# How far a sweep has come.
checkpoints = sa.Table(
    "checkpoints",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)


def open_database(settings: Settings) -> sa.Engine:
    try:
        engine = connect(watched_url(settings))
    except (sa.exc.ArgumentError, ValueError):
        raise SettingsError(
            "GANTRY_DATABASE_URL: is malformed; a password's @, : and / must be percent-encoded"
        ) from None

    def bound_idle_transactions(connection: Any, _record: object) -> None:
        milliseconds = round(idle_transaction_seconds(settings) * 1000)
        connection.execute(f"SET idle_in_transaction_session_timeout = {milliseconds}")
        connection.commit()

    if not is_sqlite(engine):
        sa.event.listen(engine, "connect", bound_idle_transactions)
    return engine


def watched_url(settings: Settings) -> str:
    """The database's URL, with libpq's options for noticing a dead peer unless it has its own."""
    url = sa.make_url(settings.database_url)
    if url.get_backend_name() == "sqlite":
        return settings.database_url
    return url.set(query=_NOTICE_DEAD_PEER | dict(url.query)).render_as_string(hide_password=False)


def idle_transaction_seconds(settings: Settings) -> float:
    """How long a frozen process may keep its locks from whoever takes its work over."""
    return max(settings.worker_timeout_seconds, 5)


def prepare_database(engine: sa.Engine, settings: Settings) -> None:
    """Bring every table up to date, after waiting for a server that is starting too."""
    patiently = Retrying(
        retry=retry_if_exception_type(sa.exc.OperationalError),
        stop=stop_after_delay(0 if is_sqlite(engine) else settings.worker_timeout_seconds),
        wait=wait_exponential(0.25, max=4),
        before_sleep=lambda _: _log.warning("Waiting for the database at %s", engine.url),
        reraise=True,
    )
    try:
        patiently(migrate, engine)
    except sa.exc.DBAPIError as error:
        raise SettingsError(f"GANTRY_DATABASE_URL: can't use {engine.url}: {error.orig}") from None
    DBOS.migrate(settings.database_url)
    engine.dispose()  # No connection may cross a fork.


def is_sqlite(engine: sa.Engine) -> bool:
    return engine.dialect.name == "sqlite"


def write_first(db: sa.Connection) -> None:
    """Take SQLite's one write lock ahead of whoever else waits for it.

    Its own waiters look less and less often, so a busy worker would starve a delivery for seconds.
    """
    patience = db.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    db.exec_driver_sql("PRAGMA busy_timeout = 1")
    try:
        _eagerly(db.exec_driver_sql, "BEGIN IMMEDIATE")
    finally:
        db.exec_driver_sql(f"PRAGMA busy_timeout = {patience}")


def now(db: sa.Connection) -> float:
    """The time on the one clock that all machines share."""
    if is_sqlite(db.engine):
        return time.time()
    return float(db.execute(sa.text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


def insert_into(
    db: sa.Engine | sa.Connection, table: sa.Table
) -> sqlite.Insert | postgresql.Insert:
    """The database's own insert, which has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if is_sqlite(db.engine) else postgresql.insert(table)


def put(db: sa.Connection, table: sa.Table, key: str, **values: object) -> None:
    """Set a row that only one process writes at a time."""
    (column,) = table.primary_key
    if not db.execute(table.update().where(column == key).values(values)).rowcount:
        db.execute(table.insert().values({column.name: key, **values}))
