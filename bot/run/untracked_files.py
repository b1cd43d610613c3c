"""Files in the worktree that no commit will hold: dependencies, caches, an agent's leftovers.

Those that the repository's own commands made may be there when the gate runs. The others, and
any that an agent has changed since, are moved aside meanwhile: a commit must pass by itself.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.git.worktree import Worktree, remove


class UntrackedFiles:
    def __init__(self, worktree: Worktree, folder: Path) -> None:
        self._worktree = worktree
        self._aside, self._notes = folder / "aside", folder / "outsiders.json"
        notes = json.loads(self._notes.read_text()) if self._notes.exists() else {}
        self._trusted: dict[str, str] = notes.get("trusted", {})  # Fingerprints by path.
        self._from_setup: set[str] = set(notes.get("from_setup", ()))
        self._excluded: set[str] = set(notes.get("excluded", ()))  # By Gantry alone.
        self._parked: list[str] = notes.get("parked", [])

    @contextmanager
    def untrusted_aside(self) -> Iterator[list[str]]:
        """Move untrusted entries away for a while, and name them. The tree must be staged."""
        present = self._worktree.untracked(ignored_too=True)
        self._trusted = {
            path: mark
            for path in present
            if (mark := self._trusted.get(path)) and mark == self._fingerprint(path)
        }
        untrusted = [path for path in present if path not in self._trusted]
        if untrusted:
            self._parked = untrusted
            self._write_notes()
            self._aside.mkdir(exist_ok=True)
            for number, path in enumerate(untrusted):
                (self._worktree.path / path).rename(self._aside / str(number))
        try:
            yield untrusted
        finally:
            self.put_back()

    @property
    def setup_is_intact(self) -> bool:
        return self._from_setup <= self._trusted.keys()

    def trust_setup(self) -> None:
        """Keep all that the setup command made, and keep it out of commits."""
        made = self._worktree.untracked(ignored_too=False)
        self._worktree.ignore(made)
        self._excluded.update(made)
        before = set(self._trusted)
        self._trust(self._worktree.untracked(ignored_too=True))
        self._from_setup = (self._from_setup & before) | (self._trusted.keys() - before)
        self._write_notes()

    def release_edited(self) -> list[str]:
        """A file of setup's that an agent edited, such as a first lock file, becomes its work.

        Returns the folders that it edited. Those may be whole installations, and stay out.
        """
        edited = {
            path
            for path in self._excluded & self._trusted.keys()
            if os.path.lexists(self._worktree.path / path)
            and self._trusted[path] != self._fingerprint(path)
        }
        if files := {path for path in edited if not path.endswith("/")}:
            self._worktree.unignore(files)
            self._excluded -= files
            self._write_notes()
        return sorted(edited - files)

    def sweep_litter(self) -> None:
        """Of what a gate or formatter left, keep only what the repository ignores."""
        present = self._worktree.untracked(ignored_too=True)
        if set(present) - self._trusted.keys():
            self._worktree.clean()
            present = self._worktree.untracked(ignored_too=True)
        if present or self._trusted:
            self._trust(present)
            self._write_notes()

    def put_back(self) -> None:
        """Undo the move, also after a crash. What a trusted command made anew stays instead."""
        if not self._parked:
            return
        for number, path in enumerate(self._parked):
            parked, home = self._aside / str(number), self._worktree.path / path
            # A link that a command left in place of a parent folder must not be followed.
            parent_stands = home.parent.is_dir() and _is_direct(self._worktree.path, home.parent)
            if os.path.lexists(parked) and parent_stands and not os.path.lexists(home):
                parked.rename(home)
        remove(self._aside)
        self._parked = []
        self._write_notes()

    def _trust(self, paths: list[str]) -> None:
        self._trusted = {path: self._fingerprint(path) for path in paths}

    def _fingerprint(self, path: str) -> str:
        """Changes with any write below `path`, since no program can set a ctime."""
        digest = hashlib.sha256()
        for name in _walk(self._worktree.path / path):
            stat = os.lstat(name)
            digest.update(f"{name!a} {stat.st_size} {stat.st_ctime_ns}\n".encode())
        return digest.hexdigest()

    def _write_notes(self) -> None:
        notes = {
            "trusted": self._trusted,
            "from_setup": [*self._from_setup],
            "excluded": [*self._excluded],
            "parked": self._parked,
        }
        draft = self._notes.with_suffix(".new")
        draft.write_text(json.dumps(notes))
        draft.replace(self._notes)


def _walk(top: Path) -> Iterator[str]:
    yield str(top)
    if not top.is_symlink():
        for folder, folders, files in os.walk(top):
            folders.sort()
            yield from (f"{folder}/{name}" for name in (*folders, *sorted(files)))


def _is_direct(root: Path, folder: Path) -> bool:
    return folder.resolve() == root.resolve() / folder.relative_to(root)
