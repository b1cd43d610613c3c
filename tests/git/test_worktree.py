"""A run's worktree: what it refuses to stage, and checkouts that are cut short."""

import os
from pathlib import Path

import pytest

from bot.git import size_limits
from bot.git.commits import GANTRY
from bot.git.diff import diff_trees
from bot.git.repo import GitError, Repo
from bot.git.size_limits import left_out, too_large
from bot.git.worktree import Worktree, remove
from bot.salvage.save import save
from tests.support.repos import Checkout

MIB = 2**20


@pytest.fixture
def worktree(checkout, tmp_path):
    commit = checkout.commit("Start", {"app": "app\n", "data": "data\n", "lib/a": "a\n"})
    worktree = Worktree(tmp_path / "run", checkout.repo, GANTRY)
    worktree.reset(commit)
    return worktree


@pytest.fixture
def low_limits(monkeypatch):
    """100 bytes a file, and 250 in all."""
    monkeypatch.setattr(size_limits, "MAX_NEW_FILE_BYTES", 100)
    monkeypatch.setattr(size_limits.too_large, "__defaults__", (100, 250))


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


def test_large_files_that_the_repository_has_may_be_moved_and_edited(
    worktree, checkout, low_limits, tmp_path
):
    assets = {f'old/"{n}\n': str(n) * 90 for n in range(3)}
    large = {"moved": "m" * 200, "edited": "e" * 200, "grown": "g" * 200}
    worktree.reset(checkout.commit("Large", assets | large))
    (worktree.path / "old").rename(worktree.path / "new")
    (worktree.path / "moved").rename(worktree.path / "there")
    Checkout(worktree.path).write({"edited": "E" * 210, "grown": "g" * 301, "same-size": "s" * 200})

    tree = worktree.stage_all()
    assert left_out(diff_trees(worktree.repo, "HEAD", tree)) == ["grown", "same-size"]
    manifest = save(worktree.repo, checkout.repo, reason="halted", aside=tmp_path / "aside")
    assert [entry.path for entry in manifest.entries if entry.unfit] == ["grown", "same-size"]
    assert checkout.read(manifest.snapshot, "there") == large["moved"]
    assert checkout.read(manifest.snapshot, "edited") == "E" * 210


def merge_after(worktree, checkout, *, ours, theirs):
    checkout.git("switch", "-qc", "ours")
    worktree.reset(checkout.commit("Ours", ours))
    checkout.git("switch", "-q", "main")
    return worktree.merge(checkout.commit("Theirs", theirs))


def test_a_merge_may_bring_any_size_and_conflict_in_a_large_binary(worktree, checkout, low_limits):
    checkout.commit("Large", {"image": b"\0" * 200})
    theirs = {"image": b"\0" * 201, **{f"dump{n}": str(n) * 200 for n in range(3)}}
    assert merge_after(worktree, checkout, ours={"image": b"\0" * 202}, theirs=theirs) == ["image"]
    assert left_out(diff_trees(worktree.repo, "HEAD", worktree.stage_all())) == []


def test_conflicts_that_are_too_large_to_stage_stop_the_merge(worktree, checkout, low_limits):
    with pytest.raises(GitError, match=r"too large.*data"):
        merge_after(worktree, checkout, ours={"data": "o" * 90}, theirs={"data": "t" * 90})


def test_what_a_merge_stops_ignoring_stays_out_of_it(worktree, checkout):
    worktree.reset(checkout.commit("Rules", {".gitignore": "out/\n.env\n"}))
    Checkout(worktree.path).write({"out/built": "by the gate\n", "lib/.env": "by an agent\n"})
    merged = checkout.commit("No rules", {".gitignore": None})
    worktree.merge(merged)
    assert worktree.stage_all() == checkout.id(f"{merged}^{{tree}}")
    assert (worktree.path / "lib/.env").exists()


def cut_short(worktree, operation, *args):
    run = Repo.run

    def killed(repo, verb, *args, **options):
        if verb not in ("read-tree", "checkout-index", "merge"):
            return run(repo, verb, *args, **options)
        Checkout(worktree.path).write({"data": "oth", "new/b": ""})
        (worktree.git_dir / "index.lock").touch()
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Repo, "run", killed)
        getattr(worktree, operation)(*args)


@pytest.mark.parametrize("operation", ["reset", "checkout_tree", "checkout_paths", "merge"])
def test_a_checkout_that_was_cut_short_is_finished_by_the_next_owner(
    worktree, checkout, tmp_path, operation
):
    start = checkout.id("main")
    other = checkout.commit("Other", {"app": None, "data": "other\n", "new/b": "b\n"})
    paths = [["app", "data", "new/b"]] if operation == "checkout_paths" else []
    cut_short(worktree, operation, other, *paths)

    reopened = Worktree(tmp_path / "run", checkout.repo, GANTRY)
    reopened.finish_checkout(start)
    files = Checkout(reopened.path)
    files.git("add", "--all")
    expected = start if operation == "merge" else other
    assert files.git("write-tree") == checkout.id(f"{expected}^{{tree}}")
    assert files.id("HEAD") == (other if operation == "reset" else start)
    assert not reopened.is_half_written


@pytest.mark.parametrize("operation", ["reset", "merge"])
def test_what_a_person_edits_after_a_checkout_was_cut_short_is_saved_alone(
    worktree, checkout, tmp_path, operation
):
    other = checkout.commit("Other", {"app": None, "data": "other\n", "new/b": "b\n"})
    (worktree.path / "discarded").write_text("from before\n")
    cut_short(worktree, operation, other)
    edits = {"lib/a": "edited\n", "notes/new": "new\n"}
    Checkout(worktree.path).write(edits)
    for path in ("data", "new/b", *edits):  # The clock of files may not have ticked yet.
        os.utime(worktree.path / path, (2**31, 2**31))

    reopened = Worktree(tmp_path / "run", checkout.repo, GANTRY)
    reopened.finish_checkout(other)
    manifest = save(reopened.repo, checkout.repo, reason="interrupted")
    assert {path: checkout.read(manifest.snapshot, path) for path in manifest.paths} == edits


@pytest.mark.parametrize(("theirs", "edited"), [("data", "data"), ("lib", "lib/mine")])
def test_a_merge_that_git_refuses_leaves_the_edit_in_its_way(worktree, checkout, theirs, edited):
    remove(checkout.path / "lib")
    other = checkout.commit("Other", {theirs: "other\n"})
    (worktree.path / edited).write_text("someone's edit\n")
    with pytest.raises(GitError, match="would"):
        worktree.merge(other)
    worktree.finish_checkout(other)
    assert (worktree.path / edited).read_text() == "someone's edit\n"


def test_a_worktree_has_its_stores_object_format_and_refs_as_files(tmp_path):
    Checkout(tmp_path).git("init", "-q", "--object-format=sha256", "store")
    store = Checkout(tmp_path / "store")
    commit = store.commit("Start", {"app": "app\n"})
    Worktree(tmp_path / "run", store.repo, GANTRY).reset(commit)
    reopened = Worktree(tmp_path / "run", store.repo, GANTRY)
    assert reopened.head_file().decode().strip() == Checkout(reopened.path).id("HEAD") == commit
