"""Which reports are due, and how requests were answered."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "reports",
        sa.Column("subject", sa.Text),
        sa.Column("installation", sa.BigInteger, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("head", sa.String(64)),
        sa.Column("due", sa.Double),
        sa.PrimaryKeyConstraint("subject", name="pk_reports"),
    )
    op.create_index("ix_reports_due", "reports", ["due"])
    op.create_table(
        "answers",
        sa.Column("request", sa.String(100)),
        sa.Column("refused", sa.Boolean, nullable=False),
        sa.Column("reply", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("request", name="pk_answers"),
    )
    op.create_index("ix_answers_at", "answers", ["at"])
