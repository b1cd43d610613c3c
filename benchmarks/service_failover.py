"""How long a run stands still when its worker goes, with every setting at its default.

python -m benchmarks.service_failover [--database NAME]
"""

import signal
import sys
import time

from benchmarks.service_setup import DATABASES, command_line, deployment, judge
from tests.support.workload import HeldAgent, built_chunks, planned_pull, runnable_repository

TARGET_SECONDS = 60


def measure(database: str) -> bool:
    findings = {}
    with deployment(database) as gantry:
        agent = HeldAgent(gantry.folder / "agent")
        gantry.environment["GANTRY_AGENT"] = agent.command
        gantry.start("web")
        owner = gantry.start_worker()
        pull = planned_pull(runnable_repository(gantry.github), "one", "two")
        agent.hold("two")
        pull.label()
        agent.wait_for("two")
        for starts, ending in enumerate((signal.SIGTERM, signal.SIGKILL), 2):
            successor = gantry.start_worker()
            started = time.monotonic()
            owner.send(ending)
            agent.wait_for("two", times=starts)
            seconds = time.monotonic() - started
            finding = f"{seconds:.1f} s from {ending.name} until another worker's agent starts"
            findings[finding] = seconds < TARGET_SECONDS
            owner = successor
        agent.release("two")
        gantry.settle()
        assert built_chunks(pull) == ["one", "two"]
    return judge(database, findings)


if __name__ == "__main__":
    met = [
        measure(database) for database in command_line(__doc__).parse_args().database or DATABASES
    ]
    sys.exit(not all(met))
