"""Runs, their events and their blobs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.String(64)),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("active_subject", sa.Text),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("updated", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("active_subject", name="uq_runs_active_subject"),
    )
    op.create_index("ix_runs_repository", "runs", ["repository", "created"])
    op.create_index("ix_runs_subject", "runs", ["subject", "created"])
    op.create_index("ix_runs_status", "runs", ["status", "updated"])
    op.create_table(
        "events",
        sa.Column("run", sa.String(64), sa.ForeignKey("runs.id", name="fk_events_run")),
        sa.Column("seq", sa.Integer, autoincrement=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run", "seq", name="pk_events"),
    )
    op.create_table(
        "blobs",
        sa.Column("run", sa.String(64), sa.ForeignKey("runs.id", name="fk_blobs_run")),
        sa.Column("name", sa.String(200)),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("run", "name", name="pk_blobs"),
    )
