"""What changed between two trees, file by file and hunk by hunk, as git itself sees it."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bot.git.objects import Entry
from bot.git.repo import Repo

_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules=none")
_PATCH = ("--patch", "--unified=0", "--histogram", "--full-index", "--irreversible-delete")
_ROW = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_HEADER = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_PATHS_ON_A_COMMAND_LINE = 500


class Span(NamedTuple):
    """Old lines [start, end) became new lines [new_start, new_end), counted from 0."""

    start: int
    end: int
    new_start: int
    new_end: int


@dataclass(frozen=True)
class FileChange:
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

    def pieces(self) -> Iterator[tuple[Span, list[bytes]]]:
        """Each span with its lines, which start with `-` or `+`."""
        for span, piece in zip(self.spans, self.patch.split(b"\n@@ ")[1:], strict=True):
            yield span, piece.split(b"\n")[1:]


def changed_files(repo: Repo, old: str, new: str, *, patches: bool) -> list[FileChange]:
    return _parse(repo.run("diff-tree", *_RAW, *(_PATCH if patches else ()), old, new).stdout)


def changes_by_commit(
    repo: Repo, tip: str, hidden: str, paths: Collection[str]
) -> list[tuple[str, list[FileChange]]]:
    """What each commit that only `tip` has did to `paths`, newest first. Merges are left out."""
    limit = paths if len(paths) <= _PATHS_ON_A_COMMAND_LINE else ()
    walk = ("--topo-order", "--no-merges", "--full-history", "--root", tip, f"^{hidden}")
    output = repo.run("log", "--format=%x00%x00%H", *_RAW, *_PATCH, *walk, "--", *limit).stdout
    _, *parts = re.split(rb"\0\0([0-9a-f]{40,64})\0\n?", output)
    return [(c.decode(), _parse(diff)) for c, diff in zip(parts[::2], parts[1::2], strict=True)]


def _parse(output: bytes) -> list[FileChange]:
    rows, position = [], 0
    while row := _ROW.match(output, position):
        rows.append(row.groups())
        position = row.end()
    # A patch is found by its two blob ids, which unlike a path are never quoted.
    patches = {
        blobs.groups(): section[section.index(b"\n@@ ") :]
        for section in output[position:].split(b"\ndiff --git ")
        if b"\n@@ " in section and (blobs := _BLOBS.search(section))
    }
    changes = []
    for old_mode, new_mode, old_id, new_id, source, path in rows:
        old, new = _entry(old_mode, old_id), _entry(new_mode, new_id)
        is_text = new and new.is_file and (old is None or old.is_file)
        patch = patches.get((old_id, new_id), b"") if is_text else b""
        changes.append(FileChange(os.fsdecode(source or path), os.fsdecode(path), old, new, patch))
    return changes


def _entry(mode: bytes, object_id: bytes) -> Entry | None:
    return Entry(mode.decode(), object_id.decode()) if int(mode) else None


def _span(old_line: bytes, old_count: bytes, new_line: bytes, new_count: bytes) -> Span:
    removed, added = int(old_count or 1), int(new_count or 1)
    start, new_start = int(old_line) - bool(removed), int(new_line) - bool(added)
    return Span(start, start + removed, new_start, new_start + added)
