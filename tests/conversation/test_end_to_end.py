"""From a label to a posted report, through signed deliveries to the real service."""

import subprocess
import sys

import pytest

from benchmarks.github_faults import faulty_run
from tests.conversation.reading import built, open_checks, report, verdict
from tests.support import scenario
from tests.support.programs import PROJECT


def test_a_label_builds_the_plan_and_folds_main_in_with_nothing_lost(gantry, github, owner):
    story = scenario.stage(github, f"{owner}/shop")
    repo, pull, main = story.repo, story.pull, story.main_commits
    pull.label()
    gantry.settle()

    pricing = repo.read(pull.head, "pricing.py")
    assert "TAX_RATE = 0.21" in pricing
    assert "min(4 + weight, 20)" in pricing
    assert "round(max(subtotal" in pricing
    assert "rounded to cents" in repo.read(pull.head, "README.md")
    assert repo.tip("main") == main[-1]

    merge = repo.git("rev-list", "--merges", pull.head)
    assert repo.git("rev-parse", f"{merge}^2") == main[-1]
    assert "TAX_RATE = 0.19" in repo.read(merge, "pricing.py"), "the agent kept its own side"
    assert all(commit[:7] in repo.git("show", "-s", "--format=%b", merge) for commit in main)
    chunks = repo.git("log", "-2", "--reverse", "--format=%H %an %s", f"{merge}^").split("\n")
    assert [line[41:] for line in chunks] == [
        "gantry[bot] Round the total to cents",
        "gantry[bot] Explain rounding in the README",
    ]

    assert len(pull.bot_comments) == 1
    assert "Done: 2 chunks built, `main` folded in" in verdict(pull)
    assert "lost changes put back" in verdict(pull)
    check = pull.check("Gantry")
    for text in (report(pull), check.summary):
        assert all(commit[:7] in text for commit in [*main, *chunks])
        assert "pricing.py" in text
        assert "Raise the tax rate" in text
    assert check.conclusion == "success"
    assert {note["path"] for note in check.annotations} == {"pricing.py"}
    assert gantry.get(check.details_url.removeprefix(gantry.url)).status_code == 200
    assert pull.check("Gantry merge proof").conclusion == "success"
    assert open_checks(repo) == []


@pytest.mark.parametrize("chunks", [0, 1, 6])
def test_a_run_makes_at_most_five_writes_a_chunk_plus_ten(gantry, github, repo, planned, chunks):
    pull = planned(*(f"Write {number}" for number in range(chunks)))
    repo.commit("main", "Move on", {"main.md": "Moved\n"})
    gantry.settle()
    before = len(github.writes)
    pull.comment("/gantry run" if chunks else "/gantry fold")
    gantry.settle()

    assert "Done" in verdict(pull)
    assert len(built(pull)) == chunks
    print("Writes, the merge proof's included:", len(github.writes) - before)
    assert len(github.writes) - before <= 5 * chunks + 10


@pytest.mark.parametrize("seed", range(3))
def test_failing_calls_and_scrambled_deliveries_leave_one_right_report(gantry, owner, seed):
    outcome = faulty_run(gantry, seed, owner)
    assert outcome.problems == []
    assert outcome.faults > 0


def test_the_demo_says_what_is_scripted_and_prints_the_comment():
    demo = [sys.executable, "-m", "tests.demo"]
    printed = subprocess.check_output(demo, cwd=PROJECT, text=True, timeout=300)
    assert "GitHub and the agent are scripted" in printed
    assert "Done: 2 chunks built" in printed.partition("The comment:")[2]
