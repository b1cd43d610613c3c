"""A patch of saved work, file by file."""

import os
import re
from dataclasses import dataclass

_FILE = re.compile(r"^diff --git (.*)\n", re.MULTILINE)
_HUNKS_OR_BINARY = re.compile(r"^(?:@@ |(?:GIT binary patch|Binary files .*)$)", re.MULTILINE)
_NEWS = re.compile(r"^(new file|deleted file|new mode \d+)", re.MULTILINE)


@dataclass(frozen=True)
class SavedFile:
    path: str
    facts: list[str]  # Such as "new file".
    hunks: str  # Empty for a binary file.

    def count(self, sign: str) -> int:
        return self.hunks.count(f"\n{sign}")


def split_patch(patch: str) -> tuple[list[str], list[SavedFile]]:
    """The patch's opening notes on what it lacks, and its files."""
    opening, *parts = _FILE.split(patch)
    notes = [line for line in opening.split("\n") if line and not line.startswith("base-commit: ")]
    return notes, list(map(_file, parts[::2], parts[1::2]))


def _file(names: str, text: str) -> SavedFile:
    body = _HUNKS_OR_BINARY.search(text)
    header, hunks = (text[: body.start()], text[body.start() :]) if body else (text, "")
    if hunks and not hunks.startswith("@@"):
        return SavedFile(_path(names), [*_NEWS.findall(header), "binary, not shown"], "")
    return SavedFile(_path(names), _NEWS.findall(header), hunks)


def _path(names: str) -> str:
    """`names` is `a/PATH b/PATH`, since saved patches have no renames. Git may quote them."""
    name = names[: len(names) // 2]
    if name.startswith('"'):
        escaped = name[1:-1].encode(errors="surrogateescape")
        name = os.fsdecode(escaped.decode("unicode_escape", "replace").encode("latin-1", "replace"))
    return name.removeprefix("a/")
