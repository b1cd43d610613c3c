"""Git LFS: the pointers that commits hold, and the folders that hold what they point to."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from bot.git.attributes import LFS, has_attribute, paths_under
from bot.git.objects import ObjectReader, TreeEntry, staged_entries
from bot.git.repo import Repo, newline_joined
from bot.git.temp_repo import objects_only_repo, temp_index
from bot.git.user import user_setting

POINTER_START = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(POINTER_START) + rb"oid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n")
_LONGEST_POINTER = 200


class Pointer(NamedTuple):
    oid: str
    size: int

    def describes(self, file: Path) -> bool:
        if file.is_symlink() or not file.is_file() or file.stat().st_size != self.size:
            return False
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest() == self.oid


@dataclass(frozen=True)
class Storage:
    """A folder such as `.git/lfs`."""

    folder: Path

    @classmethod
    def of(cls, repo: Repo) -> Self:
        """Only a checkout follows `lfs.storage`. The service's caches must not share a folder."""
        chosen = user_setting(repo, "lfs.storage") if repo.work_tree else None
        return cls(repo.common_dir / (chosen or "lfs"))

    def path(self, pointer: Pointer) -> Path:
        return self.folder / "objects" / pointer.oid[:2] / pointer.oid[2:4] / pointer.oid

    def __contains__(self, pointer: Pointer) -> bool:
        file = self.path(pointer)
        return file.is_file() and file.stat().st_size == pointer.size

    def lacking(self, pointers: Iterable[Pointer]) -> set[Pointer]:
        return {pointer for pointer in pointers if pointer not in self}

    def take(self, pointers: Iterable[Pointer], source: "Storage") -> None:
        """Those that `source` has. They are linked where that is possible, and else copied."""
        for pointer in self.lacking(pointers):
            if pointer in source:
                with self._draft_folder(pointer) as folder:
                    draft = Path(folder, "draft")
                    try:
                        draft.hardlink_to(source.path(pointer))
                    except OSError:
                        shutil.copyfile(source.path(pointer), draft)
                    draft.replace(self.path(pointer))

    def write(self, pointer: Pointer, content: bytes) -> None:
        with self._draft_folder(pointer) as folder:
            (draft := Path(folder, "draft")).write_bytes(content)
            draft.replace(self.path(pointer))

    def _draft_folder(self, pointer: Pointer) -> tempfile.TemporaryDirectory[str]:
        for needed in (self.path(pointer).parent, self.folder / "tmp"):
            needed.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.folder / "tmp")


def is_installed() -> bool:
    return shutil.which("git-lfs") is not None


def parse_pointer(content: bytes | None) -> Pointer | None:
    found = _POINTER.fullmatch(content or b"")
    return Pointer(found[1].decode(), int(found[2])) if found else None


def read_pointer(objects: ObjectReader, entry: TreeEntry | None) -> Pointer | None:
    if not entry or not entry.is_file:
        return None
    return parse_pointer(objects.content_within(entry.object, _LONGEST_POINTER))


def pointer_on_disk(file: Path) -> Pointer | None:
    """Where a checkout has left the pointer in place of the content."""
    with suppress(OSError):
        if not file.is_symlink() and file.is_file() and file.stat().st_size <= _LONGEST_POINTER:
            return parse_pointer(file.read_bytes())
    return None


def uses_lfs(repo: Repo, commit: str) -> bool:
    return has_attribute(repo, commit, r"^[^#].*[[:space:]]filter=lfs([[:space:]]|$)")


def staged_lfs_files(repo: Repo) -> dict[str, Pointer | None]:
    """The index's files under `filter=lfs`. None for one that was committed without the filter."""
    index = repo.env.get("GIT_INDEX_FILE") or os.fspath(repo.git_dir / "index")
    with objects_only_repo(repo) as bare, ObjectReader(bare) as objects:
        bare = bare.with_env(GIT_INDEX_FILE=index)
        files = {path: entry for path, entry in staged_entries(bare).items() if entry.is_file}
        paths = paths_under(bare, LFS, files, "--cached")
        return {
            path: read_pointer(objects, files[path])
            for path in paths
            if objects.size(files[path].object)  # An empty file is its own pointer.
        }


def pointers_of(repo: Repo, tree: str) -> dict[str, Pointer]:
    if not uses_lfs(repo, tree):
        return {}
    with objects_only_repo(repo) as bare, temp_index(bare, tree) as index:
        return {path: pointer for path, pointer in staged_lfs_files(index).items() if pointer}


def new_pointers(repo: Repo, tip: str, known: Collection[str]) -> set[Pointer]:
    """Those that the commits up to `tip` bring, beyond the commits in `known`."""
    walk = newline_joined([tip, *(f"^{commit}" for commit in known)])
    listed = repo.text("rev-list", "--boundary", "--ignore-missing", "--stdin", stdin=walk).split()

    def held_by(commits: Iterable[str]) -> set[Pointer]:
        return {pointer for commit in commits for pointer in pointers_of(repo, commit).values()}

    new = held_by(commit for commit in listed if not commit.startswith("-"))
    return new and new - held_by(commit[1:] for commit in listed if commit.startswith("-"))
