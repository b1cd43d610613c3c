"""What `setup` or a gate read of a tree, and whether another tree would look the same to it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from pathspec import GitIgnoreSpec

from bot.git.diff import FileChange, diff_trees
from bot.git.objects import SYMLINK, ObjectReader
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
    ]
)
_NAME = re.compile(r"[\w.@+-]+")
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
        asked_git = watch.opened is not None and ".git" in watch.opened  # It can show any file.
        return cls(repo, tree, command, watch.folders, None if asked_git else watch.opened)

    def including(self, earlier: "Inputs") -> Self:
        """For a command that used an earlier one's output in place of reading its inputs again."""
        if self.opened is None or earlier.opened is None:
            return replace(self, opened=None)
        return replace(self, opened=self.opened | earlier.opened)

    def changed_in(self, tree: str) -> list[FileChange]:
        """The changes from the command's tree to `tree` that it could notice."""
        changes = diff_trees(self.repo, self.tree, tree) if tree != self.tree else []
        return [change for change in changes if self._would_notice(change)]

    def _would_notice(self, change: FileChange) -> bool:
        path, old, new = change.path, change.old, change.new
        if self.opened is None or path in self.opened or is_manifest(path):
            return True
        if any(entry and entry.mode == SYMLINK for entry in (old, new)):
            return True  # Only its target is seen to be opened.
        if old and new and old.mode == new.mode:
            return False
        # A new src/a/b.py shows in a listing of src/, if src/a/ is new too.
        parents = (f"{parent}/" for parent in PurePosixPath(path).parents)
        folder = next((parent for parent in parents if parent in self.folders), "")
        # `test -e extra.txt` opens nothing, but the name stands in the command or in a script.
        # A deletion may take the file's folders with it.
        names = path.split("/") if old else [path.removeprefix(folder).partition("/")[0]]
        return folder in self.opened or any(set(_NAME.findall(n)) <= self._names for n in names)

    @cached_property
    def _names(self) -> set[str]:
        names = set(_NAME.findall(self.command))
        with ObjectReader(self.repo) as objects:
            for path in self.opened or ():
                if file := objects.file(self.tree, path):
                    content = objects.content_within(file.object, _LARGEST_SCRIPT) or b""
                    names.update(_NAME.findall(content.decode(errors="replace")))
        return names
