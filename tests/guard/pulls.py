"""Put a history before the stand-in as a pull request, and wait for its check."""

from tests.guard.histories import bad_merge

NAME = "Gantry merge proof"


def push(repo):
    repo.push("main")
    repo.push("topic", force=True)


def open_pull(repo, history):
    history(repo.work)
    push(repo)
    return repo.open_pull("topic")


def open_fork(repo):
    """A stranger's pull request with a bad merge."""
    bad_merge(repo.work)
    repo.push("main")
    fork = repo.fork()
    repo.work.git("push", "-q", str(fork.path), "topic")
    return fork, repo.open_pull("topic", by="stranger", fork=fork)


def settled(gantry, pull):
    gantry.github.flush()
    gantry.settle()
    return pull.check(NAME)
