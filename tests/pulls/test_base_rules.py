"""Bases that need signatures or a linear history, and GitHub's stacks."""

import pytest

from tests.pulls.conftest import CONFIG


def stacked(repo, *titles):
    repo.commit("lower", "Lay the ground", {"ground.md": "Ground\n"})
    repo.commit("feature", "Begin", {"begin.md": "Begun\n"}, start="lower")
    plan = "".join(f"- [ ] {title}\n" for title in titles)
    lower, pull = (
        repo.open_pull("lower"),
        repo.open_pull("feature", "lower", body=f"## Plan\n{plan}"),
    )
    lower.stack = pull.stack = "main"
    return lower, pull


def merges(repo):
    return repo.git("rev-list", "--merges", "main..feature").split()


@pytest.mark.parametrize("kind", ["ruleset", "classic"])
def test_a_base_that_needs_signatures_is_named_before_any_money_is_spent(
    gantry, repo, planned, kind
):
    if kind == "ruleset":
        repo.rulesets["main"] = ["required_signatures"]
    else:
        repo.rulesets, repo.protections["main"] = None, ["requiresSignatures"]
    pull = planned("Write one")
    pull.label()
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "unsigned" and not gantry.run_of(pull).stages

    pull.comment("/gantry resume")
    gantry.settle()
    assert "Done, but take a look" in pull.bot_comments[0].body
    assert "takes only signed commits" in pull.bot_comments[0].body


def test_a_merge_that_is_only_tried_needs_no_key(gantry, repo, planned):
    repo.rulesets["main"] = ["required_signatures", "required_linear_history"]
    pull = planned()
    repo.commit("main", "Move on", {"moved.md": "Moved\n"})
    pull.comment("/gantry fold")
    gantry.settle()
    assert gantry.run_of(pull).trial and pull.check("Gantry").conclusion == "success"


def test_a_repair_that_would_block_the_merge_is_offered_as_a_patch(gantry, repo):
    repo.rulesets["main"] = ["required_signatures"]
    repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
    repo.commit("main", "Move on", {"moved.md": "Moved\n"})
    repo.switch("feature").git("merge", "-q", "--no-edit", "-s", "ours", "origin/main")
    head, pull = repo.push("feature"), repo.open_pull("feature")
    pull.comment("/gantry repair")
    gantry.settle()
    assert repo.tip("feature") == head
    assert any("signed" in one.body and "+Moved" in one.body for one in pull.bot_comments)


@pytest.mark.parametrize(("config", "folds"), [("", 0), ("fold: always\n", 1)])
def test_a_linear_base_gets_no_merge_unless_the_config_asks(gantry, repo, planned, config, folds):
    repo.rulesets["main"] = ["required_linear_history"]
    pull = planned("Write one")
    repo.commit("main", "Move on", {".github/gantry.yml": f"{CONFIG}{config}# Moved\n"})
    pull.label()
    gantry.settle()
    assert len(merges(repo)) == folds and pull.check("Gantry").conclusion == "success"
    assert ("A rebase will meet no conflict" in pull.bot_comments[0].body) == (not folds)


@pytest.mark.parametrize("keeps_chunks", [True, False])
def test_a_run_goes_on_after_a_restack(gantry, repo, agent, keeps_chunks):
    lower, pull = stacked(repo, "Write one", "Wait two")
    pull.label()
    agent.is_waiting()
    lower.merge(squash=True)
    work = repo.switch("feature")
    if not keeps_chunks:
        work.git("reset", "-q", "--hard", "HEAD^")
    work.git("rebase", "-q", "--onto", "origin/main", "origin/lower")
    repo.push("feature", force=True)
    pull.stack = None
    pull.retarget("main")
    repo.delete_branch("lower")
    agent.go()
    gantry.settle()

    if keeps_chunks:
        subjects = repo.git("log", "--reverse", "--format=%s", "main..feature").split("\n")
        assert subjects == ["Begin", "Write one", "Wait two"]
        assert pull.check("Gantry").conclusion == "success"
    else:
        assert gantry.run_of(pull).halted_for == "branch_rewritten"


def test_a_push_during_a_run_makes_no_merge_in_a_stack(gantry, repo, agent):
    _, pull = stacked(repo, "Wait one")
    pull.label()
    agent.is_waiting()
    repo.commit("feature", "By hand", {"hand.md": "Mine\n"})
    repo.commit("lower", "More ground", {"more.md": "More\n"})
    agent.go()
    gantry.settle()
    subjects = repo.git("log", "--reverse", "--format=%s", "lower..feature").split("\n")
    assert subjects == ["Begin", "By hand", "Wait one"] and not merges(repo)
    assert "a stack needs a linear history" in pull.bot_comments[0].body
