"""What the service keeps about pull requests, since GitHub can't tell it again.

Every change to a table needs a migration. Times are Unix seconds.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self

import sqlalchemy as sa

from bot.journal.replay import UnreadableRun
from bot.journal.state import RunState
from bot.journal.store import Journal
from bot.journal.tables import metadata, runs
from bot.proof.pull_request.model import Clearance, Push
from bot.service.database import insert_into
from bot.service.pulls.ref import PullRequestRef, subject_of

_ANSWERS_KEPT_SECONDS = 30 * 24 * 3600  # GitHub can redeliver for a week at most.

# A row for each pull request that has had a run.
reports = sa.Table(
    "reports",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("installation", sa.BigInteger, nullable=False),  # The latest to be heard from.
    sa.Column("repository_id", sa.BigInteger, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("head", sa.String(64)),  # The one commit on which a check may be in progress.
    sa.Column("due", sa.Double, index=True),  # When to publish again; null once that is done.
)

# What became of each command, so that a repeated one is not obeyed twice.
answers = sa.Table(
    "answers",
    metadata,
    sa.Column("request", sa.String(100), primary_key=True),
    sa.Column("refused", sa.Boolean, nullable=False),
    sa.Column("reply", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False, index=True),
)


def _guard_table(name: str, *columns: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *columns,
    )


_heads = _guard_table("guard_heads", sa.Column("head", sa.String(64), nullable=False))
_pushes = _guard_table(
    "guard_pushes",
    sa.Column("old_head", sa.String(64), primary_key=True),
    sa.Column("new_head", sa.String(64), primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)
_upcoming = _guard_table(
    "guard_upcoming",
    sa.Column("base", sa.Text, nullable=False),  # The branch's name.
    sa.Column("shown", sa.Text, nullable=False),
)
_acceptances = _guard_table(
    "guard_acceptances",
    sa.Column("finding", sa.String(64), primary_key=True),
    sa.Column("login", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)


@dataclass(frozen=True)
class Answer:
    refused: bool = False
    reply: str = ""  # Markdown. Empty where the report or a reaction says it all.


@dataclass(frozen=True)
class PullRequestStore:
    """One pull request's rows. Every write may be repeated."""

    engine: sa.Engine
    repository: int
    number: int

    @classmethod
    def of(cls, engine: sa.Engine, ref: PullRequestRef) -> Self:
        return cls(engine, ref.repository_id, ref.number)

    # Its runs, and their report.

    def run_ids(self) -> list[str]:
        """Newest first."""
        found = sa.select(runs.c.id).where(runs.c.subject == self._subject)
        with self.engine.connect() as db:
            return list(db.scalars(found.order_by(runs.c.created.desc())))

    def states(self, journal: Journal, *, but: str = "") -> Iterator[RunState]:
        """Of its runs that can be read, newest first."""
        for run_id in self.run_ids():
            if run_id != but:
                with suppress(UnreadableRun):
                    yield journal.state(run_id)

    def mark_report_owed(self, installation: int) -> None:
        """Note that a report will be owed. Done before a run changes, so that no crash loses it."""
        row = {"installation": installation, "due": time.time()}
        names = {"subject": self._subject, "repository_id": self.repository, "number": self.number}
        with self.engine.begin() as db:
            if not db.execute(self._update_report().values(row)).rowcount:
                db.execute(reports.insert().values(**names, **row))

    def update_report(self, **columns: str | float | None) -> None:
        with self.engine.begin() as db:
            db.execute(self._update_report().values(columns))

    def is_report_owed(self) -> bool:
        return bool((report := self._report()) and report.due)

    def reported_head(self) -> str | None:
        """The commit that has the run's check."""
        return report.head if (report := self._report()) else None

    # What the guard has seen of its head.

    def last_head(self) -> str | None:
        with self.engine.connect() as db:
            head: str | None = db.scalar(sa.select(_heads.c.head).where(self._owns(_heads)))
        return head

    def others_with_head(self, head: str) -> list[int]:
        """The other pull requests that were last seen at this head."""
        same = (_heads.c.repository == self.repository, _heads.c.head == head)
        query = sa.select(_heads.c.number).where(*same, _heads.c.number != self.number)
        with self.engine.connect() as db:
            return list(db.scalars(query))

    def see_head(self, head: str) -> None:
        """Note the head. If it has moved with no delivery to say so, that is a push too."""
        if (last := self.last_head()) == head:
            return
        if last and all(push.before != last for push in self.pushes()):
            self.add_push(Push(last, head))
        self._add(_heads, [{"head": head}])
        with self.engine.begin() as db:
            db.execute(_heads.update().where(self._owns(_heads)).values(head=head))

    def add_push(self, push: Push) -> None:
        self._add(_pushes, [{"old_head": push.before, "new_head": push.after, "at": time.time()}])

    def forget_push(self, push: Push) -> None:
        same = (_pushes.c.old_head == push.before, _pushes.c.new_head == push.after)
        with self.engine.begin() as db:
            db.execute(_pushes.delete().where(self._owns(_pushes), *same))

    def pushes(self) -> list[Push]:
        """Oldest first."""
        query = _pushes.select().where(self._owns(_pushes)).order_by(_pushes.c.at)
        with self.engine.connect() as db:
            return [Push(row.old_head, row.new_head) for row in db.execute(query)]

    # What its check says of the merge that is about to happen.

    def see_base(self, branch: str) -> None:
        self._add(_upcoming, [{"base": branch, "shown": ""}])
        with self.engine.begin() as db:
            db.execute(_upcoming.update().where(self._owns(_upcoming)).values(base=branch))

    def show_upcoming(self, fingerprint: str) -> None:
        with self.engine.begin() as db:
            db.execute(_upcoming.update().where(self._owns(_upcoming)).values(shown=fingerprint))

    def shown_upcoming(self) -> str:
        with self.engine.connect() as db:
            return db.scalar(sa.select(_upcoming.c.shown).where(self._owns(_upcoming))) or ""

    # The findings that people have accepted.

    def accept(self, keys: Iterable[str], by: str, reason: str, request: str) -> None:
        record = {"login": by, "reason": reason, "request": request, "at": time.time()}
        self._add(_acceptances, [{**record, "finding": key} for key in keys])

    def acceptances(self, request: str | None = None) -> list[Clearance]:
        """All of them, or those that one comment or press made."""
        query = _acceptances.select().where(self._owns(_acceptances))
        if request is not None:
            query = query.where(_acceptances.c.request == request)
        with self.engine.connect() as db:
            rows = db.execute(query.order_by(_acceptances.c.finding))
            return [Clearance(row.finding, "accepted", row.reason, row.login) for row in rows]

    @property
    def _subject(self) -> str:
        return subject_of(self.repository, self.number)

    def _report(self) -> sa.Row[*tuple[Any, ...]] | None:
        with self.engine.connect() as db:
            return db.execute(reports.select().where(reports.c.subject == self._subject)).first()

    def _update_report(self) -> sa.Update:
        return reports.update().where(reports.c.subject == self._subject)

    def _owns(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.repository == self.repository, table.c.number == self.number)

    def _add(self, table: sa.Table, rows: Sequence[dict[str, object]]) -> None:
        owned = [{**row, "repository": self.repository, "number": self.number} for row in rows]
        with self.engine.begin() as db:
            db.execute(insert_into(db, table).on_conflict_do_nothing(), owned)


def is_known_base(engine: sa.Engine, repository: int, branch: str) -> bool:
    """Whether a pull request was audited against this branch."""
    found = sa.exists().where(_upcoming.c.repository == repository, _upcoming.c.base == branch)
    with engine.connect() as db:
        return bool(db.scalar(sa.select(found)))


def numbers_with_runs(engine: sa.Engine, repository: int) -> set[int]:
    found = sa.select(reports.c.number).where(reports.c.repository_id == repository)
    with engine.connect() as db:
        return set(db.scalars(found))


def with_current_installation(engine: sa.Engine, ref: PullRequestRef) -> PullRequestRef:
    """`ref` under the installation that last asked: reinstalling the App changes its id."""
    found = sa.select(reports.c.installation).where(reports.c.subject == ref.subject)
    with engine.connect() as db:
        return ref.model_copy(update={"installation": db.scalar(found) or ref.installation})


def take_due_reports(engine: sa.Engine, again_after: float) -> list[PullRequestRef]:
    """The pull requests whose run has stopped and is not yet reported as such."""
    now = time.time()
    active = sa.exists().where(runs.c.active_subject == reports.c.subject)
    take = reports.update().where(reports.c.due <= now, ~active).values(due=now + again_after)
    return _updated_refs(engine, take)


def take_owed_reports(
    engine: sa.Engine, installation: int, gained: list[int]
) -> list[PullRequestRef]:
    """Those that an installation can now deliver. It takes over the repositories it `gained`."""
    covered = (reports.c.installation == installation) | reports.c.repository_id.in_(gained)
    take = reports.update().where(reports.c.due > 0, covered).values(installation=installation)
    return _updated_refs(engine, take)


def recall_answer(engine: sa.Engine, request_id: str) -> Answer | None:
    found = sa.select(answers.c.refused, answers.c.reply).where(answers.c.request == request_id)
    with engine.connect() as db:
        row = db.execute(found).one_or_none()
    return Answer(*row) if row else None


def keep_answer(engine: sa.Engine, request_id: str, answer: Answer) -> None:
    now = time.time()
    with engine.begin() as db:
        db.execute(answers.delete().where(answers.c.at < now - _ANSWERS_KEPT_SECONDS))
        db.execute(answers.insert().values(request=request_id, at=now, **asdict(answer)))


def _updated_refs(engine: sa.Engine, update: sa.Update) -> list[PullRequestRef]:
    with engine.begin() as db:
        rows = db.execute(update.returning(reports)).mappings()
        return [PullRequestRef.model_validate(dict(row)) for row in rows]
