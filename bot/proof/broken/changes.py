"""What the search looks at: how the result differs from each parent, and each file's facts.

No merge base is needed. What the result adds to one parent came from the other, or from the
resolver.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from posixpath import basename

from pathspec import GitIgnoreSpec

from bot.git.commits import read_commit
from bot.git.diff import FileChange
from bot.git.objects import TreeEntry
from bot.proof.broken.child import in_child
from bot.proof.broken.clues import added_text
from bot.proof.broken.facts import FileFacts, Unreadable
from bot.proof.broken.languages import Reader, language_of
from bot.proof.lazy import lazy
from bot.proof.lock_files import is_lock_file
from bot.proof.merge import MergeAnalysis
from bot.proof.model import SIDES, Side
from bot.proof.text.lines import is_binary

LARGEST = 2**20  # Bytes.
_MOST_REMEMBERED = 200
_MINIFIED = re.compile(r"[.-](?:min|bundle)\.\w+$")

# By blob and reader, since one merge's result is often the next one's parent.
_remembered: dict[tuple[str, Reader], FileFacts | str] = {}


@dataclass
class Changes:
    analysis: MergeAnalysis
    _since: dict[Side, dict[str, FileChange]] = field(default_factory=dict)

    @lazy
    def parent_trees(self) -> dict[Side, str]:
        objects, parents = self.analysis.objects, self.analysis.parents
        return {side: read_commit(objects, parents[side]).tree for side in SIDES}

    @lazy
    def since(self) -> dict[Side, dict[str, FileChange]]:
        return {side: self.since_parent(side) for side in SIDES}

    def since_parent(self, side: Side) -> dict[str, FileChange]:
        """What turns a parent into the result, by path, without what the rules leave out."""
        if side not in self._since:
            analysis, tree = self.analysis, self.parent_trees[side]
            self._since[side] = {
                change.path: change
                for change in analysis.differ.changed_files(tree, analysis.result)
                if not analysis.is_left_out(change.path)
            }
        return self._since[side]

    @lazy
    def mixed(self) -> list[dict[Side, FileChange]]:
        """The result's files that are like neither parent's version."""
        pairs = (
            {side: self.since[side][path] for side in SIDES}
            for path in sorted(self.since["main"].keys() & self.since["branch"].keys())
        )
        return [pair for pair in pairs if all(map(_has_new_content, pair.values()))]

    def is_resolved_by_hand(self, path: str) -> bool:
        auto, file = self.analysis.auto, self.analysis.objects.file
        return path in auto.conflicted or file(auto.tree, path) != self.in_result(path)

    def is_now_built(self, side: Side, path: str) -> bool:
        """Whether a parent's file left for a new line in `.gitignore`, as a build's output does."""
        return any(
            path.startswith(folder) and patterns.match_file(path.removeprefix(folder))
            for folder, patterns in self._newly_ignored[side]
        )

    @lazy
    def _newly_ignored(self) -> dict[Side, list[tuple[str, GitIgnoreSpec]]]:
        """The patterns that the result adds to each parent, with the folder that they are for."""
        return {
            side: [
                (one.path.removesuffix(".gitignore"), _patterns(added_text(one.patch)))
                for one in self.with_patches(
                    change for path, change in since.items() if basename(path) == ".gitignore"
                )
            ]
            for side, since in self.since.items()
        }

    def sources(self, side: Side) -> dict[str, list[FileChange]]:
        """The changes since a parent to code that defines and uses names, by family."""
        found: dict[str, list[FileChange]] = {}
        for change in self.since[side].values():
            if family := family_of(change.path):
                found.setdefault(family, []).append(change)
        return found

    def with_patches(self, changes: Iterable[FileChange]) -> Sequence[FileChange]:
        return self.analysis.differ.with_patches(list(changes))

    def in_result(self, path: str) -> TreeEntry | None:
        return self.analysis.objects.file(self.analysis.result, path)

    def in_parent(self, side: Side, path: str) -> TreeEntry | None:
        """A parent's version of the result's file, under whatever name."""
        change = self.since[side].get(path)
        return change.old if change else self.in_result(path)

    def content(self, entry: TreeEntry | None) -> bytes:
        """Empty for no file or a huge one."""
        if not entry or not entry.is_file:
            return b""
        return self.analysis.objects.content_within(entry.object, LARGEST) or b""

    def facts(self, path: str, entry: TreeEntry | None, names_only: bool = False) -> FileFacts:
        """Raises `Unreadable`."""
        language = language_of(path)
        if not language or not entry or not entry.is_file:
            return FileFacts()
        read = (names_only and language.read_names) or language.read
        found = _remembered.get((entry.object, language.read)) or _remembered.get(
            (entry.object, read)
        )
        if found is None:
            found = self._read(entry, read)
        if isinstance(found, str):
            raise Unreadable(found)
        return found

    def names(self, path: str, entry: TreeEntry | None) -> FileFacts | None:
        """None if the file's names can't be known."""
        try:
            facts = self.facts(path, entry, names_only=True)
        except Unreadable:
            return None
        return None if is_unparsed(facts) else facts

    def _read(self, entry: TreeEntry, read: Reader) -> FileFacts | str:
        if (size := self.analysis.objects.size(entry.object)) is None:
            return "This clone lacks it."
        if size > LARGEST:
            return f"It is larger than {LARGEST // 2**20} MiB."
        content = self.analysis.objects.content(entry.object)
        found: FileFacts | str
        try:
            found = "It is not UTF-8 text." if is_binary(content) else in_child(read, content)
        except Unreadable as error:
            found = str(error)
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        _remembered[entry.object, read] = found
        return found


@lru_cache(maxsize=10_000)
def family_of(path: str) -> str:
    """Empty for data, and for code that nobody wrote by hand."""
    language = language_of(path)
    if not language or not language.family or _MINIFIED.search(path) or is_lock_file(path):
        return ""
    return language.family


def is_unparsed(facts: FileFacts) -> bool:
    """Some parsers go on after an error, and the others tell nothing else."""
    return bool(facts.syntax_errors) and not facts.bound


def _patterns(text: bytes) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(os.fsdecode(text).splitlines())
    except (ValueError, re.error):  # Git doesn't refuse a malformed line.
        return GitIgnoreSpec.from_lines(())


def _has_new_content(change: FileChange) -> bool:
    old, new = change.old, change.new
    return bool(new and new.is_file and (not old or old.object != new.object))
