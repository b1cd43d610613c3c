"""A run answers its review."""

from tests.pulls.reading import built, replies, report, verdict
from tests.support.markdown import assert_inert


def test_each_thread_is_answered_or_named_as_skipped(gantry, github, repo, planned, agent):
    pull = planned()
    taken = pull.review_thread("begin.md", 1, "Explain this?")
    doubted = pull.review_thread("begin.md", 1, "Doubt that")
    agreed, refused, edited, unseen = (
        pull.review_thread("begin.md", 1, f"Check it <img alt=HIDE> {n}", by="linter[bot]")
        for n in range(4)
    )
    agreed.reply("Good catch, use a guard.")
    refused.reply("No, that's intended.")
    edited.reply("Agreed")
    unseen.reply("Agreed", by="reader")
    github.tick()
    edited.comments[0].edit("HIDE", by="linter[bot]")
    github.faults.fail("POST", "/replies", after=True)
    pull.comment("/gantry revise")
    gantry.settle()

    log = repo.git("log", "--reverse", "--format=%H %s", "-2", pull.head).split("\n")
    assert [line[41:] for line in log] == ["Write the file", "Revise begin.md"]
    [changed], [declined], [guarded] = taken.answers, doubted.answers, agreed.answers
    assert all(text in changed for text in (log[0][:40], "It was missing", "It is a stub"))
    assert log[1][:40] in guarded
    assert "No change" in declined and "It is fine" in declined
    assert_inert(declined.rpartition("<!--")[0])
    assert "take a look: 2 chunks built" in verdict(pull)

    prompt = agent.prompt("linter")
    assert all(text in prompt for text in ("+Begun", "untrusted", "Check it", "use a guard"))
    assert "HIDE" not in prompt
    [skipped] = replies(pull)
    for thread in (refused, edited, unseen):
        assert f"discussion_r{thread.comments[0].id}" in skipped
        assert thread.answers == []

    first = gantry.run_of(pull).id
    doubted.reply("Are you sure?")
    pull.comment("/gantry revise")
    gantry.settle()
    assert [len(thread.answers) for thread in (taken, doubted, agreed)] == [1, 2, 1]
    assert "It is fine" in agent.prompt("that")
    earlier = report(pull).partition("Earlier runs")[2].partition("</details>")[0]
    assert f"/runs/{first}/" in earlier
    assert "2 chunks built" in earlier


def test_a_reply_written_while_the_agent_works_is_not_lost(gantry, planned, agent):
    pull = planned()
    thread = pull.review_thread("begin.md", 1, "Wait one")
    pull.comment("/gantry revise")
    agent.is_waiting()
    thread.reply("And sort it")
    agent.go()
    gantry.settle()
    pull.comment("/gantry revise")
    gantry.settle()
    assert "And sort it" in agent.prompt("one")


def test_no_reply_names_a_commit_that_was_not_pushed(gantry, repo, planned):
    pull = planned()
    thread = pull.review_thread("begin.md", 1, "Write one")
    repo.protect("feature")
    pull.comment("/gantry revise")
    gantry.settle()
    assert ("Halted" in verdict(pull), thread.answers) == (True, [])

    repo.rules.clear()
    pull.comment("/gantry resume")
    gantry.settle()
    assert [pull.head in answer for answer in thread.answers] == [True]


def test_a_goal_in_a_review_comment_comes_with_its_lines(gantry, repo, planned, agent):
    pull = planned()
    repo.commit("feature", "Count", {"n.md": "".join(f"line {n}\n" for n in range(1, 200))})
    thread = pull.review_thread("n.md", 150, "/gantry run Shorten these", start_line=100)
    gantry.settle()

    assert (built(pull), thread.comments[0].reactions) == (["planned"], ["+1"])
    assert [pull.head in answer for answer in thread.answers] == [True]
    for prompt in (agent.prompt("", "plan"), agent.prompt("planned")):
        assert all(text in prompt for text in ("Shorten these", "n.md:100-150", "+line 100\n"))
        assert "+line 5\n" not in prompt

    thread.reply("/gantry run --now")
    for line in (1, 2):
        pull.review_thread("n.md", line, "/gantry run This", by="reader")
    gantry.settle()
    assert ["write permission" in reply for reply in replies(pull)] == [True]
    assert "has no option" in thread.answers[-1]


def test_a_request_for_changes_starts_revise_only_where_the_config_asks(gantry, repo, planned):
    pull = planned()
    pull.review_thread("begin.md", 1, "Write one")
    pull.review("changes_requested")
    gantry.settle()
    repo.commit("main", "Opt in", {".github/gantry.yml": "gate: 'true'\nrevise_on_request: true\n"})
    pull.review("changes_requested", by="reader")
    pull.review("changes_requested", by="linter[bot]")
    pull.review("approved")
    gantry.settle()
    assert (gantry.run_of(pull), pull.bot_comments) == (None, [])

    pull.review("changes_requested", "Also write two")
    gantry.settle()
    assert built(pull) == ["one", "two"]
