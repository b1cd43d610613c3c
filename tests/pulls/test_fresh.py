"""Pull requests that are kept fresh, with nobody typing a command."""

import pytest

from bot.service.pulls.fresh.store import set_cost
from tests.support.changelog import CHANGELOG, configure, entry, is_mergeable, propose, runs_of
from tests.support.github import GitHub, eventually


def report(pull):
    return next(one.body for one in pull.bot_comments if "Gantry run" in one.body)


def test_merging_one_refreshes_those_that_opted_in_and_no_other(gantry, repo):
    configure(repo)
    first, second, third = (propose(repo, name) for name in ("one", "two", "three"))
    unasked = propose(repo, "unasked", by=None)
    by_triager = propose(repo, "triaged", by="triager")
    for pull in (first, second):
        pull.merge()
        gantry.settle()
    third.merge()
    gantry.settle()

    assert repo.read("main", "CHANGELOG.md") == CHANGELOG.format("- one\n- two\n- three\n")
    assert [len(runs_of(gantry, pull)) for pull in (second, third, unasked, by_triager)] == [
        1,
        2,
        0,
        0,
    ]
    assert gantry.run_of(third).agent_calls == 0
    assert "Done: `main` folded in, nothing lost" in report(third)
    assert "Both sides' entries were kept in `CHANGELOG.md`" in report(third)
    assert third.check("Gantry").conclusion == "success"
    assert not unasked.bot_comments
    [denial] = by_triager.bot_comments
    assert "write permission" in denial.body


def test_a_burst_costs_one_fold_and_a_harmless_push_no_write(gantry, github, repo):
    configure(repo, {"all": True})
    pull = propose(repo, "mine", by=None)
    gantry.settle()
    with github.courier.scrambled(1):
        for count in range(1, 6):
            repo.commit("main", "Note", entry("\n- ".join(map(str, range(count)))))
    gantry.settle()
    assert len(runs_of(gantry, pull)) == 1 and is_mergeable(pull)

    writes = len(github.writes)
    repo.commit("main", "Elsewhere", {"other.md": "Other\n"})
    gantry.settle()
    assert len(github.writes) == writes


def test_a_failed_fold_is_tried_again_only_on_another_conflict(gantry, repo):
    configure(repo)
    pull = propose(repo, "mine", {"shared.md": "mine\n", **entry("mine")})
    repo.commit("main", "Clash", {"shared.md": "main\n", "gate.txt": "red\n", **entry("main")})
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "finish"

    repo.commit("main", "Another entry", entry("main\n- later"))
    repo.commit("mine", "Carry on", {"more.md": "More\n"})
    gantry.settle()
    assert len(runs_of(gantry, pull)) == 1

    repo.commit("main", "Clash anew", {"shared.md": "anew\n", "gate.txt": "green\n"})
    gantry.settle()
    assert len(runs_of(gantry, pull)) == 2 and is_mergeable(pull)


def test_a_fold_waits_for_the_author_to_stop_pushing(gantry, repo):
    configure(repo, {"quiet_minutes": 0.05})
    pull = propose(repo, "mine")
    gantry.settle()
    repo.commit("mine", "Still at it", {"more.md": "More\n"})
    pushed = repo.path.joinpath("refs/heads/mine").stat().st_mtime
    repo.commit("main", "Note", entry("main"))
    gantry.settle()
    assert is_mergeable(pull)
    assert gantry.run_of(pull).created.timestamp() >= pushed + 3


@pytest.mark.parametrize(("when", "folds"), [("broken", [1, 0]), ("behind", [1, 1])])
def test_the_config_may_ask_for_more_than_conflicts(gantry, repo, when, folds):
    repo.commit("main", "Store", {"store.py": "def load():\n    return 1\n"})
    configure(repo, {"when": when})
    user = propose(repo, "user", {"app.py": "from store import load\n\nload()\n"})
    other = propose(repo, "other", {"other.md": "Other\n"})
    repo.commit("main", "Rename", {"store.py": "def fetch():\n    return 1\n"})
    gantry.settle()
    assert [len(runs_of(gantry, pull)) for pull in (user, other)] == folds


def test_the_days_budgets_stop_folds_and_agents_with_a_message(gantry, repo):
    configure(repo, {"folds_per_day": 2, "usd_per_day": 0})
    costly = propose(repo, "costly", {"shared.md": "mine\n"})
    free, late = propose(repo, "free"), propose(repo, "late")
    gantry.settle()
    repo.commit("main", "Clash", {"shared.md": "main\n", **entry("main")})
    gantry.settle()
    repo.commit("main", "Elsewhere", {"other.md": "Other\n"})
    gantry.settle()

    assert gantry.run_of(costly).agent_calls == 0 and len(runs_of(gantry, costly)) == 1
    assert "fresh.usd_per_day" in report(costly).replace("\\", "")
    assert is_mergeable(free) and not is_mergeable(late)
    [paused] = late.bot_comments
    assert "2 folds" in paused.body
    costly.comment("/gantry resume")  # A person's request is not the day's budget's business.
    gantry.settle()
    assert is_mergeable(costly)


def test_a_spent_budget_holds_back_no_fold_that_needs_no_agent(gantry, repo):
    configure(repo, {"usd_per_day": 0})
    pull = propose(repo, "mine", {"shared.md": "mine\n", **entry("mine")})
    repo.commit("main", "Clash", {"shared.md": "main\n", **entry("main")})
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "daily_budget"
    repo.commit("main", "Take it back", {"shared.md": "base\n"})
    gantry.settle()
    assert is_mergeable(pull)


def waiting_for_ci(gantry, pull, runs=1):
    eventually(lambda: len(runs_of(gantry, pull)) == runs and gantry.run_of(pull).awaited_checks)
    return pull.repo.ci.start("test")


def test_a_fold_that_a_days_budget_cant_pay_for_is_not_begun_every_day(gantry, repo):
    configure(repo, {"usd_per_day": 1}, checks=["test"], fix_attempts=1, allow_red_start=True)
    pull = propose(repo, "mine", {"shared.md": "mine\nalso\n"})
    repo.commit("main", "Clash", {"shared.md": "mine\n"})
    for day in (1, 2):
        job, run = waiting_for_ci(gantry, pull, day), gantry.run_of(pull).id
        set_cost(gantry.journal.engine, run, 1)
        job.finish("failure")
        gantry.settle()
        state = gantry.run_of(pull)
        assert state.halted_for == "daily_budget" and state.agent_calls
        assert ("tries again" in state.halt.message) == (day == 1)
        set_cost(gantry.journal.engine, run, 0)  # As after midnight.
        repo.commit("main", "Elsewhere", {"other.md": f"{day}\n"})
    gantry.settle()
    assert len(runs_of(gantry, pull)) == 2


def test_no_agent_mends_a_fold_that_was_called_off_during_its_checks(gantry, repo):
    configure(repo, checks=["test"], fix_attempts=1, allow_red_start=True)
    pull = propose(repo, "mine")
    repo.commit("main", "Note", entry("main"))
    job = waiting_for_ci(gantry, pull)
    pull.unlabel("gantry:fresh")
    job.finish("failure")
    gantry.settle()
    assert (gantry.run_of(pull).status, gantry.run_of(pull).agent_calls) == ("cancelled", 0)
    assert repo.ci.branches == []


def test_a_pull_request_that_is_closed_during_a_fold_and_reopened_gets_another(gantry, repo):
    configure(repo, checks=["test"])
    pull = propose(repo, "mine")
    repo.commit("main", "Note", entry("main"))
    waiting_for_ci(gantry, pull)
    pull.close()
    gantry.settle()
    assert gantry.run_of(pull).status == "cancelled" and repo.ci.branches == []
    repo.ci.workflow = {"test": "true"}
    pull.reopen()
    gantry.settle()
    assert is_mergeable(pull)


def test_a_halted_run_of_a_person_is_not_replaced(gantry, repo):
    configure(repo)
    repo.commit("mine", "Begin", entry("mine"))
    pull = repo.open_pull("mine", body="## Plan\n- [ ] Ask currency\n")
    pull.label("gantry:fresh")
    pull.label()
    gantry.settle()
    repo.commit("main", "Note", entry("main"))
    gantry.settle()
    assert gantry.run_of(pull).halted_for == "question"


@pytest.mark.parametrize("by", ["a push", "a command"])
def test_an_unattended_fold_makes_way(gantry, repo, tmp_path, by):
    wait = f"mkdir {tmp_path}/once || exit 0; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    configure(repo, gate=wait)
    pull = propose(repo, "mine")
    pull.edit("## Plan\n- [ ] Write one\n")
    repo.commit("main", "Note", entry("main"))
    eventually((tmp_path / "once").exists)
    first = gantry.run_of(pull).id
    if by == "a push":
        repo.switch("mine").git("commit", "-q", "--amend", "-m", "Reworded")
        repo.push("mine", force=True)
        (tmp_path / "go").touch()
    else:
        pull.label()
    gantry.settle()
    assert gantry.journal.state(first).status == "cancelled"
    assert gantry.run_of(pull).status == "done" and is_mergeable(pull)
    assert gantry.run_of(pull).request.is_unattended == (by == "a push")


def test_a_report_stops_saying_that_main_is_folded_in(gantry, repo):
    configure(repo)
    pull = propose(repo, "mine", {"shared.md": "mine\n"}, by=None)
    repo.commit("main", "Elsewhere", {"other.md": "Other\n"})
    pull.comment("/gantry fold")
    gantry.settle()
    repo.commit("main", "Clash", {"shared.md": "main\n"})
    gantry.settle()
    assert "Outdated: `main` conflicts" in report(pull).split("\n")[0]
    assert "No action needed" not in report(pull)
    assert pull.check("Gantry").conclusion == "neutral"

    repo.commit("main", "Take it back", {"shared.md": "base\n"})
    gantry.settle()
    assert pull.check("Gantry").conclusion == "success"


def test_the_sweep_catches_a_push_unheard_of_and_needs_no_agent(deploy, tmp_path):
    with GitHub(tmp_path / "github") as github:
        gantry = deploy(github, GANTRY_SWEEP_SECONDS=0.2, GANTRY_AGENT=None)
        gantry.start()
        repo = github.create_repository()
        repo.installation.unheard.add("push")
        configure(repo, {"all": True})
        pull = propose(repo, "mine", by=None)
        eventually(lambda: pull.check("Gantry merge proof"))
        repo.commit("main", "Note", entry("main"))
        eventually(lambda: is_mergeable(pull))
