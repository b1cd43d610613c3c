"""Made-up runs that have stopped, written straight into the tables as the first release would."""

import random
import time
from dataclasses import dataclass

import sqlalchemy as sa

from bot.journal import events as ev
from bot.journal.tables import events
from bot.journal.values import Chunk, FoldFinding, RunRequest, Usage

REPOSITORIES = ["acme/shop", "acme/billing", "acme/mobile", "acme/search", "zenith/widgets"]
HALTS = {
    "chunk": "The gate still fails after 3 fixes: test_refund_is_rounded.",
    "budget": "The run has used up its budget.",
    "question": "Should an expired coupon be refused, or ignored?",
}
_BRANCHES = ["coupons", "retry-uploads", "dark-mode", "faster-index", "invoice-pdf", "sso"]
_RELEASED_COLUMNS = "id repository subject status epoch seq created updated"
_RUNS = sa.table("runs", *map(sa.column, _RELEASED_COLUMNS.split()))


@dataclass(frozen=True)
class MadeUpRun:
    id: str
    repository: str
    number: int
    created: float
    status: str
    reason: str | None
    usd: float
    loss: str | None  # The outcome of its one finding.


def store_history(engine, count, days=30):
    """Gives the runs, newest first. The same count always gives the same runs."""
    chance, now, runs = random.Random(count), time.time(), []
    for number in range(count, 0, -1):
        status = chance.choices(["done", "halted", "cancelled"], [16, 3, 1])[0]
        outcomes = ["restored", "restored", "restored", "unresolved", *[None] * 6]
        run = MadeUpRun(
            id=chance.randbytes(6).hex(),
            repository=chance.choice(REPOSITORIES),
            number=number,
            created=now - 60 - (count - number) * days * 86_400 / count,
            status=status,
            reason=chance.choice(list(HALTS)) if status == "halted" else None,
            usd=chance.randrange(20, 500) / 100,
            loss=chance.choice(outcomes) if status == "done" else None,
        )
        runs.append(run)
    with engine.begin() as db:
        for start in range(0, count, 1000):
            _insert(db, runs[start : start + 1000])
    return runs


def _insert(db, runs):
    rows, bodies = [], []
    for run in runs:
        story = list(_story(run))
        named = {"id": run.id, "repository": run.repository, "subject": _subject(run)}
        times = {"created": run.created, "updated": run.created}
        rows.append({**named, **times, "status": run.status, "epoch": 1, "seq": len(story)})
        for seq, event in enumerate(story, 1):
            body = ev.dump_event(event)
            bodies.append({"run": run.id, "seq": seq, "at": run.created, "body": body})
    db.execute(_RUNS.insert(), rows)
    db.execute(events.insert(), bodies)


def _subject(run):
    return f"github:{9000 + REPOSITORIES.index(run.repository)}#{run.number}"


def _story(run):
    context = {
        "installation": 1,
        "repository_id": 9000 + REPOSITORIES.index(run.repository),
        "number": run.number,
        "html_url": f"https://github.invalid/{run.repository}",
        "page_key": "key",
    }
    request = RunRequest(
        repository=run.repository,
        subject=_subject(run),
        base="main",
        branch=_BRANCHES[run.number % len(_BRANCHES)],
        chunks=(Chunk(key="a", title="Do the work"),),
        context=context,
    )
    usage = Usage(
        usd=run.usd, input_tokens=int(run.usd * 210_000), output_tokens=int(run.usd * 9e3)
    )
    yield ev.RunRequested(request=request)
    yield ev.RunStarted(worktree="tree")
    yield ev.StageStarted(number=1, stage="execute", chunk="a")
    yield ev.StageEnded(number=1, ending="ok", seconds=60, usage=usage)
    if run.status == "halted":
        yield ev.RunHalted(reason=run.reason, message=HALTS[run.reason])
    elif run.status == "cancelled":
        yield ev.RunCancelled()
    else:
        place = {"key": run.id, "side": "main", "path": "src/orders.py", "line": 7, "patch": ""}
        hunks = (FoldFinding(outcome=run.loss, **place),) if run.loss else ()
        yield ev.ChunkCommitted(chunk="a", commit="1" * 40)
        yield ev.MergeReconciled(source="main", theirs="2" * 40, merge="3" * 40, hunks=hunks)
        yield ev.RunFinished()
