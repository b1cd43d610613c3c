"""What differs between two trees, file by file and hunk by hunk, as git itself sees it."""

import os
import re
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack
from typing import NamedTuple

from bot.git.lfs import read_pointer
from bot.git.objects import BatchProcess, ObjectReader, TreeEntry, write_flat_tree
from bot.git.repo import GitError, Repo

_RAW_PATHS = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
_RAW = (*_RAW_PATHS, "--find-renames")
_RAW_EXACT_RENAMES = (*_RAW, "--find-renames=100%")  # Reads no blob, so works in a partial clone.
_QUICK_PATCH = ("--patch", "--unified=0", "--full-index", "--irreversible-delete")
_PATCH = (*_QUICK_PATCH, "--histogram")
_ROW = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0")
_COMMIT_HEADING = "--format=%x00%x00%H"
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_HEADER = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_ADDED = re.compile(rb"\n\+(.*)")
_FEW_TEXTS = 20  # Searching a patch for each of these is quicker than splitting it.
_PATHS_ON_A_COMMAND_LINE = 500
_MAX_CACHE_BYTES = 16 * 2**20
_SMALL_FILES_ONLY = {"core.bigFileThreshold": "512k"}

MOST_HUNKS = 10_000  # A change with more gets no patch, like one to a binary file.

_Blobs = tuple[str, str]


class Span(NamedTuple):
    """Old lines [start, end) became new lines [new_start, new_end), counted from 0."""

    start: int
    end: int
    new_start: int
    new_end: int


class FileChange(NamedTuple):
    """One file's row in a diff. Every diff of trees or of the index gives these."""

    old_path: str
    path: str
    old: TreeEntry | None
    new: TreeEntry | None
    patch: bytes = b""  # Without context lines; empty unless both versions are text.

    @property
    def status(self) -> str:
        """Git's letter: added, deleted, renamed, of another type, or modified."""
        if not self.old or not self.new:
            return "A" if self.new else "D"
        if self.old_path != self.path:
            return "R"
        return "M" if self.old.mode[:3] == self.new.mode[:3] else "T"

    @property
    def spans(self) -> list[Span]:
        return [_span(*header) for header in _HEADER.findall(self.patch)]

    @property
    def span_count(self) -> int:
        return self.patch.count(b"\n@@ ")

    def adds_any(self, texts: Set[bytes]) -> bool:
        return bool(self.added_among(texts))

    def added_among(self, texts: Set[bytes]) -> list[bytes]:
        """The added lines that are among `texts`, without the space around them."""
        if len(texts) <= _FEW_TEXTS and not any(text in self.patch for text in texts):
            return []
        return [text for text in map(bytes.strip, _ADDED.findall(self.patch)) if text in texts]

    def pieces(self) -> Iterator[tuple[Span, list[bytes]]]:
        """Each span with its lines, which start with `-` or `+`."""
        for span, piece in zip(self.spans, self.patch.split(b"\n@@ ")[1:], strict=True):
            yield span, piece.split(b"\n")[1:]


def without_index(repo: Repo) -> Repo:
    """For `diff-tree`, which reads the whole index first, though it compares only trees."""
    return repo.with_env(GIT_INDEX_FILE=str(repo.git_dir / "no-index"))


def diff_trees(repo: Repo, old: str, new: str) -> list[FileChange]:
    """Without patches. A rename is a deletion and an addition."""
    return _raw_diff(repo, "diff-tree", "-r", old, new)


def changed_paths(repo: Repo, old: str, new: str) -> set[str]:
    return {change.path for change in diff_trees(repo, old, new)}


def changed_entries(repo: Repo, old: str, new: str) -> dict[str, TreeEntry | None]:
    """What `new` holds at each path that differs."""
    return raw_changes(repo, "diff-tree", "-r", old, new)


def raw_changes(repo: Repo, command: str, *args: str) -> dict[str, TreeEntry | None]:
    """The new side of `diff-tree`, `diff-index` or `diff-files`, without unmerged paths."""
    return {change.path: change.new for change in _raw_diff(repo, command, *args)}


def renames_between(repo: Repo, old: str, new: str, *, empty_too: bool = False) -> dict[str, str]:
    """New names by old names. Empty files all look alike, so by default they are never paired."""
    empty = "--rename-empty" if empty_too else "--no-rename-empty"
    found = _raw_diff(repo, "diff-tree", "-r", "--find-renames", empty, old, new)
    return {change.old_path: change.path for change in found if change.status == "R"}


def paths_touched(repo: Repo, parent_of: Mapping[str, str]) -> dict[str, set[str]]:
    """For each commit, the paths in which it differs from the parent given for it."""
    pairs = "".join(f"{commit} {parent}\n" for commit, parent in parent_of.items())
    options = ("--stdin", "--always", "-r", "-z", "--raw", _COMMIT_HEADING)
    output = repo.run("diff-tree", *options, stdin=pairs.encode()).stdout
    return {commit: {one.path for one in found} for commit, found in _parse_by_commit(output)}


def changes_by_commit(
    repo: Repo, tip: str, hidden: str, paths: Collection[str]
) -> list[tuple[str, list[FileChange]]]:
    """What each commit that only `tip` has did to `paths`, newest first, without patches."""
    limit = paths if len(paths) <= _PATHS_ON_A_COMMAND_LINE else ()
    walk = ("--topo-order", "--no-merges", "--full-history", "--root", tip, f"^{hidden}")
    log = ("log", _COMMIT_HEADING, *walk)
    try:
        output = repo.run(*log, *_RAW, "--", *limit).stdout
    except GitError:
        output = repo.run(*log, *_RAW_EXACT_RENAMES, "--", *limit).stdout
    return _parse_by_commit(output)


class Differ(ExitStack):
    """Answers any number of diffs, with renames and patches, from a few git processes."""

    def __init__(self, scratch: Repo) -> None:
        super().__init__()
        self._scratch = scratch
        self._processes: dict[tuple[tuple[str, ...], bool], BatchProcess] = {}
        # Git echoes a line that is not an object id, which shows where its output ends.
        self._end_marker = f"# {secrets.token_hex()}\n".encode()
        self._patches: dict[_Blobs, bytes] = {}
        self._cached_bytes = 0

    def changed_files(self, old: str, new: str) -> list[FileChange]:
        """What differs between two trees, with renames and without patches."""
        try:
            return _parse(self._diff(_RAW, old, new))
        except GitError:
            return _parse(self._diff(_RAW_EXACT_RENAMES, old, new))

    def changed_paths(self, old: str, new: str) -> list[FileChange]:
        """The same, with a rename as a deletion and an addition."""
        return _parse(self._diff(_RAW_PATHS, old, new))

    def with_patches(self, changes: Sequence[FileChange]) -> list[FileChange]:
        """Successive merges of a branch compare the same pairs of blobs, so patches are cached."""
        if self._cached_bytes > _MAX_CACHE_BYTES:
            self._patches, self._cached_bytes = {}, 0
        pairs = [_text_blobs(change.old, change.new) for change in changes]
        if unknown := [pair for pair in dict.fromkeys(pairs) if pair and pair not in self._patches]:
            try:
                found = self._read_patches(unknown)
            except GitError:
                found = self._read_patches(self._readable(unknown))
            self._patches |= dict.fromkeys(unknown, b"") | found
            self._cached_bytes += sum(map(len, found.values()))
        return [
            change._replace(patch=self._patches[pair]) if pair else change
            for change, pair in zip(changes, pairs, strict=True)
        ]

    def _read_patches(self, pairs: Sequence[_Blobs]) -> dict[_Blobs, bytes]:
        """The histogram diff is quadratic in hunks, so a quick one counts a large file's first."""
        patches = self._patches_of(pairs, _PATCH, small_only=True)
        if left_out := [pair for pair in pairs if pair not in patches]:
            counted = self._patches_of(left_out, _QUICK_PATCH)
            patches |= self._patches_of([pair for pair in counted if counted[pair]], _PATCH)
        return patches | dict.fromkeys(self._with_pointers(patches), b"")

    def _with_pointers(self, patches: Mapping[_Blobs, bytes]) -> list[_Blobs]:
        """A file in LFS has no hunks. Half of one pointer and half of another point to nothing."""
        if not (likely := [pair for pair, patch in patches.items() if b"oid sha256:" in patch]):
            return []
        with ObjectReader(self._scratch) as objects:
            return [
                pair
                for pair in likely
                if any(read_pointer(objects, TreeEntry("100644", blob)) for blob in pair)
            ]

    def _patches_of(
        self, pairs: Sequence[_Blobs], options: tuple[str, ...], small_only: bool = False
    ) -> dict[_Blobs, bytes]:
        if not pairs:
            return {}
        patches = _patches_in(self._diff(options, *self._trees_of(pairs), small_only=small_only))
        return {
            pair: b"" if patch.count(b"\n@@ ") > MOST_HUNKS else patch
            for pair, patch in patches.items()
        }

    def _readable(self, pairs: Sequence[_Blobs]) -> list[_Blobs]:
        """A clone may lack its largest blobs. Those files get no hunks, like binary ones."""
        with ObjectReader(self._scratch) as objects:
            blobs = (blob for pair in pairs for blob in pair if int(blob, 16))
            missing = {blob for blob in blobs if objects.size(blob) is None}
        return [pair for pair in pairs if missing.isdisjoint(pair)]

    def _trees_of(self, pairs: Sequence[_Blobs]) -> Iterator[str]:
        """Two trees that differ in just these pairs, since git diffs only trees in bulk."""
        for blobs in zip(*pairs, strict=True):
            files = {
                str(n): TreeEntry("100644", blob) for n, blob in enumerate(blobs) if int(blob, 16)
            }
            yield write_flat_tree(self._scratch, files, len(blobs[0]))

    def _diff(self, options: tuple[str, ...], *trees: str, small_only: bool = False) -> bytes:
        if (key := (options, small_only)) not in self._processes:
            repo = self._scratch.with_config(_SMALL_FILES_ONLY if small_only else {})
            started = BatchProcess(repo, "diff-tree", "--stdin", *options)
            self._processes[key] = self.enter_context(started)
        request = f"{' '.join(trees)}\n".encode()
        process = self._processes.pop(key)  # One that dies is not put back.
        answer = process.ask_until(request + self._end_marker, self._end_marker)
        self._processes[key] = process
        if not answer.startswith(request):  # For a missing tree, git prints nothing.
            raise GitError(f"tree {' or '.join(trees)} is missing from this clone")
        return answer[len(request) :]


def _raw_diff(repo: Repo, command: str, *args: str) -> list[FileChange]:
    # To learn whether a submodule is dirty, git would run itself under the submodule's config.
    options = ("-z", "--raw", "--no-renames", "--ignore-submodules=dirty")
    repo = without_index(repo) if command == "diff-tree" else repo
    return _parse(repo.run(command, *options, *args).stdout)


def _parse_by_commit(output: bytes) -> list[tuple[str, list[FileChange]]]:
    _, *parts = re.split(rb"\0\0([0-9a-f]{40,64})\0\n?", output)
    return [(c.decode(), _parse(diff)) for c, diff in zip(parts[::2], parts[1::2], strict=True)]


def _parse(output: bytes) -> list[FileChange]:
    return [
        FileChange(
            os.fsdecode(source or path),
            os.fsdecode(path),
            _entry(old_mode, old_id),
            _entry(new_mode, new_id),
        )
        for old_mode, new_mode, old_id, new_id, source, status, path in _ROW.findall(output)
        if status != b"U"  # Unmerged, in a diff of the index.
    ]


def _entry(mode: bytes, object_id: bytes) -> TreeEntry | None:
    return TreeEntry(mode.decode(), object_id.decode()) if int(mode) else None


def _span(old_line: bytes, old_count: bytes, new_line: bytes, new_count: bytes) -> Span:
    removed, added = int(old_count or 1), int(new_count or 1)
    start, new_start = int(old_line) - bool(removed), int(new_line) - bool(added)
    return Span(start, start + removed, new_start, new_start + added)


def _patches_in(output: bytes) -> dict[_Blobs, bytes]:
    """Each patch by its two blob ids, which unlike a path are never quoted."""
    return {
        (blobs[1].decode(), blobs[2].decode()): section[section.index(b"\n@@ ") :]
        for section in output.split(b"\ndiff --git ")
        if b"\n@@ " in section and (blobs := _BLOBS.search(section))
    }


def _text_blobs(old: TreeEntry | None, new: TreeEntry | None) -> _Blobs | None:
    """The ids to compare, if the change may have hunks."""
    if not new or not new.is_file or (old and (not old.is_file or old.object == new.object)):
        return None
    return old.object if old else "0" * len(new.object), new.object
