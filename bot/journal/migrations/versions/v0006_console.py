"""The console: its ledger, its sign-ins, and what each worker says of its machine.

The ledger starts empty. It counts the runs that are there already as it counts any other.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("workers", sa.Column("health", sa.Text))
    op.create_table(
        "console_keys",
        sa.Column("digest", sa.String(64)),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_console_keys"),
    )
    op.create_table(
        "ledger_closed",
        sa.Column("subject", sa.Text),
        sa.PrimaryKeyConstraint("subject", name="pk_ledger_closed"),
    )
    _extend_runs()
    _create_sums()
    _create_losses()


def _extend_runs() -> None:
    op.add_column("runs", sa.Column("tallied", sa.Integer, nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("digest", sa.Text))
    op.add_column("runs", sa.Column("halt", sa.Text))
    op.create_index("ix_runs_created", "runs", ["created"])
    op.create_index("ix_runs_state", "runs", ["status", "created"])
    op.create_index("ix_runs_repository_state", "runs", ["repository", "status", "created"])
    for name, columns, condition in (
        ("untallied", ["updated"], "tallied < seq"),
        ("waiting", ["created"], "halt IS NOT NULL"),
        ("halt", ["halt", "created"], "halt IS NOT NULL"),
        ("repository_waiting", ["repository", "created"], "halt IS NOT NULL"),
        ("repository_halt", ["repository", "halt", "created"], "halt IS NOT NULL"),
    ):
        only = sa.text(condition)
        op.create_index(
            f"ix_runs_{name}", "runs", columns, sqlite_where=only, postgresql_where=only
        )


def _create_sums() -> None:
    amounts = ("usd", "input_tokens", "output_tokens", "calls", "unpriced_calls")
    op.create_table(
        "ledger_spending",
        sa.Column("repository", sa.Text),
        sa.Column("period", sa.String(10)),
        *(sa.Column(name, sa.Double, nullable=False) for name in amounts),
        sa.PrimaryKeyConstraint("repository", "period", name="pk_ledger_spending"),
    )
    op.create_index("ix_ledger_spending_period", "ledger_spending", ["period"])
    op.create_table(
        "ledger_counts",
        sa.Column("repository", sa.Text),
        sa.Column("kind", sa.String(16)),
        sa.Column("word", sa.Text),
        sa.Column("total", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("repository", "kind", "word", name="pk_ledger_counts"),
    )


def _create_losses() -> None:
    op.create_table(
        "ledger_losses",
        sa.Column("id", sa.String(64)),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("number", sa.Integer),
        sa.Column("url", sa.Text),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sa.Column("is_broken", sa.Boolean, nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("run", sa.String(64)),
        sa.Column("is_guarded", sa.Boolean, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_ledger_losses"),
    )
    for name, columns in (
        ("subject", ["subject"]),
        ("created", ["created"]),
        ("outcome", ["outcome", "created"]),
        ("repository", ["repository", "created"]),
        ("repository_outcome", ["repository", "outcome", "created"]),
    ):
        op.create_index(f"ix_ledger_losses_{name}", "ledger_losses", columns)
