"""Seeded runs with careless agents. Does all that they push pass setup and the gate in a clone?

python -m benchmarks.fresh_clones [RUNS] [FIRST_SEED]
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.random_runs import play
from tests.support.repos import GIT_ENVIRONMENT


def main(runs: int = 200, first: int = 0) -> int:
    os.environ.update(GIT_ENVIRONMENT)
    results = []
    for seed in range(first, first + runs):
        with TemporaryDirectory() as folder:
            results.append(result := play(Path(folder, "run"), seed))
        if result.red:
            print(f"Seed {seed} pushed {len(result.red)} red commits", flush=True)
    done, fixes = sum(r.state == "done" for r in results), sum(r.fixes for r in results)
    pushed, red = sum(len(r.pushed) for r in results), sum(len(r.red) for r in results)
    print(f"{runs} runs, of which {done} ended done, with {fixes} calls of the fix agent")
    print(f"{pushed} commits pushed; {red} fail in a fresh clone")
    return int(red > 0 or not pushed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
