"""Whether the console slows as runs pile up: every view and filter, at 100,000 runs and at 100.

python -m benchmarks.console_history [--database NAME] [--runs 100000]

Both histories span a year and five repositories, and each run has a finished job. The two web
processes are asked by turns, so that whatever else the machine does slows both alike.
"""

import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from operator import methodcaller

import sqlalchemy as sa

from benchmarks.service_history import FEW, medians, rest
from benchmarks.service_setup import DATABASES, command_line, deployment, judge, timed_request
from bot.service import sign_in
from bot.service.database import is_sqlite
from bot.service.ledger.tally import catch_up
from tests.support.history import REPOSITORIES, store_history
from tests.support.service import Gantry

TARGET = 1.5
_TURNS = 60
_FINISHED_JOBS = """
INSERT INTO {schema}workflow_status (workflow_uuid, status, queue_name, created_at, updated_at)
SELECT id, 'SUCCESS', 'runs', 1, 1 FROM runs
"""
_OWN_FILTERS = {
    "runs": ["state=done", "state=halted", "state=running", "state=interrupted", "before={run}"],
    "halts": ["reason=budget", "reason=error", "before={run}"],
    "costs": ["before={day}"],
    "losses": ["outcome=restored", "outcome=gone"],
}
PAGES = ["", "queue", "health"] + [
    f"{view}?{'&'.join(filter(None, (own, shared)))}"
    for view, filters in _OWN_FILTERS.items()
    for own in ("", *filters)
    for shared in ("", f"repository={REPOSITORIES[0]}", "since={day}", "until={day}")
]


class Subject:
    def __init__(self, gantry: Gantry, runs: int) -> None:
        self.gantry, engine = gantry, gantry.journal.engine
        gantry.start("web")
        middle = store_history(engine, runs, days=365)[runs // 2]
        day = datetime.fromtimestamp(middle.created, UTC).date()
        self.middle = {"run": middle.id, "day": day}
        with engine.begin() as db:
            db.execute(sa.text(_FINISHED_JOBS.format(schema="" if is_sqlite(engine) else "dbos.")))
        rest(engine)
        started = time.monotonic()
        catch_up(gantry.journal)
        print(f"{runs} runs were first counted in {time.monotonic() - started:.1f} s", flush=True)
        rest(engine)
        self.cookie = sign_in.open_session(engine, sign_in.make_link_key(engine))

    def show(self, page: str) -> float:
        path = f"/console/{page.format(**self.middle)}"
        headers = {"Cookie": f"gantry_console={self.cookie}"}
        status, seconds = timed_request(self.gantry.url, path, headers=headers)
        assert status == 200, path
        return seconds


def measure(database: str, many: int) -> bool:
    findings = {}
    with ExitStack() as stack:
        subjects = [Subject(stack.enter_context(deployment(database)), n) for n in (FEW, many)]
        for page in PAGES:
            few, lots = medians(subjects, methodcaller("show", page), _TURNS)
            said = f"{lots / few:.2f} times as long ({lots * 1000:.1f} ms, {few * 1000:.1f} ms)"
            findings[f"{said}: /console/{page}"] = lots / few <= TARGET
    return judge(database, findings)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    met = [measure(database, options.runs) for database in options.database or DATABASES]
    sys.exit(not all(met))
