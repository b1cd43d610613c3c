"""A lane looks only where the kernel saw a write, and must find what git finds everywhere."""

import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bot.git import inotify
from bot.git.commits import GANTRY
from bot.git.lane import Lane
from bot.git.repo import Repo
from tests.support.repos import Checkout

FILES = {name: f"{name}\n" for name in ("top", "src/a", "src/b", "src/deep/c", "far/d", "x.log")}
SMALL_JOBS = [
    "echo more >> src/a",
    "echo more >> far/d; rm top; chmod +x src/b",
    "mv src/a far/a; ln -s ../top src/link",
    "mkdir -p new/folder; echo n > 'new/folder/a *'; echo n > \"$(printf 'src/caf\\351\\nx')\"",
    "echo litter > src/junk.log; mkdir src/cache; echo x > src/cache/y.log; echo more >> x.log",
    "rm src/b; mkdir src/b; echo inner > src/b/inner",
    "touch -r src/a stamp; printf SRC | dd of=src/a conv=notrunc; touch -r stamp src/a; rm stamp",
    "printf 'one\\r\\n' > src/new.txt",
    "true",
]
WIDE_JOBS = [
    "mv src/deep far/deep; echo more >> far/deep/c",
    "rm -r far; ln -s src far",
    "echo more >> src/deep/c; echo new > src/.gitignore; echo hidden > src/new",
    "for n in $(seq 500); do echo > far/$n; done",
]


@pytest.fixture
def lane(checkout, tmp_path):
    checkout.commit("Start", FILES)
    commit = checkout.commit("Rules", {".gitignore": "*.log\n", ".gitattributes": "*.txt text\n"})
    with closing(Lane(tmp_path / "lane", checkout.repo, GANTRY, commit)) as lane:
        lane.clear()
        yield lane


def tree_by_git(lane):
    script = "git read-tree HEAD && git add --all && git write-tree && rm $GIT_INDEX_FILE"
    environment = {**os.environ, "GIT_INDEX_FILE": str(lane.git_dir / "oracle")}
    return subprocess.check_output(script, shell=True, cwd=lane.path, env=environment, text=True)


def do(lane, job):
    subprocess.run(job, shell=True, cwd=lane.path, check=True, capture_output=True)
    assert lane.stage_all() == tree_by_git(lane).strip(), job
    lane.clear()
    left = Checkout(lane.path).git("--no-optional-locks", "status", "--porcelain", "--ignored")
    assert left == "", job


def test_each_job_gives_the_tree_that_git_would_and_leaves_nothing_for_the_next(lane):
    for job in (*WIDE_JOBS, SMALL_JOBS[1]):
        do(lane, job)


def test_a_small_job_never_uses_the_index_of_the_whole_tree(lane, monkeypatch):
    run, on_whole_index = Repo.run, set()

    def spy(repo, verb, *args, **options):
        if "GIT_INDEX_FILE" not in repo.env:
            on_whole_index.add(verb)
        return run(repo, verb, *args, **options)

    monkeypatch.setattr(Repo, "run", spy)
    for job in SMALL_JOBS:
        do(lane, job)
    assert on_whole_index == {"rev-parse", "update-ref"}


def test_a_job_can_start_from_a_tree_that_another_repository_holds(lane, checkout, tmp_path):
    checkout.git("clone", "-q", ".", tmp_path / "other")
    other = Checkout(tmp_path / "other")
    other.commit("More", {"top": None, "top/inner": "inner\n", "far/d": None, "src/a": "theirs\n"})
    lane.start_from(other.id("HEAD^{tree}"), other.repo)
    assert lane.stage_all() == other.id("HEAD^{tree}")
    do(lane, "echo mine >> top/inner")
    do(lane, "echo mine >> far/d")


def test_a_write_that_no_watcher_sees_is_found_in_the_end(lane, tmp_path):
    assert not lane.has_unseen_changes()
    (tmp_path / "outside").hardlink_to(lane.path / "far/d")
    (tmp_path / "outside").write_text("through a link\n")
    lane.clear()
    assert lane.has_unseen_changes()


def test_at_the_limit_of_watches_a_lane_holds_none_and_looks_everywhere(lane, monkeypatch):
    add_watch, queues = inotify.add_watch, []

    def limited(queue, folder, mask):
        queues.append(queue)
        return -1 if folder.name == "deep" else add_watch(queue, folder, mask)

    monkeypatch.setattr(inotify, "add_watch", limited)
    lane.close()
    lane.clear()
    assert Path(f"/proc/self/fd/{queues[0]}").resolve().name != "anon_inode:inotify"
    do(lane, "echo more >> src/deep/c")


def test_writes_past_the_end_of_the_kernels_queue_are_found(lane):
    events = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(events + 1):  # In turns, since the kernel joins equal events.
        os.utime(lane.path / ("top", "src/a")[number % 2])
    do(lane, "echo more >> far/d")
