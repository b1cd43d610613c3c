"""LFS files in saved work. A snapshot holds their content, as ordinary blobs.

A pointer would not do: `git lfs prune` spares nothing for a snapshot, a run's storage goes with
its folder, and a bundle carries only git's objects.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from bot.git.folders import is_real_folder
from bot.git.lfs import Pointer, Storage, read_pointer
from bot.git.objects import ObjectReader, TreeChanges, TreeEntry
from bot.git.repo import Repo
from bot.git.size_limits import MAX_NEW_FILE_BYTES, too_large


class LfsWork(ExitStack):
    """Runs no filter, and needs no git-lfs. What `store` has is published, and stays a pointer."""

    def __init__(self, checkout: Repo, scratch: Repo, store: Repo | None = None) -> None:
        super().__init__()
        self._objects = self.enter_context(ObjectReader(scratch))
        self._checkout, self._scratch, self._store = checkout, scratch, store

    def pointer(self, entry: TreeEntry | None) -> Pointer | None:
        return read_pointer(self._objects, entry)

    def same_as(
        self, path: str, committed: TreeEntry | None, staged: TreeEntry | None
    ) -> TreeEntry | None:
        """The pointer that can stand for the file as it is on disk, if there is one."""
        root = Path(self._checkout.work_tree or "")
        for entry in filter(None, (committed, staged)):
            pointer = self.pointer(entry)
            if (
                pointer
                and (entry is committed or self._is_published(pointer))
                and is_real_folder(root, path.rpartition("/")[0])
                and pointer.describes(root / path)
                and bool((root / path).stat().st_mode & 0o100) == (entry.mode == "100755")
            ):
                return entry
        return None

    def content(self, entry: TreeEntry | None) -> TreeEntry | None:
        """For a pointer whose content is at hand and fits into git, that content."""
        pointer = self.pointer(entry)
        if not entry or not pointer or pointer not in self._own:
            return entry
        return entry if pointer.size > MAX_NEW_FILE_BYTES else self._blob(pointer, entry.mode)

    def with_content(self, changes: TreeChanges) -> dict[str, TreeEntry | None]:
        pointers = {path: self.pointer(entry) for path, entry in changes.items()}
        new = self._unpublished({path: pointer for path, pointer in pointers.items() if pointer})
        return {**changes, **{path: self.content(changes[path]) for path in new}}

    def content_of(self, commits: Sequence[str], base: str) -> TreeChanges:
        """By oid, all that the commits since `base` point to."""
        if not commits:
            return {}
        listing = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
        names = self._checkout.text(*listing, *commits, f"^{base}").split()
        pointers = filter(None, (self.pointer(TreeEntry("100644", name)) for name in names))
        new = self._unpublished({pointer.oid: pointer for pointer in pointers})
        return {oid: self._blob(pointer, "100644") for oid, pointer in new.items()}

    def _unpublished(self, pointers: dict[str, Pointer]) -> dict[str, Pointer]:
        new = {
            name: pointer
            for name, pointer in pointers.items()
            if pointer in self._own and not self._is_published(pointer)
        }
        oversized = too_large({name: pointer.size for name, pointer in new.items()})
        return {name: pointer for name, pointer in new.items() if name not in oversized}

    def _blob(self, pointer: Pointer, mode: str) -> TreeEntry:
        file = os.fspath(self._own.path(pointer).absolute())
        return TreeEntry(mode, self._scratch.text("hash-object", "-w", "--no-filters", "--", file))

    def _is_published(self, pointer: Pointer) -> bool:
        return self._published is not None and pointer in self._published

    @cached_property
    def _own(self) -> Storage:
        return Storage.of(self._checkout)

    @cached_property
    def _published(self) -> Storage | None:
        return Storage.of(self._store) if self._store else None


def same_content(repo: Repo, saved: TreeChanges, current: TreeChanges) -> set[str]:
    """The paths where `current` has a pointer to just what `saved` holds."""
    same = set()
    with ObjectReader(repo) as objects:
        for path, entry in saved.items():
            pointer = read_pointer(objects, now := current[path])
            if entry and now and pointer and entry.mode == now.mode:
                digest = hashlib.sha256()
                for block in objects.blocks(entry.object):
                    digest.update(block)
                if digest.hexdigest() == pointer.oid:
                    same.add(path)
    return same
