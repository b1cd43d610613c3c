"""Name the commit of a side that added or removed a word or a line, and what took its place."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from bot.git.diff import FileChange, changes_by_commit
from bot.proof.broken.changes import Changes
from bot.proof.broken.clues import added_text, removed_text, words
from bot.proof.model import SIDES, Side, other_side

_LONGEST_RENAME = 3  # Lines of a hunk. In a longer one, a new definition may just look alike.


class Edit(NamedTuple):
    commit: str
    change: FileChange


class Culprits:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._edits: dict[tuple[Side, frozenset[str]], list[Edit]] = {}

    def tip(self, side: Side) -> str:
        return self._changes.analysis.parents[side]

    def edits(self, side: Side, path: str, *more: str) -> list[Edit]:
        """What the side's own commits did to a file under any of its names, newest first."""
        analysis, since = self._changes.analysis, self._changes.since
        paths = frozenset(
            {path, *more, *(since[s][path].old_path for s in SIDES if path in since[s])}
        )
        if (side, paths) not in self._edits:
            hidden = self.tip(other_side(side))
            if analysis.base:
                hidden = analysis.base.files.get(path, analysis.base.commit)
            history = changes_by_commit(analysis.scratch, self.tip(side), hidden, paths)
            found = [
                Edit(commit, change)
                for commit, changed in history
                for change in changed
                if paths & {change.path, change.old_path}
            ]
            patched = self._changes.with_patches(edit.change for edit in found)
            self._edits[side, paths] = [
                Edit(edit.commit, change) for edit, change in zip(found, patched, strict=True)
            ]
        return self._edits[side, paths]

    def who_added(self, side: Side, path: str, line: bytes, word: str = "") -> str | None:
        """The newest commit to add this very line or, failing that, the word."""
        edits, text = self.edits(side, path), line.strip()
        tests: list[Callable[[bytes], int]] = [
            lambda lines: bool(text) and [one.strip() for one in lines.split(b"\n")].count(text),
            lambda lines: bool(word) and _count(word, lines),
        ]
        for count in tests:
            for commit, change in edits:
                if count(added_text(change.patch)) > count(removed_text(change.patch)):
                    return commit
        return None

    def who_removed(self, side: Side, path: str, line: bytes, word: str) -> Edit | None:
        """The newest commit to remove the defining line or, failing that, the word."""
        found = [
            edit
            for edit in self.edits(side, path)
            if not edit.change.new
            or _count(word, removed_text(edit.change.patch))
            > _count(word, added_text(edit.change.patch))
        ]
        exact = [edit for edit in found if line.strip() in removed_text(edit.change.patch)]
        return next(iter(exact or found), None)

    def who_edited_near(self, side: Side, path: str, line: int) -> str | None:
        """The commit behind the side's hunk that is nearest to a line of the result."""
        if not (change := self._changes.since[other_side(side)].get(path)):
            return None
        [brought] = self._changes.with_patches([change])
        hunks = sorted(
            brought.pieces(),
            key=lambda piece: max(piece[0].new_start - line, line - piece[0].new_end, 0),
        )
        edits = self.edits(side, path)
        for _, lines in hunks[:_LONGEST_RENAME]:
            for signed in sorted(lines, key=len, reverse=True)[:_LONGEST_RENAME]:
                for commit, change in edits:
                    if signed[1:].strip() and b"\n" + signed + b"\n" in change.patch + b"\n":
                        return commit
        return edits[0].commit if edits else None


def new_name(change: FileChange, definition: bytes, name: str, exported: Collection[str]) -> str:
    """What the name became, if one small hunk changed nothing else on the line that defined it."""
    before, found, after = definition.strip().partition(name.encode())
    pattern = re.compile(re.escape(before) + rb"([\w$]+)" + re.escape(after))
    names = set(_replacements(change, definition.strip(), pattern)) if found else set()
    return names.pop() if len(names) == 1 and names <= set(exported) else ""


def _replacements(change: FileChange, line: bytes, pattern: re.Pattern[bytes]) -> Iterator[str]:
    for _, lines in change.pieces():
        old, new = ([one[1:].strip() for one in lines if one[:1] == s] for s in (b"-", b"+"))
        if line in old and len(old) == len(new) <= _LONGEST_RENAME:
            match = pattern.fullmatch(new[old.index(line)])
            if match and match[1] not in words(b" ".join(old)):
                yield match[1].decode()


def _count(word: str, text: bytes) -> int:
    escaped = re.escape(word.encode(errors="replace"))
    return len(re.findall(rb"(?<!\w)" + escaped + rb"(?!\w)", text))
