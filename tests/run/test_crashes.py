"""A seeded sample of `python -m benchmarks.crash_recovery`, which tries every point."""

import random

import pytest

from tests.support.crashes import Kill, Trial

pytestmark = pytest.mark.slow

SAMPLE = 12


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return Trial.stage(tmp_path_factory.mktemp("undisturbed") / "trial").play()


def test_the_undisturbed_run_has_a_fix_and_a_whole_finish(undisturbed):
    assert undisturbed.project.calls == ["execute a", "execute b", "fix b", "resolve", "adjudicate"]
    assert len(undisturbed.project.subjects) == 5


@pytest.mark.parametrize("seed", range(SAMPLE))
def test_a_run_killed_and_killed_again_in_recovery_ends_the_same(undisturbed, tmp_path, seed):
    draw, share = random.Random(seed), len(undisturbed.points) / SAMPLE
    first = int((seed + draw.random()) * share)
    trial = Trial.stage(tmp_path / "trial").play(Kill(first), Kill(draw.randrange(50)))
    assert trial.kills >= 1
    assert trial.compare_with(undisturbed) == []


@pytest.mark.parametrize(
    "point",
    [
        "during git read-tree",  # The first checkout.
        "during setup",
        "during git merge",
        "after chunk_verified",
        "before chunk_committed",  # A commit without its event.
        "before pushed",
        "after git merge",
        "after merge_committed",  # A resolution that is committed and not yet proved.
        "after merge_reconciled",
    ],
)
def test_a_run_killed_at_a_delicate_point_ends_the_same(undisturbed, tmp_path, point):
    trial = Trial.stage(tmp_path / "trial").play(Kill(point))
    assert trial.kills == 1
    assert trial.compare_with(undisturbed) == []
    assert trial.project.calls == undisturbed.project.calls
