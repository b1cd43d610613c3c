"""What landed, as people meet it: the real service, against the stand-in for GitHub."""

import re

import pytest

from tests.guard.histories import CONFIG, bad_merge, contested_merge, diverge, text
from tests.guard.pulls import NAME, open_fork, open_pull, settled
from tests.support.github import eventually
from tests.support.repos import Checkout

FAITHFUL = text(l5="fixed", l25="feature")
METHODS = ["merge", "squash", "rebase"]


def two_commits(work):
    diverge(work)
    work.commit("Add notes", {"notes": "notes\n"})


def landed_check(gantry, pull):
    settled(gantry, pull)
    return next(reversed(pull.repo.checks(pull.merge_commit, NAME)), None)


def stale_squash(repo, history=diverge):
    """A sound pull request, whose squash holds the branch's old tree."""
    pull = open_pull(repo, history)
    pull.merge(method="squash", tree=f"{pull.head}^{{tree}}")
    return pull


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads/gantry").split()


def fresh_clone(repo, folder):
    repo.work.git("clone", "-q", str(repo.path), str(folder))
    return Checkout(folder)


@pytest.mark.parametrize("method", METHODS)
def test_a_sound_landing_writes_nothing(gantry, repo, github, method):
    pull = open_pull(repo, two_commits)
    settled(gantry, pull)
    writes = len(github.writes)
    pull.merge(method=method)
    assert (landed_check(gantry, pull), len(github.writes)) == (None, writes)
    assert [one for one in gantry.logged("Job done") if one["job"] == "guard.landing"]


@pytest.mark.parametrize("method", METHODS)
def test_a_stale_tree_fails_its_commit_and_a_pull_request_repairs_it(
    gantry, repo, method, tmp_path
):
    pull = open_pull(repo, two_commits)
    assert settled(gantry, pull).conclusion == "success"
    pull.merge(method=method, tree=f"{pull.head}^{{tree}}")
    check = landed_check(gantry, pull)
    assert (check.conclusion, check.title) == ("failure", "1 change dropped")
    assert [(note["path"], note["start_line"]) for note in check.annotations] == [("app.txt", 5)]
    [comment] = pull.bot_comments
    assert comment.body.startswith("❌ **What landed: 1 change dropped**")
    assert "`/gantry repair`" in comment.body

    tip = repo.commit("main", "Go on", {"app.txt": text(l15="later", l25="feature")})
    check.press("repair")
    settled(gantry, pull)
    repair = repo.pulls[2]
    assert (repo.tip("main"), repair.base, repair.author) == (tip, "main", repo.github.bot)
    assert "/pull/2" in pull.bot_comments[-1].body
    assert (repair.check(NAME).conclusion, repair.comments) == ("success", [])

    repair.merge(method=method)
    assert landed_check(gantry, repair) is None
    clone = fresh_clone(repo, tmp_path / "clone")
    assert clone.read("main", "app.txt") == text(l5="fixed", l15="later", l25="feature")
    assert clone.git("diff", "--name-only", tip, "main") == "app.txt"
    assert landed_check(gantry, pull).conclusion == "success"
    assert comment.body.startswith("✅")


@pytest.mark.parametrize("method", METHODS)
def test_of_a_queues_group_only_the_one_that_undid_another_fails(gantry, repo, method):
    repo.commit("main", "Start", {"app.txt": text()})
    pulls = []
    for line in ("l5", "l15", "l25"):
        repo.commit(line, f"Edit {line}", {"app.txt": text(**{line: "edited"})})
        repo.commit(line, f"Explain {line}", {line: f"why {line}\n"})
        pulls.append(repo.open_pull(line))
    first = pulls[0].enqueue(method=method)
    second = pulls[1].enqueue(method=method, behind=first, tree=f"{pulls[1].head}^{{tree}}")
    third = pulls[2].enqueue(method=method, behind=second)
    settled(gantry, pulls[0])
    [queued] = repo.checks(second, NAME)
    for pull, commit in zip(pulls[::-1], (third, second, first), strict=True):
        pull.land(commit)
    checks = [landed_check(gantry, pull) for pull in pulls]
    assert [check.conclusion for check in checks] == ["success", "failure", "success"]
    assert [len(pull.comments) for pull in pulls] == [0, 1, 0]
    queued.press("rerun")
    assert landed_check(gantry, pulls[1]).title == "2 changes dropped"


def test_a_forks_open_loss_that_is_merged_is_repaired_in_the_base_repository(gantry, repo):
    fork, pull = open_fork(repo)
    before = settled(gantry, pull)
    pull.merge(method="squash")
    assert landed_check(gantry, pull).conclusion == "failure"
    before.press("accept")
    pull.comment("/gantry repair", by="stranger")
    assert (landed_check(gantry, pull).conclusion, branches(repo)) == ("failure", [])
    before.press("repair")
    settled(gantry, pull)
    assert (repo.read(repo.pulls[2].head, "app.txt"), branches(fork)) == (FAITHFUL, [])
    assert repo.pulls[2].check(NAME).conclusion == "success"


def test_a_fast_forward_by_hand_is_judged_too(gantry, repo):
    pull = open_pull(repo, bad_merge)
    settled(gantry, pull)
    pull.land(pull.head)
    assert "opens a new one" in landed_check(gantry, pull).summary


def test_what_was_accepted_before_the_merge_is_not_raised_again(gantry, repo):
    pull = open_pull(repo, bad_merge)
    settled(gantry, pull).press("accept")
    settled(gantry, pull)
    pull.merge(method="squash")
    assert landed_check(gantry, pull) is None


def test_accepting_and_rerunning_update_the_check_and_its_one_comment(gantry, repo):
    pull = stale_squash(repo)
    check = landed_check(gantry, pull)
    pull.bot_comments[0].delete()
    check.rerun()
    assert landed_check(gantry, pull) is not check
    [comment] = pull.bot_comments
    [key] = re.findall(r"`([0-9a-f]{12})`", comment.body)
    pull.comment(f"/gantry accept {key} Ask @admin")
    check = landed_check(gantry, pull)
    assert (check.conclusion, comment.body[0]) == ("success", "✅")
    assert "**accepted** by `writer`" in check.summary
    assert "@admin" not in check.summary
    pull.comment("/gantry repair")
    settled(gantry, pull)
    assert (branches(repo), "no dropped change" in pull.bot_comments[-1].body) == ([], True)
    assert {run.status for run in repo.checks()} == {"completed"}


@pytest.mark.parametrize(
    ("mode", "history", "conclusion"),
    [
        ("observe", bad_merge, "neutral"),
        ("default", contested_merge, "neutral"),
        ("strict", contested_merge, "failure"),
    ],
)
def test_the_mode_from_before_the_merge_decides(gantry, repo, mode, history, conclusion):
    repo.work.commit("Configure", {CONFIG: f"proof:\n  mode: {mode}\n"})
    pull = open_pull(repo, history)
    repo.commit("topic", "Excuse it", {CONFIG: "proof:\n  ignore: [app.txt]\n"})
    pull.merge(method="squash")
    assert landed_check(gantry, pull).conclusion == conclusion
    said = [comment for comment in pull.comments if "What landed" in comment.body]
    assert len(said) == (conclusion == "failure")


def test_a_landing_whose_start_is_unknown_is_not_checked(gantry, repo):
    pull = open_pull(repo, bad_merge)
    settled(gantry, pull)
    pull.base_sha = pull.head
    pull.land(pull.head)
    assert landed_check(gantry, pull).title == "Not checked"


def test_a_landing_is_checked_though_the_api_lags_behind_its_delivery(gantry, repo, github):
    pull = open_pull(repo, diverge)
    settled(gantry, pull)
    with github.courier.scrambled(0):
        pull.merge(method="squash", tree=f"{pull.head}^{{tree}}")
        merged_at, pull.merged_at, pull.state = pull.merged_at, None, "open"
    eventually(lambda: [one for one in gantry.logged("Job done") if one["job"] == "guard.landing"])
    pull.merged_at, pull.state = merged_at, "closed"
    assert landed_check(gantry, pull).conclusion == "failure"


def test_faults_and_repeats_leave_one_comment_branch_and_pull_request(gantry, repo, github):
    github.faults.fail("POST", "/pulls$", after=True)
    github.faults.seed(5)
    github.faults.rate = 0.2
    with github.courier.scrambled(5):
        pull = stale_squash(repo)
    check = landed_check(gantry, pull)
    assert (len(check.annotations), len(repo.checks()), len(pull.bot_comments)) == (1, 1, 1)
    with github.courier.scrambled(6):
        check.press("repair")
    settled(gantry, pull)
    assert len(pull.bot_comments) == 2
    repo.commit("main", "Go on", {"notes": "notes\n"})
    pull.comment("/gantry repair")
    settled(gantry, pull)
    assert (branches(repo), len(repo.pulls)) == (["gantry/repair-1-1"], 2)
    assert all("/pull/2" in reply.body for reply in pull.bot_comments[1:])


def test_a_repair_takes_no_branch_of_someone_elses_or_of_a_closed_one(gantry, repo):
    pull = stale_squash(repo)
    theirs = repo.commit("gantry/repair-1-1", "Mine", {"mine": "mine\n"})
    for number in (2, 3):
        pull.comment("/gantry repair")
        settled(gantry, pull)
        assert repo.pulls[number].branch == f"gantry/repair-1-{number}"
        repo.pulls[number].close()
    assert repo.tip("gantry/repair-1-1") == theirs


@pytest.mark.parametrize("refused", ["branch", "pull request", "unsigned"])
def test_a_refused_repair_is_shown_as_a_patch_that_applies(gantry, repo, github, refused, tmp_path):
    pull = stale_squash(repo)
    if refused == "branch":
        repo.protect("gantry/repair-1-1")
    elif refused == "unsigned":
        repo.rulesets["main"] = ["required_signatures"]
    else:
        github.faults.fail("POST", "/pulls$", status=422, message="Validation Failed")
    pull.comment("/gantry repair")
    settled(gantry, pull)
    patch = re.search(r"```diff\n(.*\n)```", pull.bot_comments[-1].body, re.DOTALL)[1]
    clone = fresh_clone(repo, tmp_path / "clone")
    clone.git("apply", stdin=patch.encode())
    assert (clone.path / "app.txt").read_text() == FAITHFUL

    repo.rules.clear()
    repo.rulesets.clear()
    repo.commit("main", "Go on", {"notes": "notes\n"})
    pull.comment("/gantry repair")
    settled(gantry, pull)
    assert branches(repo) == [repo.pulls[2].branch]


def test_a_writers_trailer_on_the_base_accepts_a_forks_loss(gantry, repo):
    _, pull = open_fork(repo)
    settled(gantry, pull)
    pull.merge(method="squash")
    assert landed_check(gantry, pull).conclusion == "failure"
    [key] = re.findall(r"`([0-9a-f]{12})`", pull.bot_comments[-1].body)
    repo.commit("main", f"Gantry-Accept: {key} Meant", {"other": "other\n"})
    pull.comment("/gantry audit")
    assert landed_check(gantry, pull).conclusion == "success"
