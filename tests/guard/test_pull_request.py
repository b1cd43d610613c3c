"""`gantry audit --pr`: what becomes of a finding between its merge and the head."""

import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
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
from tests.guard.shell import follow

pytestmark = pytest.mark.slow

FAITHFUL = text(l5="fixed", l25="feature")


def run(checkout, *args):
    command = ["audit", "--repo", str(checkout.path), "--pr", "main", "topic", *args]
    return CliRunner().invoke(main, command, catch_exceptions=False)


class Audit:
    def __init__(self, checkout, *args):
        done = run(checkout, "--json", "--repair", *args)
        self.status = done.exit_code
        self.json = json.loads(done.stdout)
        self.repair = self.json["repair"]
        merges = self.json["merges"]
        self.findings = [
            {**finding, "kind": one["kind"]}
            for one in merges
            for finding in one["findings"]
            if finding["verdict"] != "foreign"
        ]
        self.standing = [(finding["kind"], finding["verdict"]) for finding in self.findings]
        self.cleared = [each["clearance"]["status"] for one in merges for each in one["cleared"]]


def test_a_pull_request_with_faithful_merges_says_what_was_examined(checkout):
    diverge(checkout)
    merge(checkout)
    checkout.commit("Reword main's line", {"app.txt": text(l5="reworded", l25="feature")})
    done = run(checkout)
    assert done.exit_code == 0
    assert done.stdout == "✓ nothing lost  1 merge and 2 ordinary commits examined\n"


def test_a_drop_stands_at_its_line_in_the_head(checkout):
    bad_merge(checkout)
    checkout.commit("Add a header", {"app.txt": "header\n" + text(l25="feature")})
    audit = Audit(checkout)
    assert (audit.status, audit.standing) == (1, [("merge", "dropped")])
    assert audit.findings[0]["line"] == 6
    assert "From main. " in run(checkout).stdout


def test_drops_of_several_merges_are_repaired_in_one_commit_on_the_head(checkout):
    bad_merge(checkout)
    on_main(checkout, "Fix line fifteen", {"app.txt": text(l5="fixed", l15="also fixed")})
    merge(checkout, {"app.txt": text(l25="feature")})
    head = checkout.commit("Go on", {"more.txt": "more\n"})
    repair = Audit(checkout).repair
    assert checkout.read(repair, "app.txt") == text(l5="fixed", l15="also fixed", l25="feature")
    assert checkout.git("log", "-1", "--format=%P", repair) == head
    assert "No gate ran" in checkout.git("log", "-1", "--format=%B", repair)
    checkout.git("merge", "--ff-only", repair)
    after = Audit(checkout)
    assert (after.status, after.cleared, after.repair) == (0, ["mended", "mended"], None)


def test_a_mend_holds_when_its_lines_are_rewritten_later(checkout):
    bad_merge(checkout)
    checkout.commit("Put it back", {"app.txt": FAITHFUL})
    checkout.commit("Reword it", {"app.txt": text(l5="something else", l25="feature")})
    audit = Audit(checkout)
    assert (audit.status, audit.cleared) == (0, ["mended"])


def test_a_change_that_was_put_back_and_removed_again_is_contested(checkout):
    bad_merge(checkout)
    checkout.commit("Put it back", {"app.txt": FAITHFUL})
    checkout.commit("It breaks the feature", {"app.txt": text(l25="feature")})
    audit = Audit(checkout)
    assert (audit.standing, audit.repair) == ([("merge", "contested")], None)


@pytest.mark.parametrize("merged_again", [False, True])
def test_a_change_that_main_has_undone_is_cleared(checkout, merged_again):
    bad_merge(checkout)
    on_main(checkout, "Take the fix back", {"app.txt": text()})
    if merged_again:
        merge(checkout)
    audit = Audit(checkout)
    assert (audit.status, audit.cleared, audit.repair) == (0, ["undone"], None)


def test_a_change_that_main_rewrote_stands_until_the_rewrite_is_folded_in(checkout):
    bad_merge(checkout)
    on_main(checkout, "Fix it better", {"app.txt": text(l5="a better way")})
    assert Audit(checkout).standing == [("merge", "dropped")]
    merge(checkout, {"app.txt": text(l5="a better way", l25="feature")})
    assert Audit(checkout).standing == []


@pytest.mark.parametrize("meant", [False, True])
def test_a_later_merge_may_mend_a_drop_unless_it_was_meant(checkout, meant):
    bad_merge(checkout)
    if meant:
        checkout.commit(f"Gantry-Accept: {Audit(checkout).findings[0]['key']} Not wanted here")
    on_main(checkout, "Add notes", {"notes": "notes\n"})
    merge(checkout, {"app.txt": FAITHFUL})
    assert Audit(checkout).standing == [("merge", "dropped")] * meant


def test_a_drop_stands_after_main_renames_its_file(checkout):
    bad_merge(checkout)
    on_main(checkout, "Rename", {"app.txt": None, "core.txt": text(l5="fixed")})
    assert Audit(checkout).status == 1
    merge(checkout)
    assert checkout.read("HEAD", "core.txt") == text(l25="feature")
    assert Audit(checkout).status == 1


def test_the_branchs_own_lost_change_is_restored(checkout):
    diverge(checkout)
    merge(checkout, {"app.txt": text(l5="fixed")})
    audit = Audit(checkout)
    assert [finding["side"] for finding in audit.findings] == ["branch"]
    assert checkout.read(audit.repair, "app.txt") == FAITHFUL


def test_markers_stand_through_edits_and_trailers_until_they_are_removed(checkout):
    diverge(checkout, on_topic={"app.txt": text(l5="rewritten")})
    merge(checkout)
    keys = [finding["key"] for finding in Audit(checkout).findings]
    trailers = "".join(f"Gantry-Accept: {key} fine\n" for key in keys)
    edited = checkout.read("HEAD", "app.txt").replace("line 4", "edited")
    checkout.commit(f"Edit\n\n{trailers}", {"app.txt": edited})
    assert ("merge", "markers") in Audit(checkout).standing
    checkout.commit("Resolve", {"app.txt": text(l5="rewritten\nfixed")})
    assert Audit(checkout).status == 0


def test_a_revert_of_a_merge_of_main_is_found_though_later_merges_are_faithful(checkout):
    diverge(checkout)
    merge(checkout)
    checkout.git("revert", "--no-edit", "-m1", "HEAD")
    revert = checkout.id("HEAD")
    on_main(checkout, "Add notes", {"notes": "notes\n"})
    merge(checkout)
    audit = Audit(checkout)
    assert audit.standing == [("revert", "dropped")]
    assert [one["commit"] for one in audit.json["merges"] if one["findings"]] == [revert]
    assert checkout.read(audit.repair, "app.txt") == FAITHFUL
    checkout.git("revert", "--no-edit", revert)
    assert Audit(checkout).status == 0


def test_a_revert_is_found_by_what_it_does_whatever_its_message(checkout):
    diverge(checkout, on_main={"app.txt": text(l5="fixed"), "notes": "notes\n"})
    merge(checkout)
    checkout.commit("Go on", {"app.txt": text(l5="fixed", l25="feature 2")})
    checkout.commit("Tidy", {"app.txt": text(l25="feature 2"), "notes": None})
    assert Audit(checkout).standing == [("revert", "dropped")] * 2


def test_undoing_one_of_mains_changes_in_plain_sight_is_no_finding(checkout):
    diverge(checkout, on_main={"app.txt": text(l5="fixed", l10="ten", l15="fifteen")})
    merge(checkout)
    checkout.commit("Undo one", {"app.txt": text(l10="ten", l15="fifteen", l25="feature")})
    assert Audit(checkout).status == 0


def test_reverting_a_commit_of_main_by_name_is_no_finding(checkout):
    fix = diverge(checkout)
    merge(checkout)
    checkout.git("revert", "--no-edit", fix)
    assert Audit(checkout).status == 0


def test_a_rebase_that_undoes_main_is_found_given_the_old_head(checkout):
    diverge(checkout)
    old = checkout.id("HEAD")
    squash_onto_main(checkout)
    audit = Audit(checkout, "--previous", old)
    assert audit.standing == [("rebase", "dropped")]
    assert checkout.read(audit.repair, "app.txt") == FAITHFUL


def test_a_rebase_may_rework_the_branch_and_rewrite_mains_lines(checkout):
    diverge(checkout)
    old = checkout.id("HEAD")
    squash_onto_main(checkout, {"app.txt": text(l5="a new idea")})
    done = run(checkout, "--previous", old)
    assert done.exit_code == 0
    assert "1 force-push examined" in done.stdout


@pytest.fixture
def rebasing(checkout):
    """Topic's first commit conflicts with main, and the rebase has stopped there."""
    own = {"app.txt": text(l5="rewritten", l25="feature"), "retry.txt": "Retry on failure\n"}
    diverge(checkout, on_topic=own)
    checkout.commit("Add notes", {"notes.txt": "one\ntwo\n"})
    checkout.git("tag", "old")
    checkout.git("rebase", "main", check=False)
    return checkout


def finish_rebase(checkout, files):
    checkout.write(files)
    checkout.git("add", "-A")
    checkout.git("-c", "core.editor=true", "rebase", "--continue")


def questions(checkout):
    audit = Audit(checkout, "--previous", "old")
    assert set(audit.standing) <= {("rebase", "contested")}
    assert audit.repair is None
    return [(finding["side"], finding["path"], finding["line"]) for finding in audit.findings]


def test_a_commit_that_a_rebase_skipped_is_a_question(rebasing):
    rebasing.git("rebase", "--skip")
    lost = [("branch", "app.txt", 5), ("branch", "app.txt", 25), ("branch", "retry.txt", 1)]
    assert questions(rebasing) == lost


def test_a_hunk_that_a_rebase_lost_is_a_question_until_it_is_back(rebasing):
    finish_rebase(rebasing, {"app.txt": text(l5="combined by hand")})
    assert questions(rebasing) == [("branch", "app.txt", 25)]
    rebasing.commit("Mend", {"app.txt": text(l5="combined by hand", l25="feature")})
    assert questions(rebasing) == []


def test_a_rebase_that_keeps_its_own_side_of_a_conflict_is_a_question(rebasing):
    finish_rebase(rebasing, {"app.txt": text(l5="rewritten", l25="feature")})
    assert questions(rebasing) == [("main", "app.txt", 5)]


def test_an_amend_during_a_rebase_is_no_finding(rebasing):
    finish_rebase(rebasing, {"app.txt": text(l5="combined", l25="better"), "retry.txt": None})
    rebasing.write({"notes.txt": None, "other.txt": "three\n"})
    rebasing.git("add", "-A")
    rebasing.git("commit", "-q", "--amend", "-m", "Reworded")
    assert questions(rebasing) == []


def test_an_amend_without_a_rebase_is_no_finding(checkout):
    diverge(checkout)
    checkout.git("tag", "old")
    checkout.git("reset", "-q", "--hard", "HEAD^")
    checkout.commit("Another idea", {"idea.txt": "idea\n"})
    assert questions(checkout) == []


def test_a_force_push_over_a_colleagues_commit_is_a_question(checkout):
    diverge(checkout)
    checkout.commit("Add notes", {"notes.txt": "one\n"})
    checkout.git("commit", "-q", "--amend", "--no-edit", "--author=Other <other@example.com>")
    checkout.git("tag", "old")
    checkout.git("reset", "-q", "--hard", "HEAD^")
    checkout.commit("Go on", {"idea.txt": "idea\n"})
    assert questions(checkout) == [("branch", "notes.txt", 1)]


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_force_push_that_erases_commits_of_the_base_drops_them(checkout, goes_on):
    diverge(checkout)
    checkout.git("commit", "-q", "--amend", "--no-edit", "--date=2099-01-01T00:00:00Z")
    if not goes_on:
        checkout.git("reset", "-q", "--hard", "HEAD^")
    audit = Audit(checkout, "--previous", "main")
    assert audit.standing == [("rebase", "dropped")]
    assert "fixed" in checkout.read(audit.repair, "app.txt")


def test_a_revert_by_name_after_a_rebase_is_no_finding(checkout):
    fix = diverge(checkout)
    checkout.git("tag", "old")
    checkout.git("rebase", "main")
    checkout.git("revert", "--no-edit", fix)
    assert questions(checkout) == []


def test_a_rebase_that_drops_one_of_two_commits_of_one_subject_is_a_question(checkout):
    diverge(checkout)
    checkout.commit("Add the feature", {"more.txt": "more\n"})
    checkout.git("tag", "old")
    checkout.git("reset", "-q", "--hard", "HEAD^")
    checkout.git("rebase", "main")
    assert questions(checkout) == [("branch", "more.txt", 1)]


def test_markers_that_a_rebase_committed_are_found_without_the_old_head(rebasing):
    finish_rebase(rebasing, {})
    assert Audit(rebasing).standing == [("commit", "markers")]
    rebasing.commit("Resolve", {"app.txt": text(l5="combined", l25="feature")})
    assert (Audit(rebasing).status, Audit(rebasing).cleared) == (0, ["mended"])


def test_a_file_of_example_conflicts_is_no_finding(checkout):
    example = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"
    diverge(checkout, on_topic={"example.txt": example})
    checkout.commit("Another example", {"example.txt": example * 2})
    assert Audit(checkout).status == 0


def stale_commit(checkout):
    diverge(checkout)
    on_main(checkout, "Add a runbook", {"runbook.md": "How to recover\n"})
    return squash_onto_main(checkout)


def test_a_stale_commit_is_found_without_the_old_head_and_repaired_at_the_head(checkout):
    stale_commit(checkout)
    checkout.commit("Add a header", {"app.txt": "header\n" + text(l25="feature")})
    audit = Audit(checkout)
    assert audit.standing == [("commit", "dropped")] * 2
    assert audit.findings[0]["line"] == 6
    assert checkout.read(audit.repair, "app.txt") == "header\n" + FAITHFUL
    checkout.git("merge", "-q", "--ff-only", audit.repair)
    assert (Audit(checkout).status, Audit(checkout).cleared) == (0, ["mended"] * 2)


def test_a_stale_copy_that_is_committed_in_parts_is_repaired_whole(checkout):
    checkout.commit("Start", {"app.txt": text(), "a": "old a\n", "b": "old b\n"})
    checkout.commit("Fix a and b", {"a": "new a\n", "b": "new b\n"})
    checkout.commit("Fix line five", {"app.txt": text(l5="fixed")})
    checkout.git("switch", "-q", "-c", "topic")
    checkout.commit("Part one", {"app.txt": text(l25="feature"), "a": "old a\n"})
    checkout.commit("Part two", {"b": "old b\n"})
    audit = Audit(checkout)
    assert audit.standing == [("commit", "dropped")] * 3
    assert checkout.git("diff", "--name-only", "main", audit.repair) == "app.txt"


def test_a_colleague_who_mends_a_stale_commit_undoes_nothing(checkout):
    stale_commit(checkout)
    checkout.commit("Mend", {"app.txt": FAITHFUL, "runbook.md": "How to recover\n"})
    checkout.git("commit", "-q", "--amend", "--no-edit", "--author=Other <other@example.com>")
    assert Audit(checkout).status == 0


def test_a_stale_commit_is_cleared_by_a_trailer_or_where_main_takes_the_change_back(checkout):
    stale_commit(checkout)
    checkout.commit(f"Gantry-Accept: {Audit(checkout).findings[0]['key']} Meant")
    on_main(checkout, "Remove the runbook", {"runbook.md": None})
    assert (Audit(checkout).status, Audit(checkout).cleared) == (0, ["accepted", "undone"])


def test_a_force_push_and_its_stale_commit_report_each_loss_once(checkout):
    stale_commit(checkout)
    assert Audit(checkout, "--previous", "topic@{2}").standing == [("rebase", "dropped")] * 2


def test_a_loss_that_was_mended_in_a_file_of_another_name_is_cleared(checkout):
    bad_merge(checkout)
    checkout.commit("Rename and mend", {"app.txt": None, "renamed.txt": FAITHFUL})
    assert Audit(checkout).cleared == ["mended"]


def test_a_loss_that_was_mended_as_its_code_moved_is_cleared(checkout):
    bad_merge(checkout)
    lines = FAITHFUL.splitlines(keepends=True)
    checkout.commit("Split", {"top.txt": "".join(lines[:10]), "app.txt": "".join(lines[10:])})
    assert Audit(checkout).cleared == ["mended"]


def test_a_rebase_that_commits_markers_fails(checkout):
    diverge(checkout, on_topic={"app.txt": text(l5="rewritten")})
    old = checkout.id("HEAD")
    checkout.git("merge", "main", check=False)
    marked = (checkout.path / "app.txt").read_text()
    checkout.git("merge", "--abort")
    squash_onto_main(checkout, {"app.txt": marked})
    assert ("rebase", "markers") in Audit(checkout, "--previous", old).standing


def test_squashing_a_bad_merge_away_erases_no_finding(checkout):
    old = bad_merge(checkout)
    squash_onto_main(checkout)
    assert Audit(checkout, "--previous", old).standing == [("merge", "dropped")]


def test_taking_a_bad_merge_back_whole_clears_its_finding(checkout):
    old = bad_merge(checkout)
    checkout.git("reset", "-q", "--hard", "HEAD^")
    assert Audit(checkout, "--previous", old).status == 0


def test_a_rebase_whose_old_head_is_gone_is_not_proved(checkout):
    diverge(checkout)
    done = run(checkout, "--previous", "a" * 40)
    assert done.exit_code == 1
    assert done.stdout.startswith("! not proved")
    assert "the rebase was not checked" in done.stdout


def test_a_line_that_review_removed_from_a_squashed_parent_is_not_restored(checkout):
    checkout.commit("Start", {"app.txt": text()})
    checkout.git("switch", "-q", "-c", "parent")
    checkout.commit("Parent", {"app.txt": text(l5="kept", l15="debugging")})
    checkout.git("switch", "-q", "-c", "topic")
    checkout.commit("Child", {"app.txt": text(l5="kept", l15="debugging", l25="feature")})
    on_main(checkout, "Parent, squashed", {"app.txt": text(l5="kept")})
    merge(checkout, {"app.txt": text(l5="kept")})
    assert len(Audit(checkout).findings) == 2
    audit = Audit(checkout, "--landed", "parent")
    assert audit.cleared == ["landed"]
    assert checkout.read(audit.repair, "app.txt") == text(l5="kept", l25="feature")


@pytest.mark.parametrize(("trailer", "status"), [("Accept", "accepted"), ("Settled", "settled")])
def test_a_trailer_clears_a_finding_and_shows_its_reason(checkout, trailer, status):
    contested_merge(checkout)
    key = Audit(checkout).findings[0]["key"]
    checkout.commit(f"Decide\n\nGantry-{trailer}: {key} The rewrite covers it")
    checkout.commit("Add a header", {"app.txt": "header\n" + text(l5="rewritten")})
    audit = Audit(checkout)
    assert (audit.status, audit.cleared) == (0, [status])
    assert "The rewrite covers it" in run(checkout).stdout
    assert Audit(checkout, "--ignore-trailers").status == 1


def test_the_repair_that_a_strict_audit_advises_takes_no_agents_word_either(checkout):
    bad_merge(checkout)
    key = Audit(checkout).findings[0]["key"]
    checkout.commit(f"Decide\n\nGantry-Settled: {key} superseded: Covered.")
    said = follow(checkout, run(checkout, "--fail-on", "contested").stdout, "To put back")
    assert "To take it: git cherry-pick" in said


def test_the_config_comes_from_the_base_and_not_from_the_head(checkout):
    bad_merge(checkout)
    config = {CONFIG: "proof:\n  ignore: [app.txt]\n"}
    checkout.commit("Look away", config)
    assert Audit(checkout).status == 1
    on_main(checkout, "Configure", config)
    assert Audit(checkout).status == 0


def test_a_shallow_clone_without_the_base_is_refused(checkout, tmp_path):
    bad_merge(checkout)
    checkout.commit("Go on")
    shallow = tmp_path / "shallow"
    source = checkout.path.as_uri()
    checkout.git("clone", "-q", "--bare", "--depth=1", "--no-single-branch", source, shallow)
    done = run(checkout, "--repo", str(shallow))
    assert done.exit_code == 2
    assert "--unshallow" in done.stderr
