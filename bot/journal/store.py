"""The append-only store of every run's events."""

import secrets
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from bot.journal.events import Event, JournalEntry, RunRequested, dump_event, load_entry
from bot.journal.replay import next_status, replay
from bot.journal.state import ACTIVE, RunState
from bot.journal.tables import blobs, events, runs
from bot.journal.values import RunRequest


class UnknownRun(LookupError):
    pass


class SubjectBusy(Exception):
    """Another run of the same pull request or branch is active."""


class Superseded(Exception):
    """A later owner has claimed the run. This one must stop, and write and push nothing."""


class Journal:
    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine

    def create(self, request: RunRequest, run_id: str | None = None) -> str:
        """Queue a run. Doing so again with the same `run_id` changes nothing."""
        run_id = run_id or secrets.token_hex(6)
        now = time.time()
        row = {"id": run_id, "repository": request.repository, "subject": request.subject}
        row |= {"active_subject": request.subject, "status": "queued"}
        body = dump_event(RunRequested(request=request))
        # Runs are ordered by this, so it must rise even after the clock has been set back.
        last = sa.select(sa.func.max(runs.c.created))
        with self.engine.connect() as db:
            created = max(now, (db.scalar(last) or 0) + 0.001)
        try:
            with self.engine.begin() as db:
                db.execute(
                    runs.insert().values(**row, epoch=0, seq=1, created=created, updated=now)
                )
                db.execute(events.insert().values(run=run_id, seq=1, at=now, body=body))
        except sa.exc.IntegrityError:
            if not self.entries(run_id):
                raise SubjectBusy(request.subject) from None
        return run_id

    def claim(self, run_id: str) -> int:
        """Become the run's only owner. The epoch that this returns goes with every write."""
        claim = runs.update().where(runs.c.id == run_id).values(epoch=runs.c.epoch + 1)
        with self.engine.begin() as db:
            epoch: int | None = db.scalar(claim.returning(runs.c.epoch))
        if epoch is None:
            raise UnknownRun(run_id)
        return epoch

    def append(
        self,
        run_id: str,
        event: Event,
        epoch: int | None = None,
        check: Callable[[RunState], None] | None = None,
        elapsed: float | None = None,
    ) -> JournalEntry:
        """Add an event: an owner's with its epoch, a request from outside with none.

        `check` sees the run's state while nobody else can write, and raises to refuse.
        """
        now = time.time()
        try:
            with self.engine.begin() as db:
                run = db.execute(_TAKE_NEXT_SEQ, {"run": run_id, "now": now}).one_or_none()
                if run is None:
                    raise UnknownRun(run_id)
                if epoch not in (None, run.epoch):
                    raise Superseded(run_id)
                if check:
                    check(replay(run_id, _entries(db, run_id, 0)))
                body = dump_event(event, elapsed)
                db.execute(_INSERT_EVENT, {"run": run_id, "seq": run.seq, "at": now, "body": body})
                if (status := next_status(run.status, event)) != run.status:
                    subject = runs.c.subject if status in ACTIVE else None
                    change = runs.update().values(status=status, active_subject=subject)
                    db.execute(change.where(runs.c.id == run_id))
        except sa.exc.IntegrityError:
            raise SubjectBusy(run_id) from None
        return JournalEntry(run.seq, datetime.fromtimestamp(now, UTC), event, elapsed)

    def position(self, run_id: str, epoch: int) -> int:
        """The number of the run's last event, if `epoch` still owns it."""
        owned = sa.select(runs.c.seq).where(runs.c.id == run_id, runs.c.epoch == epoch)
        with self.engine.connect() as db:
            seq: int | None = db.scalar(owned)
        if seq is None:
            raise Superseded(run_id)
        return seq

    def entries(self, run_id: str, after: int = 0) -> list[JournalEntry]:
        with self.engine.connect() as db:
            return _entries(db, run_id, after)

    def entries_of(self, run_ids: Sequence[str]) -> dict[str, list[JournalEntry]]:
        """Of many runs, in one query."""
        found: dict[str, list[JournalEntry]] = {run_id: [] for run_id in run_ids}
        theirs = events.select().where(events.c.run.in_(run_ids))
        with self.engine.connect() as db:
            for run_id, seq, at, body in db.execute(theirs.order_by(events.c.run, events.c.seq)):
                found[run_id].append(load_entry(seq, datetime.fromtimestamp(at, UTC), body))
        return found

    def state(self, run_id: str) -> RunState:
        if entries := self.entries(run_id):
            return replay(run_id, entries)
        raise UnknownRun(run_id)

    def latest(self, *, subject: str | None = None, repository: str | None = None) -> str | None:
        """The newest run of a subject or of a repository."""
        matches = runs.c.subject == subject if subject else runs.c.repository == repository
        newest = sa.select(runs.c.id).where(matches).order_by(runs.c.created.desc()).limit(1)
        with self.engine.connect() as db:
            run_id: str | None = db.scalar(newest)
        return run_id

    def run_subject(self, run_id: str) -> str | None:
        """Known even for a run whose events can't be read."""
        with self.engine.connect() as db:
            subject: str | None = db.scalar(sa.select(runs.c.subject).where(runs.c.id == run_id))
        return subject

    def active(self, subject_prefix: str = "") -> list[str]:
        """Runs that are queued or running, longest waiting first."""
        found = sa.select(runs.c.id).where(
            runs.c.status.in_(sorted(ACTIVE)),
            runs.c.subject.startswith(subject_prefix, autoescape=True),
        )
        with self.engine.connect() as db:
            return list(db.scalars(found.order_by(runs.c.updated)))

    def put_blob(self, run_id: str, name: str, content: bytes, epoch: int | None = None) -> None:
        lock = runs.update().where(runs.c.id == run_id).values(epoch=runs.c.epoch)
        with self.engine.begin() as db:
            if epoch not in (db.scalar(lock.returning(runs.c.epoch)), None):
                raise Superseded(run_id)
            db.execute(blobs.delete().where(blobs.c.run == run_id, blobs.c.name == name))
            db.execute(blobs.insert().values(run=run_id, name=name, content=content))

    def blob(self, run_id: str, name: str) -> bytes | None:
        found = sa.select(blobs.c.content).where(blobs.c.run == run_id, blobs.c.name == name)
        with self.engine.connect() as db:
            content: bytes | None = db.scalar(found)
        return content


# Updating the run's row first takes its lock, so that its writers go one at a time.
_TAKE_NEXT_SEQ = (
    runs.update()
    .where(runs.c.id == sa.bindparam("run"))
    .values(seq=runs.c.seq + 1, updated=sa.bindparam("now"))
    .returning(runs.c.seq, runs.c.epoch, runs.c.status)
)
_INSERT_EVENT = events.insert()


def _entries(db: sa.Connection, run_id: str, after: int) -> list[JournalEntry]:
    later = events.select().where(events.c.run == run_id, events.c.seq > after)
    return [
        load_entry(row.seq, datetime.fromtimestamp(row.at, UTC), row.body)
        for row in db.execute(later.order_by(events.c.seq))
    ]
