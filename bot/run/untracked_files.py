"""Files in the worktree that no commit will hold: dependencies, build output, an agent's leftovers.

What `setup` and the gate made is on record, file by file, so it can be kept or deleted. The rest,
and whatever an agent has changed since, is moved aside while they run: a commit must pass alone.
"""

import json
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.git.worktree import Worktree
from bot.run.folder import delete

# By path, folders before what they hold. A folder's path ends in `/`, and its stamp is empty.
Stamps = dict[str, str]


class UntrackedFiles:
    def __init__(self, worktree: Worktree, folder: Path) -> None:
        self._worktree = worktree
        self._aside, self._state_file = folder / "aside", folder / "outsiders.json"
        self._written = self._state_file.read_text() if self._state_file.exists() else "{}"
        state = json.loads(self._written)
        self._from_setup: Stamps = state.get("setup_made", {})
        self._from_gate: Stamps = state.get("gate_made", {})
        self._excluded: set[str] = set(state.get("excluded", ()))  # By Gantry alone.
        self._moved_aside: list[str] = state.get("parked", [])
        self._setting_up: str | None = state.get("setting_up")  # The tree, while `setup` runs.
        self._untrusted: set[str] = set()  # At the last look.
        self._setup_is_intact = True

    def recover(self) -> None:
        """Tell an agent's files from those of `setup` again, after a crash."""
        # With another index, the agent's new files would look untracked too.
        if self._setting_up and self._setting_up == self._worktree.staged_tree():
            self.trust_setup()
        self._setting_up = None
        self.put_back()
        self.release_edited()
        self._write_state()

    @contextmanager
    def untrusted_aside(self, also: Collection[str] = ()) -> Iterator[list[str]]:
        """Move untrusted entries away for a while, and name them. The tree must be staged."""
        if untrusted := [*self.look(), *also]:
            self._moved_aside = untrusted
            self._write_state()
            self._aside.mkdir(exist_ok=True)
            for number, path in enumerate(untrusted):
                (self._worktree.path / path).rename(self._aside / str(number))
        try:
            yield untrusted
        finally:
            self.put_back()

    def look(self) -> list[str]:
        """Forget what others have changed. Returns the topmost entries that no command made."""
        present, made = self._scan(), self._from_setup | self._from_gate
        untrusted: set[str] = set()
        for path, stamp in present.items():
            if made.get(path) != stamp or _parent(path) in untrusted:
                untrusted.add(path)
        trusted = present.keys() - untrusted
        self._setup_is_intact &= self._from_setup.keys() <= trusted
        self._from_setup = {p: stamp for p, stamp in self._from_setup.items() if p in trusted}
        self._from_gate = {p: stamp for p, stamp in self._from_gate.items() if p in trusted}
        self._untrusted = untrusted
        return sorted(path for path in untrusted if _parent(path) not in untrusted)

    @property
    def setup_is_intact(self) -> bool:
        return self._setup_is_intact

    @property
    def gate_output(self) -> list[str]:
        return [path for path, stamp in self._from_gate.items() if stamp]

    @property
    def agents_files(self) -> list[str]:
        """As of the last look. None that a command makes too, or that lies in an installation."""
        installed = tuple(
            path
            for path in (self._from_setup if self._untrusted else ())
            if path.endswith("/") and _parent(path) not in self._from_setup
        )
        own = self._untrusted - self._from_setup.keys() - self._from_gate.keys()
        return sorted(p for p in own if not p.endswith("/") and not p.startswith(installed))

    @contextmanager
    def setting_up(self, tree: str) -> Iterator[None]:
        """Wrap the setup command. It starts from nothing, since many only ever add."""
        self.delete_all()
        self._setting_up = tree
        self._write_state()
        try:
            yield
        finally:
            self.trust_setup()

    def trust_setup(self) -> None:
        """Keep all that the setup command made, and keep it out of commits."""
        made = self._worktree.untracked(ignored_too=False)
        self._worktree.ignore(made)
        self._excluded.update(made)
        self._from_setup, self._from_gate = self._scan(), {}
        self._setting_up, self._setup_is_intact = None, True
        self._write_state()

    def delete_all(self) -> None:
        """Delete what the repository's commands made."""
        self._delete(self._from_setup | self._from_gate)
        self._from_setup, self._from_gate = {}, {}

    def delete_gate_output(self, keep: Collection[str] = ()) -> None:
        needed = set(keep)
        for path in reversed(self._from_gate):
            # The bytecode of installed packages is slow to make, and as current as they are.
            source_folder, is_bytecode, _ = path.partition("__pycache__/")
            if path in needed or (is_bytecode and source_folder in self._from_setup):
                needed.update((path, _parent(path)))
        self._delete({path for path in self._from_gate if path not in needed})
        self._from_gate = {p: stamp for p, stamp in self._from_gate.items() if p in needed}

    def release_edited(self) -> list[str]:
        """Let commits hold a file that setup made and an agent then edited, such as a lock file.

        Edited folders may be whole installations, so they stay ignored. Returns those.
        """
        made, edited = self._from_setup | self._from_gate, set()
        known = self._untrusted - made.keys()  # An earlier agent's.
        for top in self._excluded:
            for path, stamp in self._scan([top]).items():
                if stamp and made.get(path) != stamp and path not in known:
                    edited.add(top)
        if files := {path for path in edited if not path.endswith("/")}:
            self._worktree.unignore(files)
            self._excluded -= files
            self._write_state()
        return sorted(edited - files)

    def clean_after_command(self, *, keep_ignored: bool = True) -> None:
        """Of what a gate or formatter left, keep at most what the repository ignores."""
        made, present = self._from_setup | self._from_gate, self._scan()
        if present.keys() - made.keys():
            self._worktree.clean()
            present = {p: s for p, s in present.items() if os.path.lexists(self._worktree.path / p)}
        if not keep_ignored:
            self._delete(new := {p for p, stamp in present.items() if made.get(p) != stamp})
            present = {path: stamp for path, stamp in present.items() if path not in new}
        self._setup_is_intact &= self._from_setup.items() <= present.items()
        self._from_setup = {p: s for p, s in self._from_setup.items() if present.get(p) == s}
        self._from_gate = {p: s for p, s in present.items() if p not in self._from_setup}
        self._write_state()

    def put_back(self) -> None:
        """Undo the move, also after a crash. Where a command has recreated a path, that stays."""
        if not self._moved_aside:
            return
        for number, path in enumerate(self._moved_aside):
            self._move_back(self._aside / str(number), self._worktree.path / path)
        delete(self._aside)
        self._moved_aside = []
        self._write_state()

    def _move_back(self, moved: Path, original: Path) -> None:
        # A link that a command left in place of a parent folder must not be followed.
        if not os.path.lexists(moved) or not _has_no_links(self._worktree.path, original.parent):
            return
        if not os.path.lexists(original):
            with suppress(FileExistsError, NotADirectoryError):
                original.parent.mkdir(parents=True, exist_ok=True)
                moved.rename(original)
        elif moved.is_dir() and not moved.is_symlink() and original.is_dir():
            for entry in list(moved.iterdir()):
                self._move_back(entry, original / entry.name)

    def _delete(self, paths: Collection[str]) -> None:
        for path in paths:
            if _parent(path) not in paths:
                delete(self._worktree.path / path)

    def _scan(self, tops: Iterable[str] | None = None) -> Stamps:
        """A file's stamp changes with any write to it, since no program can set a ctime."""
        root, stamps = self._worktree.path, {}
        waiting = list(self._worktree.untracked(ignored_too=True) if tops is None else tops)
        while waiting:
            path = waiting.pop().removesuffix("/")
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if stat.S_ISDIR((status := os.lstat(f"{root}/{path}")).st_mode):
                    stamps[f"{path}/"] = ""
                    waiting += (f"{path}/{entry.name}" for entry in os.scandir(f"{root}/{path}"))
                else:
                    stamps[path] = f"{status.st_size} {status.st_ctime_ns}"
        return stamps

    def _write_state(self) -> None:
        state = {
            "setup_made": self._from_setup,
            "gate_made": self._from_gate,
            "excluded": sorted(self._excluded),
            "parked": self._moved_aside,
            "setting_up": self._setting_up,
        }
        if (text := json.dumps(state)) != self._written:
            draft = self._state_file.with_suffix(".new")
            draft.write_text(text)
            draft.replace(self._state_file)
            self._written = text


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def _has_no_links(root: Path, folder: Path) -> bool:
    return folder.resolve() == root.resolve() / folder.relative_to(root)
