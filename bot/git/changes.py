"""What changed between two trees, file by file and hunk by hunk, as git itself sees it."""

import os
import re
import secrets
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import ExitStack
from typing import NamedTuple

from bot.git.objects import Conversation, Entry, ObjectReader, write_scrap_tree
from bot.git.repo import GitError, Repo

_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules=none")
_BY_ID_ALONE = (*_RAW, "--find-renames=100%")  # Reads no blob, for a clone that lacks some.
_PATCH = ("--patch", "--unified=0", "--histogram", "--full-index", "--irreversible-delete")
_ROW = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_HEADER = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_ADDED = re.compile(rb"\n\+(.*)")
_FEW_TEXTS = 20  # Searching a patch for each of these is quicker than splitting it.
_PATHS_ON_A_COMMAND_LINE = 500
_MOST_KEPT_BYTES = 16 * 2**20

_Blobs = tuple[str, str]


class Span(NamedTuple):
    """Old lines [start, end) became new lines [new_start, new_end), counted from 0."""

    start: int
    end: int
    new_start: int
    new_end: int


class FileChange(NamedTuple):
    old_path: str
    path: str
    old: Entry | None
    new: Entry | None
    patch: bytes = b""  # Without context lines; empty unless both versions are text.

    @property
    def spans(self) -> list[Span]:
        return [_span(*header) for header in _HEADER.findall(self.patch)]

    @property
    def span_count(self) -> int:
        return self.patch.count(b"\n@@ ")

    def adds_any(self, texts: Set[bytes]) -> bool:
        """Whether some added line is one of `texts`, apart from the space around it."""
        if len(texts) <= _FEW_TEXTS and not any(text in self.patch for text in texts):
            return False
        return not texts.isdisjoint(map(bytes.strip, _ADDED.findall(self.patch)))

    def pieces(self) -> Iterator[tuple[Span, list[bytes]]]:
        """Each span with its lines, which start with `-` or `+`."""
        for span, piece in zip(self.spans, self.patch.split(b"\n@@ ")[1:], strict=True):
            yield span, piece.split(b"\n")[1:]


class Differ(ExitStack):
    """Answers any number of diffs with two git processes, each started when first needed."""

    def __init__(self, scratch: Repo) -> None:
        super().__init__()
        self._scratch = scratch
        self._conversations: dict[tuple[str, ...], Conversation] = {}
        self._end = f"# {secrets.token_hex()}\n".encode()  # Git echoes what is not an object id.
        self._patches: dict[_Blobs, bytes] = {}
        self._kept_bytes = 0

    def changed_files(self, old: str, new: str) -> list[FileChange]:
        """What differs between two trees, with renames and without patches."""
        try:
            return _parse(self._diff(_RAW, old, new))
        except GitError:
            return _parse(self._diff(_BY_ID_ALONE, old, new))

    def with_patches(self, changes: Sequence[FileChange]) -> list[FileChange]:
        """Successive merges of one branch meet the same pairs of blobs, so patches are kept."""
        if self._kept_bytes > _MOST_KEPT_BYTES:
            self._patches, self._kept_bytes = {}, 0
        pairs = [_text_blobs(change.old, change.new) for change in changes]
        if unknown := [pair for pair in dict.fromkeys(pairs) if pair and pair not in self._patches]:
            try:
                found = self._read_patches(unknown)
            except GitError:
                found = self._read_patches(self._readable(unknown))
            self._patches |= dict.fromkeys(unknown, b"") | found
            self._kept_bytes += sum(map(len, found.values()))
        return [
            change._replace(patch=self._patches[pair]) if pair else change
            for change, pair in zip(changes, pairs, strict=True)
        ]

    def _read_patches(self, pairs: Sequence[_Blobs]) -> dict[_Blobs, bytes]:
        return _patches_in(self._diff(_PATCH, *self._trees_of(pairs))) if pairs else {}

    def _readable(self, pairs: Sequence[_Blobs]) -> list[_Blobs]:
        """A clone may lack its largest blobs. Those files get no hunks, like binary ones."""
        with ObjectReader(self._scratch) as objects:
            blobs = (blob for pair in pairs for blob in pair if int(blob, 16))
            missing = {blob for blob in blobs if objects.size(blob) is None}
        return [pair for pair in pairs if missing.isdisjoint(pair)]

    def _trees_of(self, pairs: Sequence[_Blobs]) -> Iterator[str]:
        """Two trees that differ in just these pairs, since git diffs only trees in bulk."""
        for blobs in zip(*pairs, strict=True):
            files = {str(n): Entry("100644", blob) for n, blob in enumerate(blobs) if int(blob, 16)}
            yield write_scrap_tree(self._scratch, files, len(blobs[0]))

    def _diff(self, options: tuple[str, ...], *trees: str) -> bytes:
        if options not in self._conversations:
            started = Conversation(self._scratch, "diff-tree", "--stdin", *options)
            self._conversations[options] = self.enter_context(started)
        request = f"{' '.join(trees)}\n".encode()
        conversation = self._conversations.pop(options)  # One that dies is not put back.
        answer = conversation.ask_until(request + self._end, self._end)
        self._conversations[options] = conversation
        if not answer.startswith(request):  # Git passes over a missing tree in silence.
            raise GitError(f"tree {' or '.join(trees)} is missing from this clone")
        return answer[len(request) :]


def changes_by_commit(
    repo: Repo, tip: str, hidden: str, paths: Collection[str]
) -> list[tuple[str, list[FileChange]]]:
    """What each commit that only `tip` has did to `paths`, newest first, without patches."""
    limit = paths if len(paths) <= _PATHS_ON_A_COMMAND_LINE else ()
    walk = ("--topo-order", "--no-merges", "--full-history", "--root", tip, f"^{hidden}")
    log = ("log", "--format=%x00%x00%H", *walk)
    try:
        output = repo.run(*log, *_RAW, "--", *limit).stdout
    except GitError:
        output = repo.run(*log, *_BY_ID_ALONE, "--", *limit).stdout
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
        for old_mode, new_mode, old_id, new_id, source, path in _ROW.findall(output)
    ]


def _patches_in(output: bytes) -> dict[_Blobs, bytes]:
    """Each patch by its two blob ids, which unlike a path are never quoted."""
    return {
        (blobs[1].decode(), blobs[2].decode()): section[section.index(b"\n@@ ") :]
        for section in output.split(b"\ndiff --git ")
        if b"\n@@ " in section and (blobs := _BLOBS.search(section))
    }


def _text_blobs(old: Entry | None, new: Entry | None) -> _Blobs | None:
    """The ids to compare, if the change may have hunks."""
    if not new or not new.is_file or (old and (not old.is_file or old.object == new.object)):
        return None
    return old.object if old else "0" * len(new.object), new.object


def _entry(mode: bytes, object_id: bytes) -> Entry | None:
    return Entry(mode.decode(), object_id.decode()) if int(mode) else None


def _span(old_line: bytes, old_count: bytes, new_line: bytes, new_count: bytes) -> Span:
    removed, added = int(old_count or 1), int(new_count or 1)
    start, new_start = int(old_line) - bool(removed), int(new_line) - bool(added)
    return Span(start, start + removed, new_start, new_start + added)
