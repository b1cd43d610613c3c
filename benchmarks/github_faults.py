"""Whole runs while a fifth of GitHub's API calls fail and deliveries repeat and shuffle.

python -m benchmarks.github_faults [RUNS [FIRST_SEED]]
"""

import itertools
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.journal.state import ACTIVE
from tests.support import scenario
from tests.support.github import GitHub
from tests.support.service import Gantry

FAILURE_RATE = 0.2


@dataclass
class Outcome:
    calls: int
    faults: int
    problems: list[str]


def faulty_run(gantry: Gantry, seed: int, owner: str) -> Outcome:
    """The seed fixes the draws. Which call meets which draw also depends on thread timing."""
    github, faults = gantry.github, gantry.github.faults
    calls, injected = len(github.requests), faults.injected
    bursts, deadline = itertools.count(seed * 1000), time.monotonic() + 600
    faults.seed(seed)
    faults.rate = FAILURE_RATE
    with github.courier.scrambled(seed):
        story = scenario.stage(github, f"{owner}/shop")
        story.pull.label()
    # What the run's own pushes and comments cause comes in bursts, until it has ended.
    while not ((state := gantry.run_of(story.pull)) and state.status not in ACTIVE):
        assert time.monotonic() < deadline, gantry.output
        with github.courier.scrambled(next(bursts)):
            time.sleep(1)
    gantry.settle(600)
    faults.rate = 0
    return Outcome(len(github.requests) - calls, faults.injected - injected, _problems(story))


def _problems(story: scenario.Scenario) -> list[str]:
    repo, pull = story.repo, story.pull
    run, proof = pull.check("Gantry"), pull.check("Gantry merge proof")
    verdicts = [comment.body.partition("\n")[0] for comment in pull.bot_comments]
    subjects = repo.git("log", "--format=%s", pull.head).split("\n")
    checked = [each.head_sha for each in repo.checks(name="Gantry")]
    notes = [str(note) for note in run.annotations] if run else []
    expectations = {
        "one comment, saying done": len(verdicts) == 1 and "Done: 2 chunks" in verdicts[0],
        "each commit once": len(subjects) == len(set(subjects)),
        "main's change on the head": "0.21" in repo.read(pull.head, "pricing.py"),
        "a green Gantry check": run is not None and run.conclusion == "success",
        "a green merge proof": proof is not None and proof.conclusion == "success",
        "at most one Gantry check on a commit": len(checked) == len(set(checked)),
        "one merge proof on the head": len(repo.checks(pull.head, "Gantry merge proof")) == 1,
        "each of three annotations once": len(notes) == len(set(notes)) == 3,
        "no check in progress": all(each.status == "completed" for each in repo.checks()),
    }
    return [expected for expected, holds in expectations.items() if not holds]


def main(runs: int = 50, first_seed: int = 0) -> int:
    outcomes = []
    with (
        TemporaryDirectory() as folder,
        GitHub(Path(folder, "github")) as github,
        Gantry(Path(folder, "gantry"), github, GANTRY_AGENT=scenario.AGENT) as gantry,
    ):
        gantry.start()
        for seed in range(first_seed, first_seed + runs):
            outcomes.append(faulty_run(gantry, seed, f"team-{seed}"))
            print(f"seed {seed}: {outcomes[-1]}", flush=True)
    right = sum(not outcome.problems for outcome in outcomes)
    faults, calls = sum(o.faults for o in outcomes), sum(o.calls for o in outcomes)
    print(f"{right} of {runs} runs right; {faults} of {calls} calls failed ({faults / calls:.1%})")
    return int(right < runs)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
