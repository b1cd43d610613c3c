"""What Gantry adds to a chunk, against a bare shell loop, with an instant agent and gate.

python -m benchmarks.chunk_cost [FILES] [CHUNKS]
"""

import itertools
import os
import statistics
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.project import BRANCH, Project
from tests.support.repos import GIT_ENVIRONMENT

AGENT, GATE = 'echo "$GANTRY_CHUNK" >> src/0/0.py', "true"
AROUND = 19  # A chunk's cost is the median of this many, since a single one is mostly noise.
LOOP = """
for number in $(seq "$1"); do
  GANTRY_CHUNK=$number sh -c "$2" && sh -c "$3" && git add -A && git commit -qm "$number"
  echo $EPOCHREALTIME
done
"""


def large_project(folder: Path, files: int) -> Project:
    folder.mkdir()
    project = Project(folder, {f"src/{n // 100}/{n}.py": f"x = {n}\n" for n in range(files)})
    project.git("gc", "--quiet")
    return project


def bare_loop(project: Project, chunks: int) -> list[float]:
    loop = ["bash", "-c", LOOP, "loop", str(chunks), AGENT, GATE]
    ends = subprocess.check_output(loop, cwd=project.checkout.path, env=os.environ | {"LANG": "C"})
    return gaps([float(end) for end in ends.split()])


def gantry_run(project: Project, chunks: int) -> list[float]:
    plan = project.plan(*(f"Chunk {number}" for number in range(chunks)))
    run = project.start("run", plan, "--branch", BRANCH, "--agent", AGENT, "--gate", GATE)
    assert run.wait() == 0 and len(project.subjects) == chunks
    return gaps([datetime.fromisoformat(e["at"]).timestamp() for e in project.events("pushed")])


def gaps(times: list[float]) -> list[float]:
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def around(costs: list[float], chunk: int) -> float:
    return statistics.median(costs[chunk - 2 - AROUND // 2 :][:AROUND])


def main(files: int = 10_000, late: int = 200) -> None:
    os.environ.update(GIT_ENVIRONMENT)
    with TemporaryDirectory() as folder:
        bare = bare_loop(large_project(Path(folder, "bare"), files), late + AROUND)
        ours = gantry_run(large_project(Path(folder, "gantry"), files), late + AROUND)
    bare_cost, our_cost = statistics.mean(bare), statistics.mean(ours)
    print(f"A chunk: {our_cost * 1000:.0f} ms; in the bare loop {bare_cost * 1000:.0f} ms")
    print(f"Gantry / bare loop: {our_cost / bare_cost:.2f}")
    print(f"Chunk {late} / chunk 20: {around(ours, late) / around(ours, 20):.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
