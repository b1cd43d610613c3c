"""What one side of a merge changed. Most of that is never in doubt, so it is read on demand."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from posixpath import splitext

from bot.git.changes import Differ, FileChange
from bot.git.objects import ObjectReader
from bot.proof.lazy import lazy

_FEW_FILES = 40


@dataclass(frozen=True)
class SideChanges:
    objects: ObjectReader
    differ: Differ
    base: str  # Two trees.
    tree: str

    def among(self, paths: Collection[str]) -> list[FileChange]:
        """The changes to `paths`. Only a file that came or went calls for a search for renames."""
        changes = [
            FileChange(path, path, old, new)
            for path in sorted(paths)
            for old, new in [(self.objects.file(tree, path) for tree in (self.base, self.tree))]
            if old != new
        ]
        if not all(change.old and change.new for change in changes):
            changes = [c for c in self._files if c.old_path in paths or c.path in paths]
        return self.differ.with_patches(changes)

    def havens(self, sources: Iterable[str]) -> list[FileChange]:
        """The changes that code from `sources` may have gone to.

        Among very many, only new files and those of the same type are worth reading.
        """
        if len(self._files) <= _FEW_FILES:
            return self.everything()
        suffixes = set(map(_suffix, sources))
        likely = [c for c in self._files if not c.old or _suffix(c.path) in suffixes]
        return self.differ.with_patches(likely)

    def everything(self) -> list[FileChange]:
        return self.differ.with_patches(self._files)

    @lazy
    def _files(self) -> list[FileChange]:
        return self.differ.changed_files(self.base, self.tree)


def _suffix(path: str) -> str:
    return splitext(path)[1]
