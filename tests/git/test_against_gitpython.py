"""Gantry's own reading and writing of git, held against a reader that shares none of its code."""

import os

import git
import pytest

from bot.git.branches import current_branch
from bot.git.commits import Identity, read_commit, write_commit
from bot.git.diff import changed_entries, diff_trees, paths_touched, renames_between
from bot.git.objects import ObjectReader, TreeEntry, list_files, write_blobs, write_tree
from bot.git.user import user_identity, with_user_settings
from tests.guard.histories import text


@pytest.fixture
def history(checkout):
    """Two commits that differ in every way that a file can."""
    files = {"edited": "1", "gone": "2", "mode": "3", "link": "4", "old name": text(), "same": "5"}
    old = checkout.commit("Old", files)
    checkout.write({"link": None, "old name": None, "gone": None})
    (checkout.path / "link").symlink_to("same")
    (checkout.path / "mode").chmod(0o755)
    new = checkout.commit("New", {"edited": "6", "a/b/néw :1 2": "7", "a/new name": text()})
    with git.Repo(checkout.path) as reader:
        yield checkout.repo, reader, old, new


def files_in(tree):
    blobs = (item for item in tree.traverse() if item.type == "blob")
    return {blob.path: TreeEntry(f"{blob.mode:o}", blob.hexsha) for blob in blobs}


def test_a_diff_of_trees(history):
    repo, reader, old, new = history
    before, after = (files_in(reader.tree(commit)) for commit in (old, new))
    expected = {
        path: after.get(path) for path in before | after if before.get(path) != after.get(path)
    }
    assert list_files(repo, new) == after
    assert changed_entries(repo, old, new) == expected
    assert paths_touched(repo, {new: old, old: old}) == {new: set(expected), old: set()}

    theirs = reader.commit(old).diff(new, no_renames=True)
    statuses = {change.path: change.status for change in diff_trees(repo, old, new)}
    assert statuses == {change.a_path: change.change_type for change in theirs}
    assert set(statuses.values()) == set("ADMT")
    renamed = {
        one.rename_from: one.rename_to for one in reader.commit(old).diff(new) if one.renamed_file
    }
    assert renames_between(repo, old, new) == renamed == {"old name": "a/new name"}


def test_a_written_tree_and_commit(history):
    repo, reader, old, new = history
    [blob] = write_blobs(repo, [b"written"])
    changes = {"a/b/c/d": TreeEntry("100755", blob), "a/new name": None}
    with ObjectReader(repo) as objects:
        tree = write_tree(repo, objects, read_commit(objects, new).tree, changes)
    commit = reader.commit(
        write_commit(repo, tree, [new, old], "Sübject\n", Identity("A", "a@b.c"))
    )

    expected = {
        path: entry for path, entry in (files_in(reader.tree(new)) | changes).items() if entry
    }
    assert files_in(commit.tree) == expected
    assert (commit.tree / "a/b/c/d").data_stream.read() == b"written"
    assert [parent.hexsha for parent in commit.parents] == [new, old]
    assert (commit.summary, commit.author.name, commit.committer.email) == ("Sübject", "A", "a@b.c")


def test_the_users_identity_and_settings_are_those_that_their_git_uses(
    checkout, tmp_path, monkeypatch
):
    for name in ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"):
        monkeypatch.delenv(name)
    assert user_identity(checkout.repo) is None
    (tmp_path / "work").write_text('[user]\nname = "Zoë \\"Z\\" Test" # At work.\n')
    (tmp_path / "global").write_text(
        "[user]\nname = Elsewhere\nemail = zoe@example.com\n[core]\nautocrlf = input\n"
        f'[includeIf "gitdir:{checkout.path}/"]\npath = work\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.fspath(tmp_path / "global"))

    assert user_identity(checkout.repo) == Identity('Zoë "Z" Test', "zoe@example.com")
    assert with_user_settings(checkout.repo).text("config", "core.autocrlf") == "input"


@pytest.mark.parametrize("name", ["main", "a/b", os.fsdecode(b"caf\xe9")])
def test_the_current_branch_keeps_its_bytes(checkout, name):
    checkout.commit("Start")
    checkout.git("switch", "-qC", name)
    assert os.fsencode(current_branch(checkout.repo)) == os.fsencode(name)
    checkout.git("switch", "-q", "--detach")
    assert current_branch(checkout.repo) is None
