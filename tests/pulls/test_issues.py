"""Work that starts from an issue."""

import pytest

from tests.pulls.reading import built, replies, report, verdict

HIDDEN = "<!-- HIDE1 --> ![HIDE2](x.png) <details>HIDE3</details>\n\n[//]: # (HIDE4)"


def only_pull(repo):
    [pull] = repo.pulls.values()
    return pull


def test_a_strangers_issue_reaches_agents_as_the_writer_saw_it(gantry, github, repo, agent):
    issue = repo.open_issue("Fixes #9 for @everyone", f"Make it blue. {HIDDEN}", by="stranger")
    issue.comment("Navy, to be exact.", by="stranger")
    later_edited = issue.comment("Harmless.", by="stranger")
    issue.comment("Me too, and HIDE5.", by="reader")
    issue.comment("Keep the old colour as an option.", by="admin")
    github.tick()
    with github.courier.scrambled(seed=1):
        issue.label()
        issue.edit("HIDE6", by="stranger")
        later_edited.edit("HIDE7", by="stranger")
    gantry.settle()

    pull = only_pull(repo)
    assert (built(pull), pull.draft, pull.base) == (["planned"], False, "main")
    assert pull.title == "Fixes issue #9 for (at)everyone"
    assert [f"#{pull.number}" in comment.body for comment in issue.bot_comments] == [True]
    for prompt in (agent.prompt("", "plan"), agent.prompt("planned")):
        assert "HIDE" not in prompt
        parts = prompt.partition("## Why this work")[2].partition("\n## ")[0].split("### ")[-3:]
        said = ("Make it blue", "Navy", "old colour")
        marks = [
            (words in part, "untrusted" in part) for words, part in zip(said, parts, strict=True)
        ]
        assert marks == [(True, True), (True, True), (True, False)]

    pull.draft = True
    pull.comment("/gantry run Write more")
    gantry.settle()
    assert pull.draft, "a person made it a draft again"
    assert "Make it blue" in agent.prompt("", "plan")
    assert "HIDE" not in agent.prompt("", "plan")


def test_an_issues_own_plan_is_built_and_its_commands_steer_the_run(gantry, repo, agent):
    repo.allows_drafts = False
    issue = repo.open_issue(body="## Plan\n- [ ] Wait one <b title=HIDE>\n", by="stranger")
    issue.label()
    agent.is_waiting()
    assert "untrusted" in agent.prompt("one").partition("## The chunk")[2].partition("## ")[0]
    assert "HIDE" not in agent.prompt("one")
    issue.unlabel()
    gantry.settle()
    pull = only_pull(repo)
    assert "Cancelled" in verdict(pull)

    agent.go()
    command = issue.comment("/gantry resume")
    gantry.settle()
    assert (built(pull), command.reactions) == (["one"], ["+1"])

    pull.close()
    issue.comment("/gantry run")
    gantry.settle()
    assert [each.branch for each in repo.pulls.values()] == ["gantry/issue-1", "gantry/issue-1-2"]


def test_only_the_issues_plan_makes_its_pull_request_ready(gantry, repo, agent):
    issue = repo.open_issue(body="## Plan\n- [ ] Write one\n- [ ] Ask two")
    issue.comment("/gantry help\n/gantry run")
    gantry.settle()
    pull = only_pull(repo)
    pull.review_thread("one.txt", 1, "Write three")
    pull.comment("/gantry revise")
    gantry.settle()
    assert (built(pull), pull.draft) == (["one", "three"], True)

    pull.comment("/gantry run")
    gantry.settle()
    pull.comment("/gantry resume Euros")
    gantry.settle()
    assert (built(pull), pull.draft) == (["one", "three", "two"], False)
    assert repo.read(pull.head, "one.txt") == "written\n"


def test_nothing_that_was_asked_before_a_plan_was_posted_builds_it(gantry, github, repo):
    issue = repo.open_issue()
    with github.courier.holding() as held:
        issue.label()
        issue.comment("/gantry run")
        github.tick()
        issue.comment("/gantry plan")
        issue.comment("/gantry run")
    github.tick()
    github.courier.send(held.pop(2))
    gantry.settle()
    for late in held:
        github.courier.send(late)
    gantry.settle()
    assert "awaits approval" in verdict(only_pull(repo))


def test_a_task_that_is_folded_away_is_no_chunk_though_its_words_show(gantry, repo):
    body = "Never Write one.\n## Plan\n<details>\n\n- [ ] Write one\n\n</details>"
    repo.open_issue(body=body, by="stranger").label()
    gantry.settle()
    assert built(only_pull(repo)) == ["planned"]


def test_what_is_refused_on_an_issue_leaves_nothing_behind(gantry, github, repo):
    issue, closed, undone = repo.open_issue(), repo.open_issue(), repo.open_issue()
    closed.close()
    asked = {
        issue.comment("/gantry run", by="reader"): "write permission",
        issue.comment("/gantry run --fast"): "has no option",
        issue.comment("/gantry run plan.md"): "has no file",
        issue.comment('/gantry run "a b.md" --dry'): "has no option `--dry`",
        issue.comment("/gantry help\n/gantry cancel"): "no open pull request",
        closed.comment("/gantry run"): "is closed",
    }
    with github.courier.scrambled(seed=1):
        undone.label()
        undone.unlabel()
    gantry.settle()

    said = " ".join(each.body for each in issue.bot_comments + closed.bot_comments)
    assert [why for why in asked.values() if why not in said] == []
    assert [comment.reactions for comment in asked] == [["confused"]] * len(asked)
    assert (repo.pulls, undone.bot_comments) == ({}, [])
    assert repo.git("for-each-ref", "--format=%(refname)", "refs/heads") == "refs/heads/main"


def test_an_app_of_the_first_release_works_and_is_told_what_it_lacks(gantry, repo):
    repo.installation.permissions["issues"] = "read"
    repo.installation.unheard = {"issues", "pull_request_review", "pull_request_review_comment"}
    issue = repo.open_issue()
    issue.comment("/gantry cancel")
    issue.comment("/gantry run")
    gantry.settle()

    pull = only_pull(repo)
    assert (built(pull), issue.bot_comments) == (["planned"], [])
    assert "Done" in report(pull)
    pull.comment("/gantry help")
    gantry.settle()
    for reply in replies(pull):
        assert "issues: write" in reply
        assert "the issues event" in reply
    assert len(replies(pull)) == 2


@pytest.mark.parametrize("call", ["/pulls$", "/graphql", r"/issues/1/comments"])
def test_a_lost_answer_doubles_nothing(gantry, github, repo, call):
    github.faults.fail("POST", call, after=True)
    issue = repo.open_issue(body="## Plan\n- [ ] Write one")
    issue.label()
    gantry.settle()
    assert github.faults.injected == 1
    assert (only_pull(repo).draft, len(issue.bot_comments)) == (False, 1)
