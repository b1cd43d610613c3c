"""A worktree for one small job after another, each at a cost that is the job's own.

Git finds changes by looking at every file. A lane asks a `Watcher` where to look, and looks
everywhere only if that can't tell.
"""

from pathlib import Path, PurePosixPath

from bot.git.checkout_note import Checkout, noted
from bot.git.commits import Identity, tree_of
from bot.git.contents import Contents
from bot.git.diff import changed_paths, without_index
from bot.git.objects import SUBMODULE
from bot.git.partial_index import partial_index
from bot.git.repo import Repo, newline_joined, nul_fields
from bot.git.size_limits import object_sizes
from bot.git.watcher import Watcher
from bot.git.worktree import Worktree, remove, status

_MOST_PATHS = 400  # They go on a command line, and a path may have 4,096 bytes.
_RULES = {".gitignore", ".gitattributes"}  # These change what git makes of other files.


class Lane(Worktree):
    """HEAD stays at one commit. So does the index, unless a job needs a look everywhere."""

    def __init__(
        self,
        folder: Path,
        store: Repo,
        author: Identity,
        commit: str,
        contents: Contents | None = None,
    ) -> None:
        super().__init__(folder, store, author, contents)
        self._commit = self._tree = commit
        self._watcher: Watcher | None = None
        self._index_version = (0, 0)
        self.keep_line_endings(commit)

    def clear(self) -> None:
        """Make the files those of the commit. Ignored files go too."""
        if not self._watcher or (written := self._written()) is None:
            self._start_afresh()
        elif written:
            self._undo(written)
            self._watcher.forget()
        self._tree = self._commit

    def start_from(self, tree: str, source: Repo) -> None:
        """Make the files those of `tree`, whose objects `source` has."""
        self.clear()
        diff = ("diff-tree", "-r", "-t", "--diff-filter=d")
        rows = without_index(source).text(*diff, self._commit, tree)
        entries = (row.split()[1:4:2] for row in rows.splitlines())
        objects = {tree, *(name for mode, name in entries if mode != SUBMODULE)}
        if lacking := objects - object_sizes(self.repo, objects).keys():
            pack = ("pack-objects", "--quiet", "--window=0", f"{self.git_dir}/objects/pack/pack")
            source.run(*pack, stdin=newline_joined(lacking))
        self.write_paths(tree, sorted(changed_paths(self.repo, self._commit, tree)))
        if self._written() is None:
            self.checkout_tree(tree)
        self._tree = tree

    def stage_all(self, *, new_files: bool = True) -> str:
        if (written := self._written()) is None:
            return super().stage_all(new_files=new_files)
        if not written:
            return tree_of(self.repo, self._tree)
        with partial_index(self.repo, self._tree, written) as index:
            self._stage(index.repo, status(index.repo, "all" if new_files else "no", written))
            self._tree = index.whole_tree()
        return self._tree

    def untracked(self, *, ignored_too: bool) -> list[str]:
        """File by file: an index of some paths can't tell whether a whole folder is untracked."""
        others = ("ls-files", "--others", *(() if ignored_too else ("--exclude-standard",)))
        if (written := self._written()) is None:
            inner = self.submodules.untracked() if ignored_too else []
            return [*nul_fields(self.repo, *others), *inner]
        if not written:
            return []
        with partial_index(self.repo, self._tree, written) as index:
            return nul_fields(index.repo, *others, "--", *written)

    def has_unseen_changes(self) -> bool:
        """After `clear`, look everywhere: no watcher sees a write through a hard link outside."""
        return bool(self._watcher and status(self.repo, "normal"))

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def _written(self) -> list[str] | None:
        """Where the files may differ from the commit. None if that may be anywhere."""
        written = self._watcher.written() if self._watcher else None
        if written is None or self._index_version != self._read_index_version():
            return None
        if len(written) > _MOST_PATHS or any(PurePosixPath(p).name in _RULES for p in written):
            return None
        if any(map(self.submodules.holds, written)):
            return None
        return sorted(written - {".git"})

    def _undo(self, written: list[str]) -> None:
        with noted(self.git_dir, Checkout(self._commit, moves_head=True)):
            for path in written:
                remove(self.path / path)
            with partial_index(self.repo, self._commit, written) as index:
                index.repo.run("checkout-index", "--all")
            self.move_head(self._commit)

    def _start_afresh(self) -> None:
        self.close()
        self.reset(self._commit)
        self.repo.run("clean", "-ffdxq")
        for path in self.submodules.untracked():
            remove(self.path / path)
        self._watcher, self._index_version = Watcher(self.path), self._read_index_version()

    def _read_index_version(self) -> tuple[int, int]:
        index = (self.git_dir / "index").stat()
        return index.st_ino, index.st_mtime_ns
