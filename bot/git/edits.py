"""What commits change, coarsely: enough to tell that one undoes another."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from bot.git.repo import Repo


class Edit(NamedTuple):
    """A hunk's lines, wherever it stands."""

    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def inverse(self) -> "Edit":
        return Edit(self.added, self.removed)


def paths_touched(repo: Repo, parent_of: Mapping[str, str]) -> dict[str, set[str]]:
    """For each commit, the paths in which it differs from the parent given for it."""
    pairs = "".join(f"{commit} {parent}\n" for commit, parent in parent_of.items())
    listed = repo.run("diff-tree", "--stdin", "-r", "-z", "--raw", stdin=pairs.encode()).stdout
    touched: dict[str, set[str]] = {commit: set() for commit in parent_of}
    fields = iter(os.fsdecode(listed).split("\0")[:-1])
    paths: set[str] = set()
    for field in fields:
        if field.startswith(":"):
            paths.add(next(fields))
        else:
            paths = touched[field]
    return touched


def edits_between(repo: Repo, old: str, new: str) -> list[Edit]:
    # As text, since which files count as binary depends on a checkout's attributes.
    plain = ("--text", "--no-ext-diff", "--no-textconv", "--find-renames", "--unified=0")
    patch = repo.run("diff-tree", "-r", *plain, old, new).stdout
    return edits_in(patch.decode(errors="backslashreplace"))  # As a finding's patch is.


def edits_in(patch: str) -> list[Edit]:
    """The hunks of a unified diff."""
    edits = []
    for hunk in ("\n" + patch).split("\n@@")[1:]:
        lines = hunk.partition("\ndiff --git ")[0].split("\n")[1:]
        removed = tuple(line[1:] for line in lines if line.startswith("-"))
        added = tuple(line[1:] for line in lines if line.startswith("+"))
        edits.append(Edit(removed, added))
    return edits
