"""Whether the service slows as finished runs pile up: 100,000 stored against 100.

python -m benchmarks.service_history [--database NAME] [--runs 100000]

One real run is copied in SQL, with its events, logs, report and the job of its delivery. The two
deployments are then asked by turns, so that whatever else the machine does slows both alike.
"""

import json
import secrets
import statistics
import sys
from collections.abc import Callable
from contextlib import ExitStack

import sqlalchemy as sa

from benchmarks.service_setup import DATABASES, command_line, deployment, judge, timed_request
from bot.service.database import is_sqlite
from tests.support.github import eventually
from tests.support.service import Gantry
from tests.support.webhooks import remark, signed
from tests.support.workload import planned_pull, runnable_repository

FEW = 100
TARGET = 1.2

# For each table, the columns that differ between copies, as SQL over `copies.tag`.
_SUBJECT = "'github:' || tag || '#1'"
_OWN_TABLES = {
    "runs": {"id": "tag", "subject": _SUBJECT},
    "events": {"run": "tag"},
    "blobs": {"run": "tag"},
    "reports": {"subject": _SUBJECT},
    "answers": {"request": "tag"},
}
_JOB_TABLES = ("workflow_status", "workflow_input", "workflow_output", "operation_outputs")


class Subject:
    """A deployment that holds `runs` finished runs, and the three things that are timed on it."""

    def __init__(self, gantry: Gantry, runs: int) -> None:
        self.gantry = gantry
        self.remark = json.dumps(remark(gantry.github)).encode()
        first = gantry.start()
        self.pull = planned_pull(runnable_repository(gantry.github), "one")
        self.pull.label()
        gantry.settle()
        first.stop()
        state = gantry.run_of(self.pull)
        assert state.status == "done", gantry.output
        self.page = f"/runs/{state.id}/{state.request.context['page_key']}"
        label = next(d for d in gantry.github.deliveries if d.payload["action"] == "labeled")
        copy_run(gantry.journal.engine, f"delivery:{label.guid}", runs - 1)
        gantry.start()
        gantry.settle()
        assert f'gantry_runs{{state="done"}} {runs}.0' in gantry.get("/metrics").text

    def answer_a_delivery(self) -> float:
        headers = signed(self.gantry.github.webhook_secret, self.remark)
        status, seconds = timed_request(self.gantry.url, "/webhook", self.remark, headers)
        assert status == 202
        return seconds

    def show_the_run_page(self) -> float:
        status, seconds = timed_request(self.gantry.url, self.page)
        assert status == 200
        return seconds

    def obey_the_status_command(self) -> float:
        """The job's own time, since the wait for a worker's next poll would drown it."""
        earlier = len(self._answers())
        self.pull.comment("/gantry status")
        (answer,) = eventually(lambda: self._answers()[earlier:])
        assert "See the report" in self.pull.bot_comments[-1].body
        return answer["seconds"]

    def _answers(self) -> list[dict[str, float]]:
        return [record for record in self.gantry.logged("Job done") if record["job"] == "answer"]


def copy_run(engine: sa.Engine, job: str, copies: int) -> None:
    schema = None if is_sqlite(engine) else "dbos"
    with engine.begin() as db:

        def copy(name: str, changed: dict[str, str], schema: str | None, where: str) -> None:
            names = [column["name"] for column in sa.inspect(db).get_columns(name, schema)]
            values = ", ".join(changed.get(each, f't."{each}"') for each in names)
            table = f"{schema}.{name}" if schema else name
            rows = f"SELECT {values} FROM copies CROSS JOIN {table} t WHERE {where}"
            db.execute(sa.text(f"INSERT INTO {table} {rows}"), {"job": job})

        db.execute(sa.text("CREATE TEMPORARY TABLE copies (tag TEXT)"))
        tags = [{"tag": tag} for tag in sorted(secrets.token_hex(6) for _ in range(copies))]
        db.execute(sa.text("INSERT INTO copies VALUES (:tag)"), tags)
        for name, changed in _OWN_TABLES.items():
            copy(name, changed, None, "true")
        for name in _JOB_TABLES:
            copy(name, {"workflow_uuid": "'delivery:' || tag"}, schema, "workflow_uuid = :job")
    rest(engine)


def rest(engine: sa.Engine) -> None:
    """What autovacuum and the checkpointer would have done over time."""
    if not is_sqlite(engine):
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.execute(sa.text("VACUUM ANALYZE"))
            db.execute(sa.text("CHECKPOINT"))


def medians(subjects: list[Subject], act: Callable[[Subject], float], turns: int) -> list[float]:
    seconds: dict[Subject, list[float]] = {subject: [] for subject in subjects}
    for turn in range(turns):
        for subject in subjects[:: -1 if turn % 2 else 1]:
            seconds[subject].append(act(subject))
    return [statistics.median(each) for each in seconds.values()]


def measure(database: str, many: int) -> bool:
    findings = {}
    with ExitStack() as stack:
        agent = 'echo built > "$GANTRY_CHUNK.txt"'
        subjects = [
            Subject(stack.enter_context(deployment(database, GANTRY_AGENT=agent)), runs)
            for runs in (FEW, many)
        ]
        for act, turns in (
            (Subject.show_the_run_page, 300),
            (Subject.obey_the_status_command, 30),
            (Subject.answer_a_delivery, 300),
        ):
            few, lots = medians(subjects, act, turns)
            times = f"{lots * 1000:.1f} ms with {many} runs, {few * 1000:.1f} ms with {FEW}"
            what = act.__name__.replace("_", " ")
            findings[f"{what}: {lots / few:.2f} times as long ({times})"] = lots / few <= TARGET
    return judge(database, findings)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    met = [measure(database, options.runs) for database in options.database or DATABASES]
    sys.exit(not all(met))
