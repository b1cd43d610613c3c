"""The commit that a checkout is about to make: its operation, its parents and its tree.

Nothing here changes the index, a ref or a file, and no filter or hook runs.
"""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bot.git.commits import StoredCommit, resolve_all
from bot.git.history import log_entries
from bot.git.objects import SUBMODULE
from bot.git.repo import Repo, nul_fields, nul_joined
from bot.git.temp_repo import temp_checkout_repo
from bot.git.user import with_user_settings

OperationName = Literal["merge", "squash", "rebase", "cherry-pick", "revert"]

_ID = "(?:[0-9a-f]{40}|[0-9a-f]{64})"
_SQUASHED = re.compile(rf"^commit ({_ID})\b", re.MULTILINE)
_MERGED = re.compile(rf"GITHEAD_({_ID})")
_FIXUP = re.compile(r"(?:fixup|f|squash|s) ")


@dataclass(frozen=True)
class Operation:
    """Something that git has begun, and that the next commit ends."""

    name: OperationName
    sources: tuple[str, ...]  # What it brings in. Several make an octopus.
    message_file: str = "MERGE_MSG"  # In the git directory; git takes the message from it.


@dataclass(frozen=True)
class Staged:
    tree: str
    unmerged: tuple[str, ...]  # The tree has these as the working tree does.
    is_temporary: bool  # The index is one that git made for a hook.


def pending_operation(repo: Repo, environment: Mapping[str, str]) -> Operation | None:
    """`environment` is this process's, which tells more when git runs it as a hook."""
    if repo.work_tree is None:
        return None
    names = ["REVERT_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "HEAD"]
    reverted, picked, replayed, head = resolve_all(repo, names)
    if reverted:
        return Operation("revert", (reverted,))
    rebase_message = _stopped_rebase(repo, head) if replayed else None
    if merged := git_file(repo, "MERGE_HEAD").split() or _merged_for_hook(repo, environment):
        return Operation("merge", tuple(merged), rebase_message or "MERGE_MSG")
    if picked and not (rebase_message and picked == replayed):
        return Operation("cherry-pick", (picked,))
    # `git commit PATH` takes only a part of a squash, and gives its hooks such an index.
    is_partial = _index_file(repo, environment).name.startswith("next-index")
    if not is_partial and (squashed := _squashed_tips(repo)):
        return Operation("squash", squashed, "SQUASH_MSG")
    if replayed and rebase_message:
        return Operation("rebase", (replayed,), rebase_message)
    return None


def is_unfinished(repo: Repo) -> bool:
    """Whether there are signs of a conflict, such as `cherry-pick -n` and `stash pop` leave."""
    if repo.work_tree is None:
        return False
    return bool(git_file(repo, "MERGE_MSG") or nul_fields(repo, "ls-files", "--unmerged"))


def is_amending(head: StoredCommit, environment: Mapping[str, str]) -> bool:
    """Git tells a hook nothing of `--amend`, but it hands on the old commit's author and date."""
    date = environment.get("GIT_AUTHOR_DATE", "").partition(" ")[0]
    return (date, environment.get("GIT_AUTHOR_EMAIL")) == (f"@{head.authored}", head.author)


def git_file(repo: Repo, name: str) -> str:
    """The text of a file in this worktree's git directory; empty if there is none."""
    file = repo.git_dir / name
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""


def write_staged_tree(repo: Repo, environment: Mapping[str, str]) -> Staged:
    """Store what the index holds as a tree. `git write-tree` would also write to the index."""
    with temp_checkout_repo(repo, keep_objects=True) as scratch:
        if (index := _index_file(repo, environment)).is_file():
            shutil.copy2(index, scratch.git_dir / "index")
        for shared in repo.git_dir.glob("sharedindex.*"):
            shutil.copy2(shared, scratch.git_dir)
        rows = (row.split("\t", 1) for row in nul_fields(scratch, "ls-files", "--unmerged"))
        unmerged: dict[str, dict[str, str]] = {}
        for entry, path in rows:
            mode_and_object, _, stage = entry.rpartition(" ")
            unmerged.setdefault(path, {})[stage] = mode_and_object
        if unmerged:
            _add_from_files(scratch.with_env(**with_user_settings(repo).env), unmerged)
        tree = scratch.text("write-tree", "--missing-ok")
    return Staged(tree, tuple(unmerged), index != repo.git_dir / "index")


def _add_from_files(scratch: Repo, unmerged: Mapping[str, Mapping[str, str]]) -> None:
    """`unmerged` has each path's entries by stage."""
    assert scratch.work_tree
    present, kept = [], []
    for path, stages in unmerged.items():
        file = scratch.work_tree / path
        if file.is_symlink() or file.is_file() or os.path.lexists(file / ".git"):
            present.append(path)
        elif file.is_dir() and stages.get("2", "").startswith(SUBMODULE):  # Not checked out.
            kept.append(f"{stages['2']}\t{path}")
    scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(unmerged))
    # Where the file system has no modes, git takes a file's from the entry that it replaces.
    ours = [f"{entry}\t{path}" for path in present if (entry := unmerged[path].get("2"))]
    scratch.run("update-index", "-z", "--index-info", stdin=nul_joined([*kept, *ours]))
    scratch.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_joined(present))


def _index_file(repo: Repo, environment: Mapping[str, str]) -> Path:
    """`git commit -a` and `git commit PATH` give their hooks an index of their own."""
    if (named := environment.get("GIT_INDEX_FILE")) and repo.work_tree:
        file = (repo.work_tree / named).resolve()
        if file.parent == repo.git_dir or _runs_in(repo):
            return file
    return repo.git_dir / "index"


def _runs_in(repo: Repo) -> bool:
    """A hook's variables are about its own repository, and `--repo` may name another."""
    return repo.work_tree is not None and Path.cwd().is_relative_to(repo.work_tree)


def _merged_for_hook(repo: Repo, environment: Mapping[str, str]) -> list[str]:
    """`pre-merge-commit` runs before MERGE_HEAD is written, with a variable for each head.

    The hooks that run after the commit still have them, and by then HEAD holds the heads.
    """
    named = [found[1] for name in environment if (found := _MERGED.fullmatch(name))]
    if not named or not _runs_in(repo):
        return []
    return [commit for commit in named if repo.text("rev-list", "-1", commit, "^HEAD", "--")]


def _stopped_rebase(repo: Repo, head: str | None) -> str | None:
    """The message file of a rebase whose conflict is not committed yet.

    REBASE_HEAD alone says little: it outlives the commit and even the rebase, and `edit` sets it.
    """
    if (repo.git_dir / "rebase-apply/rebasing").exists():
        is_unmoved = git_file(repo, "rebase-apply/abort-safety").strip() in ("", head)
        return "rebase-apply/final-commit" if is_unmoved else None
    if not all((repo.git_dir / name).exists() for name in ("rebase-merge/message", "MERGE_MSG")):
        return None
    step = git_file(repo, "rebase-merge/done").strip().rpartition("\n")[2]
    is_edit_stop = (repo.git_dir / "rebase-merge/amend").exists() and not _FIXUP.match(step)
    return None if is_edit_stop else "rebase-merge/message"


def _squashed_tips(repo: Repo) -> tuple[str, ...]:
    """`git merge --squash` records its head only in the message, among the commits it lists."""
    message = git_file(repo, "SQUASH_MSG")
    if not message.startswith("Squashed commit of the following:"):
        return ()
    entries = log_entries(repo, _SQUASHED.findall(message))
    parents = {parent for entry in entries.values() for parent in entry.parents}
    return tuple(commit for commit in entries if commit not in parents)
