"""How much sooner 4 workers finish a backlog of runs than 1, with an agent that only waits.

python -m benchmarks.service_workers [--database NAME] [--runs 40] [--wait 3]

Each worker takes one run at a time, and has a disk of its own.
"""

import sys
import time

from benchmarks.service_setup import DATABASES, command_line, deployment, judge
from tests.support.github import eventually
from tests.support.workload import built_chunks, planned_pull, runnable_repository

TARGET = 3
INSTALLATIONS = 4


def seconds_to_finish(database: str, workers: int, runs: int, wait: float) -> float:
    """From the first label until the last run's report is out."""
    agent = f'sleep {wait}; echo built > "$GANTRY_CHUNK.txt"'
    with deployment(database, GANTRY_AGENT=agent, GANTRY_WORKER_RUNS=1) as gantry:
        gantry.start("web")
        for _ in range(workers):
            gantry.start_worker()
        owners = [f"team-{number}" for number in range(INSTALLATIONS)]
        repositories = [runnable_repository(gantry.github, f"{each}/widgets") for each in owners]
        pulls = [planned_pull(repositories[n % INSTALLATIONS], f"chunk{n}") for n in range(runs)]
        gantry.settle()

        started = time.monotonic()
        for pull in pulls:
            pull.label()
        for pull in pulls:
            eventually(
                lambda pull=pull: (check := pull.check("Gantry")) and check.conclusion,
                runs * (wait + 60),
            )
        seconds = time.monotonic() - started

        for pull in pulls:
            assert pull.check("Gantry").conclusion == "success", gantry.output
            assert built_chunks(pull) == [pull.branch]
    print(f"{database:<10} {runs} runs on {workers} of the workers: {seconds:.1f} s", flush=True)
    return seconds


def measure(database: str, runs: int, wait: float) -> bool:
    four, one = (seconds_to_finish(database, workers, runs, wait) for workers in (4, 1))
    return judge(database, {f"4 workers are {one / four:.2f} times as fast": one / four >= TARGET})


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--wait", type=float, default=3, help="the agent's seconds in each run")
    options = parser.parse_args()
    met = [measure(each, options.runs, options.wait) for each in options.database or DATABASES]
    sys.exit(not all(met))
