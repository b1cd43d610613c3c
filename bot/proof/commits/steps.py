"""The first-parent history behind a commit, one step at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bot.git.commits import StoredCommit, read_commit
from bot.git.diff import MOST_HUNKS, Differ, FileChange
from bot.git.lfs import parse_pointer
from bot.git.objects import ObjectReader
from bot.git.temp_repo import TEXT_LIMIT
from bot.proof.text.lines import is_binary

_ADDED = re.compile(rb"\n\+([^\n\w]*\w.*)")
_REMOVED = re.compile(rb"\n-([^\n\w]*\w.*)")
_MOST_CACHED = 2_000


class Step(NamedTuple):
    """A commit, and what it changed since its first parent. A merge is one step."""

    commit: StoredCommit
    changes: Mapping[str, FileChange]  # By path. A rename is a deletion and an addition.


class Steps:
    """Neighbouring commits look back over the same steps, so these are cached."""

    def __init__(
        self, objects: ObjectReader, differ: Differ, known: dict[str, Step] | None = None
    ) -> None:
        """`known` is the cache, for a caller that keeps it longer than the readers."""
        self.differ = differ
        self._objects = objects
        self._commits: dict[str, StoredCommit | None] = {}
        self._steps = {} if known is None else known

    def before(self, commit: StoredCommit) -> Iterator[Step]:
        """Newest first, down to the root commit or the end of a shallow clone."""
        while commit.parents and (step := self._steps.get(commit.parents[0]) or self._last(commit)):
            yield step
            commit = step.commit

    def _last(self, commit: StoredCommit) -> Step | None:
        parent = self.commit(commit.parents[0])
        return self.of(parent) if parent else None

    def read_patches(self, commits: Iterable[StoredCommit]) -> None:
        """One request for many commits' edits costs far less than one for each."""
        changes = (step.changes.values() for step in map(self.of, commits) if step)
        self.differ.with_patches([one for some in changes for one in some if one.status == "M"])

    def of(self, commit: StoredCommit) -> Step | None:
        """None for a commit without a parent in this clone."""
        if step := self._steps.get(commit.commit):
            return step
        if not commit.parents or not (parent := self.commit(commit.parents[0])):
            return None
        if len(self._steps) > _MOST_CACHED:
            self._steps.clear()
            self._commits.clear()
        changes = self.differ.changed_paths(parent.tree, commit.tree)
        step = self._steps[commit.commit] = Step(commit, {one.path: one for one in changes})
        return step

    def why_no_patch(self, change: FileChange) -> str | None:
        """None if it has one, or is no edit of a text."""
        old, new = change.old, change.new
        if change.patch or not (old and new and new.is_file) or old.object == new.object:
            return None
        if None in (self._objects.size(old.object), self._objects.size(new.object)):
            return "is missing from this partial clone"
        contents = (self._objects.content_within(one.object, TEXT_LIMIT) for one in (old, new))
        is_text = all(one and not (is_binary(one) or parse_pointer(one)) for one in contents)
        return f"has over {MOST_HUNKS:,} hunks" if is_text else None

    def commit(self, name: str) -> StoredCommit | None:
        if name not in self._commits:
            is_there = self._objects.size(name) is not None
            self._commits[name] = read_commit(self._objects, name) if is_there else None
        return self._commits[name]


class LineCounts(NamedTuple):
    """A change without its positions. Lines with no word, such as `}`, tell nothing."""

    added: Counter[bytes]
    removed: Counter[bytes]

    @classmethod
    def of(cls, change: FileChange) -> "LineCounts":
        return cls.net(
            Counter(_ADDED.findall(change.patch)), Counter(_REMOVED.findall(change.patch))
        )

    @classmethod
    def net(cls, added: Counter[bytes], removed: Counter[bytes]) -> "LineCounts":
        if added.keys().isdisjoint(removed):
            return cls(added, removed)
        return cls(added - removed, removed - added)

    @property
    def size(self) -> int:
        return self.added.total() + self.removed.total()

    def without(self, other: "LineCounts") -> "LineCounts":
        return LineCounts(self.added - other.added, self.removed - other.removed)

    def after(self, earlier: "LineCounts") -> "LineCounts":
        """Both changes as one."""
        return self.net(self.added + earlier.added, self.removed + earlier.removed)
