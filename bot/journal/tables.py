"""The journal's tables. Every change here needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _only(condition: str) -> dict[str, Any]:
    """The options of a partial index."""
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


_WAITING = _only("halt IS NOT NULL")

# An index over the events, and the row whose lock orders their writers. Times are Unix seconds.
runs = Table(
    "runs",
    metadata,
    Column("id", String(64), primary_key=True),
    Column("repository", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("active_subject", Text, unique=True),  # Null once the run has stopped.
    Column("status", String(16), nullable=False),
    Column("epoch", Integer, nullable=False),  # Counts owners; only the last may write.
    Column("seq", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    # The ledger's: the last event that it has counted, and what it made of the run.
    Column("tallied", Integer, nullable=False, server_default="0"),
    Column("digest", Text),
    Column("halt", Text),  # The reason, while the run waits for a person.
    Index(None, "repository", "created"),
    Index(None, "subject", "created"),
    Index(None, "status", "updated"),
    Index(None, "created"),
    Index("ix_runs_state", "status", "created"),
    Index("ix_runs_repository_state", "repository", "status", "created"),
    Index("ix_runs_untallied", "updated", **_only("tallied < seq")),
    Index("ix_runs_waiting", "created", **_WAITING),
    Index("ix_runs_halt", "halt", "created", **_WAITING),
    Index("ix_runs_repository_waiting", "repository", "created", **_WAITING),
    Index("ix_runs_repository_halt", "repository", "halt", "created", **_WAITING),
)

events = Table(
    "events",
    metadata,
    Column("run", ForeignKey("runs.id"), primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("body", Text, nullable=False),
)

# What every machine must be able to get: logs, saved work and the artifacts of `map`.
blobs = Table(
    "blobs",
    metadata,
    Column("run", ForeignKey("runs.id"), primary_key=True),
    Column("name", String(200), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
