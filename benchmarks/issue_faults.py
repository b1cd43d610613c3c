"""From an issue to an answered review, while a fifth of GitHub's API calls fail.

python -m benchmarks.issue_faults [RUNS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import scenario
from tests.support.github import GitHub
from tests.support.journey import journey
from tests.support.service import Gantry


def main(runs: int = 20) -> int:
    right = 0
    with (
        TemporaryDirectory() as folder,
        GitHub(Path(folder, "github")) as github,
        Gantry(Path(folder, "gantry"), github, GANTRY_AGENT=scenario.AGENT) as gantry,
    ):
        gantry.start()
        for seed in range(runs):
            problems = journey(gantry, f"team-{seed}", seed)
            print(f"seed {seed}: {problems or 'right'}", flush=True)
            right += not problems
    print(
        f"{right} of {runs} right; {github.faults.injected} of {len(github.requests)} calls failed"
    )
    return int(right < runs)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
