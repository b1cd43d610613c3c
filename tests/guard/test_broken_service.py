"""The guard on broken merges: made, upcoming, queued and landed."""

import pytest

from tests.guard.histories import (
    MENDED,
    RENAMED,
    STORE,
    SUMMARY,
    broken_merge,
    drop_that_hides_a_break,
    renamed_on_main,
)
from tests.guard.pulls import NAME, open_pull, settled


def two_that_clash(repo):
    repo.commit("main", "Start", {"store.py": STORE})
    repo.commit("rename", "Rename the loader", RENAMED)
    repo.commit("topic", "Print a summary", {"summary.py": SUMMARY})
    return repo.open_pull("rename"), repo.open_pull("topic")


def calls_during(gantry, pull, action):
    settled(gantry, pull)
    before = len(gantry.github.requests)
    action()
    settled(gantry, pull)
    return [call for call in gantry.github.requests[before:] if call.path.startswith("/repo")]


def test_a_broken_merge_fails_on_its_line_until_it_is_mended(gantry, repo):
    pull = open_pull(repo, broken_merge)
    check = settled(gantry, pull)
    assert (check.conclusion, check.title) == ("failure", "1 place broken")
    [note] = check.annotations
    assert (note["path"], note["start_line"]) == ("summary.py", 3)
    assert "<br>`fetch_totals` " in pull.bot_comments[0].body
    repo.commit("topic", "Use the new name", MENDED)
    assert settled(gantry, pull).conclusion == "success"


@pytest.mark.parametrize("by_button", [False, True])
def test_an_accepted_upcoming_merge_lands_quietly(gantry, repo, by_button):
    pull = open_pull(repo, renamed_on_main)
    check = settled(gantry, pull)
    assert (check.conclusion, "the upcoming merge" in check.summary) == ("failure", True)
    check.press("accept") if by_button else pull.comment("/gantry accept It is dead code")
    assert settled(gantry, pull).conclusion == "success"
    landed = pull.merge(squash=True)
    settled(gantry, pull)
    assert repo.checks(landed) == []


def test_an_annotation_is_on_the_heads_line_and_not_the_merged_files(gantry, repo):
    options = "OPTIONS = {\n%s    'a': 1,\n    'b': 2,\n    'c': 3,\n%s}\n"
    repo.commit("main", "Start", {"options.py": options % ("", "")})
    repo.commit("topic", "Short", {"options.py": options % ("", "    'timeout': 5,\n")})
    repo.commit("main", "Long", {"options.py": options % ("    'timeout': 60,\n", "")})
    [note] = settled(gantry, repo.open_pull("topic")).annotations
    assert note["start_line"] == 5


def test_a_merged_pull_request_fails_the_one_that_it_breaks_and_so_does_its_landing(gantry, repo):
    rename, topic = two_that_clash(repo)
    assert settled(gantry, topic).conclusion == "success"
    rename.merge()
    assert settled(gantry, topic).conclusion == "failure"
    landed = topic.merge(squash=True)
    settled(gantry, topic)
    assert repo.checks(landed, NAME)[-1].title == "1 place broken"
    repo.commit("main", "Use the new name", MENDED)
    topic.comment("/gantry audit")
    settled(gantry, topic)
    assert repo.checks(landed, NAME)[-1].conclusion == "success"


def test_a_queued_commit_fails_where_it_clashes_with_one_ahead(gantry, repo):
    rename, topic = two_that_clash(repo)
    queued = topic.enqueue(behind=rename.enqueue(), method="squash")
    assert settled(gantry, topic).conclusion == "success"
    repo.checks(queued, NAME)[-1].press("rerun")
    settled(gantry, topic)
    check = repo.checks(queued, NAME)[-1]
    assert (check.conclusion, "summary.py" in check.summary) == ("failure", True)


def test_a_push_to_the_base_writes_only_where_a_verdict_changes(gantry, repo):
    repo.announces_pushes = True
    _, topic = two_that_clash(repo)
    repo.commit("other", "Add notes", {"notes.txt": "text\n"})
    other = repo.open_pull("other")

    def push(files):
        return calls_during(gantry, topic, lambda: repo.commit("main", "Move on", files))

    assert [call.method for call in push({"a.txt": "a\n"})] == ["GET"]
    assert not [call for call in push(RENAMED) if other.head in call.path]
    assert topic.check(NAME).conclusion == "failure"
    assert [call.method for call in push({"b.txt": "b\n"})] == ["GET"]
    push({"store.py": STORE})
    assert topic.check(NAME).conclusion == "success"
    assert calls_during(gantry, topic, lambda: repo.commit("aside", "No base")) == []


def test_a_burst_of_pushes_is_looked_at_together(serve, repo):
    gantry = serve(GANTRY_BASE_DELAY_SECONDS=8)
    _, topic = two_that_clash(repo)
    repo.announces_pushes = True

    def burst():
        with gantry.github.courier.scrambled(1):
            for number in range(6):
                repo.commit("main", "Move on", {f"{number}.txt": "text\n"})

    assert 1 <= len(calls_during(gantry, topic, burst)) <= 2  # It may straddle two periods.


def test_a_repair_says_what_it_leaves_broken_and_the_check_stays_red(gantry, repo):
    pull = open_pull(repo, drop_that_hides_a_break)
    assert settled(gantry, pull).title == "1 change dropped"
    pull.comment("/gantry repair")
    assert settled(gantry, pull).title == "1 place broken"
    assert any("The repair leaves code broken" in each.body for each in pull.bot_comments)
