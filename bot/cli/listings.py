"""Each view of `gantry runs`, for a terminal and as JSON. Every field of the JSON is public."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from bot.report.run.words import duration
from bot.report.text import printable
from bot.service.fleet import JOB_STATES, Fleet
from bot.service.ledger import queries
from bot.service.ledger.digest import Spend
from bot.service.ledger.losses import OUTCOMES
from bot.service.ledger.queries import Filter, ListedRun, minute

_WRAPPING = ("Where", "Status", "Why", "Repository", "Change", "Outcome", "Worker", "Runs")


@dataclass(frozen=True)
class Source:
    db: sa.Connection
    fleet: Fleet
    wanted: Filter
    limit: int


@dataclass(frozen=True)
class Listing:
    json: dict[str, object]
    text: Callable[[], RenderableType]


def _runs(source: Source) -> Listing:
    page = queries.list_runs(source.db, source.wanted, source.limit, source.fleet.ownerless)
    heads = ("Run", "Started (UTC)", "Where", "Status", "Cost")
    rows = ((r.id, minute(r.created), _where(r), r.headline, r.digest.spend) for r in page.items)
    return Listing(
        {"runs": list(map(_run_json, page.items))},
        lambda: _table(heads, rows, "No runs.", page.older),
    )


def _halts(source: Source) -> Listing:
    ownerless = source.fleet.ownerless
    page = queries.list_runs(source.db, source.wanted, source.limit, ownerless, waiting=True)
    halts = [(run, run.digest.reason, run.digest.message) for run in page.items]
    rows = ((run.id, _where(run), reason, message) for run, reason, message in halts)
    return Listing(
        {"halts": [_run_json(run) | {"reason": why, "message": said} for run, why, said in halts]},
        lambda: _table(("Run", "Where", "Reason", "Why"), rows, "No run waits.", page.older),
    )


def _costs(source: Source) -> Listing:
    by_name = queries.cost_by_repository(source.db, source.wanted)
    days = queries.cost_by_day(source.db, source.wanted, source.limit)
    heads = ("Cost", "Agent calls", "Tokens in", "Tokens out")

    def table(first: str, sums: Iterable[tuple[str, Spend]], older: str | None) -> RenderableType:
        rows = (
            (name, one, *(f"{n:,.0f}" for n in (one.calls, one.input_tokens, one.output_tokens)))
            for name, one in sums
        )
        return _table((first, *heads), rows, f"No cost by {first.split()[0].lower()}.", older)

    return Listing(
        {
            "repositories": [{"repository": name, **_spend_json(one)} for name, one in by_name],
            "days": [{"day": day, **_spend_json(one)} for day, one in days.items],
        },
        lambda: Group(
            table("Repository", by_name, None), Text(), table("Day (UTC)", days.items, days.older)
        ),
    )


def _losses(source: Source) -> Listing:
    page = queries.list_losses(source.db, source.wanted, source.limit)
    public = ("repository", "number", "run", "path", "line", "outcome")
    heads = ("Caught (UTC)", "Where", "Change", "By", "Outcome")
    rows = (
        (
            minute(loss.created),
            loss.place,
            f"{loss.path}:{loss.line}",
            loss.run or "the guard",
            OUTCOMES.get(loss.outcome, loss.outcome),
        )
        for loss in page.items
    )
    return Listing(
        {"losses": [{name: getattr(loss, name) for name in public} for loss in page.items]},
        lambda: _table(heads, rows, "No losses.", page.older),
    )


def _queue(source: Source) -> Listing:
    fleet = source.fleet
    queues = [
        {
            "queue": q.name,
            **{state: q.jobs[state] for state in JOB_STATES},
            "wait": round(q.wait, 1),
        }
        for q in fleet.queues
    ]
    workers = [
        {"worker": one.id, "alive": one.is_alive, "jobs": one.jobs, "runs": one.runs}
        for one in fleet.workers
    ]
    jobs = (
        (q.name, *(q.jobs[state] for state in JOB_STATES), duration(q.wait) if q.wait else "–")
        for q in fleet.queues
    )
    members = (
        (one.id, "alive" if one.is_alive else "dead", one.jobs, " ".join(one.runs))
        for one in fleet.workers
    )
    heads = ("Queue", *map(str.capitalize, JOB_STATES), "Longest wait")
    return Listing(
        {"queues": queues, "workers": workers},
        lambda: Group(
            _table(heads, jobs, "No service has used this database."),
            Text(),
            _table(("Worker", "State", "Jobs", "Runs"), members, "No workers."),
        ),
    )


LISTINGS = {"all": _runs, "halts": _halts, "costs": _costs, "losses": _losses, "queue": _queue}


def _run_json(run: ListedRun) -> dict[str, object]:
    return {
        "run": run.id,
        "state": run.state,
        "repository": run.repository,
        "number": run.digest.number,
        "usd": run.digest.spend.known_usd,
    }


def _spend_json(spend: Spend) -> dict[str, object]:
    return {name: round(amount) for name, amount in spend} | {"usd": spend.known_usd}


def _where(run: ListedRun) -> str:
    return run.place if run.digest.number else f"{run.repository} {run.digest.branch}"


def _table(
    heads: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str, older: str | None = None
) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    for head in heads:
        table.add_column(head, no_wrap=head not in _WRAPPING, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    if not table.row_count:
        return Text(if_empty)
    return Group(table, Text("There are older ones: raise --limit.", "dim")) if older else table
