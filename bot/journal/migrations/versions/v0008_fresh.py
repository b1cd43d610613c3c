"""The bases whose pull requests are kept fresh, and what that has cost."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "fresh_bases",
        sa.Column("repository", sa.BigInteger, autoincrement=False),
        sa.Column("branch", sa.Text),
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("seen", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("repository", "branch", name="pk_fresh_bases"),
    )
    op.create_table(
        "fresh_folds",
        sa.Column("run", sa.String(64)),
        sa.Column("repository", sa.BigInteger, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("usd", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("run", name="pk_fresh_folds"),
    )
    op.create_index("ix_fresh_folds_at", "fresh_folds", ["at"])
