"""A pull request's latest verdict, kept for the merge proof's page, with the key to that page.

A worker writes it and any web process reads it, so a page needs no clone and no call to GitHub.
"""

import json
import secrets
import time
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from bot.github.model import PullRequest
from bot.journal.tables import metadata
from bot.report.audit.page import VerdictPage
from bot.service.context import Service
from bot.service.database import insert_into
from bot.service.pulls.ref import PullRequestRef

PullState = Literal["open", "closed", "merged"]

_pages = sa.Table(
    "proof_pages",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("is_queued", sa.Boolean, primary_key=True),  # A merge queue's commit has its own.
    sa.Column("key", sa.String(64), nullable=False, unique=True),
    sa.Column("pull_state", sa.String(16), nullable=False),  # As the guard last read it.
    sa.Column("verdict", sa.Text),  # JSON. Null before the first, and once it has expired.
    sa.Column("at", sa.Double, index=True),  # Of the verdict, in Unix seconds.
)


@dataclass(frozen=True)
class ProofPage:
    """Every write may be repeated."""

    service: Service
    ref: PullRequestRef
    is_queued: bool = False

    def url(self, commit: str) -> str | None:
        """For the check on `commit`. It is under /runs/, which a proxy forwards and may protect."""
        if not self.service.public_url:
            return None
        with self.service.engine.connect() as db:
            own = (_pages.c.subject == self.ref.subject, _pages.c.is_queued == self.is_queued)
            key = db.scalar(sa.select(_pages.c.key).where(*own))
        key = key or self._write(subject=self.ref.subject)
        return f"{self.service.public_url}/runs/proof/{key}?commit={commit[:12]}"

    def see(self, pull: PullRequest) -> None:
        self._write(pull_state=_state_of(pull))

    def keep(self, pull: PullRequest, verdict: VerdictPage) -> None:
        place: dict[str, object] = {"number": pull.number}
        if repository := pull.base.repo:
            place |= {"repository": repository.full_name, "repository_url": repository.html_url}
        # The standard library's JSON escapes the surrogates in paths that aren't UTF-8.
        stored = json.dumps(verdict.model_dump() | place)
        self._write(pull_state=_state_of(pull), verdict=stored, at=time.time())

    def forget(self) -> None:
        self._write(verdict=None, at=None)

    def _write(self, **columns: object) -> str:
        """Gives the key, which is made with the row and never changes."""
        names = {"subject": self.ref.subject, "is_queued": self.is_queued}
        new = {**names, "key": secrets.token_urlsafe(24), "pull_state": "open", **columns}
        upsert = (
            insert_into(self.service.engine, _pages)
            .values(new)
            .on_conflict_do_update(index_elements=names, set_=columns)
        )
        with self.service.engine.begin() as db:
            return str(db.execute(upsert.returning(_pages.c.key)).scalar_one())


@dataclass(frozen=True)
class StoredPage:
    verdict: VerdictPage | None
    pull_state: PullState
    is_queued: bool


def find_page(engine: sa.Engine, key: str) -> StoredPage | None:
    with engine.connect() as db:
        row = db.execute(_pages.select().where(_pages.c.key == key)).first()
    if row is None:
        return None
    verdict = VerdictPage.model_validate(json.loads(row.verdict)) if row.verdict else None
    return StoredPage(verdict, row.pull_state, row.is_queued)


def pull_state(engine: sa.Engine, subject: str) -> PullState:
    found = sa.select(_pages.c.pull_state).where(_pages.c.subject == subject, ~_pages.c.is_queued)
    with engine.connect() as db:
        state: PullState | None = db.scalar(found)
    return state or "open"


def expire_verdicts(engine: sa.Engine, before: float) -> None:
    with engine.begin() as db:
        db.execute(_pages.update().where(_pages.c.at < before).values(verdict=None, at=None))


def _state_of(pull: PullRequest) -> PullState:
    return "merged" if pull.merged_at else "open" if pull.is_open else "closed"
