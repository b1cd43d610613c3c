"""The bases that are watched, and what the day's unattended folds have cost."""

import time
from typing import Self

import sqlalchemy as sa

from bot.journal.tables import metadata
from bot.journal.values import Value
from bot.service.database import insert_into
from bot.service.pulls.ref import PullRequestRef

_DAY = 24 * 3600

_bases = sa.Table(
    "fresh_bases",
    metadata,
    sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("branch", sa.Text, primary_key=True),
    sa.Column("installation", sa.BigInteger, nullable=False),
    sa.Column("seen", sa.Text, nullable=False),  # A `SeenBase`, as JSON.
)
_folds = sa.Table(
    "fresh_folds",
    metadata,
    sa.Column("run", sa.String(64), primary_key=True),
    sa.Column("repository", sa.BigInteger, nullable=False),
    sa.Column("at", sa.Double, nullable=False, index=True),
    sa.Column("usd", sa.Double, nullable=False),
)


class SeenPull(Value):
    head: str
    since: float  # When it came to have that head.
    stale_since: float | None = None  # Since when only a busy base has kept it waiting.
    sound_at: str | None = None  # A tip of the base with which that head needs no fold.


class SeenBase(Value):
    """What the last look found. It is stored, so only add fields."""

    tip: str = ""
    since: float = 0
    pulls: dict[int, SeenPull] = {}


class Base(Value):
    installation: int
    repository: int
    branch: str

    @classmethod
    def of(cls, ref: PullRequestRef, branch: str) -> Self:
        return cls(installation=ref.installation, repository=ref.repository_id, branch=branch)

    @classmethod
    def all_watched(cls, engine: sa.Engine) -> list[Self]:
        named = sa.select(_bases.c.installation, _bases.c.repository, _bases.c.branch)
        with engine.connect() as db:
            return [cls(**row) for row in db.execute(named).mappings()]

    def ref(self, number: int = 0) -> PullRequestRef:
        return PullRequestRef(
            installation=self.installation, repository_id=self.repository, number=number
        )

    def last_seen(self, engine: sa.Engine) -> SeenBase | None:
        """None unless it is watched."""
        with engine.connect() as db:
            stored = db.scalar(sa.select(_bases.c.seen).where(self._row))
        return SeenBase.model_validate_json(stored) if stored else None

    def watch(self, engine: sa.Engine, seen: SeenBase | None = None) -> None:
        """Without `seen`, what was seen before stays."""
        row = self.model_dump(include=set(Base.model_fields))
        row["seen"] = (seen or SeenBase()).model_dump_json()
        changed = {name: row[name] for name in ("installation", *(["seen"] if seen else []))}
        upsert = (
            insert_into(engine, _bases)
            .values(row)
            .on_conflict_do_update(index_elements=["repository", "branch"], set_=changed)
        )
        with engine.begin() as db:
            db.execute(upsert)

    def unwatch(self, engine: sa.Engine) -> None:
        with engine.begin() as db:
            db.execute(_bases.delete().where(self._row))

    @property
    def _row(self) -> sa.ColumnElement[bool]:
        return sa.and_(_bases.c.repository == self.repository, _bases.c.branch == self.branch)


def count_fold(engine: sa.Engine, run_id: str, repository: int) -> None:
    """May be repeated."""
    now = time.time()
    with engine.begin() as db:
        db.execute(_folds.delete().where((_folds.c.at < now - 7 * _DAY) | (_folds.c.run == run_id)))
        db.execute(_folds.insert().values(run=run_id, repository=repository, at=now, usd=0))


def set_cost(engine: sa.Engine, run_id: str, usd: float) -> None:
    """A fold counts for the day on which it last spent something."""
    with engine.begin() as db:
        db.execute(_folds.update().where(_folds.c.run == run_id).values(usd=usd, at=time.time()))


def spent_today(engine: sa.Engine, repository: int | None) -> tuple[int, float]:
    """Folds and dollars since midnight UTC, in one repository or in all."""
    today = sa.select(sa.func.count(), sa.func.sum(_folds.c.usd))
    today = today.where(_folds.c.at >= time.time() // _DAY * _DAY)
    if repository is not None:
        today = today.where(_folds.c.repository == repository)
    with engine.connect() as db:
        folds, usd = db.execute(today).one()
    return folds, usd or 0
