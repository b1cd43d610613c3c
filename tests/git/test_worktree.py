"""A run's worktree: what it refuses to stage, and checkouts that are cut short."""

import os
from pathlib import Path

import pytest

from bot.git.commits import GANTRY
from bot.git.diff import diff_trees
from bot.git.repo import GitError, Repo
from bot.git.size_limits import left_out, too_large
from bot.git.worktree import Worktree
from bot.salvage.save import save
from tests.support.repos import Checkout

MIB = 2**20


@pytest.fixture
def worktree(checkout, tmp_path):
    commit = checkout.commit("Start", {"app": "app\n", "data": "data\n", "lib/a": "a\n"})
    worktree = Worktree(tmp_path / "run", checkout.repo, GANTRY)
    worktree.reset(commit)
    return worktree


def grow(file, size):
    file.touch()
    os.truncate(file, size)


def largest_object(folder):
    listing = ("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
    return max(map(int, Checkout(folder).git(*listing).split()))


@pytest.mark.parametrize(
    ("sizes", "refused"),
    [
        ([100 * MIB, 100 * MIB, 50 * MIB], 0),
        ([100 * MIB + 1, 100 * MIB, 10], 1),
        ([*[50 * MIB] * 30, MIB, 10], 30),
        ([*[MIB // 2] * 600, 10], 600),
    ],
)
def test_only_the_larger_files_of_too_large_a_change_are_left_out(sizes, refused):
    named = {str(number): size for number, size in enumerate(sizes)}
    assert too_large(named) == set(map(str, range(refused)))


def test_what_is_too_large_is_neither_staged_nor_saved_but_moved_aside(
    worktree, checkout, tmp_path
):
    large = {"data": 1100 * MIB, "new.log": 101 * MIB, **{f"dump{n}": 90 * MIB for n in range(3)}}
    for name, size in large.items():
        grow(worktree.path / name, size)
    (worktree.path / "app").write_text("edited\n")

    tree = worktree.stage_all()
    assert set(left_out(diff_trees(worktree.repo, "HEAD", tree))) == large.keys()
    assert worktree.stage_all() == worktree.stage_all(new_files=False) == tree

    saving = {"reason": "halted", "run": "r", "aside": tmp_path / "aside"}
    manifest = save(worktree.repo, checkout.repo, **saving)
    moved = {e.path: Path(e.moved_to).stat().st_size for e in manifest.entries if e.moved_to}
    assert moved == large
    assert checkout.git("diff", "--name-only", "main", manifest.snapshot) == "app"
    assert manifest.staged is None
    assert largest_object(worktree.path) < 1000
    assert save(worktree.repo, checkout.repo, **saving) == manifest, "a move is no deletion"


def test_an_oversized_file_that_an_agent_committed_stays_out_of_the_store(
    worktree, checkout, tmp_path
):
    grow(worktree.path / "dump", 101 * MIB)
    Checkout(worktree.path).commit("Mine", {"app": "edited\n"})
    (worktree.path / "dump").unlink()

    base, aside = checkout.id("main"), tmp_path / "aside"
    manifest = save(worktree.repo, checkout.repo, reason="failed", base=base, aside=aside)
    assert checkout.read(manifest.snapshot, "app") == "edited\n"
    assert (aside / manifest.id / "dump").stat().st_size == 101 * MIB
    assert largest_object(checkout.path) < 1000


@pytest.mark.parametrize("operation", ["reset", "checkout_tree", "checkout_paths", "merge"])
def test_a_checkout_that_was_cut_short_is_finished_by_the_next_owner(
    worktree, checkout, tmp_path, monkeypatch, operation
):
    start = checkout.id("main")
    other = checkout.commit("Other", {"app": None, "data": "other\n", "new/b": "b\n"})
    run = Repo.run

    def killed(repo, verb, *args, **options):
        if verb not in ("read-tree", "checkout-index", "merge"):
            return run(repo, verb, *args, **options)
        Checkout(worktree.path).write({"data": "oth", "new/b": ""})
        (worktree.git_dir / "index.lock").touch()
        raise KeyboardInterrupt

    paths = [["app", "data", "new/b"]] if operation == "checkout_paths" else []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Repo, "run", killed)
        getattr(worktree, operation)(other, *paths)

    reopened = Worktree(tmp_path / "run", checkout.repo, GANTRY)
    reopened.finish_checkout(start)
    files = Checkout(reopened.path)
    files.git("add", "--all")
    expected = start if operation == "merge" else other
    assert files.git("write-tree") == checkout.id(f"{expected}^{{tree}}")
    assert files.id("HEAD") == (other if operation == "reset" else start)
    assert not reopened.is_half_written


def test_a_merge_that_git_refuses_leaves_the_edit_in_its_way(worktree, checkout):
    other = checkout.commit("Other", {"data": "other\n"})
    (worktree.path / "data").write_text("someone's edit\n")
    with pytest.raises(GitError, match="overwritten"):
        worktree.merge(other)
    worktree.finish_checkout(other)
    assert (worktree.path / "data").read_text() == "someone's edit\n"


def test_a_worktree_has_its_stores_object_format_and_refs_as_files(tmp_path):
    Checkout(tmp_path).git("init", "-q", "--object-format=sha256", "store")
    store = Checkout(tmp_path / "store")
    commit = store.commit("Start", {"app": "app\n"})
    Worktree(tmp_path / "run", store.repo, GANTRY).reset(commit)
    reopened = Worktree(tmp_path / "run", store.repo, GANTRY)
    assert reopened.head_file().decode().strip() == Checkout(reopened.path).id("HEAD") == commit
