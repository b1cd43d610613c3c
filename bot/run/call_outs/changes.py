"""What each search is given, the step from one tree to another, and what it finds."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from bot.git.diff import FileChange, diff_trees
from bot.git.objects import ObjectReader, TreeEntry
from bot.git.patches import LARGE_BYTES
from bot.git.repo import Repo
from bot.journal.values import NoticeKind


class Sign(NamedTuple):
    """One thing that makes the gate easier to pass."""

    kind: NoticeKind
    path: str
    heading: str  # What happened, such as "Deleted".
    name: str  # To what, such as a test or a make target.
    key: Hashable  # The same wherever the same thing happened, so that main's own can be told.


@dataclass(frozen=True)
class Changes:
    repo: Repo
    objects: ObjectReader
    old: str  # Both are trees.
    new: str
    files: list[FileChange]

    @classmethod
    def between(cls, repo: Repo, objects: ObjectReader, old: str, new: str) -> Self:
        old, new = objects.tree_id(old), objects.tree_id(new)
        return cls(repo, objects, old, new, diff_trees(repo, old, new))

    def only(self, paths: Container[str]) -> Self:
        return replace(self, files=[file for file in self.files if file.path in paths])

    def text(self, version: TreeEntry | None) -> str | None:
        """Empty where there is no such file, and None for one that is too large to compare."""
        if not version or not version.is_file:
            return ""
        content = self.objects.content_within(version.object, LARGE_BYTES)
        return None if content is None else content.decode("utf-8-sig", errors="replace")
