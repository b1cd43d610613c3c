"""What commits only point to, LFS content and submodules, gathered for the worktrees of one run."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from bot.git.commits import is_ancestor, resolve
from bot.git.gitmodules import Submodule, read_submodules
from bot.git.lfs import Pointer, Storage, is_installed, pointers_of
from bot.git.repo import GitError, Repo
from bot.git.upstream import Unavailable, Upstream

MOST_SUBMODULES = 500  # Nested ones count each time that they appear.

_NO_CONTENT = "Git LFS did not deliver these files, so they hold their pointers."
_EMPTY = "A submodule is left empty."
_TOO_MANY = f"A run checks out at most {MOST_SUBMODULES}."


class LfsNotInstalled(GitError):
    def __init__(self) -> None:
        super().__init__("This repository has files in Git LFS. Install git-lfs where Gantry runs.")


class Lack(NamedTuple):
    path: str
    why: str


class Contents:
    def __init__(self, upstream: Upstream, storage: Storage) -> None:
        self.upstream = upstream
        self.storage = storage  # All that the worktrees' files need, and all that is new.
        self.absent: set[Pointer] = set()  # Those that commits have, and nobody delivered.
        self.declared: dict[str, frozenset[Submodule]] = {}  # By the path within their parent.
        self._sources: dict[str, Upstream] = {}  # By a submodule's commit.
        self._lacks: dict[str, list[Lack]] = {}
        self._room = MOST_SUBMODULES

    @property
    def stores(self) -> list[Repo]:
        """Those of the submodules."""
        return list({one.store.git_dir: one.store for one in self._sources.values()}.values())

    def fetch(self, repo: Repo, commit: str) -> list[Lack]:
        """Get all that a checkout of the commit needs, and name what can't be had."""
        if commit not in self._lacks:
            self._room = MOST_SUBMODULES
            self._lacks[commit] = self._fetch(self.upstream, repo, commit, "")
        return self._lacks[commit]

    def fetch_files(self, repo: Repo, commit: str, pointers: Collection[Pointer]) -> None:
        """Get what can be had of these LFS files of the commit. None becomes `absent`."""
        _require_lfs()
        self._download(self.upstream, repo, commit, pointers)

    def source_of(self, commit: str) -> Upstream | None:
        return self._sources.get(commit)

    def admit(self, commit: str, instead_of: str) -> bool:
        """Whether a submodule may be moved from one commit to another: its repository has that."""
        if commit not in self._sources and (source := self.source_of(instead_of)):
            with suppress(Unavailable):
                source.fetch_commit(commit)
                self._fetch(source, source.store, commit, f"{commit}/")
                self._sources[commit] = source
        return commit in self._sources

    def descends(self, commit: str, ancestor: str) -> bool:
        """For two commits of a submodule. False where that can't be told."""
        store = source.store if (source := self.source_of(commit)) else None
        return bool(store and resolve(store, ancestor) and is_ancestor(store, ancestor, commit))

    def _fetch(self, upstream: Upstream, repo: Repo, commit: str, prefix: str) -> list[Lack]:
        absent = self._fetch_lfs(upstream, repo, commit)
        lacks = [Lack(prefix + path, _NO_CONTENT) for path in absent]
        for module in read_submodules(repo, commit):
            path = prefix + module.path
            self.declared[module.path] = self.declared.get(module.path, frozenset()) | {module}
            try:
                lacks += self._fetch_submodule(upstream, module, path) if module.is_wanted else []
            except Unavailable as why:
                lacks.append(Lack(path, f"{_EMPTY} {why}"))
        return lacks

    def _fetch_submodule(self, parent: Upstream, module: Submodule, path: str) -> list[Lack]:
        self._room -= 1
        if self._room < 0:
            raise Unavailable(_TOO_MANY)
        source = self._sources.get(module.commit) or parent.submodule(module)
        self._sources[module.commit] = source
        return self._fetch(source, source.store, module.commit, f"{path}/")

    def _fetch_lfs(self, upstream: Upstream, repo: Repo, commit: str) -> list[str]:
        if not (pointers := pointers_of(repo, commit)):
            return []
        _require_lfs()
        self.storage.folder.mkdir(parents=True, exist_ok=True)
        if wanted := self.storage.lacking(pointers.values()) - self.absent:
            self._download(upstream, repo, commit, wanted)
            self.absent |= self.storage.lacking(wanted)
        return [path for path, pointer in pointers.items() if pointer not in self.storage]

    def _download(
        self, upstream: Upstream, repo: Repo, commit: str, wanted: Collection[Pointer]
    ) -> None:
        if (theirs := Storage.of(upstream.store)).lacking(wanted):
            upstream.fetch_lfs(_newest_known(upstream.store, repo, commit))
        self.storage.take(wanted, theirs)


def _require_lfs() -> None:
    if not is_installed():
        raise LfsNotInstalled


def _newest_known(store: Repo, repo: Repo, commit: str) -> str:
    """A run's own commits reach the store only once they are pushed."""
    while not resolve(store, commit) and (parent := resolve(repo, f"{commit}^")):
        commit = parent
    return commit
