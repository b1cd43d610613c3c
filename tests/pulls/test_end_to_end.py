"""From a label to a posted report, through signed deliveries to the real service."""

import re
import subprocess
import sys
from uuid import uuid4

import pytest

from benchmarks.github_faults import faulty_run
from benchmarks.github_limits import large_fold, writes_of_a_run
from tests.pulls.reading import open_checks, report, verdict
from tests.support import scenario
from tests.support.github.deliveries import Delivery, published_examples
from tests.support.journey import journey
from tests.support.markdown import assert_inert
from tests.support.programs import PROJECT

pytestmark = pytest.mark.slow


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

    quoted = re.findall(r"^> ?(.*\n)", (PROJECT / "README.md").read_text(), re.MULTILINE)
    assert without_commits("".join(quoted)) == without_commits(report(pull).partition("\n<sub>")[0])


def without_commits(markdown):
    unlinked = re.sub(r"\[(.*?)\]\(http\S*?\)", r"\1", markdown)
    return re.sub(r"`[0-9a-f]{7}`", "", unlinked)


@pytest.mark.parametrize("chunks", [0, 4])
def test_a_run_makes_at_most_five_writes_a_chunk_plus_ten(gantry, owner, chunks):
    assert 0 < writes_of_a_run(gantry, owner, chunks) <= 5 * chunks + 10


def test_5000_folded_commits_and_2000_findings_post_a_valid_report(gantry, owner):
    pull, writes = large_fold(gantry, owner, commits=5000, findings=2000)
    [fold] = gantry.run_of(pull).reconciliations
    assert len(fold.folded) == 5000
    assert sum(hunk.outcome == "restored" for hunk in fold.hunks) == 2000
    assert writes <= 10
    for text in (report(pull).rpartition("<!--")[0], pull.check("Gantry").summary):
        assert "left out for space" in text
        assert text.strip().endswith("</sub>"), "the footer is there, so nothing was cut blindly"
        assert_inert(text)


@pytest.mark.parametrize(
    ("reason", "run", "proof"),
    [("Ours says it better", "success", "success"), ("", "action_required", "neutral")],
    ids=["settled", "unresolved"],
)
def test_the_merge_proof_honours_the_adjudicator(gantry, repo, agent, reason, run, proof):
    repo.commit("main", "Share", {"shared.md": "The first wording\n"})
    repo.commit("feature", "Reword", {"shared.md": "The branch's wording\n"})
    repo.commit("main", "Reword too", {"shared.md": "Main's wording\n"})
    pull = repo.open_pull("feature")
    agent.supersedes(reason)
    pull.comment("/gantry fold")
    gantry.settle()
    check = pull.check("Gantry merge proof")
    assert (pull.check("Gantry").conclusion, check.conclusion) == (run, proof)
    assert (reason or "contested") in check.summary
    assert len(pull.bot_comments) == 1


def test_the_service_takes_every_published_example_of_its_events(gantry, github):
    subscribed = {*github.manifest["default_events"], "installation", "installation_repositories"}
    before = len(github.deliveries)
    for event, payload in published_examples():
        if event in subscribed:
            github.courier.send(Delivery(event, payload, str(uuid4()), github.webhook_secret))
    gantry.settle()
    assert {each.status for each in github.deliveries[before:]} == {200, 202}


@pytest.mark.parametrize("seed", range(3))
def test_failing_calls_and_scrambled_deliveries_leave_one_right_report(gantry, owner, seed):
    outcome = faulty_run(gantry, seed, owner)
    assert outcome.problems == []
    assert outcome.faults > 0


@pytest.mark.parametrize("seed", [None, 1])
def test_an_issue_becomes_a_ready_pull_request_through_a_question_and_a_review(gantry, owner, seed):
    assert journey(gantry, owner, seed) == []
    assert (gantry.github.faults.injected > 0) == (seed is not None)


def test_the_demo_says_what_is_scripted_and_prints_the_comment():
    demo = [sys.executable, "-m", "tests.demo"]
    printed = subprocess.check_output(demo, cwd=PROJECT, text=True, timeout=300)
    assert "GitHub and the agent are scripted" in printed
    assert "Done: 2 chunks built" in printed.partition("The comment:")[2]
