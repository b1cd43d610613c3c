from dataclasses import replace

import pytest

from bot.github.checks import Check, close_checks, set_check
from bot.report.check_report import Annotation, Button


@pytest.fixture
def running(pull):
    return Check("Gantry", pull.head, "run-1", "Running", "Chunk 1")


def finished(running, lines=(), **changes):
    notes = tuple(Annotation("a.py", line, "failure", "Dropped", "Lost\n") for line in lines)
    return replace(running, title="Done", conclusion="failure", annotations=notes, **changes)


def lines(run):
    return [annotation["start_line"] for annotation in run.annotations]


def test_one_run_is_made_and_edited_only_when_it_differs(github, repo, client, running):
    done = finished(running, [1], buttons=(Button("Repair", "Put it back", "repair"),))
    for check in (running, running, done, done):
        set_check(client, check)
    [run] = repo.checks()
    assert (run.status, run.conclusion, run.title) == ("completed", "failure", "Done")
    assert (lines(run), run.actions[0]["identifier"]) == ([1], "repair")
    assert [each.method for each in github.writes] == ["POST", "PATCH"]


@pytest.mark.parametrize("after", [False, True])
def test_lost_answers_double_no_check_or_annotation(github, repo, client, running, after):
    github.faults.fail("POST", "/check-runs", after=after)
    github.faults.fail("PATCH", "/check-runs", after=after, times=2)
    set_check(client, finished(running, [7, *range(1, 130)]))
    [run] = repo.checks()
    assert sorted(lines(run)) == sorted([7, *range(1, 130)])
    assert run.conclusion == "failure"


def test_the_conclusion_comes_with_the_last_annotations(github, client, running):
    set_check(client, finished(running, range(1, 102)))
    assert ["conclusion" in each.body for each in github.writes] == [False, False, True]


def test_an_annotation_that_no_longer_holds_takes_a_new_run(repo, client, running):
    set_check(client, finished(running, [1, 2]))
    set_check(client, finished(running, [2]))
    assert [lines(run) for run in repo.checks()] == [[1, 2], [2]]


def test_a_completed_run_is_not_reopened(repo, client, running):
    set_check(client, finished(running))
    set_check(client, running)
    assert [run.status for run in repo.checks()] == ["completed", "in_progress"]


def test_another_jobs_run_is_closed_when_it_is_replaced(repo, client, running):
    set_check(client, running)
    set_check(client, replace(running, external_id="run-2"))
    assert [run.conclusion for run in repo.checks()] == ["cancelled", None]


def test_closing_touches_only_open_runs_of_that_name(repo, pull, client, running):
    for check in (finished(running), running, replace(running, name="Other")):
        set_check(client, check)
    close_checks(client, "Gantry", pull.head, "neutral", "Moved on", "See the new head.")
    assert [run.conclusion for run in repo.checks()] == ["failure", "neutral", None]


def test_a_commit_that_is_gone_has_nothing_to_close(github, client):
    close_checks(client, "Gantry", "a" * 40, "neutral", "Moved on", "See the new head.")
    assert github.requests[-1].status == 422


def test_output_is_cut_in_bytes(repo, client, running):
    set_check(client, replace(running, summary="€" * 30_000, text="€" * 30_000))
    assert repo.checks()[0].summary.endswith("€…")
