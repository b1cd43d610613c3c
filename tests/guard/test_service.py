"""The guard as people meet it: the real service, against the stand-in for GitHub."""

import re
from contextlib import contextmanager

import pytest

from bot.git.remote import FETCH_LOCK
from bot.locks import locked
from bot.service.pulls.clone import clone_path
from bot.service.pulls.guard_jobs import GuardJob, check_pull
from tests.guard.histories import (
    CONFIG,
    bad_merge,
    contested_merge,
    diverge,
    merge,
    on_main,
    squash_onto_main,
    text,
)
from tests.guard.pulls import NAME, open_fork, open_pull, push, settled
from tests.support.github import eventually

FAITHFUL = text(l5="fixed", l25="feature")
EVERY_AUDIT_IS_LONG = {"GANTRY_LONG_AUDIT_SECONDS": 0.001}


def keys(check):
    return re.findall(r"Key `([0-9a-f]{12})`", check.text)


@contextmanager
def held_up(gantry, repo):
    """No audit gets past its first fetch."""
    clone = clone_path(gantry.home, repo.id)
    clone.mkdir(parents=True, exist_ok=True)
    with locked(clone / FETCH_LOCK):
        yield


def two_drops(work):
    diverge(work, on_main={"app.txt": text(l5="fixed", l15="version 2")})
    merge(work, {"app.txt": text(l25="feature")})


def test_a_clean_pull_request_gets_one_green_check_and_no_comment(gantry, repo, github):
    diverge(repo.work)
    pull = open_pull(repo, merge)
    check = settled(gantry, pull)
    assert check.conclusion == "success"
    assert check.title == "Nothing lost: 1 merge and 1 ordinary commit examined"
    assert (pull.comments, len(repo.checks())) == ([], 1)


def test_a_drop_fails_on_its_line_and_repair_turns_the_check_green(gantry, repo):
    pull = open_pull(repo, bad_merge)
    check, broken = settled(gantry, pull), pull.head
    assert (check.conclusion, check.title) == ("failure", "1 change dropped")
    [note] = check.annotations
    assert (note["path"], note["start_line"], note["annotation_level"]) == ("app.txt", 5, "failure")
    [comment] = pull.bot_comments
    assert comment.body.startswith("❌ **Merge proof: 1 change dropped**")
    comment.delete()
    settled(gantry, pull)
    [comment] = pull.bot_comments

    check.press("repair", by="reader")
    check.rerun(by="reader")
    pull.rerun_checks(by="reader")
    pull.comment("/gantry accept Mine", by="reader")
    assert settled(gantry, pull) is check
    assert pull.head == broken
    [_, denial] = pull.bot_comments
    assert "`reader` doesn't have it" in denial.body

    check.press("repair")
    assert settled(gantry, pull).conclusion == "success"
    assert repo.read("topic", "app.txt") == FAITHFUL
    assert repo.git("log", "-1", "--format=%P %an", "topic") == f"{broken} {repo.github.bot}"
    assert comment.body.startswith("✅")
    assert "No gate ran" in pull.bot_comments[-1].body


def test_a_fork_is_shown_a_patch_that_applies_and_its_trailers_do_not_count(gantry, repo):
    fork, pull = open_fork(repo)
    [key] = keys(settled(gantry, pull))
    fork.commit("topic", f"Gantry-Accept: {key} Trust me", by="stranger")
    check, head = settled(gantry, pull), pull.head
    assert check.conclusion == "failure"
    assert "Trust me" in check.summary

    pull.comment("/gantry repair")
    settled(gantry, pull)
    assert (fork.tip("topic"), repo.tip("topic")) == (head, None)
    patch = re.search(r"```diff\n(.*\n)```", pull.bot_comments[-1].body, re.DOTALL)[1]
    fork.work.git("apply", stdin=patch.encode())
    assert (fork.work.path / "app.txt").read_text() == FAITHFUL


def test_a_writers_trailer_counts_and_another_bots_does_not(gantry, repo):
    pull = open_pull(repo, bad_merge)
    [key] = keys(settled(gantry, pull))
    trailer = f"Gantry-Accept: {key} It is meant"
    repo.work.git("commit", "--allow-empty", "-m", trailer, "--author=merger[bot] <b@example.com>")
    push(repo)
    assert settled(gantry, pull).conclusion == "failure"
    repo.commit("topic", trailer)
    assert settled(gantry, pull).conclusion == "success"


def test_a_refused_repair_is_explained_and_shown_as_a_patch(gantry, repo):
    pull = open_pull(repo, bad_merge)
    repo.protect("topic")
    settled(gantry, pull).press("repair")
    assert settled(gantry, pull).conclusion == "failure"
    assert "protected" in pull.bot_comments[-1].body
    assert "+fixed" in pull.bot_comments[-1].body


def test_repair_never_writes_to_the_default_branch(gantry, repo):
    repo.default_branch = "topic"
    pull = open_pull(repo, bad_merge)
    head = pull.head
    settled(gantry, pull).press("repair")
    settled(gantry, pull)
    assert repo.tip("topic") == head
    assert "+fixed" in pull.bot_comments[-1].body


def test_accepting_one_finding_records_who_and_why_and_holds(deploy, github, repo, database_url):
    gantry = deploy(github, GANTRY_DATABASE_URL=database_url)
    gantry.start()
    pull = open_pull(repo, two_drops)
    _, bump = keys(settled(gantry, pull))
    for typed, answer in [(bump, "Say why"), (f"{bump[:-1]}z1 typo", "is not the key")]:
        pull.comment(f"/gantry accept {typed}")
        assert settled(gantry, pull).title == "2 changes dropped"
        assert answer in pull.bot_comments[-1].body

    pull.comment(f"/gantry accept `{bump}` We keep our version", by="admin")
    assert settled(gantry, pull).title == "1 change dropped"
    squash_onto_main(repo.work)
    push(repo)
    pull.comment("/gantry repair")
    check = settled(gantry, pull)
    assert (check.conclusion, repo.read("topic", "app.txt")) == ("success", FAITHFUL)
    assert "**accepted** by `admin`: We keep our version" in check.summary


def test_the_accept_button_covers_only_what_its_commit_showed(gantry, repo):
    pull = open_pull(repo, bad_merge)
    earlier = settled(gantry, pull)
    repo.commit("topic", "Go on")
    earlier.press("accept")
    check = settled(gantry, pull)
    assert check.conclusion == "failure"
    assert "earlier commit" in pull.bot_comments[-1].body

    check.press("accept")
    assert settled(gantry, pull).conclusion == "success"
    on_main(repo.work, "Add notes", {"notes": "notes\n"})
    merge(repo.work, {"notes": None})
    push(repo)
    assert settled(gantry, pull).title == "1 change dropped"


def test_the_bases_config_sets_the_mode_and_every_way_to_rerun_rereads_it(gantry, repo):
    pull = open_pull(repo, contested_merge)
    assert (settled(gantry, pull).conclusion, pull.comments) == ("neutral", [])
    for mode, rerun, conclusion in [
        ("strict", lambda: pull.check(NAME).press("rerun"), "failure"),
        ("observe", lambda: pull.check(NAME).rerun(), "neutral"),
        ("strict", pull.rerun_checks, "failure"),
        ("stritc", lambda: pull.comment("/gantry audit"), "neutral"),
    ]:
        repo.commit("main", "Configure", {CONFIG: f"proof:\n  mode: {mode}\n"})
        rerun()
        assert settled(gantry, pull).conclusion == conclusion
    assert "proof.mode" in pull.check(NAME).summary
    assert {run.status for run in repo.checks()} == {"completed"}


def test_a_rebases_loss_outlives_later_pushes_and_a_lost_disk(deploy, github, repo):
    gantry = deploy(github)
    gantry.start("web")
    first = gantry.start_worker()
    pull = open_pull(repo, diverge)
    assert settled(gantry, pull).conclusion == "success"
    squash_onto_main(repo.work)
    push(repo)
    assert "rebase" in settled(gantry, pull).summary

    first.stop()
    gantry.start_worker()
    repo.work.git("commit", "--amend", "-m", "Reword")
    push(repo)
    repo.commit("topic", "Go on", {"more.txt": "more\n"})
    assert settled(gantry, pull).title == "1 change dropped"


def test_a_force_push_is_checked_though_its_delivery_never_came(gantry, repo, github):
    pull = open_pull(repo, diverge)
    settled(gantry, pull)
    url, github.webhook_url = github.webhook_url, None
    squash_onto_main(repo.work)
    push(repo)
    github.flush()
    github.webhook_url = url
    repo.commit("topic", "Go on")
    assert settled(gantry, pull).title == "1 change dropped"


def test_a_rebase_whose_old_head_is_gone_says_so_until_accepted(gantry, repo, github):
    with github.courier.scrambled(0):
        pull = open_pull(repo, diverge)
        squash_onto_main(repo.work, {"app.txt": FAITHFUL})
        push(repo)
        repo.git("gc", "-q", "--prune=now")
    check = settled(gantry, pull)
    assert check.conclusion == "neutral"
    assert "the rebase was not checked" in check.summary
    check.press("accept")
    assert settled(gantry, pull).conclusion == "success"


def test_a_stack_whose_parent_was_squashed_may_drop_what_review_removed(gantry, repo):
    repo.commit("main", "Start", {"app.txt": text()})
    repo.commit("parent", "Parent", {"app.txt": text(l5="kept", l15="debugging")})
    child = text(l5="kept", l15="debugging", l25="feature")
    repo.commit("topic", "Child", {"app.txt": child}, start="parent")
    parent, pull = repo.open_pull("parent"), repo.open_pull("topic", base="parent")
    repo.commit("parent", "Review", {"app.txt": text(l5="kept")})
    parent.merge(squash=True)
    merge(repo.switch("topic"), {"app.txt": text(l5="kept", l25="feature")}, other="origin/main")
    repo.push("topic")
    settled(gantry, pull)
    pull.retarget("main")
    check = settled(gantry, pull)
    assert check.conclusion == "success"
    assert "**landed**" in check.summary


def test_a_merge_queues_commit_gets_its_pull_requests_verdict(gantry, repo):
    pull = open_pull(repo, bad_merge)
    queued = pull.enqueue()
    settled(gantry, pull).press("accept")
    settled(gantry, pull)
    [refused] = repo.checks(queued, NAME)
    assert refused.conclusion == "failure"
    refused.press("rerun")
    settled(gantry, pull)
    assert repo.checks(queued, NAME)[-1].conclusion == "success"


def test_pull_requests_that_are_open_at_installation_are_checked(serve, github):
    gantry = serve()
    repo = github.create_repository(installed=False)
    repo.switch("main")
    pulls = [open_pull(repo, bad_merge)]
    for branch in ("open", "closed"):
        repo.commit(branch, "Add a file", {branch: "text\n"})
        pulls.append(repo.open_pull(branch))
    pulls[-1].close()
    repo.install()
    checks = [settled(gantry, pull) for pull in pulls]
    assert [check and check.conclusion for check in checks] == ["failure", "success", None]


def test_a_pull_request_that_cannot_be_audited_does_not_pass(gantry, repo):
    repo.work.git("switch", "-q", "--orphan", "topic")
    repo.work.commit("From nowhere")
    repo.push("topic")
    check = settled(gantry, repo.open_pull("topic"))
    assert check.conclusion == "action_required"
    assert "share no commit" in check.summary


@pytest.mark.parametrize("meanwhile", ["pushed to", "closed"])
def test_a_rerun_that_an_outage_cut_short_is_not_left_in_progress(gantry, repo, github, meanwhile):
    pull = open_pull(repo, diverge)
    check = settled(gantry, pull)
    github.faults.fail("PATCH", "/check-runs", status=429, headers={"Retry-After": "1"}, times=7)
    check.rerun()
    eventually(lambda: any(each.status == 429 for each in github.requests))
    assert pull.check(NAME).status == "in_progress"
    if meanwhile == "closed":
        pull.close()
    else:
        repo.commit("topic", "Go on")
    settled(gantry, pull)
    assert {run.status for run in repo.checks()} == {"completed"}


def test_a_push_is_checked_though_the_api_lags_behind_its_delivery(gantry, repo, github):
    pull = open_pull(repo, diverge)
    settled(gantry, pull)
    with github.courier.scrambled(0):
        old, new = pull.head, repo.commit("topic", "Go on")
        pull.head, asked = old, len(github.requests)
    eventually(lambda: any("/pulls/" in each.path for each in github.requests[asked:]))
    pull.head = new
    assert settled(gantry, pull).conclusion == "success"


def test_failing_calls_and_scrambled_deliveries_double_nothing(gantry, repo, github):
    github.faults.seed(3)
    github.faults.rate = 0.2
    with github.courier.scrambled(3):
        pull = open_pull(repo, two_drops)
        repo.commit("topic", "Go on")
    eventually(lambda: pull.bot_comments)
    check = settled(gantry, pull)
    assert (len(check.annotations), len(repo.checks()), len(pull.bot_comments)) == (2, 1, 1)
    with github.courier.scrambled(4):
        check.press("repair")
    assert settled(gantry, pull).conclusion == "success"
    assert repo.git("log", "--format=%an", "topic").count(github.bot) == 1
    assert len(pull.bot_comments) == 2
    assert github.faults.injected


def test_two_thousand_findings_are_posted_within_githubs_limits(serve, repo, github):
    gantry = serve(**EVERY_AUDIT_IS_LONG)

    def files(word):
        lines = "".join(f"keep {n}\nalso {n}\n{word} value {n}\n" for n in range(200))
        return {f"part{number}.txt": lines.replace(" ", f" {number}.") for number in range(10)}

    repo.work.commit("Begin", files("old"))
    diverge(repo.work, on_main=files("new"))
    pull = open_pull(repo, lambda work: merge(work, files("old")))
    check = settled(gantry, pull)
    assert (check.title, len(check.annotations)) == ("2,000 changes dropped", 250)
    assert "findings left out for space" in check.text
    assert len(github.writes) <= 7
    check.press("repair")
    assert settled(gantry, pull).conclusion == "success"
    assert repo.read("topic", "part9.txt") == files("new")["part9.txt"]


@pytest.mark.parametrize(
    ("typed", "accepted"),
    [("{}. Ours", 1), ('"{}" ours', 1), ("{:.5} ours", 0), ("ours, for {}", 0)],
)
def test_an_accept_that_names_one_finding_never_takes_all(gantry, repo, typed, accepted):
    pull = open_pull(repo, two_drops)
    pull.comment(f"/gantry accept {typed.format(keys(settled(gantry, pull))[1])}")
    assert len(keys(settled(gantry, pull))) == 2 - accepted


def test_an_acceptance_counts_though_its_reply_is_refused(gantry, repo, github):
    pull = open_pull(repo, bad_merge)
    check = settled(gantry, pull)
    github.faults.fail("POST", "/comments", status=403, message="The issue is locked.", times=9)
    check.press("accept")
    eventually(lambda: pull.check(NAME).conclusion == "success")


def test_a_rerun_is_finished_though_its_sender_loses_the_permission(gantry, repo, github):
    pull = open_pull(repo, diverge)
    check = settled(gantry, pull)
    github.faults.fail("PATCH", "/check-runs", status=429, headers={"Retry-After": "0"}, times=7)
    check.rerun()
    eventually(lambda: any(each.status == 429 for each in github.requests))
    repo.roles["writer"] = "read"
    assert settled(gantry, pull).status == "completed"


def test_deleting_a_look_alike_comment_starts_nothing(gantry, repo, github):
    pull = open_pull(repo, bad_merge)
    settled(gantry, pull)
    before = len(github.requests)
    pull.comment("Hello\n<!-- gantry:guard -->", by="stranger").delete(by="stranger")
    settled(gantry, pull)
    assert len(github.requests) == before


def test_a_refused_fetch_is_reported_and_not_waited_out(gantry, repo, github):
    github.faults.fail_git(status=403, message="An IP allow list forbids this.", times=99)
    check = settled(gantry, open_pull(repo, diverge))
    assert (check.conclusion, "IP allow list" in check.summary) == ("action_required", True)


def test_a_long_audit_shows_as_in_progress_and_then_ends(serve, repo):
    gantry = serve(**EVERY_AUDIT_IS_LONG)
    with held_up(gantry, repo):
        pull = open_pull(repo, bad_merge)
        begun = eventually(lambda: pull.check(NAME))
        assert begun.status == "in_progress"
        queued = pull.enqueue()  # Only now, or its job might go first and hold up the other.
    assert (settled(gantry, pull), begun.conclusion) == (begun, "failure")
    assert [run.conclusion for run in repo.checks(queued)] == ["failure"]


def test_a_verdict_stands_during_a_long_audit_that_nobody_asked_for(serve, repo, github):
    gantry = serve(**EVERY_AUDIT_IS_LONG)
    pull = open_pull(repo, bad_merge)
    check = settled(gantry, pull)
    calls, writes = len(github.requests), len(github.writes)
    with held_up(gantry, repo):
        job = GuardJob(installation=repo.installation.id, repository=repo.id, number=pull.number)
        check_pull.enqueue(gantry.jobs, job)
        eventually(lambda: any("/check-runs" in each.path for each in github.requests[calls:]))
    assert (settled(gantry, pull), len(github.writes)) == (check, writes)


@pytest.mark.parametrize("then", ["closed in an outage", "refused for good"])
def test_a_long_audit_that_gets_no_verdict_is_not_left_in_progress(serve, repo, github, then):
    gantry = serve(**EVERY_AUDIT_IS_LONG)
    # Or the installation's own sweep would check the pull request a second time.
    eventually(lambda: [one for one in gantry.logged("Job done") if "repository" in one["job"]])
    with held_up(gantry, repo):
        pull = open_pull(repo, diverge)
        begun = eventually(lambda: pull.check(NAME))
        if then == "refused for good":
            github.faults.fail("PATCH", "/check-runs", status=422, times=3)
        else:
            github.faults.fail("PATCH", "/check-runs", status=429, headers={"Retry-After": "11"})
            pull.close()
    eventually(lambda: begun.status == "completed")
    assert (begun.conclusion, begun.title) == ("cancelled", "Not checked")


def test_a_cherry_picks_source_is_fetched_and_a_missing_one_is_no_error(gantry, repo):
    repo.commit("main", "Start", {"app.txt": text()})
    source = repo.commit("next", "Fix two lines", {"app.txt": text(l5="fixed", l25="fixed too")})
    repo.commit("topic", f"Add notes\n\n(cherry picked from commit {'1' * 40})", {"notes": "a\n"})
    picked = f"Fix two lines\n\n(cherry picked from commit {source})"
    repo.commit("topic", picked, {"app.txt": text(l5="fixed")})
    check = settled(gantry, repo.open_pull("topic"))
    assert (check.title, "+fixed too" in check.text) == ("1 change contested", True)
