"""Find uses of a name that the other side took out of another file.

The patches give suspects: words that one side's lines no longer define and the other side's new
lines have. Most are innocent, so a suspect has to pass one of two strict tests. Either the use says
which module it means (see `modules`), or the name is gone from the whole result:

- One parent exports it, and the other parent's code doesn't have the word at all.
- No file of the result defines it, or imports it from elsewhere.
- As a member, it is distinctive enough not to be a library's: `fetch_totals`, and not `close`.
  And its receiver isn't seen to come from a library (see `receivers`).
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from posixpath import basename, dirname, splitext

from bot.git.diff import FileChange
from bot.proof.broken import lombok, modules
from bot.proof.broken.changes import Changes, family_of
from bot.proof.broken.clues import (
    Words,
    added_text,
    added_words,
    code_words,
    defined_in,
    lost_names,
    words,
)
from bot.proof.broken.defects import Missing
from bot.proof.broken.facts import FileFacts
from bot.proof.broken.mentions import files_mentioning
from bot.proof.broken.receivers import Receivers
from bot.proof.broken.standard_names import is_standard
from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Location, Side, other_side

_DISTINCTIVE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|^_[a-z]")
_TEST = re.compile(r"(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$|Tests?\.\w+$")
_CALLS_BASE = re.compile(rb"\bsuper\b|\bbase\.|\.\w+\(self\b")
_VENDORED = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|node_modules|deps)/")
_MANIFESTS = ("Cargo.toml", "go.mod", "package.json", "pom.xml")
_MOST_MENTIONS = 30  # A word in more files is in common use.
_MOST_USES = 20  # Of one member in one file, whose receivers are traced.
_MOST_SEARCHES = 50  # Of the whole result, for one side.


def missing_across_files(changes: Changes) -> Iterator[Missing]:
    sources = {side: changes.sources(side) for side in SIDES}
    for family in sorted(sources["main"].keys() & sources["branch"].keys()):
        for had_it in SIDES:
            homes, users = sources[had_it][family], sources[other_side(had_it)][family]
            yield from _Search(changes, family, had_it).run(homes, users)


class _Search:
    """For names that the parent `had_it` defines, and whose uses the other parent lacks."""

    def __init__(self, changes: Changes, family: str, had_it: Side) -> None:
        self._changes, self._family, self._had_it = changes, family, had_it
        self._gone: dict[str, bool] = {}
        self._words: dict[str, Words] = {}

    def run(self, homes: Sequence[FileChange], users: Sequence[FileChange]) -> Iterator[Missing]:
        users = [user for user in users if user.new]
        homes = [home for home in homes if home.old]
        is_narrowed = self._changes.analysis.is_swept
        if is_narrowed and users:
            homes = self._likely(homes, users)
        if not homes or not users:
            return
        losses = [(home, self._lost(home)) for home in self._changes.with_patches(homes)]
        if is_narrowed and len(homes) < len(users):
            losses = [(home, self._wholly_lost(home, names)) for home, names in losses if names]
        losses = [(home, names) for home, names in losses if names]
        if not (lost := frozenset().union(*(names for _, names in losses))):
            return
        for user in self._changes.with_patches(users):
            if suspects := lost & added_words(user.patch):
                for home, names in losses:
                    if shared := suspects & names:
                        yield from self._examine(home, user, shared)

    def _likely(self, homes: Sequence[FileChange], users: Sequence[FileChange]) -> list[FileChange]:
        """Reading all of the larger side's patches would take much of a sweep's time."""
        homes = [home for home in homes if not _TEST.search(home.path)]
        if self._family != "python" or len(homes) <= len(users):
            return homes
        contents = (self._changes.content(user.new) for user in users)
        imported = frozenset().union(*map(modules.imported_words, contents))
        return [
            home
            for home in homes
            if _stem(modules.module_path(home.old_path)) in imported
            or (home.path.endswith("/__init__.py") and any(_is_beside(home, u) for u in users))
        ]

    def _wholly_lost(self, home: FileChange, names: Words) -> Words:
        if self._family == "python" and home.status in "DR":
            return names
        return frozenset(n for n in names if not self._is_in(n.decode(errors="replace"), home))

    def _lost(self, home: FileChange) -> Words:
        if home.new:
            lost = lost_names(home.patch, self._family)
        else:
            lost = defined_in(self._changes.content(home.old), self._family)
        if self._family == "python" and home.status in "DR":
            return lost | words(os.fsencode(modules.module_path(home.old_path).rpartition("/")[2]))
        return lost

    def _examine(self, home: FileChange, user: FileChange, suspects: Words) -> Iterator[Missing]:
        if not home.new and self._changes.is_now_built(self._had_it, home.old_path):
            return
        names = sorted(name.decode(errors="replace") for name in suspects)
        if self._family == "python":
            found = list(modules.missing_imports(self._changes, self._had_it, home, user, names))
            yield from found
            names = [name for name in names if all(name != one.name for one in found)]
        for name in names:
            if self._is_in(name, home) or not self._may_be_used(name, home, user):
                continue
            if self._is_a_dependency(home, user):
                return
            if self._is_gone(name, home) and (line := self._line_of_use(name, home, user)):
                yield Missing(Location(user.path, line), name, self._had_it, home.path)

    def _is_a_dependency(self, home: FileChange, user: FileChange) -> bool:
        """Whether the file left with a copy of a library, which is now installed instead."""
        if home.new:
            return False
        if _VENDORED.search(home.path):
            return True
        since = self._changes.since[self._had_it]
        return any(
            (manifest := since.get(f"{folder}/{name}")) and not manifest.new
            for folder in PurePosixPath(home.path).parents[:-1]
            if not user.path.startswith(f"{folder}/")
            for name in _MANIFESTS
        )

    def _is_in(self, name: str, home: FileChange) -> bool:
        """Whether the other parent's version of the file still has the word."""
        if home.path not in self._words:
            version = self._changes.in_parent(other_side(self._had_it), home.path)
            self._words[home.path] = code_words(self._changes.content(version))
        return name.encode() in self._words[home.path]

    def _may_be_used(self, name: str, home: FileChange, user: FileChange) -> bool:
        if self._family != "python":
            return True
        # A bare name is pyflakes' to judge, unless it may come from `import *`.
        is_member = f".{name}".encode() in user.patch
        return (is_member and self._is_ours(name, home, user)) or (
            b"import *" in self._changes.content(user.new)
        )

    def _is_ours(self, name: str, home: FileChange, user: FileChange) -> bool:
        """Whether a member of this name is likely to be the project's own."""
        if name.startswith("__") and name.endswith("__"):
            return False
        if _DISTINCTIVE.search(name):
            return True
        # As in `self.total`, `store.Total`, `Store::total` or `import { total } from "./store"`.
        stem, word = re.escape(_stem(home.old_path)), re.escape(name.encode())
        package = re.escape(_stem(dirname(home.old_path))) if self._family == "go" else b""
        owner = rb"\b(?i:self|this|%s|%s)(?:\.|::|->)%s\b" % (stem, package or stem, word)
        imported = rb"\b%s\b[\w\s,+]{0,500}\} from ['\"]\.[./\w-]*/%s\b" % (word, stem)
        return bool(re.search(owner + b"|" + imported, user.patch))

    def _line_of_use(self, name: str, home: FileChange, user: FileChange) -> int | None:
        facts = self._changes.names(user.path, user.new)
        before = self._changes.names(home.old_path, home.old)
        if not facts or not before:
            return None
        lines = []
        # A module's names are reached by imports, which say exactly what they mean.
        if self._is_ours(name, home, user) and name not in before.importable:
            receivers = Receivers(self._changes, user, facts, home, before)
            uses = sorted(facts.members.get(name, ()))[:_MOST_USES]
            lines = [line for line in uses if not receivers.is_a_librarys(name, line)]
        if name not in facts.bound and (self._family != "python" or facts.is_open):
            lines += facts.used.get(name, ())
        return min(lines, default=None)

    def _is_gone(self, name: str, home: FileChange) -> bool:
        if self._gone.get(name) is False or name.encode() in self._removers_words:
            return False
        before = self._changes.names(home.old_path, home.old)
        if not before or name not in before.exported or self._overrides(name, home, before):
            return False
        if name not in self._gone:
            self._gone[name] = (
                len(self._gone) < _MOST_SEARCHES
                and self._is_nowhere(name)
                and not lombok.is_generated(self._changes, name, home.path)
            )
        return self._gone[name]

    def _overrides(self, name: str, home: FileChange, before: FileFacts) -> bool:
        """Whether the definition shows that a library has the name too."""
        lines, at = self._changes.content(home.old).split(b"\n"), before.exported[name]
        if b"override" in b"".join(lines[max(at - 2, 0) : at]).lower():
            return True
        if any(name.encode() in line and _CALLS_BASE.search(line) for line in lines):
            return True
        if self._family == "python":
            return modules.is_standard_member(name)
        return is_standard(self._family, name)

    @lazy
    def _removers_words(self) -> Words:
        """Those of its new lines. A name that is among them has moved, or is still in use."""
        mixed = self._changes.since[other_side(self._had_it)]
        every = self._changes.sources(self._had_it)[self._family]
        edits = [edit for edit in every if edit.path not in mixed]
        patches = (edit.patch for edit in self._changes.with_patches(edits))
        return code_words(b"\n".join(map(added_text, patches)))

    def _is_nowhere(self, name: str) -> bool:
        changes, remover = self._changes, other_side(self._had_it)
        paths = files_mentioning(changes, name, self._family)
        if len(paths) > _MOST_MENTIONS:
            return False
        for path in paths:
            if name.encode() in code_words(changes.content(changes.in_parent(remover, path))):
                return False
        for path in paths:
            facts = family_of(path) and changes.names(path, changes.in_result(path))
            if not facts or _defines(facts, name):
                return False
        return True


def _defines(facts: FileFacts, name: str) -> bool:
    """An import of the name both binds it and takes it from elsewhere."""
    if name not in facts.bound:
        return name in facts.exported
    return name in facts.exported or facts.bound[name] not in facts.members.get(name, ())


def _stem(path: str) -> bytes:
    return os.fsencode(splitext(basename(path))[0])


def _is_beside(home: FileChange, user: FileChange) -> bool:
    return user.path.startswith(f"{dirname(home.path)}/")
