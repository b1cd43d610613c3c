"""The conversation's tables. Every change here needs a migration. Times are Unix seconds."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, String, Table, Text

from bot.journal.tables import metadata

# A row for each pull request that has had a run.
reports = Table(
    "reports",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("installation", BigInteger, nullable=False),  # The latest to be heard from.
    Column("repository_id", BigInteger, nullable=False),
    Column("number", Integer, nullable=False),
    Column("head", String(64)),  # The one commit on which a check may be in progress.
    Column("due", Double, index=True),  # When to look again; null once a stopped run is reported.
)

# What became of each request, so that a repeated one is not obeyed twice.
answers = Table(
    "answers",
    metadata,
    Column("request", String(100), primary_key=True),
    Column("refused", Boolean, nullable=False),
    Column("reply", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
)
