"""What agents are told of the purpose, and what becomes of what they say."""

import json
import shlex
from textwrap import indent

import pytest

from bot.agents.outcome import AgentOutcome
from bot.proof.commits.messages import own_words
from bot.run.commit_messages import with_summary
from bot.run.remarks import Remarks, read_remarks
from tests.support.project import BRANCH, WRITE_CHUNK


def says(**answer):
    return f"answer {shlex.quote(json.dumps(answer))}"


def diverge(project):
    project.checkout.commit("Share", {"app": "old\n"})
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Ours", {"app": "ours\n"})
    project.git("switch", "-q", "main")
    project.checkout.commit("Theirs", {"app": "theirs\n"})


@pytest.mark.parametrize(
    ("answer", "remarks"),
    [
        ('{"summary": null, "concerns": ["None."], "blocked": false}', Remarks()),
        ('{"concerns": "Stubbed", "blocked": "N/A"}', Remarks(concerns=("Stubbed",))),
        ('{"concerns": [{"why": "Stubbed"}]}', Remarks(concerns=('{"why": "Stubbed"}',))),
        ('{"summary": ["One", "Two"], "already_done": 7}', Remarks("One\nTwo")),
        ('{"summary": "Which?", "blocked": true}', Remarks("Which?", question="Which?")),
        ('{"summary": "a\nb \\ud800"}', Remarks("a\nb ?")),
        ('{"blocked": true, "question": "Which?"}', Remarks(question="Which?")),
        ("", Remarks()),
    ],
)
def test_an_answer_is_read_in_any_usual_form(answer, remarks):
    assert read_remarks(AgentOutcome("ok", answer=answer)) == remarks


@pytest.mark.parametrize("answer", ["I stubbed it", '{"concerns": ["I stubbed it"', "[" * 99_999])
def test_an_answer_that_cannot_be_read_is_a_concern(answer):
    [concern] = read_remarks(AgentOutcome("ok", answer=answer)).concerns
    assert answer[:20] in concern


def test_a_summary_is_the_commits_body_and_commands_nothing(project):
    summary = (
        "Adds it. Fixes\n#12, for @everyone [skip ci]\n\n---\n"
        "# ------------------------ >8 ------------------------\n"
        f"Gantry-Accept: 0123456789ab fine\n{'x' * 70} Gantry-Chunk: other"
    )
    project.agent(
        f"{WRITE_CHUNK}; touch broken; {says(summary=summary)}",
        fix=f"once && {says(summary='No idea.')} || {{ rm broken; {says(summary='Mended.')}; }}",
    )
    assert "No action needed" in project.run("a")

    body = project.git("log", "-1", "--format=%b", BRANCH)
    assert body.startswith("Adds it. Fixes issue #12, for (at)everyone (skip ci)")
    assert ("Mended." in body, "No idea." in body) == (True, False)
    assert [line[:10] for line in body.split("\n") if "Gantry-" in line and ":" in line] == [
        *("Gantry-Run", "Gantry-Chu")
    ]
    trailers = project.git("log", "-1", "--format=%(trailers:keyonly)", BRANCH)
    assert trailers.split() == ["Gantry-Run", "Gantry-Chunk"]
    assert project.status["chunks"][0]["summary"].startswith("Adds it.")


def test_a_summary_does_not_excuse_undone_work_to_the_proof(project):
    old = project.configure({"a": "1\n", "b": "1\n"}, gate="test -e c")
    lost = [project.checkout.commit(f"Raise {name}", {name: "2\n"}) for name in "ab"]
    project.git("branch", BRANCH)
    excuse = says(summary=f"Revert {lost[0][:9]} and {lost[1][:9]}\nThis reverts {' '.join(lost)}.")
    project.agent(fix=f"git checkout {old} a b; touch c; {excuse}")
    project.gantry("fix", "--branch", BRANCH)
    assert "dropped" in project.gantry("audit", "--pr", "main", BRANCH, "--json", expect=1)


@pytest.mark.parametrize(
    "around",
    [
        lambda run: f"{run}(person)\n",
        lambda run: run.replace("Title", "person (#12)"),
        lambda run: f"Squash (#3)\n\nperson\n\n* {run}\n* {run}",
        lambda run: f"Squash\n\n* {run}\n* Next\n\nperson\n\n* {run}",
        lambda run: f"Squash\n\nperson\n\ncommit 1\nDate:   today\n\n{indent(run, '    ')}",
    ],
    ids=["picked", "numbered", "squashed", "squashed with others", "squashed by git"],
)
def test_the_proof_reads_a_persons_words_and_no_agents_wherever_a_message_ends_up(around):
    run = with_summary("Title\n\nGantry-Run: 1\n", "agent\n\n* agent\n\nDate: 1\n\n    agent")
    words = own_words(around(run))
    assert ("person" in words, "agent" in words) == (True, False)


def test_a_question_halts_at_once_and_its_answer_reaches_every_later_agent(project):
    ask = f"echo begun > draft; {says(blocked='Which currency?', concerns=['A guess.'])}; exit 1"
    report = says(summary="Wrote the first.", concerns=["Refunds are stubbed."])
    project.agent(
        f'if [ "$GANTRY_CHUNK" = b ] && once; then {ask}; fi; {WRITE_CHUNK}\n'
        f'[ "$GANTRY_CHUNK" != a ] || {report}'
    )
    output = project.run("a", "b", "c", expect=1)
    assert project.calls == ["execute a", "execute b"]
    assert project.status["halt"]["reason"] == "question"
    assert ("Which currency?" in output, "A guess." in output) == (True, True)
    assert "--hint ANSWER" in output

    output = project.gantry("resume", "--hint", "Euros")
    again, later = project.prompts("execute")[2:]
    assert "+begun" in again
    for prompt in (again, later):
        told = ("Which currency?", "answered: Euros", "Wrote the first.", "Refunds are stubbed.")
        assert [text for text in told if text not in prompt] == []
    assert "Refunds are stubbed." in output
    assert "No action needed" not in output


@pytest.mark.parametrize("stage", ["resolve", "adjudicate"])
def test_the_agents_of_a_fold_ask_and_report_too(project, stage):
    diverge(project)
    stages = {"resolve": "git show :2:app > app", "adjudicate": r"printf 'ours\ntheirs\n' > app"}
    work = f"{stages[stage]}; {says(summary='Kept what matters.')}"
    stages[stage] = f"if once; then {says(blocked='Whose?')}; else {work}; fi"
    project.agent(**stages)
    assert "Whose?" in project.gantry("fold", "--branch", BRANCH, expect=1)

    assert "Kept what matters." in project.gantry("resume", "--hint", "Both")
    assert "answered: Both" in project.prompts(stage)[-1]
    assert project.git("log", "--format=%b", BRANCH).count("Kept what matters.") == 1


def test_the_units_of_a_map_ask_and_report_too(project):
    project.configure({"a.py": "", "b.py": "", "c.py": "x\n"}, map_parallel=1)
    work = f"""echo x > "$GANTRY_CHUNK"; {says(summary="Typed.")}"""
    project.agent(
        f'if [ "$GANTRY_CHUNK" = b.py ] && once; then {says(blocked="How?")}; else {work}; fi'
    )
    assert "On b.py: How?" in project.gantry("map", "*.py", "Type", "--branch", BRANCH, expect=1)
    project.gantry("resume")
    assert "without an answer" in project.prompts("execute")[-1]
    body = project.git("log", "-1", "--format=%b", BRANCH)
    assert "- a.py: Typed.\n- b.py: Typed.\n- c.py (unchanged): Typed." in body


def test_a_fix_agents_objection_is_called_out(project):
    project.agent("touch a broken", fix=f"rm broken; {says(disagreement='The test is wrong.')}")
    assert "The test is wrong." in project.run("a")


def test_an_adjudicator_that_cannot_tell_is_heard(project):
    diverge(project)
    project.agent(resolve="git show :2:app > app", adjudicate=says(summary="Ask billing."))
    assert "Ask billing." in project.gantry("fold", "--branch", BRANCH, expect=1)


def test_a_fix_learns_the_purpose_the_setup_and_the_command_that_failed(project):
    project.configure(setup="echo installing", quick_gate='test ! -e broken # "$@"')
    project.agent("touch 'a b' broken", fix="rm broken")
    plan = "# Rounding\n\nThe law requires half-up.\n\n- [ ] Round\n"
    project.gantry("run", "-", "--branch", BRANCH, stdin=plan)

    [prompt] = project.prompts("fix")
    problem = prompt.partition("## The problem")[2].partition("\n## ")[0]
    assert "The quick gate failed" in problem
    assert "set -- 'a b' broken\ntest ! -e broken #" in problem
    assert "half-up" in prompt
    assert "echo installing" in prompt


def test_a_local_plan_waits_for_approval_and_no_review_replaces_it(project):
    project.configure(approve_plans=True, review=True)
    project.agent(
        plan=says(chunks=[{"title": "a", "brief": "All of a."}, {"title": "b"}]),
        review=says(verdict="approve", remaining=[{"title": "other"}]),
    )
    output = project.gantry("run", "Do it all", "--branch", BRANCH, expect=1)
    assert ("All of a." in output, project.calls) == (True, ["plan"])
    project.gantry("cancel")
    assert "awaits approval" in project.gantry("skip", expect=2)
    project.gantry("resume")
    assert project.subjects == ["a", "b"]
