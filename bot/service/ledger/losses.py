"""Record the losses that the proof caught, and what became of each.

A run and the guard often see the same finding. Its key is the same to both, so it counts once.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any, Literal

import sqlalchemy as sa

from bot.journal.events import JournalEntry, MergeReconciled
from bot.journal.state import RunState
from bot.journal.values import FoldFinding
from bot.proof.model import FAILURES
from bot.proof.pull_request.model import PullRequestAudit
from bot.report.text import printable
from bot.service.ledger.tables import add_counts, losses, writing

Outcome = Literal["restored", "open", "judged", "accepted", "gone"]

OUTCOMES: dict[str, str] = {
    "restored": "Restored",
    "open": "Open",
    "judged": "Settled on an agent's word",
    "accepted": "Accepted",
    "gone": "No longer found",
}
_CLEARED: dict[str, Outcome] = {"mended": "restored", "accepted": "accepted", "settled": "judged"}


@dataclass(frozen=True)
class Place:
    """A pull request, or the branch of a local run."""

    subject: str
    repository: str
    number: int | None
    url: str | None


@dataclass(frozen=True)
class Sighting:
    key: str
    path: str
    line: int
    is_broken: bool
    outcome: Outcome
    at: float
    run: str | None = None  # None for the guard's.


def caught_by_run(state: RunState, entries: Sequence[JournalEntry]) -> list[Sighting]:
    times = {e.event.merge: e.at for e in entries if isinstance(e.event, MergeReconciled)}
    return [
        Sighting(hunk.key, hunk.path, hunk.line, hunk.is_broken, outcome, at, state.id)
        for fold in state.reconciliations
        for at in [times[fold.merge].timestamp()]
        for hunk in fold.hunks
        if (outcome := _outcome_in_run(hunk))
    ]


def record_audit(
    engine: sa.Engine, place: Place, audit: PullRequestAudit, *, is_whole: bool
) -> None:
    """`is_whole` says that the audit covers all that earlier ones of the pull request did."""
    seen = list(_caught_by_guard(audit))
    with engine.connect() as db:
        if not (seen or db.scalar(sa.select(sa.exists().where(losses.c.subject == place.subject)))):
            return
    with writing(engine) as db:
        record(db, place, seen)
        if is_whole and not audit.skipped:
            found = {_id(place, one.key) for one in seen}
            stood = losses.select().where(losses.c.subject == place.subject, losses.c.is_guarded)
            for row in db.execute(stood).all():
                if row.outcome == "open" and row.id not in found:
                    _change(db, row, outcome="gone")


def record(db: sa.Connection, place: Place, sightings: Sequence[Sighting]) -> None:
    """May be repeated. `db` is the ledger's writer."""
    if not sightings:
        return
    stored = db.execute(losses.select().where(losses.c.subject == place.subject))
    known, new = {row.id: row for row in stored}, []
    for loss_id, seen in {_id(place, one.key): one for one in sightings}.items():
        is_guard = seen.run is None
        if row := known.get(loss_id):
            # The guard follows the branch for longer than a run does, so its word stands.
            stands = row.is_guarded and not is_guard
            stands |= seen.outcome == "gone" and row.outcome != "open"  # It says less.
            outcome = row.outcome if stands else seen.outcome
            is_guarded = row.is_guarded or is_guard
            _change(db, row, outcome=outcome, run=row.run or seen.run, is_guarded=is_guarded)
        elif seen.outcome == "open" or not is_guard:  # What was over at first sight wasn't caught.
            found = {"path": printable(seen.path), "line": seen.line, "is_broken": seen.is_broken}
            course = {"outcome": seen.outcome, "run": seen.run, "is_guarded": is_guard}
            new.append({"id": loss_id, "created": seen.at, **asdict(place), **found, **course})
    if new:
        db.execute(losses.insert(), new)
        add_counts(db, Counter((place.repository, "loss", row["outcome"]) for row in new))


def _change(db: sa.Connection, row: sa.Row[*tuple[Any, ...]], **values: Any) -> None:
    if any(getattr(row, name) != value for name, value in values.items()):
        db.execute(losses.update().where(losses.c.id == row.id).values(values))
        changes = Counter({(row.repository, "loss", values["outcome"]): 1})
        changes[row.repository, "loss", row.outcome] -= 1
        add_counts(db, changes)


def _outcome_in_run(hunk: FoldFinding) -> Outcome | None:
    if hunk.outcome in ("restored", "reapplied", "mended"):
        return "restored"
    if hunk.clearance:
        return _CLEARED.get(hunk.clearance.status, "gone")
    if hunk.is_open:
        return "open"
    return "judged" if hunk.is_judgement else None


def _caught_by_guard(audit: PullRequestAudit) -> Iterator[Sighting]:
    for judged in audit.judged:
        for one in judged.audit.proof.findings:
            if one.verdict in FAILURES:
                clearance = judged.cleared.get(one.key)
                outcome = _CLEARED.get(clearance.status, "gone") if clearance else "open"
                is_broken = one.verdict in ("broken", "markers")
                yield Sighting(one.key, one.path, one.line, is_broken, outcome, time.time())


def _id(place: Place, key: str) -> str:
    return sha256(f"{place.subject} {key}".encode()).hexdigest()[:24]
