"""Planning from a goal, and the review that may send a chunk back or plan the rest anew."""

import json

from tests.support.project import BRANCH, WRITE_CHUNK


def answer(**fields):
    return f"answer '{json.dumps(fields)}'"


def steps(*titles):
    return [{"title": title, "brief": f"All about {title}."} for title in titles]


def test_a_goal_is_cut_into_chunks_and_the_planners_edits_are_dropped(project):
    project.agent(plan=f"touch scribble; {answer(chunks=steps('a', 'b'))}")
    project.gantry("run", "Make it faster", "--branch", BRANCH)

    assert "Make it faster" in project.prompts("plan")[0]
    assert "All about b." in project.prompts("execute")[1]
    assert (project.subjects, project.files()) == (["a", "b"], {"a.txt", "b.txt"})


def test_an_unusable_plan_is_asked_for_again_with_the_reason(project):
    project.agent(plan=f"if once; then answer 'Sure!'; else {answer(chunks=steps('a'))}; fi")
    project.gantry("run", "Make it faster", "--branch", BRANCH)
    assert "can't be used" in project.prompts("plan")[1]
    assert project.subjects == ["a"]


def test_no_plan_is_a_halt(project):
    project.configure(fix_attempts=1)
    project.agent(plan=answer(chunks=[]))
    project.gantry("run", "Make it faster", expect=1)
    assert (project.status["halt"]["reason"], project.calls) == ("plan", ["plan", "plan"])


def test_a_review_sends_a_chunk_back_before_its_commit(project):
    project.configure(review=True)
    revise = answer(verdict="revise", feedback="Name it better.")
    project.agent(
        review=f"touch scribble; if once; then {revise}; else {answer(verdict='approve')}; fi",
        fix="echo better > a.txt",
    )
    project.run("a")

    assert project.calls == ["execute a", "review a", "fix a", "review a"]
    assert "+built" in project.prompts("review")[0]
    assert "Name it better." in project.prompts("fix")[0]
    assert (project.files(), project.read("a.txt")) == ({"a.txt"}, "better\n")


def test_a_review_plans_the_rest_anew_and_finished_chunks_stay(project):
    project.configure(review=True)
    replan, approve = answer(verdict="approve", remaining=steps("x")), answer(verdict="approve")
    project.agent(review=f'if [ "$GANTRY_CHUNK" = b ]; then {replan}; else {approve}; fi')
    project.run("a", "b", "c")

    assert project.subjects == ["a", "b", "x"]
    assert [chunk["title"] for chunk in project.status["chunks"]] == ["a", "b", "x"]
    assert "without “c”" in project.gantry("status")


def test_an_empty_list_from_a_review_leaves_the_plan_as_it_is(project):
    project.configure(review=True)
    project.agent(review=answer(verdict="approve", remaining=[]))
    project.run("a", "b")
    assert (project.subjects, project.notices) == (["a", "b"], {})


def test_a_silent_review_approves_nothing(project):
    project.configure(review=True, fix_attempts=1)
    project.agent(execute=WRITE_CHUNK, review="echo Looks good")
    project.run("a", expect=1)
    assert (project.subjects, project.saved("a.txt")) == ([], ["built\n"])
