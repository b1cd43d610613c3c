"""What `setup` or a gate read of a tree, and whether another tree would look the same to it."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Self

from pathspec import GitIgnoreSpec

from bot.git.as_cloned import folders_of
from bot.git.diff import FileChange, diff_trees
from bot.git.objects import SUBMODULE, SYMLINK, ObjectReader
from bot.git.repo import Repo
from bot.run.watch import Watch

_MANIFESTS = GitIgnoreSpec.from_lines(
    [
        *("*.lock", "*-lock.*", "*.toml", "*.cfg", "*.ini", "requirements*.txt", "setup.py"),
        *("Pipfile", "package.json", "npm-shrinkwrap.json", "tsconfig*.json", "*-workspace.yaml"),
        *("go.mod", "go.sum", "go.work", "Gemfile", "composer.json", "mix.exs", "Package.swift"),
        *("pom.xml", "*.gradle", "*.gradle.kts", "*.properties", "*.csproj", "*.props", "*.gyp"),
        *("Makefile", "GNUmakefile", "makefile", "*.mk", "CMakeLists.txt", "*.cmake"),
        *("meson.build", ".*rc", ".*rc.*", ".*-version", ".tool-versions", ".gitattributes"),
        *(".env", ".pnpmfile.*", ".cargo/", "rust-toolchain", "MANIFEST.in"),
    ]
)
_NAME = re.compile(r"[\w.@+-]+")
# What stands before and after the variable in `extra-$name.txt`, `${name}.txt` or `{name}.txt`.
_COMPUTED_NAME = re.compile(
    r"(?<![\w.@+-])([\w.@+-]*+)(?:\$\w+|\$?\{[^{}\n]{0,80}\}|\$\([^()\n]{0,80}\)|%s)([\w.@+-]*)"
)
_EMPTY_FILES = {hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256")}
_LARGEST_SCRIPT = 2**18


def is_manifest(path: str) -> bool:
    """Whether tools look for a file of this name, to learn what to install or how to build."""
    return _MANIFESTS.match_file(path)


@dataclass(frozen=True)
class Inputs:
    repo: Repo
    tree: str
    command: str
    folders: frozenset[str] = frozenset()  # Those that were watched.
    opened: frozenset[str] | None = None  # None where it may have read anything.

    @classmethod
    def seen_by(cls, watch: Watch, repo: Repo, tree: str, command: str) -> Self:
        asked_git = watch.seen is not None and ".git" in watch.seen  # It can show any file.
        return cls(repo, tree, command, watch.folders, None if asked_git else watch.seen)

    def including(self, earlier: "Inputs") -> Self:
        """For a command that used an earlier one's output in place of reading its inputs again."""
        if self.opened is None or earlier.opened is None:
            return replace(self, opened=None)
        return replace(self, opened=self.opened | earlier.opened)

    def changed_in(self, tree: str) -> list[FileChange]:
        """The changes from the command's tree to `tree` that it could notice."""
        changes = diff_trees(self.repo, self.tree, tree) if tree != self.tree else []
        lasting = self.folders
        if not all(change.new for change in changes):  # A deletion may take folders with it.
            lasting = lasting.intersection(folders_of(self.repo, tree))
        return [change for change in changes if self._would_notice(change, lasting)]

    def texts(self) -> Iterator[tuple[str, str | None]]:
        """The path and text of each file that it read. None for the text of a large one."""
        with ObjectReader(self.repo) as objects:
            for path in self.opened or ():
                if file := objects.file(self.tree, path):
                    content = objects.content_within(file.object, _LARGEST_SCRIPT)
                    yield path, None if content is None else content.decode(errors="replace")

    def _would_notice(self, change: FileChange, lasting_folders: Collection[str]) -> bool:
        path, old, new = change.path, change.old, change.new
        if self.opened is None or path in self.opened or is_manifest(path):
            return True
        if any(entry and entry.mode in (SYMLINK, SUBMODULE) for entry in (old, new)):
            return True  # Only a link's target is seen to be opened, and not all of a submodule.
        if old and new and old.mode == new.mode and not {old.object, new.object} & _EMPTY_FILES:
            return False  # Not even `test -x` or `test -s` can tell.
        # A new src/a/b.py shows in a listing of src/, if src/a/ is new too.
        parents = (f"{parent}/" for parent in PurePosixPath(path).parents)
        folder = next((parent for parent in parents if parent in lasting_folders), "")
        names = path.removeprefix(folder).split("/")
        return folder in self.opened or any(map(self._may_ask_for, names))

    def _may_ask_for(self, name: str) -> bool:
        """`test -e extra.txt` opens nothing, but the name stands in the command or in a script."""
        written, computed = self._names
        return set(_NAME.findall(name)) <= written or any(
            name.startswith(start) and name.endswith(end) for start, end in computed
        )

    @cached_property
    def _names(self) -> tuple[set[str], set[tuple[str, str]]]:
        written, computed = set(), set()
        for _, text in chain([("", self.command)], self.texts()):
            written.update(_NAME.findall(text or ""))
            computed.update(_COMPUTED_NAME.findall(text or ""))
        return written, {ends for ends in computed if len("".join(ends)) > 1}
