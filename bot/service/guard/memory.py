"""What the guard can't work out again from GitHub: old heads, and who accepted what."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.journal.tables import metadata
from bot.proof.pull_request.model import Clearance, Push


def _table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *columns,
    )


_heads = _table("guard_heads", sa.Column("head", sa.String(64), nullable=False))
_pushes = _table(
    "guard_pushes",
    sa.Column("old_head", sa.String(64), primary_key=True),
    sa.Column("new_head", sa.String(64), primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)
_acceptances = _table(
    "guard_acceptances",
    sa.Column("finding", sa.String(64), primary_key=True),
    sa.Column("login", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)


@dataclass(frozen=True)
class Memory:
    """Of one pull request. Every write may be repeated."""

    engine: sa.Engine
    repository: int
    number: int

    def last_head(self) -> str | None:
        with self.engine.connect() as connection:
            head: str | None = connection.scalar(sa.select(_heads.c.head).where(self._owns(_heads)))
        return head

    def twins(self, head: str) -> list[int]:
        """The other pull requests that were last seen at this head."""
        same = (_heads.c.repository == self.repository, _heads.c.head == head)
        query = sa.select(_heads.c.number).where(*same, _heads.c.number != self.number)
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def see_head(self, head: str) -> None:
        """Note the head. If it has moved with no delivery to say so, that is a push too."""
        if (last := self.last_head()) == head:
            return
        if last and all(push.before != last for push in self.pushes()):
            self.add_push(Push(last, head))
        self._add(_heads, [{"head": head}])
        with self.engine.begin() as connection:
            connection.execute(_heads.update().where(self._owns(_heads)).values(head=head))

    def add_push(self, push: Push) -> None:
        self._add(_pushes, [{"old_head": push.before, "new_head": push.after, "at": time.time()}])

    def forget_push(self, push: Push) -> None:
        same = (_pushes.c.old_head == push.before, _pushes.c.new_head == push.after)
        with self.engine.begin() as connection:
            connection.execute(_pushes.delete().where(self._owns(_pushes), *same))

    def pushes(self) -> list[Push]:
        """Oldest first."""
        query = _pushes.select().where(self._owns(_pushes)).order_by(_pushes.c.at)
        with self.engine.connect() as connection:
            return [Push(row.old_head, row.new_head) for row in connection.execute(query)]

    def accept(self, keys: Iterable[str], by: str, reason: str, request: str) -> None:
        record = {"login": by, "reason": reason, "request": request, "at": time.time()}
        self._add(_acceptances, [{**record, "finding": key} for key in keys])

    def acceptances(self, request: str | None = None) -> list[Clearance]:
        """All of them, or those that one comment or press made."""
        query = _acceptances.select().where(self._owns(_acceptances))
        if request is not None:
            query = query.where(_acceptances.c.request == request)
        with self.engine.connect() as connection:
            rows = connection.execute(query.order_by(_acceptances.c.finding))
            return [Clearance(row.finding, "accepted", row.reason, row.login) for row in rows]

    def _owns(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.repository == self.repository, table.c.number == self.number)

    def _add(self, table: sa.Table, rows: Sequence[dict[str, object]]) -> None:
        insert = sqlite.insert if self.engine.dialect.name == "sqlite" else postgresql.insert
        owned = [{**row, "repository": self.repository, "number": self.number} for row in rows]
        with self.engine.begin() as connection:
            connection.execute(insert(table).on_conflict_do_nothing(), owned)
