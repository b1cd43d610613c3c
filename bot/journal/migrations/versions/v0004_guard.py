"""What the guard remembers of a pull request: its head, its pushes and accepted findings."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "guard_heads",
        sa.Column("repository", sa.BigInteger, autoincrement=False),
        sa.Column("number", sa.Integer, autoincrement=False),
        sa.Column("head", sa.String(64), nullable=False),
        sa.PrimaryKeyConstraint("repository", "number", name="pk_guard_heads"),
    )
    op.create_table(
        "guard_pushes",
        sa.Column("repository", sa.BigInteger, autoincrement=False),
        sa.Column("number", sa.Integer, autoincrement=False),
        sa.Column("old_head", sa.String(64)),
        sa.Column("new_head", sa.String(64)),
        sa.Column("at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint(
            "repository", "number", "old_head", "new_head", name="pk_guard_pushes"
        ),
    )
    op.create_table(
        "guard_acceptances",
        sa.Column("repository", sa.BigInteger, autoincrement=False),
        sa.Column("number", sa.Integer, autoincrement=False),
        sa.Column("finding", sa.String(64)),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("repository", "number", "finding", name="pk_guard_acceptances"),
    )
