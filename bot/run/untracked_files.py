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
        self._aside, self._state_file = folder / "aside", folder / "outsiders.json"
        state = json.loads(self._state_file.read_text()) if self._state_file.exists() else {}
        self._trusted: dict[str, str] = state.get("trusted", {})  # Fingerprints by path.
        self._from_setup: set[str] = set(state.get("from_setup", ()))
        self._excluded: set[str] = set(state.get("excluded", ()))  # By Gantry alone.
        self._moved_aside: list[str] = state.get("parked", [])

    @contextmanager
    def untrusted_aside(self) -> Iterator[list[str]]:
        """Move untrusted entries away for a while, and name them. The tree must be staged."""
        present = self._worktree.untracked(ignored_too=True)
        self._trusted = {
            path: fingerprint
            for path in present
            if (fingerprint := self._trusted.get(path)) and fingerprint == self._fingerprint(path)
        }
        untrusted = [path for path in present if path not in self._trusted]
        if untrusted:
            self._moved_aside = untrusted
            self._write_state()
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
        self._write_state()

    def release_edited(self) -> list[str]:
        """Let commits hold a file that setup made and an agent then edited, such as a lock file.

        Edited folders may be whole installations, so they stay ignored. Returns those.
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
            self._write_state()
        return sorted(edited - files)

    def clean_after_command(self) -> None:
        """Of what a gate or formatter left, keep only what the repository ignores."""
        present = self._worktree.untracked(ignored_too=True)
        if set(present) - self._trusted.keys():
            self._worktree.clean()
            present = self._worktree.untracked(ignored_too=True)
        if present or self._trusted:
            self._trust(present)
            self._write_state()

    def put_back(self) -> None:
        """Undo the move, also after a crash. Where a command has recreated a path, that stays."""
        if not self._moved_aside:
            return
        for number, path in enumerate(self._moved_aside):
            moved, original = self._aside / str(number), self._worktree.path / path
            # A link that a command left in place of a parent folder must not be followed.
            has_parent = original.parent.is_dir() and _has_no_links(
                self._worktree.path, original.parent
            )
            if os.path.lexists(moved) and has_parent and not os.path.lexists(original):
                moved.rename(original)
        remove(self._aside)
        self._moved_aside = []
        self._write_state()

    def _trust(self, paths: list[str]) -> None:
        self._trusted = {path: self._fingerprint(path) for path in paths}

    def _fingerprint(self, path: str) -> str:
        """Changes with any write below `path`, since no program can set a ctime."""
        digest = hashlib.sha256()
        for name in _walk(self._worktree.path / path):
            stat = os.lstat(name)
            digest.update(f"{name!a} {stat.st_size} {stat.st_ctime_ns}\n".encode())
        return digest.hexdigest()

    def _write_state(self) -> None:
        state = {
            "trusted": self._trusted,
            "from_setup": [*self._from_setup],
            "excluded": [*self._excluded],
            "parked": self._moved_aside,
        }
        draft = self._state_file.with_suffix(".new")
        draft.write_text(json.dumps(state))
        draft.replace(self._state_file)


def _walk(top: Path) -> Iterator[str]:
    yield str(top)
    if not top.is_symlink():
        for folder, folders, files in os.walk(top):
            folders.sort()
            yield from (f"{folder}/{name}" for name in (*folders, *sorted(files)))


def _has_no_links(root: Path, folder: Path) -> bool:
    return folder.resolve() == root.resolve() / folder.relative_to(root)
