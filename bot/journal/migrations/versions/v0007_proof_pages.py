"""Each pull request's latest verdict, for the merge proof's page."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "proof_pages",
        sa.Column("subject", sa.Text),
        sa.Column("is_queued", sa.Boolean),
        sa.Column("key", sa.String(64), nullable=False),
        sa.Column("pull_state", sa.String(16), nullable=False),
        sa.Column("verdict", sa.Text),
        sa.Column("at", sa.Double),
        sa.PrimaryKeyConstraint("subject", "is_queued", name="pk_proof_pages"),
        sa.UniqueConstraint("key", name="uq_proof_pages_key"),
    )
    op.create_index("ix_proof_pages_at", "proof_pages", ["at"])
