"""Commits that are no merge: stale copies and cherry-picks. Git makes each right tree."""

import pytest

from bot.proof import Skipped, audit_merges
from tests.guard.histories import text
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow


def audit(checkout, commit="HEAD", **options):
    [answer] = audit_merges(checkout.repo, [commit], ordinary=True, repair=True, **options)
    return answer


def verdicts(checkout, **options):
    return sorted((one.path, one.verdict) for one in audit(checkout, **options).proof.findings)


def tree(checkout, revision):
    return checkout.id(f"{revision}^{{tree}}")


def land_stale_tree(checkout, on_main, own, message="Add the feature"):
    """Squash a branch by hand, with its own tree. Returns the tree that git's merge gives."""
    checkout.git("branch", "topic")
    for number, files in enumerate(on_main):
        checkout.commit(f"Change {number} (#{100 + number})", files)
    checkout.git("switch", "-q", "topic")
    checkout.commit("Work", own)
    right = checkout.git("merge-tree", "--write-tree", "main", "topic", check=False).split()[0]
    checkout.git("reset", "-q", "--soft", "main")
    checkout.commit(message)
    checkout.git("switch", "-q", "-C", "main")
    return right


@pytest.fixture
def started(checkout):
    other = text().replace("line", "other")
    checkout.commit("Start", {"app.txt": text(), "other.txt": other, "old.txt": "some old words\n"})
    return checkout


TWO_FIXES = [{"app.txt": text(l5="five")}, {"app.txt": text(l5="five", l15="fifteen")}]


@pytest.mark.parametrize(
    "on_main",
    [
        TWO_FIXES,
        [{"new.txt": "a new file\n"}, {"old.txt": None}],
        [{"old.txt": None, "renamed.txt": "some old words\n"}, {"logo.png": b"\0\1"}],
        [{"app.txt": text(l5="first try")}, {"app.txt": text(l5="second try")}],
        [{"app.txt": text(l5="five")}, {"new.txt": "a\n"}, {"flag": "on\n"}, {"flag": None}],
        [{"app.txt": text(l2=None, l12="line 12\nline 2")}, {"new.txt": "a new file\n"}],
        [{"old.txt": None, "old.txt/inner": "a folder now\n"}, {"new.txt": "a new file\n"}],
        [{f"notes/{number}": f"note {number}\n"} for number in range(120)],
    ],
    ids=["edits", "files", "rename", "same line", "cancelling", "move", "folder", "far behind"],
)
def test_a_stale_tree_is_repaired_to_what_git_would_have_merged(started, on_main):
    right = land_stale_tree(started, on_main, {"app.txt": text(l25="feature")})
    answer = audit(started)
    assert {finding.verdict for finding in answer.proof.findings} == {"dropped"}
    assert tree(started, answer.repair) == right


def test_each_finding_names_the_commit_that_it_undoes(started):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")})
    answer = audit(started)
    undone = [started.id("HEAD~2"), started.id("HEAD~1")]
    assert [finding.commits for finding in answer.proof.findings] == [(one,) for one in undone]
    assert [one.commit for one in answer.folded] == undone


def test_a_pasted_file_is_repaired_and_the_other_files_are_left(started):
    started.commit("Fix five", {"app.txt": text(l5="five"), "a.txt": "kept\n"})
    started.commit("Something else", {"b.txt": "kept\n"})
    started.commit("Fix fifteen", {"app.txt": text(l5="five", l15="fifteen"), "c.txt": "kept\n"})
    started.commit("Add the feature", {"app.txt": text(l25="feature")})
    repair = audit(started).repair
    assert started.git("diff", "--name-only", "HEAD", repair) == "app.txt"
    assert started.read(repair, "app.txt") == text(l5="five", l15="fifteen", l25="feature")


def test_where_the_copy_has_its_own_version_of_a_place_that_is_contested(started):
    fixes = [{"app.txt": text(l5="five", l10="ten")}, {"new.txt": "a new file\n"}]
    land_stale_tree(started, fixes, {"app.txt": text(l5="mine")})
    assert verdicts(started) == [
        ("app.txt", "contested"),
        ("app.txt", "dropped"),
        ("new.txt", "dropped"),
    ]


def test_one_commit_undone_is_a_question(started):
    land_stale_tree(started, TWO_FIXES[:1], {"app.txt": text(l25="feature")})
    assert verdicts(started) == [("app.txt", "contested")]
    assert audit(started).repair is None


@pytest.mark.parametrize(("year", "verdict"), [(2001, "dropped"), (2099, "contested")])
def test_work_written_before_the_undone_commit_cannot_have_meant_it(started, year, verdict):
    land_stale_tree(started, TWO_FIXES[:1], {"app.txt": text(l25="feature")})
    started.git("commit", "-q", "--amend", "--no-edit", f"--date={year}-01-01T00:00:00Z")
    assert verdicts(started) == [("app.txt", verdict)]


def test_two_commits_that_come_to_one_small_edit_are_a_question(started):
    tries = [{"app.txt": text(l5=f"line 5\nlog({what})")} for what in ("token", "len(token)")]
    land_stale_tree(started, tries, {"app.txt": text(l25="feature")})
    assert verdicts(started) == [("app.txt", "contested")]


def test_a_commit_that_does_nothing_but_undo_is_a_question(started):
    for files in TWO_FIXES:
        started.commit("Fix", files)
    started.commit("Go back to the old way", {"app.txt": text()})
    assert verdicts(started) == [("app.txt", "contested")] * 2


@pytest.mark.parametrize(
    "message",
    [
        "Revert #100 and #101",
        "Hotfix revert #100 and #101",
        "Add the feature\n\nThis reverts the following:\n\n- #100\n- #101",
        "fix(app): back out #100 and #101",
        "Add the feature\n\nThis undoes #100 and #101, which it replaces.",
        'Add the feature\n\nReverts "Change 0" and "Change 1".',
    ],
)
def test_a_commit_that_says_what_it_reverts_is_no_finding(started, message):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")}, message)
    assert verdicts(started) == []


@pytest.mark.parametrize(
    "message",
    [
        "PROJ-1 Revert the fixes",
        "db: rollback the transaction on error",
        "Add a revert button",
        "Add the feature\n\nAdds redo and undo support on top of #100 and #101.",
        "Add the feature\n\nDone without reverting #100 or #101.",
        "Add the feature\n\n#100 and #101 are reverted.",
    ],
)
def test_a_revert_that_names_nothing_is_a_question_only_if_it_does_more(started, message):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")}, message)
    assert verdicts(started) == [("app.txt", "contested")] * 2
    started.write({"app.txt": text()})
    started.git("commit", "-qa", "--amend", "--no-edit")
    assert verdicts(started) == []


@pytest.mark.parametrize(
    "message",
    ["Add the feature\n\nFollows #100 and #101.", ":".join(["ab"] * 200) + " is the fingerprint"],
    ids=["reference", "colons"],
)
def test_other_mentions_excuse_nothing(started, message):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")}, message)
    assert verdicts(started) == [("app.txt", "dropped")] * 2


def test_a_revert_from_a_stale_copy_answers_for_what_it_does_not_name(started):
    wrong = started.commit("Fix five", TWO_FIXES[0])
    right = started.commit("Fix fifteen", TWO_FIXES[1])
    started.commit(f'Revert "Fix five"\n\nThis reverts commit {wrong}.', {"app.txt": text()})
    assert [finding.commits for finding in audit(started).proof.findings] == [(right,)]


def test_a_revert_among_similar_lines_undoes_no_more_than_it_names(checkout):
    def section(version, *lines):
        return f"Version {version}\n-------\n\n" + "".join(f"{line}\n\n" for line in lines) + "\n"

    old = section(0, "Released", "- First")
    checkout.commit("Start", {"CHANGES": section(1, "Unreleased") + old})
    released = section(1, "Released today", "- A fix") + old
    checkout.commit("Release", {"CHANGES": released})
    started = checkout.commit("Start 2", {"CHANGES": section(2, "Unreleased") + released})
    checkout.git("revert", "--no-edit", started)
    assert verdicts(checkout) == []


ADDED = "def total(order):\n    return sum(order)\n"


@pytest.mark.parametrize(
    "files",
    [
        {"app.txt": text(l5="def total(cart):\n    return fsum(cart)\nline 5")},
        {"app.txt": text(), "moved.txt": ADDED},
        {"app.txt": text(l25=f"{ADDED}line 25")},
        {"app.txt": text(l5=f"{ADDED}line 5", l25="feature")},
        {"app.txt": None, "renamed.txt": text(l5=f"{ADDED}line 5")},
    ],
    ids=["reworked", "moved to a file", "moved down", "kept", "renamed"],
)
def test_ordinary_work_on_the_newest_change_is_no_finding(started, files):
    started.commit("Add totals", {"app.txt": text(l5=f"{ADDED}line 5")})
    started.commit("Go on", files)
    assert verdicts(started) == []


def test_undoing_a_change_behind_one_that_is_kept_is_no_finding(started):
    for files in TWO_FIXES:
        started.commit("Fix", files)
    started.commit("Five was right", {"app.txt": text(l15="fifteen", l25="feature")})
    assert verdicts(started) == []


def test_a_release_may_consume_changelog_fragments(started):
    started.commit("Fix five", {**TWO_FIXES[0], "changes/1": "Five is fixed\n"})
    started.commit("Fix fifteen", {**TWO_FIXES[1], "changes/2": "Fifteen is fixed\n"})
    started.commit("Release", {"changes/1": None, "changes/2": None, "NEWS": "- Two fixes\n"})
    assert verdicts(started) == []


def test_an_author_may_take_back_their_own_unmerged_commits_but_not_a_colleagues(started):
    started.git("switch", "-q", "-c", "topic")
    for files in TWO_FIXES:
        started.commit("Try", files)
    started.commit("Add the feature", {"app.txt": text(l25="feature")})
    assert verdicts(started, main="main") == []
    started.git("commit", "-q", "--amend", "--no-edit", "--author=Other <other@example.com>")
    assert verdicts(started, main="main") == [("app.txt", "dropped")] * 2


def test_a_stale_copy_is_seen_behind_the_authors_own_commits(started):
    for files in TWO_FIXES:
        started.commit("Fix", files)
    started.git("switch", "-q", "-c", "topic")
    started.commit("Begin", {"app.txt": text(l5="five", l15="fifteen", l25="feature")})
    started.commit("Go on", {"app.txt": text(l25="feature", l29="more")})
    repair = audit(started, main="main").repair
    right = text(l5="five", l15="fifteen", l25="feature", l29="more")
    assert started.read(repair, "app.txt") == right


def test_the_verdict_does_not_depend_on_what_is_checked_out(started):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")})
    started.git("switch", "-q", "-c", "older", "main~3")
    assert len(audit(started, "main").proof.findings) == 2


RENAMED = {"app.txt": None, "renamed.txt": text(l5="five")}


@pytest.mark.parametrize(
    ("on_main", "own"),
    [
        (TWO_FIXES, {"app.txt": None, "renamed.txt": text()}),
        ([TWO_FIXES[0], RENAMED], {"app.txt": text(l25="feature")}),
    ],
    ids=["by the commit", "by main"],
)
def test_a_stale_file_is_followed_through_a_rename(started, on_main, own):
    right = land_stale_tree(started, on_main, own)
    assert tree(started, audit(started).repair) == right


def test_moving_new_files_that_have_no_lines_is_no_finding(started):
    started.commit("Add a logo", {"logo.png": b"\0logo"})
    started.commit("Add an icon", {"icon.png": b"\0icon"})
    moved = {"assets/logo.png": b"\0logo", "assets/icon.png": b"\0icon"}
    started.commit("Tidy", {"logo.png": None, "icon.png": None, **moved})
    assert verdicts(started) == []


def test_a_release_may_consume_fragments_that_came_alone(started):
    started.commit("One", {"changes/1": "---\napp: patch\n---\nFive is fixed\n"})
    started.commit("Two", {"changes/2": "Fifteen is fixed\n"})
    news = "- Five is fixed (#1)\n- Fifteen is\n  fixed (#2)\n"
    started.commit("Release", {"changes/1": None, "changes/2": None, "NEWS": news})
    assert verdicts(started) == []


def test_a_stale_copy_is_seen_after_a_rebase_onto_later_work(started):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")})
    started.git("switch", "-q", "-c", "later", "HEAD^")
    started.commit("Later", {"app.txt": text(l5="five", l15="fifteen", l29="later")})
    started.git("commit", "-q", "--amend", "--no-edit", "--date=2099-01-01T00:00:00Z")
    started.git("rebase", "later", "main")
    right = text(l5="five", l15="fifteen", l25="feature", l29="later")
    assert started.read(audit(started).repair, "app.txt") == right


def test_a_pick_within_a_squash_hides_no_stale_copy(started):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature"), "picked": "picked\n"})
    started.git("switch", "-q", "-c", "source", "HEAD^")
    source = started.commit("Picked", {"picked": "picked\n"})
    started.git("switch", "-q", "main")
    started.git("commit", "--amend", "-m", f"Squash\n\n(cherry picked from commit {source})")
    assert verdicts(started) == [("app.txt", "dropped")] * 2


def test_a_clone_without_the_older_files_is_not_proved(started, tmp_path):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")})
    started.git("config", "uploadpack.allowFilter", "true")
    partial = tmp_path / "partial"
    started.git("clone", "-q", "--bare", "--filter=blob:none", started.path.as_uri(), str(partial))
    assert "partial clone" in audit(Checkout(partial)).reason


def test_a_root_commit_has_nothing_to_undo(started):
    assert verdicts(started) == []


def test_a_shallow_clone_is_not_proved(started, tmp_path):
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")})
    started.git("clone", "-q", "--depth=2", started.path.as_uri(), str(tmp_path / "shallow"))
    answer = audit(Checkout(tmp_path / "shallow"))
    assert isinstance(answer, Skipped)
    assert "--unshallow" in answer.reason


@pytest.fixture
def picking(started):
    """A fix of main conflicts on `stable`, which has its own fix and lacks main's feature."""
    started.git("branch", "stable")
    started.commit("Add a feature", {"app.txt": text(l20="feature")})
    started.commit("Fix", {"app.txt": text(l5="fixed", l10="also fixed", l20="feature")})
    started.git("switch", "-q", "stable")
    started.commit("Fix stable", {"app.txt": text(l5="stable", l28="stable fix")})
    started.git("cherry-pick", "-x", "main", check=False)
    return started


def resolve_pick(checkout, content):
    checkout.write({"app.txt": content})
    checkout.git("commit", "-qa", "--no-edit", "--allow-empty")
    findings = audit(checkout).proof.findings
    return {(one.side, one.verdict, one.patch.split("\n+")[1].split("\n")[0]) for one in findings}


def test_a_pick_that_takes_the_sources_file_drops_the_targets_work(picking):
    assert resolve_pick(picking, picking.read("main", "app.txt")) == {
        ("main", "contested", "stable"),
        ("main", "dropped", "stable fix"),
    }
    assert "stable fix" in picking.read(audit(picking).repair, "app.txt")


def test_what_a_pick_leaves_out_is_a_question(picking):
    assert resolve_pick(picking, picking.read("stable", "app.txt")) == {
        ("branch", "contested", "fixed"),
        ("branch", "contested", "also fixed"),
    }


def test_a_pick_may_adapt_its_source(picking):
    adapted = text(l5="mended another way", l10="also fixed", l28="stable fix")
    assert resolve_pick(picking, adapted) == set()


@pytest.mark.parametrize(
    "line", ["commit {} upstream.", "[ Upstream commit {} ]", "Backport of {}"]
)
def test_a_backport_may_name_its_source_in_other_ways(picking, line):
    picking.git("cherry-pick", "--abort")
    message = f"Fix\n\n{line.format(picking.id('main')[:12])}"
    picking.commit(message, {"app.txt": text(l5="fixed", l28="stable fix")})
    assert audit(picking).branch == picking.id("main")
    assert any("also fixed" in one.patch for one in audit(picking).proof.findings)


def test_a_pick_whose_source_is_gone_is_judged_as_any_commit(started):
    message = f"Add the feature\n\n(cherry picked from commit {'a' * 40})"
    land_stale_tree(started, TWO_FIXES, {"app.txt": text(l25="feature")}, message)
    assert verdicts(started) == [("app.txt", "dropped")] * 2
