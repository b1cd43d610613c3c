"""SIGKILL real runs, resume them, and compare each with a run that nobody disturbed.

python -m benchmarks.crash_recovery every [SEED]    Before and after each journal event and git
                                                    write, during each checkout and setup, and
                                                    again at a point of the recovery.
python -m benchmarks.crash_recovery during          In the middle of each checkout and setup, of a
                                                    run and of a recovery.
python -m benchmarks.crash_recovery recovery        At every point of two recoveries.
python -m benchmarks.crash_recovery random [SEED]   500 kills at random moments, git's included.
"""

import itertools
import random
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.crashes import Kill, Trial

RANDOM_KILLS = 500
RECOVERY_POINTS = 60  # About as many as a recovery with a save and a reset has.


def every_point(points: list[str], draw: random.Random) -> Iterator[list[Kill]]:
    for point in range(len(points)):
        yield [Kill(point), Kill(draw.randrange(RECOVERY_POINTS))]


def after_fix(trial: Trial) -> int:
    """The point at which the second chunk's fix has made its edits."""
    ends = [n for n, point in enumerate(trial.points) if point == "before stage_ended"]
    return ends[trial.project.stages.index("fix")]


def middles(points: list[str]) -> list[Kill]:
    return [Kill(n) for n, point in enumerate(points) if point.startswith("during")]


def every_middle(undisturbed: Trial, folder: Path) -> Iterator[list[Kill]]:
    yield from ([kill] for kill in middles(undisturbed.points))
    first = Kill(after_fix(undisturbed))
    recovered = Trial.stage(folder).play(first)
    yield from ([first, kill] for kill in middles(recovered.points))


def every_point_of_recovery(undisturbed: Trial) -> Iterator[list[Kill]]:
    """After a kill in the second chunk's fix, and after one with the merge half done."""
    for first in (after_fix(undisturbed), undisturbed.points.index("after git merge") + 1):
        yield from ([Kill(first), Kill(second)] for second in range(RECOVERY_POINTS + 20))


def random_moments(seconds: float, draw: random.Random) -> Iterator[list[Kill]]:
    while True:
        yield [Kill(seconds=draw.uniform(0, seconds * 0.6)) for _ in range(4)]


def main(mode: str, seed: int) -> int:
    draw, kills, wrong = random.Random(seed), 0, 0
    with TemporaryDirectory() as folder:
        undisturbed = Trial.stage(Path(folder, "undisturbed")).play()
        timed, started = Trial.stage(Path(folder, "timed")), time.monotonic()
        timed.play()
        plans = {
            "every": every_point(undisturbed.points, draw),
            "recovery": every_point_of_recovery(undisturbed),
            "during": every_middle(undisturbed, Path(folder, "recovered")),
            "random": random_moments(time.monotonic() - started, draw),
        }[mode]
        for runs, plan in zip(itertools.count(1), plans):
            trial = Trial.stage(Path(folder, str(runs))).play(*plan)
            kills += trial.kills
            if problems := trial.compare_with(undisturbed):
                wrong += 1
                print(plan, problems, flush=True)
            shutil.rmtree(Path(folder, str(runs)))
            if mode == "random" and kills >= RANDOM_KILLS:
                break
    print(f"{kills} kills in {runs} runs; {runs - wrong} runs ended right")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0))
