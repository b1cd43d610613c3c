"""Read the ledger. Each query goes by an index and has a limit, so history slows none."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any, Generic, Self, TypeVar, get_args

import sqlalchemy as sa

from bot.journal.state import Status
from bot.journal.tables import runs
from bot.service.ledger.digest import Digest, Spend
from bot.service.ledger.losses import OUTCOMES
from bot.service.ledger.tables import ALL_TIME, AMOUNTS, EVERYWHERE, counts, losses, spending

_Item = TypeVar("_Item")
_Row = sa.Row[*tuple[Any, ...]]

PAUSED = "Paused: no live worker has it yet"

_DAY = 24 * 3600
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_CHOICES = {"state": get_args(Status), "outcome": tuple(OUTCOMES)}
_NOT_COUNTED = Digest(status="", headline="Not counted yet", tone="working")


@dataclass(frozen=True)
class Filter:
    repository: str | None = None
    since: date | None = None  # UTC days, both included.
    until: date | None = None
    state: str | None = None  # For runs.
    reason: str | None = None  # For halts.
    outcome: str | None = None  # For losses.
    before: str | None = None  # Where the page before ended.

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> Self:
        """Empty values narrow nothing. A ValueError's message starts with the field's name."""
        values: dict[str, Any] = {}
        for name in cls.__dataclass_fields__:
            if not (value := given.get(name)):
                continue
            if _UNSTORABLE.search(value):
                raise ValueError(f"{name} has a character that no name can have.")
            if name in _CHOICES and value not in _CHOICES[name]:
                raise ValueError(f"{name} should be one of {', '.join(_CHOICES[name])}.")
            try:
                values[name] = date.fromisoformat(value) if name in ("since", "until") else value
            except ValueError:
                raise ValueError(f"{name} should be a day, such as 2026-03-31.") from None
        return cls(**values)

    @property
    def narrows(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Page(Generic[_Item]):
    items: list[_Item]
    older: str | None  # The next page's `before`.


@dataclass(frozen=True)
class ListedRun:
    id: str
    repository: str
    state: str
    created: float
    updated: float
    digest: Digest
    is_waiting: bool  # At a halt, for a person.
    is_ownerless: bool  # Running, by its journal, with no live process behind it.

    @property
    def place(self) -> str:
        return _place(self.repository, self.digest.number)

    @property
    def headline(self) -> str:
        if self.state == "interrupted":
            return "Interrupted: its process has ended"
        if self.is_ownerless:
            return PAUSED
        if self.digest.reason and not self.is_waiting:
            return f"{self.digest.headline} (since replaced or closed)"
        return self.digest.headline

    @property
    def tone(self) -> str:
        is_history = self.digest.reason and not self.is_waiting
        return "stopped" if self.is_ownerless or is_history else self.digest.tone


@dataclass(frozen=True)
class ListedLoss:
    repository: str
    number: int | None
    url: str | None
    run: str | None
    path: str
    line: int
    is_broken: bool
    outcome: str
    created: float
    page_key: str | None  # Of the run's page.

    @property
    def place(self) -> str:
        return _place(self.repository, self.number)


@dataclass(frozen=True)
class Ownerless:
    """The ids of the runs that are running by their journals, with no live process behind them."""

    local: Collection[str] = ()  # These stay `interrupted` until someone resumes them.
    served: Collection[str] = ()  # A worker takes these up by itself.


@dataclass(frozen=True)
class Totals:
    state: Counter[str] = field(default_factory=Counter)
    halt: Counter[str] = field(default_factory=Counter)  # By reason, of the runs that wait.
    loss: Counter[str] = field(default_factory=Counter)  # By outcome.


def list_runs(
    db: sa.Connection, wanted: Filter, limit: int, ownerless: Ownerless, *, waiting: bool = False
) -> Page[ListedRun]:
    """Newest first. With `waiting`, only those that wait for a person at a halt."""
    query = runs.select()
    if wanted.reason:
        query = query.where(runs.c.halt == wanted.reason)
    elif waiting:
        query = query.where(runs.c.halt.is_not(None))
    if wanted.state == "interrupted":
        query = query.where(runs.c.status == "running", runs.c.id.in_(ownerless.local))
    elif wanted.state == "running":
        query = query.where(runs.c.status == "running", runs.c.id.not_in(ownerless.local))
    elif wanted.state:
        query = query.where(runs.c.status == wanted.state)
    found = _page(db, runs, query, wanted, limit)
    return Page([_listed(row, ownerless) for row in found.items], found.older)


def list_losses(db: sa.Connection, wanted: Filter, limit: int) -> Page[ListedLoss]:
    digest = sa.select(runs.c.digest).where(runs.c.id == losses.c.run).scalar_subquery()
    query = sa.select(losses, digest.label("digest"))
    if wanted.outcome:
        query = query.where(losses.c.outcome == wanted.outcome)
    found = _page(db, losses, query, wanted, limit)
    return Page(list(map(_loss, found.items)), found.older)


def totals(db: sa.Connection, repository: str | None = None) -> Totals:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    own = counts.select().where(counts.c.repository == (repository or EVERYWHERE))
    for row in db.execute(own.where(counts.c.total > 0)):
        found[row.kind][row.word] = row.total
    return Totals(found["state"], found["halt"], found["loss"])


def repositories(db: sa.Connection) -> list[str]:
    """Those that have had a run or a loss."""
    names = sa.select(counts.c.repository).distinct().where(counts.c.repository != EVERYWHERE)
    return sorted(db.scalars(names))


def spelling_of(db: sa.Connection, repository: str) -> str:
    """As it is stored, since GitHub takes a name in any letter case."""
    known = repositories(db)
    alike = (name for name in known if name.lower() == repository.lower())
    return repository if repository in known else next(alike, repository)


def spent(db: sa.Connection, period: str = ALL_TIME, repository: str | None = None) -> Spend:
    row = db.execute(_spending_of(repository).where(spending.c.period == period)).first()
    return _spend(row) if row else Spend()


def cost_by_repository(db: sa.Connection, wanted: Filter) -> list[tuple[str, Spend]]:
    """The dearest first."""
    name = spending.c.repository
    sums = (sa.func.sum(spending.c[amount]).label(amount) for amount in AMOUNTS)
    query = sa.select(name, *sums).group_by(name)
    query = query.where(name == wanted.repository if wanted.repository else name != EVERYWHERE)
    if wanted.since or wanted.until:
        query = query.where(_days(wanted))
    else:
        query = query.where(spending.c.period == ALL_TIME)
    costs = ((row.repository, _spend(row)) for row in db.execute(query))
    return sorted(costs, key=lambda cost: (-cost[1].usd, cost[0]))


def cost_by_day(db: sa.Connection, wanted: Filter, limit: int) -> Page[tuple[str, Spend]]:
    """The days on which agents worked, the latest first."""
    query = _spending_of(wanted.repository).where(_days(wanted))
    if wanted.before:
        query = query.where(spending.c.period < wanted.before)
    rows = db.execute(query.order_by(spending.c.period.desc()).limit(limit + 1)).all()
    days = [(row.period, _spend(row)) for row in rows[:limit]]
    return Page(days, days[-1][0] if rows[limit:] else None)


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def minute(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def _place(repository: str, number: int | None) -> str:
    return f"{repository}#{number}" if number else repository


def _page(
    db: sa.Connection,
    table: sa.Table,
    query: sa.Select[*tuple[Any, ...]],
    wanted: Filter,
    limit: int,
) -> Page[_Row]:
    created = table.c.created
    if wanted.repository:
        query = query.where(table.c.repository == wanted.repository)
    if wanted.since:
        query = query.where(created >= _start_of(wanted.since))
    end = _start_of(wanted.until) + _DAY if wanted.until else None
    if wanted.before:
        last = db.scalar(sa.select(created).where(table.c.id == wanted.before)) or 0
        if end is None or last < end:  # Given two upper bounds, SQLite may start at the later.
            query = query.where(created <= last, (created < last) | (table.c.id < wanted.before))
            end = None
    if end is not None:
        query = query.where(created < end)
    rows = db.execute(query.order_by(created.desc(), table.c.id.desc()).limit(limit + 1)).all()
    return Page(list(rows[:limit]), rows[limit - 1].id if rows[limit:] else None)


def _listed(row: _Row, ownerless: Ownerless) -> ListedRun:
    is_running = row.status == "running"
    is_interrupted = is_running and row.id in ownerless.local
    return ListedRun(
        id=row.id,
        repository=row.repository,
        state="interrupted" if is_interrupted else row.status,
        created=row.created,
        updated=row.updated,
        digest=Digest.model_validate_json(row.digest) if row.digest else _NOT_COUNTED,
        is_waiting=row.halt is not None,
        is_ownerless=is_interrupted or (is_running and row.id in ownerless.served),
    )


def _loss(row: _Row) -> ListedLoss:
    key = Digest.model_validate_json(row.digest).page_key if row.digest else None
    known = {**row._mapping, "page_key": key}
    return ListedLoss(**{name: known[name] for name in ListedLoss.__dataclass_fields__})


def _spending_of(repository: str | None) -> sa.Select[*tuple[Any, ...]]:
    return spending.select().where(spending.c.repository == (repository or EVERYWHERE))


def _days(wanted: Filter) -> sa.ColumnElement[bool]:
    first, last = wanted.since or date.min, wanted.until or date.max
    return spending.c.period.between(first.isoformat(), last.isoformat())


def _spend(row: _Row) -> Spend:
    return Spend(**{name: getattr(row, name) for name in AMOUNTS})


def _start_of(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
