"""GitHub keeps checks by commit, and anyone can open a second pull request with the same head."""

from tests.guard.histories import bad_merge, diverge, squash_onto_main
from tests.guard.pulls import open_fork, open_pull, push, settled


def test_a_strangers_copy_does_not_clear_what_a_force_push_lost(gantry, repo):
    pull = open_pull(repo, diverge)
    settled(gantry, pull)
    squash_onto_main(repo.work)
    push(repo)
    assert settled(gantry, pull).conclusion == "failure"
    repo.open_pull("topic", by="stranger", fork=repo.fork())
    assert settled(gantry, pull).conclusion == "failure"


def test_a_strangers_copy_does_not_undo_an_acceptance(gantry, repo):
    pull = open_pull(repo, bad_merge)
    settled(gantry, pull).press("accept")
    settled(gantry, pull)
    repo.open_pull("topic", by="stranger", fork=repo.fork())
    assert settled(gantry, pull).conclusion == "success"


def test_the_gravest_verdict_stands_until_its_pull_request_is_closed(gantry, repo):
    fork, pull = open_fork(repo)
    repo.work.git("push", "-q", str(repo.path), "topic:refs/heads/has-it-all")
    twin = repo.open_pull("topic", base="has-it-all", by="stranger", fork=fork)
    assert settled(gantry, twin).conclusion == "failure"
    pull.close(by="stranger")
    assert settled(gantry, twin).conclusion == "success"
