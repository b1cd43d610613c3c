"""Bring the ledger up to date with the journal.

Whoever reads does this first, so writers of events needn't know of the ledger. That covers the
runs of earlier releases, and those that an old worker moves on during an upgrade.
"""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import sqlalchemy as sa

from bot.journal.events import JournalEntry
from bot.journal.replay import replay
from bot.journal.store import Journal
from bot.journal.tables import runs
from bot.service.ledger import losses
from bot.service.ledger.digest import Digest
from bot.service.ledger.tables import (
    ALL_TIME,
    AMOUNTS,
    EVERYWHERE,
    add_counts,
    add_spending,
    closed,
    writing,
)

_log = logging.getLogger(__name__)

_BATCH = 200
_BEHIND = (
    sa.select(runs.c.id, runs.c.seq, runs.c.status)
    .where(runs.c.tallied < runs.c.seq)
    .order_by(runs.c.updated.desc())
    .limit(_BATCH)
)
_later = runs.alias()
# Nobody needs to act on a halt once a later run has taken its place, or its pull request is closed.
_IS_MOOT = sa.or_(
    sa.exists().where(_later.c.subject == runs.c.subject, _later.c.created > runs.c.created),
    sa.exists().where(closed.c.subject == runs.c.subject),
)
_STORE = runs.update().where(runs.c.id == sa.bindparam("run"))


@dataclass(frozen=True)
class _Reading:
    seq: int
    digest: Digest
    sightings: list[losses.Sighting]


def catch_up(journal: Journal, stop: Callable[[], bool] = lambda: False) -> bool:
    """The latest runs first. False if it was told to `stop` before all were counted."""
    while True:
        with journal.engine.connect() as db:
            behind = db.execute(_BEHIND).all()
        if not behind:
            return True
        # Replayed before the lock is taken, which on SQLite holds up every other writer.
        entries = journal.entries_of([run.id for run in behind])
        readings = {run.id: _read(run, entries[run.id]) for run in behind}
        with writing(journal.engine) as db:
            _enter(db, readings)
        if len(behind) < _BATCH:
            return True
        if stop():
            return False


def catch_up_briefly(journal: Journal) -> bool:
    """For a request. Only a long history that is counted for the first time takes longer."""
    deadline = time.monotonic() + 1
    return catch_up(journal, lambda: time.monotonic() > deadline)


def see_pull_request(engine: sa.Engine, subject: str, *, is_open: bool) -> None:
    """Closing one leaves its halted run as it is, so the journal can't tell."""
    own, halted = (
        closed.c.subject == subject,
        (runs.c.subject == subject, runs.c.status == "halted"),
    )
    was_closed = sa.exists().where(own)
    is_news = was_closed if is_open else ~was_closed & sa.exists().where(*halted)
    with engine.connect() as db:
        if not db.scalar(sa.select(is_news)):
            return
    with writing(engine) as db:
        db.execute(closed.delete().where(own))
        if not is_open:
            db.execute(closed.insert().values(subject=subject))
        db.execute(runs.update().where(*halted).values(tallied=0))


def _read(run: sa.Row[*tuple[Any, ...]], entries: list[JournalEntry]) -> _Reading:
    try:
        state = replay(run.id, entries)
        seq = max(state.seq, run.seq)
        return _Reading(seq, Digest.of(state), losses.caught_by_run(state, entries))
    except Exception as error:  # One damaged run must not keep the others from being counted.
        _log.warning("A run can't be counted: %r", error, extra={"run": run.id})
        return _Reading(run.seq, Digest.unreadable(run.status), [])


def _enter(db: sa.Connection, readings: dict[str, _Reading]) -> None:
    """Take out what each run added before, and put in what it adds now."""
    changes, updates, newcomers = _Changes(), [], []
    stored = sa.select(runs, _IS_MOOT.label("is_moot")).where(runs.c.id.in_(readings))
    for run in db.execute(stored).all():
        reading = readings[run.id]
        if run.tallied >= reading.seq:
            continue  # Another process was quicker.
        digest = reading.digest
        if run.digest:
            changes.add(run.repository, Digest.model_validate_json(run.digest), run.halt, -1)
        else:
            newcomers.append(run.subject)
        halt = None if run.is_moot else digest.reason
        changes.add(run.repository, digest, halt, 1)
        text = digest.model_dump_json(exclude_defaults=True)
        updates.append({"run": run.id, "tallied": reading.seq, "digest": text, "halt": halt})
        place = losses.Place(run.subject, run.repository, digest.number, digest.pull_url)
        losses.record(db, place, reading.sightings)
    if updates:
        db.execute(_STORE, updates)
    replaced = (runs.c.subject.in_(newcomers), runs.c.halt.is_not(None), _IS_MOOT)
    for run in db.execute(sa.select(runs).where(*replaced)).all():
        db.execute(_STORE, {"run": run.id, "halt": None})
        changes.counts[run.repository, "halt", run.halt] -= 1
    add_counts(db, changes.counts)
    add_spending(db, changes.spending)


class _Changes:
    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self.spending: dict[tuple[str, str], dict[str, float]] = defaultdict(
            lambda: dict.fromkeys(AMOUNTS, 0)
        )

    def add(self, repository: str, digest: Digest, halt: str | None, sign: int) -> None:
        self.counts[repository, "state", digest.status] += sign
        if halt:
            self.counts[repository, "halt", halt] += sign
        for day, spend in digest.days.items():
            for key in product((repository, EVERYWHERE), (day, ALL_TIME)):
                for name, amount in spend:
                    self.spending[key][name] += sign * amount
