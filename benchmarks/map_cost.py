"""What a unit of a `map` costs in a small repository and in a large one, with an instant agent.

python -m benchmarks.map_cost [FILES] [UNITS]

The CPU seconds are those of Gantry and all that it starts. A unit's cost is read while the units
run, so it leaves out what a map pays once: a checkout for the run, and one for each lane.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.project import BRANCH, Project
from tests.support.repos import GIT_ENVIRONMENT

SMALL = 1000
# Each agent notes how much CPU time Gantry has used so far, with the children that have ended.
AGENT = """
echo mapped >> "$GANTRY_CHUNK"
cut -d' ' -f14-17 /proc/$(cat "$NOTES/pid")/stat >> "$NOTES/ticks"
"""


class Cost(NamedTuple):
    whole: float
    unit: float


def large_project(folder: Path, files: int, units: int) -> Project:
    folder.mkdir()
    project = Project(folder)
    stream = "commit refs/heads/main\ncommitter T <t@example.com> 0 +0000\ndata 0\nfrom main^0\n"
    for number in range(files):
        path = f"src/{number // 100}/{number}.{'js' if number < units else 'py'}"
        stream += f"M 100644 inline {path}\ndata <<END\nx = {number}\nEND\n"
    project.checkout.git("fast-import", "--quiet", stdin=stream.encode())
    project.agent(execute=AGENT)
    return project


def map_cost(project: Project, units: int) -> Cost:
    run = project.start("map", "src/*/*.js", "Add a line", "--branch", BRANCH)
    (project.notes / "pid").write_text(str(run.pid))
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0 and len(project.git("diff", "--name-only", "main", BRANCH).split()) == units

    rows = (project.notes / "ticks").read_text().splitlines()
    ticks = sorted(sum(map(int, row.split())) for row in rows)
    first, last = units // 2, units * 9 // 10  # Every lane has started, and none has ended.
    unit = (ticks[last] - ticks[first]) / (last - first) / os.sysconf("SC_CLK_TCK")
    return Cost(usage.ru_utime + usage.ru_stime, unit)


def main(files: int = 100_000, units: int = 200) -> None:
    os.environ.update(GIT_ENVIRONMENT)
    costs = {}
    with TemporaryDirectory() as folder:
        for size in (SMALL, files):
            costs[size] = map_cost(large_project(Path(folder, str(size)), size, units), units)
    for size, (whole, unit) in costs.items():
        print(f"{size:,} files: {whole:.0f} CPU s in all, {unit * 1000:.0f} ms a unit")
    print(f"A unit at {files:,} / at {SMALL:,}: {costs[files].unit / costs[SMALL].unit:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
