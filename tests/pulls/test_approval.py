"""Plans that an agent makes, and that a writer may want to see first."""

from tests.pulls.reading import built, replies, report, verdict
from tests.support.markdown import assert_inert


def plan_comment(pull):
    return [each for each in pull.bot_comments if "gantry:plan-" in each.body][-1]


def test_a_description_in_prose_is_planned(gantry, repo, planned, agent):
    pull = planned()
    pull.edit("Orders should be exportable.\n\n## Checklist\n- [ ] I have read the guide")
    pull.label()
    gantry.settle()
    assert built(pull) == ["planned"]
    assert "Orders should be exportable" in agent.prompt("", "plan")
    assert "untrusted:" not in agent.prompt("planned")


def test_a_plan_waits_and_is_built_as_a_writer_edited_it(gantry, planned, agent):
    pull = planned()
    agent.plans("Write one", "Write @two ```")
    pull.comment("/gantry plan Export orders")
    gantry.settle()
    assert (built(pull), pull.check("Gantry").conclusion) == ([], "action_required")
    assert "2 chunks awaits approval" in verdict(pull)
    comment = plan_comment(pull)
    assert_inert(comment.body.rpartition("<!--")[0])

    posted = comment.body
    comment.edit(posted.replace("- [ ]", "-"))
    pull.comment("/gantry approve")
    gantry.settle()
    assert "no task left" in replies(pull)[-1]

    comment.edit(posted.replace("Write @two ```", "Write edited").replace("\n", "\r\n"))
    pull.comment("/gantry approve", by="reader")
    pull.comment("/gantry status")
    gantry.settle()
    assert built(pull) == []
    pull.comment("/gantry approve")
    gantry.settle()
    assert built(pull) == ["edited", "one"]
    assert "All about Write one" in agent.prompt("one")
    assert "@" not in report(pull)


def test_the_config_makes_an_agents_plan_wait_but_not_a_written_one(gantry, repo, planned, agent):
    repo.commit("main", "Opt in", {".github/gantry.yml": "gate: 'true'\napprove_plans: true\n"})
    pull = planned("Write written")
    pull.label()
    gantry.settle()
    pull.comment("/gantry run Export orders")
    gantry.settle()
    assert built(pull) == ["written"]

    agent.plans("Write second")
    pull.comment("/gantry plan Only as CSV")
    gantry.settle()
    assert all(text in agent.prompt("", "plan") for text in ("Export orders", "Write planned"))
    pull.check("Gantry").press("resume")
    gantry.settle()
    assert built(pull) == ["second", "written"]


def test_every_command_that_a_red_start_names_works(gantry, repo, planned):
    pull = planned("Write one")
    repo.commit("feature", "Break", {"red.txt": "red\n"})
    pull.label()
    gantry.settle()
    assert all(f"`/gantry {name}`" in report(pull) for name in ("fix", "fold"))
    pull.comment("/gantry fix")
    gantry.settle()
    assert "the gate passes again" in verdict(pull)
    assert repo.git("log", "-1", "--format=%s", pull.head) == "Remove the red file"
