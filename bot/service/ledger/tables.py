"""The ledger's tables. Every change here needs a migration. Times are Unix seconds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from bot.journal.tables import metadata
from bot.service.database import insert_into

EVERYWHERE = ""  # In place of a repository, for the sum over all.
ALL_TIME = "all"  # In place of a day. It sorts after them all.
AMOUNTS = ("usd", "input_tokens", "output_tokens", "calls", "unpriced_calls")

spending = sa.Table(
    "ledger_spending",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("period", sa.String(10), primary_key=True),  # A UTC day as in ISO 8601, or ALL_TIME.
    *(sa.Column(name, sa.Double, nullable=False) for name in AMOUNTS),
    sa.Index("ix_ledger_spending_period", "period"),
)

# How many runs are in each state and wait at each kind of halt, and how many losses ended how.
counts = sa.Table(
    "ledger_counts",
    metadata,
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("kind", sa.String(16), primary_key=True),
    sa.Column("word", sa.Text, primary_key=True),
    sa.Column("total", sa.Integer, nullable=False),
)

# One row for each finding of a pull request or a branch, whether a run or the guard met it.
losses = sa.Table(
    "ledger_losses",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("subject", sa.Text, nullable=False, index=True),
    sa.Column("repository", sa.Text, nullable=False),
    sa.Column("number", sa.Integer),
    sa.Column("url", sa.Text),  # The pull request's.
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("line", sa.Integer, nullable=False),
    sa.Column("is_broken", sa.Boolean, nullable=False),
    sa.Column("outcome", sa.String(16), nullable=False),
    sa.Column("run", sa.String(64)),  # Null unless a run caught it in its own fold.
    sa.Column("is_guarded", sa.Boolean, nullable=False),  # Whether the outcome is the guard's.
    sa.Column("created", sa.Double, nullable=False, index=True),
    sa.Index("ix_ledger_losses_outcome", "outcome", "created"),
    sa.Index("ix_ledger_losses_repository", "repository", "created"),
    sa.Index("ix_ledger_losses_repository_outcome", "repository", "outcome", "created"),
)

# The pull requests that are closed or merged, and have had a halted run.
closed = sa.Table("ledger_closed", metadata, sa.Column("subject", sa.Text, primary_key=True))


@contextmanager
def writing(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction of the ledger's only writer. All queue up at the row of the grand total."""
    with engine.begin() as db:
        add_spending(db, {(EVERYWHERE, ALL_TIME): dict.fromkeys(AMOUNTS, 0)})
        yield db


def add_spending(db: sa.Connection, sums: Mapping[tuple[str, str], Mapping[str, float]]) -> None:
    """`sums` is by repository and period."""
    rows = [
        {"repository": repository, "period": period, **amounts}
        for (repository, period), amounts in sums.items()
    ]
    _add(db, spending, AMOUNTS, rows)


def add_counts(db: sa.Connection, changes: Mapping[tuple[str, str, str], int]) -> None:
    """`changes` is by repository, kind and word."""
    totals = Counter(changes)
    for (_, kind, word), change in changes.items():
        totals[EVERYWHERE, kind, word] += change
    rows = [
        {"repository": repository, "kind": kind, "word": word, "total": total}
        for (repository, kind, word), total in totals.items()
        if total
    ]
    _add(db, counts, ("total",), rows)


def _add(
    db: sa.Connection, table: sa.Table, columns: tuple[str, ...], rows: list[dict[str, Any]]
) -> None:
    insert = insert_into(db, table)
    sums = {name: table.c[name] + insert.excluded[name] for name in columns}
    if rows:
        db.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=sums), rows)
