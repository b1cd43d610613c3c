"""Git's own merge of two commits or of one file, made without a working tree."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.git.commits import read_commit, write_commit
from bot.git.objects import ObjectReader, TreeEntry, read_blob, write_loose
from bot.git.repo import Repo

_REGULAR_FILE_MODES = {"100644", "100755"}


@dataclass(frozen=True)
class AutoMerge:
    tree: str  # With conflict markers where it is not clean.
    is_clean: bool
    conflicted: frozenset[str]
    relocated: Mapping[str, str]  # Where a new file goes because its folder was renamed.

    def cleanly_gives(self, tree: str) -> bool:
        return self.is_clean and self.tree == tree


def auto_merges(repo: Repo, pairs: Sequence[tuple[str, str]]) -> list[AutoMerge]:
    """Merge each pair of commits, all in one process."""
    if not pairs:
        return []
    requests = "".join(f"{one} {other}\n" for one, other in pairs).encode()
    options = ("--stdin", "-z", "--name-only", "--messages", "--allow-unrelated-histories")
    output = repo.run("merge-tree", *options, stdin=requests).stdout
    fields = iter(os.fsdecode(output).split("\0"))
    return [_read_merge(fields) for _ in pairs]


def would_conflict(repo: Repo, ours: str, theirs: str) -> bool:
    return repo.run("merge-tree", "--write-tree", ours, theirs, ok=(0, 1)).returncode == 1


def merge_bases(repo: Repo, pairs: Sequence[tuple[str, str]]) -> list[list[str]]:
    """The merge bases of each pair of commit ids, all from one process."""
    if not pairs:
        return []
    # For `A...B`, git prints B, A, and then each merge base behind a caret.
    listing = repo.text("rev-parse", *(f"{one}...{other}" for one, other in pairs))
    groups = re.findall(r"^\w+\n\w+((?:\n\^\w+)*)", listing, re.MULTILINE)
    return [group.replace("^", "").split() for group in groups]


def base_tree(repo: Repo, objects: ObjectReader, bases: Sequence[str]) -> str:
    """What both sides started from: several merge bases merged, as git does, or the empty tree."""
    if not bases:
        return repo.text("mktree")
    merged, *others = sorted(bases)
    # A fixed date gives the same commits, and so the same conflict labels, every time.
    fixed_date = repo.with_env(GIT_AUTHOR_DATE="@0 +0000", GIT_COMMITTER_DATE="@0 +0000")
    for base in others:
        [auto] = auto_merges(repo, [(merged, base)])
        merged = write_commit(fixed_date, auto.tree, [merged, base], "Merge the merge bases")
    return read_commit(objects, merged).tree


def with_base(scratch: Repo, base: str, ours: str, theirs: str) -> tuple[str, tuple[str, str]]:
    """Commits of three trees, so that the first is the merge base of the other two.

    Git 2.39 has no `merge-tree --merge-base`.
    """

    def commit(tree: str, parent: str = "") -> str:
        parent = parent and f"parent {parent}\n"
        body = f"tree {tree}\n{parent}author a <> 0 +0000\ncommitter a <> 0 +0000\n\n"
        return write_loose(scratch, "commit", body.encode(), len(tree))

    root = commit(base)
    return root, (commit(ours, root), commit(theirs, root))


def merge_file(
    scratch: Repo, base: TreeEntry | None, ours: TreeEntry, theirs: TreeEntry
) -> tuple[TreeEntry, bool] | None:
    """The merged file and whether it has conflict markers; None where it isn't text."""
    if not {version.mode for version in (base, ours, theirs) if version} <= _REGULAR_FILE_MODES:
        return None
    mode = ours.mode if base and base.mode == theirs.mode else theirs.mode
    if base and base.object in (ours.object, theirs.object):
        return TreeEntry(mode, theirs.object if base.object == ours.object else ours.object), False
    labels, files = [], []
    for label, version in (("current", ours), ("base", base), ("saved", theirs)):
        file = scratch.git_dir / label
        file.write_bytes(read_blob(scratch, version) if version else b"")
        labels += ["-L", label]
        files.append(str(file))
    merged = scratch.run("merge-file", "--stdout", *labels, *files, ok=(*range(128), 255))
    if merged.returncode == 255:
        return None
    blob = scratch.text("hash-object", "-w", "--no-filters", "--stdin", stdin=merged.stdout)
    return TreeEntry(mode, blob), merged.returncode > 0


def _read_merge(fields: Iterator[str]) -> AutoMerge:
    status, tree = next(fields), next(fields)
    conflicted, relocated = set(iter(fields.__next__, "")), {}
    # An empty field ends the messages. Git 2.39 writes its advice on submodules into that field.
    for path_count in takewhile(str.isdigit, fields):
        *paths, kind, _message = islice(fields, int(path_count) + 2)
        if kind.startswith("CONFLICT"):
            conflicted.update(paths)
        if kind == "CONFLICT (directory rename suggested)":
            relocated[paths[1]] = paths[0]
    return AutoMerge(tree, status == "1", frozenset(conflicted), relocated)
