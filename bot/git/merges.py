"""Git's own merge of two commits, made without a working tree."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.git.commits import write_commit
from bot.git.history import read_commit
from bot.git.objects import ObjectReader
from bot.git.repo import Repo


@dataclass(frozen=True)
class AutoMerge:
    tree: str  # With conflict markers where it is not clean.
    is_clean: bool
    conflicted: frozenset[str]
    relocated: Mapping[str, str]  # Where a new file goes because its folder was renamed.


def auto_merges(repo: Repo, pairs: Sequence[tuple[str, str]]) -> list[AutoMerge]:
    """Merge each pair of commits, all in one process."""
    requests = "".join(f"{one} {other}\n" for one, other in pairs).encode()
    options = ("--stdin", "-z", "--name-only", "--messages", "--allow-unrelated-histories")
    output = repo.run("merge-tree", *options, stdin=requests).stdout
    fields = iter(os.fsdecode(output).split("\0"))
    return [_read_merge(fields) for _ in pairs]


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


def merge_bases(repo: Repo, pairs: Sequence[tuple[str, str]]) -> list[list[str]]:
    """The merge bases of each pair of commit ids, all from one process."""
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
    timeless = repo.with_env(GIT_AUTHOR_DATE="@0 +0000", GIT_COMMITTER_DATE="@0 +0000")
    for base in others:
        [auto] = auto_merges(repo, [(merged, base)])
        merged = write_commit(timeless, auto.tree, [merged, base], "Merge the merge bases")
    return read_commit(objects, merged).tree
