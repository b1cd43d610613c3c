"""Work on a few paths of a tree, at a cost that doesn't depend on the size of the rest.

Git reads and writes a whole index for any change to it, so these get an index of their own.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.git.commits import tree_of
from bot.git.diff import changed_entries
from bot.git.objects import FOLDER, ObjectReader, TreeEntry, write_tree
from bot.git.repo import Repo, nul_joined


@dataclass(frozen=True)
class PartialIndex:
    repo: Repo  # Uses this index.
    _whole: str
    _part: str

    def whole_tree(self) -> str:
        """The tree that it was taken from, with what has been staged since."""
        changes = changed_entries(self.repo, self._part, self.repo.text("write-tree"))
        with ObjectReader(self.repo) as objects:
            return write_tree(self.repo, objects, self._whole, changes)


@contextmanager
def partial_index(repo: Repo, tree: str, paths: Collection[str]) -> Iterator[PartialIndex]:
    with empty_index(repo) as with_index:
        set_entries(with_index, entries_at(repo, tree, paths))
        yield PartialIndex(with_index, tree_of(repo, tree), with_index.text("write-tree"))


@contextmanager
def empty_index(repo: Repo) -> Iterator[Repo]:
    with tempfile.TemporaryDirectory(dir=repo.git_dir) as folder:
        yield repo.with_env(GIT_INDEX_FILE=f"{folder}/index")


def entries_at(repo: Repo, tree: str, paths: Collection[str]) -> dict[str, TreeEntry]:
    """The files of `tree` that are at or below `paths`, or in the place of their folders."""
    top, waiting = tree_of(repo, tree), list(paths)
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}
    with ObjectReader(repo) as objects:
        found = {folder: entry for folder in folders if (entry := objects.file(top, folder))}
        while waiting:
            entry = objects.entry(top, path := waiting.pop())
            if entry and entry.mode == FOLDER:
                waiting += (f"{path}/{name}" for name in objects.folder(entry.object))
            elif entry:
                found[path] = entry
    return found


def set_entries(repo: Repo, entries: Mapping[str, TreeEntry]) -> None:
    """Put these into the index, whatever the files hold."""
    lines = (f"{mode} {object_id}\t{path}" for path, (mode, object_id) in entries.items())
    repo.run("update-index", "-z", "--index-info", stdin=nul_joined(lines))
