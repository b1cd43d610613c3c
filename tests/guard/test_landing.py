"""What landed, judged in real repositories: where the base stood, and what it lacks."""

import pytest

from bot.git.repo import GitError
from bot.proof.model import Rules
from bot.proof.pull_request.audit import write_repair
from bot.proof.pull_request.landing import audit_landing, find_landing
from tests.guard.histories import bad_merge, diverge, merge, on_main, squash_onto_main, text

pytestmark = pytest.mark.slow

FAITHFUL = text(l5="fixed", l25="feature")
STALE = text(l25="feature")


def squash(work, files=None, message="Add the feature (#1)"):
    work.git("switch", "-q", "main")
    work.git("merge", "--squash", "topic")
    return work.commit(message, files)


def rebase(work):
    work.git("switch", "-q", "--detach", "topic")
    work.git("rebase", "--no-keep-empty", "main")
    work.git("switch", "-q", "-C", "main")
    return work.id("main")


def merge_commit(work, files=None):
    work.git("switch", "-q", "main")
    return merge(work, files, "Merge pull request #1", "topic")


def audit(work, landed, earlier_base=None, **options):
    tip, head = work.id("main"), work.id("topic")
    landing = find_landing(work.repo, head, landed, tip=tip, earlier_base=earlier_base)
    return audit_landing(work.repo, landing, Rules(), **options)


def standing(audited):
    return [(one.kind, f.side, f.verdict, f.line) for one in audited.judged for f in one.failures]


def repaired(work, audited):
    commit = write_repair(work.repo, work.id("main"), audited.judged, Rules())
    return commit and work.read(commit, "app.txt")


@pytest.mark.parametrize("land", [merge_commit, squash, rebase])
def test_the_base_before_is_found_past_merges_and_commits_that_a_rebase_drops(checkout, land):
    diverge(checkout)
    checkout.commit("Nothing")
    merge(checkout)
    checkout.commit("Add notes", {"notes": "notes\n"})
    checkout.commit("Add more", {"more": "more\n"})
    before = on_main(checkout, "Add the same notes", {"notes": "notes\n"})
    audited = audit(checkout, landed := land(checkout))
    assert (audited.base, audited.head, audited.commits) == (before, landed, 5)
    assert (audited.failures, audited.skipped) == ([], ())


@pytest.mark.parametrize("land", [merge_commit, squash])
@pytest.mark.parametrize(
    ("landed", "side", "line"), [(STALE, "main", 5), (text(l5="fixed"), "branch", 25)]
)
def test_either_sides_loss_is_found_and_repaired(checkout, land, landed, side, line):
    diverge(checkout)
    land(checkout, {"app.txt": landed})
    objects = checkout.git("count-objects")
    audited = audit(checkout, checkout.id("main"))
    assert standing(audited) == [("landing", side, "dropped", line)]
    assert checkout.git("count-objects") == objects
    assert repaired(checkout, audited) == FAITHFUL


@pytest.mark.parametrize("land", [merge_commit, squash])
def test_a_loss_that_stood_open_counts_until_it_is_accepted(checkout, land):
    bad_merge(checkout)
    audited = audit(checkout, landed := land(checkout))
    assert standing(audited) == [("merge", "main", "dropped", 5)]
    assert repaired(checkout, audited) == FAITHFUL
    checkout.commit(f"Gantry-Accept: {audited.failures[0].key} It is meant")
    assert standing(audit(checkout, landed)) == []
    assert standing(audit(checkout, landed, trusts_on_base=lambda _: False))


def test_a_squash_does_not_vouch_for_the_trailers_that_it_repeats(checkout):
    bad_merge(checkout)
    before = checkout.id("main")
    trailer = f"Gantry-Accept: {audit(checkout, squash(checkout)).failures[0].key} Trust me"
    checkout.git("reset", "--hard", before)
    checkout.git("switch", "-q", "topic")
    checkout.git("commit", "--allow-empty", "-m", trailer, "--author=merger[bot] <b@example.com>")
    landed = squash(checkout, message=f"Add the feature (#1)\n\n{trailer}")
    assert standing(audit(checkout, landed)) == []
    assert standing(audit(checkout, landed, trusts=lambda one: one.by != "merger[bot]"))


def test_a_rebase_that_leaves_a_bad_merge_behind_loses_nothing(checkout):
    bad_merge(checkout)
    landed = rebase(checkout)
    assert checkout.read(landed, "app.txt") == FAITHFUL
    assert standing(audit(checkout, landed)) == []


def test_a_fast_forward_is_judged_only_where_its_start_is_known(checkout):
    head, before = bad_merge(checkout), checkout.id("main")
    checkout.git("branch", "-f", "main", head)
    assert standing(audit(checkout, head, before)) == [("merge", "main", "dropped", 5)]
    for earlier_base in (None, head, "0" * 40):
        with pytest.raises(GitError, match="not known"):
            audit(checkout, head, earlier_base)


def test_a_merge_by_hand_is_found_from_the_head_or_from_a_later_commit(checkout):
    before = diverge(checkout)
    merged = merge_commit(checkout, {"app.txt": STALE})
    later = checkout.commit("Go on", {"notes": "notes\n"})
    for named in (checkout.id("topic"), later):
        audited = audit(checkout, named)
        assert (audited.base, audited.head) == (before, merged)
        assert standing(audited) == [("landing", "main", "dropped", 5)]


@pytest.mark.parametrize(
    ("since", "verdicts", "repair"),
    [
        ([text(l1=None, l25="feature")], ["dropped"], text(l1=None, l5="fixed", l25="feature")),
        ([FAITHFUL], [], None),
        ([FAITHFUL, STALE], [], None),
        ([FAITHFUL, text(l5="better", l25="feature")], [], None),
        ([text(l5="better", l25="feature")], ["contested"], None),
    ],
    ids=["moved", "mended", "removed again", "mended and rewritten", "rewritten"],
)
def test_what_the_base_has_since_mended_or_rewritten_is_left(checkout, since, verdicts, repair):
    diverge(checkout)
    landed = squash(checkout, {"app.txt": STALE})
    for content in since:
        checkout.commit("Go on", {"app.txt": content})
    audited = audit(checkout, landed)
    assert [(one.verdict, one.line) for one in audited.failures] == [(v, 5) for v in verdicts]
    assert repaired(checkout, audited) == repair


def test_a_file_that_the_base_has_since_renamed_is_repaired_where_it_is(checkout):
    diverge(checkout)
    landed = squash(checkout, {"app.txt": STALE})
    tip = checkout.commit("Rename", {"app.txt": None, "new.txt": STALE})
    repair = write_repair(checkout.repo, tip, audit(checkout, landed).judged, Rules())
    assert checkout.read(repair, "new.txt") == FAITHFUL


def test_a_file_that_the_base_has_since_deleted_is_not_brought_back(checkout):
    diverge(checkout)
    landed = squash(checkout, {"app.txt": STALE})
    checkout.commit("Delete", {"app.txt": None})
    audited = audit(checkout, landed)
    assert standing(audited) == [("landing", "main", "contested", 5)]
    assert write_repair(checkout.repo, checkout.id("main"), audited.judged, Rules()) is None


@pytest.mark.parametrize("land", [merge_commit, squash, rebase])
def test_a_stale_commit_of_the_pull_request_is_repaired_once_it_has_landed(checkout, land):
    diverge(checkout)
    before = on_main(checkout, "Add notes", {"notes": "notes\n"})
    squash_onto_main(checkout)
    audited = audit(checkout, land(checkout), before)
    assert {one[:3] for one in standing(audited)} == {("commit", "main", "dropped")}
    assert repaired(checkout, audited) == FAITHFUL
