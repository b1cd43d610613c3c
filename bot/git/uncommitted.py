"""Read all that a hard reset and a clean would destroy, changing neither files nor index."""

import os
import stat
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from bot.git.commits import resolve
from bot.git.diff import changed_entries, raw_changes
from bot.git.lfs_work import LfsWork
from bot.git.objects import SUBMODULE, TreeChanges, empty_tree, list_files, read_blob
from bot.git.overlooked import stop_overlooking, tagged_paths
from bot.git.partial_index import set_entries
from bot.git.repo import GitError, Repo, nul_fields, nul_joined
from bot.git.size_limits import (
    MAX_CHANGE_BYTES,
    MAX_NEW_FILE_BYTES,
    is_placeholder,
    object_sizes,
    too_large,
    too_large_files,
)
from bot.git.temp_repo import copy_index, objects_only_repo, temp_checkout_repo

# Where an unfinished merge, cherry-pick, revert or rebase notes the commits that it needs.
_OPERATION_FILES = (
    *("MERGE_HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "REVERT_HEAD"),
    *("rebase-merge/orig-head", "rebase-merge/autostash"),
    *("rebase-apply/orig-head", "rebase-apply/autostash"),
)


@dataclass(frozen=True)
class Uncommitted:
    """How a checkout differs from a base commit."""

    files: TreeChanges
    staged: TreeChanges
    committed: TreeChanges
    commits: tuple[str, ...]  # HEAD, unless it is the base, and those of an unfinished merge.
    unfit: Mapping[str, str]  # What a commit can't hold, and what it is.
    unfit_blobs: Mapping[str, str] = field(default_factory=dict)  # Of those that only git holds.
    lfs_content: TreeChanges = field(default_factory=dict)  # By oid. What `commits` point to.

    @property
    def paths(self) -> set[str]:
        return {*self.files, *self.staged, *self.committed, *self.unfit}

    def __bool__(self) -> bool:
        return bool(self.paths or self.commits)


def read_uncommitted(
    checkout: Repo,
    base: str | None = None,
    *,
    keep_objects: bool = False,
    store: Repo | None = None,
) -> Uncommitted:
    """Compare with `base`, by default HEAD. Files' contents are stored only if `keep_objects`.

    What would add too much to `store`, by default the checkout's own, is unfit.
    """
    if checkout.work_tree is None:
        raise GitError(f"{checkout.git_dir} has no working tree")
    head = resolve(checkout, "HEAD")
    base = base or head
    tips = dict.fromkeys([head, *_commits_of_unfinished_operations(checkout)])
    commits = tuple(c for c in tips if c and c != base and _fits(checkout, store, c, base))
    is_own = store is None or store.common_dir == checkout.common_dir
    with (
        temp_checkout_repo(checkout, keep_objects=keep_objects) as scratch,
        LfsWork(checkout, scratch, None if is_own else store) as lfs,
    ):
        start = base or empty_tree(scratch)
        indexed = _load_index(checkout, scratch, head or start)
        # So that a file that was only touched counts toward no size limit.
        scratch.run("update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh")
        staged = raw_changes(scratch, "diff-index", "--cached", "--ita-invisible-in-index", start)
        committed = changed_entries(scratch, start, head) if head and head != base else {}
        blobs = [version.object for version in (*staged.values(), *committed.values()) if version]
        sizes = _sizes_of_new(checkout, store, blobs)
        stored = {path for path, new in staged.items() if new and new.object not in sizes}
        stored -= raw_changes(scratch, "diff-files").keys() if stored else set()
        stored -= {path for path in stored if lfs.pointer(staged[path])}
        reader = _FileReader(scratch, checkout.work_tree, start, stored, lfs, staged)
        files = reader.read({*indexed, *committed})
        if not is_own:
            reader.note_moved_submodules()
        staged, committed = lfs.with_content(staged), lfs.with_content(committed)
        lfs_content = lfs.content_of(commits, base) if keep_objects and base else {}

    oversized = too_large(sizes)
    unfit_blobs = {
        path: version.object
        for path, version in (*committed.items(), *staged.items())
        if version and version.object in oversized
        if not os.path.lexists(checkout.work_tree / path)
    }
    return Uncommitted(
        _without(files, set()),
        _without(staged, oversized),
        _without(committed, oversized),
        commits,
        {path: _too_large_because(sizes[blob]) for path, blob in unfit_blobs.items()}
        | reader.unfit,
        unfit_blobs,
        lfs_content,
    )


def _sizes_of_new(checkout: Repo, store: Repo | None, objects: list[str]) -> dict[str, int]:
    """Of the objects that `store` lacks."""
    if not objects or not store or store.common_dir == checkout.common_dir:
        return {}
    with objects_only_repo(store) as offline:  # A partial clone would try to fetch them.
        return object_sizes(checkout, set(objects) - object_sizes(offline, objects).keys())


def _fits(checkout: Repo, store: Repo | None, commit: str, base: str | None) -> bool:
    """An agent may have committed a file that is too large, even one that it has deleted since."""
    if not store or not base:
        return True
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
    objects = checkout.text(*listing, commit, f"^{base}").split()
    return not too_large(_sizes_of_new(checkout, store, objects))


def _without(changes: TreeChanges, blobs: set[str]) -> TreeChanges:
    """Placeholders go too: they are nobody's work."""
    return {
        path: version
        for path, version in changes.items()
        if not (version and version.object in blobs) and not is_placeholder(version)
    }


def _too_large_because(size: int) -> str:
    if size > MAX_NEW_FILE_BYTES:
        return f"file over {MAX_NEW_FILE_BYTES >> 20} MiB"
    return f"part of a change of over {MAX_CHANGE_BYTES >> 20} MiB"


def _commits_of_unfinished_operations(checkout: Repo) -> list[str | None]:
    files = [checkout.git_dir / name for name in _OPERATION_FILES]
    words = [word for file in files if file.is_file() for word in file.read_bytes().split()]
    return [resolve(checkout, os.fsdecode(word)) for word in words]


def _load_index(checkout: Repo, scratch: Repo, fallback: str) -> list[str]:
    """Copy the index, without the flags that tell git to overlook an edit. Gives its paths."""
    try:
        copy_index(checkout, scratch)
        tags = tagged_paths(scratch)
    except (FileNotFoundError, GitError):  # A lost index must not cost the files as well.
        (scratch.git_dir / "index").unlink(missing_ok=True)
        scratch.run("read-tree", fallback)
        return []
    stop_overlooking(scratch, tags, lambda path: os.path.lexists(f"{checkout.work_tree}/{path}"))
    return list(tags)


class _FileReader:
    """Brings a scratch index from the base to what is on disk.

    `git add` won't do: it stops at the first thing it can't hold, and enters submodules.
    """

    def __init__(
        self,
        scratch: Repo,
        root: Path,
        base: str,
        stored: set[str],
        lfs: LfsWork,
        staged: TreeChanges,
    ) -> None:
        """The contents of the files in `stored` are in the store already, so any size will do."""
        self._scratch = scratch
        self._stored, self._lfs, self._staged = stored, lfs, staged
        self._sizes: dict[str, int] = {}
        self._root = root.resolve()
        self._base = base
        self._tracked = list_files(scratch, base)
        self.unfit: dict[str, str] = {}

    def read(self, known: set[str]) -> TreeChanges:
        """`known` paths count even where they are ignored."""
        scratch = self._scratch
        scratch.run("read-tree", "--reset", "-i", self._base)
        changes = self._stage(
            *raw_changes(scratch, "diff-files"),
            *nul_fields(scratch, "ls-files", "--others", "--exclude-standard"),
            *nul_fields(scratch, "ls-files", "--killed"),  # In the way of a tracked file.
            *(known - self._tracked.keys()),
        )
        if any(map(_is_ignore_file, changes)):
            changes = self._stage(*self._hidden_by_new_rules())
        for path, version in self._tracked.items():
            if version.mode == SUBMODULE and _is_dirty_repository(self._root / path):
                self.unfit[path] = "dirty submodule"
        return changes

    def note_moved_submodules(self) -> None:
        """In a run, a commit that an agent made in one is nowhere else, so its id keeps nothing."""
        on_disk = raw_changes(self._scratch, "diff-index", "--cached", self._base)
        for path, version in on_disk.items():
            if version and version.mode == SUBMODULE and version != self._staged.get(path):
                self.unfit[path] = "dirty submodule"

    def _stage(self, *candidates: str) -> TreeChanges:
        paths = sorted({path.removesuffix("/") for path in candidates})
        pointers = {
            path: entry
            for path in paths
            if (entry := self._lfs.same_as(path, self._tracked.get(path), self._staged.get(path)))
        }
        if pointers:
            set_entries(self._scratch, pointers)
            paths = [path for path in paths if path not in pointers]
        present = [path for path in paths if self._can_stage(path)]
        gone = set(paths).difference(present)
        oversized = too_large_files(self._scratch, self._sizes, [self._base])
        for path in oversized.intersection(present):
            self.unfit[path] = _too_large_because(self._sizes[path])
        present = [path for path in present if path not in self.unfit]
        for flags, batch in (
            (["--force-remove"], gone),
            (["--add", "--replace", "--remove"], present),
        ):
            if batch:
                self._scratch.run("update-index", *flags, "-z", "--stdin", stdin=nul_joined(batch))
        changes = raw_changes(self._scratch, "diff-index", "--cached", self._base)
        new = [path for path in present if path not in self._tracked]
        for path in new:
            if path not in changes and os.path.lexists(self._root / path):
                self.unfit[path] = "name that git refuses"
        for folder in {folder for path in new for folder in PurePosixPath(path).parents[:-1]}:
            if os.path.lexists(self._root / folder / ".git"):
                self.unfit[f"{folder}/.git"] = "nested git directory"
        return changes

    def _can_stage(self, path: str) -> bool:
        """Whether the index can hold what is at `path`. If it can't, `unfit` records why."""
        file = self._root / path
        if not os.path.lexists(file) or os.path.realpath(file.parent) != str(file.parent):
            return False
        status = file.lstat()
        tracked = self._tracked.get(path)
        if stat.S_ISDIR(status.st_mode):
            if tracked and tracked.mode == SUBMODULE:
                return True
            if os.path.lexists(file / ".git"):
                self.unfit[path] = "nested repository"
        elif stat.S_ISLNK(status.st_mode):
            return True
        elif not stat.S_ISREG(status.st_mode):
            self.unfit[path] = "special file"
        elif not os.access(file, os.R_OK):
            self.unfit[path] = "unreadable file"
        else:
            self._sizes[path] = 0 if path in self._stored else status.st_size
            return True
        return False

    def _hidden_by_new_rules(self) -> set[str]:
        """Untracked paths that are no longer ignored once the base's rules are back."""
        others = set(nul_fields(self._scratch, "ls-files", "--others"))
        with tempfile.TemporaryDirectory(prefix="gantry-") as folder:
            rules = replace(self._scratch, work_tree=Path(folder))
            for path, version in self._tracked.items():
                if _is_ignore_file(path):
                    _write(Path(folder, path), read_blob(self._scratch, version))
            # Tools put a .gitignore that ignores itself into their caches. It outlives a clean.
            surviving = {
                path
                for path in others
                if _is_ignore_file(path) and os.access(self._root / path, os.R_OK)
            }
            for path in surviving:
                _write(Path(folder, path), (self._root / path).read_bytes())
            while cleaned := surviving - _ignored(rules, surviving):
                surviving -= cleaned
                for path in cleaned:
                    Path(folder, path).unlink()
            return others - _ignored(rules, others)


def _is_ignore_file(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore"


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def _ignored(rules: Repo, paths: Iterable[str]) -> set[str]:
    # check-ignore refuses literal pathspecs; "./" keeps a leading colon from being magic.
    found = rules.with_env(GIT_LITERAL_PATHSPECS="0").run(
        *("check-ignore", "--no-index", "-z", "--stdin"),
        stdin=nul_joined(f"./{path}" for path in paths),
        ok=(0, 1),
    )
    return {path.removeprefix("./") for path in os.fsdecode(found.stdout).split("\0")[:-1]}


def _is_dirty_repository(folder: Path) -> bool:
    if folder.is_symlink() or not os.path.lexists(folder / ".git"):
        return False
    try:
        return bool(read_uncommitted(Repo(Repo.discover(folder).git_dir, folder)))
    except GitError:
        return True  # What can't be read can't be called clean.
