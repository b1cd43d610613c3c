"""The submodules of a worktree. Each is a worktree too, with a git directory of Gantry's making.

Git never fetches or updates them, so nothing in `.gitmodules` takes effect.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bot.git.contents import Contents
from bot.git.folders import is_real_folder, remove
from bot.git.gitmodules import gitlinks
from bot.git.objects import SUBMODULE, TreeEntry
from bot.git.partial_index import set_entries
from bot.git.repo import GitError, Repo, nul_fields, nul_joined
from bot.git.size_limits import edited_submodule

if TYPE_CHECKING:
    from bot.git.worktree import Worktree


class SubmoduleConflict(GitError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"Both sides changed the submodule {path}, and neither commit is known to contain the "
            "other. Make this merge by hand."
        )


class Submodules:
    """Where the repository has none, no method starts git."""

    def __init__(
        self, repo: Repo, contents: Contents, open_at: Callable[[Path, Repo, Path], "Worktree"]
    ) -> None:
        self._repo, self._contents, self._open_at = repo, contents, open_at
        self._root = Path(repo.work_tree or "")
        self.commits: dict[str, str] = {}  # By path, as last checked out.
        self._open: dict[str, Worktree] = {}  # The others are left empty.

    @property
    def config(self) -> dict[str, str]:
        """With this, `git submodule update --init` has nothing to write, and works in a sandbox."""
        settings = {"submodule.active": "."} if self.commits else {}
        for path in self.commits:
            for one in sorted(self._contents.declared.get(path, ())):
                if one.name and (one.name + one.url).isprintable():
                    key = f"submodule.{one.name}"
                    settings[f"{key}.url"] = one.url
                    settings[f"{key}.update"] = "checkout" if path in self._open else "none"
        return settings

    def holds(self, path: str) -> bool:
        """Whether the path is a submodule's, or lies in one."""
        return any(f"{path}/".startswith(f"{top}/") for top in self.commits)

    def update(self) -> None:
        """Make each one what the index says."""
        links = self._staged()
        self.write(links, {*self.commits, *links})

    def write(self, links: Mapping[str, str], paths: Collection[str]) -> None:
        """Make those among `paths` equal `links`."""
        for path in paths:
            commit = links.get(path)
            if not commit and path in self.commits:
                self._forget(path)
            elif commit and not (path in self._open and self._state(path) == commit):
                self._check_out(path, commit)

    def stage(self) -> None:
        """A commit can't hold edits inside a submodule, so a placeholder is staged for those."""
        links = self._staged()
        for path in self.commits.keys() - links.keys():
            self._forget(path)
        states = {path: self._state(path, links[path]) for path in links}
        if gone := [path for path, state in states.items() if not state]:
            self._repo.run(
                "update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(gone)
            )
        if moved := {path: new for path, new in states.items() if new and new != links[path]}:
            set_entries(self._repo, {path: TreeEntry(SUBMODULE, moved[path]) for path in moved})

    def edited(self) -> list[str]:
        return [path for path, link in self._staged().items() if self._state(path, link) != link]

    def untracked(self) -> list[str]:
        """No commit can hold these, so they all count as ignored."""
        return [
            f"{path}/{name}"
            for path in self.commits
            if is_real_folder(self._root, path)
            for name in (
                self._open[path].untracked(ignored_too=True)
                if path in self._open
                else (entry.name for entry in (self._root / path).iterdir())
            )
        ]

    def restore_settings(self) -> None:
        """Git enters a submodule by its `.git`, and would obey whatever config that leads to."""
        for path in self.commits:
            if not is_real_folder(self._root, path):
                continue
            if path in self._open:
                self._open[path].restore_settings()
            else:
                remove(self._root / path / ".git")

    def make_way_for(self, commit: str) -> None:
        """Before a merge, empty those that it may remove, or replace with files."""
        for path in self.commits.keys() - gitlinks(self._repo, commit) if self.commits else ():
            self._empty(path)

    def resolve_conflicts(self) -> bool:
        """Take the newer commit, if it contains the other: no edit could settle anything else.

        False if there was no such conflict.
        """
        conflicts = {path: stages for path, stages in self._stages().items() if "0" not in stages}
        for path, stages in conflicts.items():
            base, ours, theirs = (stages.get(number, "") for number in "123")
            descends = self._contents.descends
            newer, older = (ours, theirs) if theirs and descends(ours, theirs) else (theirs, ours)
            if not (older and descends(newer, older) and (not base or descends(older, base))):
                raise SubmoduleConflict(path)
            set_entries(self._repo, {path: TreeEntry(SUBMODULE, newer)})
        return bool(conflicts)

    def _stages(self) -> dict[str, dict[str, str]]:
        stages: dict[str, dict[str, str]] = defaultdict(dict)
        for row in nul_fields(self._repo, "ls-files", "--stage") if self._contents.declared else ():
            if row.startswith(SUBMODULE):
                head, _, path = row.partition("\t")
                _, commit, stage = head.split()
                stages[path][stage] = commit
        return stages

    def _staged(self) -> dict[str, str]:
        return {path: stages["0"] for path, stages in self._stages().items() if "0" in stages}

    def _state(self, path: str, if_empty: str | None = None) -> str | None:
        """The commit that the folder holds, a placeholder's id, or None if the folder is gone."""
        if not is_real_folder(self._root, path):
            return None
        if not (module := self._open.get(path)):
            return if_empty
        head, known = module.head(), self.commits[path]
        if head and not module.has_edits() and self._contents.admit(head, instead_of=known):
            return head
        return edited_submodule(len(known))

    def _check_out(self, path: str, commit: str) -> None:
        if commit == edited_submodule(len(commit)):
            return
        source, folder = self._contents.source_of(commit), self._root / path
        if not source or not is_real_folder(self._root, path):
            self._empty(path)
            self.commits[path] = commit
            return
        module = self._open.get(path)
        if not module or module.store.git_dir != source.store.git_dir:
            module = self._open[path] = self._open_at(self._own_folder(path), source.store, folder)
            module.share_tags()
        self.commits[path] = commit
        module.keep_line_endings(commit)
        module.reset(commit)

    def _empty(self, path: str) -> None:
        if self._own_folder(path).exists() and is_real_folder(self._root, path):
            for entry in (self._root / path).iterdir():
                remove(entry)
        self._forget(path)

    def _forget(self, path: str) -> None:
        if is_real_folder(self._root, path):
            remove(self._root / path / ".git")
        remove(self._own_folder(path))
        self._open.pop(path, None)
        self.commits.pop(path, None)

    def _own_folder(self, path: str) -> Path:
        return self._repo.git_dir / "modules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
