"""Git LFS in a worktree: the one filter that Gantry's git runs.

Git-lfs reads `.lfsconfig`, which may name any server and include any file. So it runs in an empty
git directory, where it finds none, and has neither an address nor a token. All that it does is to
exchange pointers and content with one folder.
"""

import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from bot.git.attributes import LFS, paths_under
from bot.git.lfs import Storage, is_installed, pointer_on_disk, staged_lfs_files
from bot.git.objects import staged_entries
from bot.git.partial_index import set_entries
from bot.git.repo import Repo, config_text, nul_joined
from bot.git.size_limits import MAX_LFS_BYTES, too_large, too_large_files

# In the sandbox the storage is read-only, and git-lfs can't work out a pointer without writing.
_COMMAND = (
    'cd {home} && storage={storage} && {{ test -w . || storage="${{TMPDIR:-/tmp}}/lfs"; }} && '
    'exec env -i PATH="$PATH" GIT_DIR=. GIT_CONFIG_NOSYSTEM=1 '
    'git -c lfs.storage="$storage" lfs filter-process'
)
_OWN_CONFIG = {
    "core.bare": "true",
    "core.hooksPath": "/dev/null",
    "lfs.repositoryFormatVersion": "0",
    "lfs.skipDownloadErrors": "true",  # A file whose content is lacking stays a pointer.
}


class LfsFilter:
    def __init__(self, repo: Repo, storage: Storage) -> None:
        self._repo, self._storage = repo, storage
        self._root, self._home = Path(repo.work_tree or ""), repo.git_dir.absolute() / "lfs-filter"
        self._is_installed = is_installed()
        self.unfiltered: list[str] = []  # Committed without it. With it they would look modified.

    @property
    def is_used(self) -> bool:
        return self._is_installed and self._storage.folder.exists()

    @property
    def config(self) -> dict[str, str]:
        """For the worktree, and so also for the git of agents and gates."""
        if not self._is_installed:
            return {}
        storage = str(self._storage.folder.absolute())
        command = _COMMAND.format(home=shlex.quote(str(self._home)), storage=shlex.quote(storage))
        settings = {"filter.lfs.process": command, "filter.lfs.required": "true"}
        # The sandbox shows files under another owner, for which git would filter them all again.
        quick = {"core.checkStat": "minimal"} if self.is_used else {}
        return settings | quick | {"lfs.storage": storage}

    @property
    def own_files(self) -> dict[Path, bytes]:
        # Git-lfs looks for content in `lfs` beside each folder that objects are borrowed from.
        beside = self._storage.folder.absolute().with_name("objects")
        return {
            self._home / "HEAD": b"ref: refs/heads/unborn\n",
            self._home / "refs/.keep": b"",
            self._home / "config": config_text(_OWN_CONFIG),
            self._home / "objects/info/alternates": bytes(beside) + b"\n",
        }

    def look(self) -> list[str]:
        """Learn what is `unfiltered`. Returns the files that are pointers and needn't be."""
        files = staged_lfs_files(self._repo)
        self.unfiltered = [path for path, pointer in files.items() if not pointer]
        return [
            path
            for path, pointer in files.items()
            if pointer and pointer in self._storage
            if pointer_on_disk(self._root / path) == pointer
        ]

    def follow_rules(self, changed: Iterable[str]) -> bool:
        """Have git read the files again that edited rules move into LFS, or out. False if none."""
        rules = [self._root / path for path in changed if Path(path).name == ".gitattributes"]
        if not rules or not (self.is_used or any(map(_names_lfs, rules))):
            return False
        staged, before = staged_entries(self._repo), staged_lfs_files(self._repo)
        moved = set(self.among(staged)) ^ (before.keys() - self.unfiltered)
        set_entries(self._repo, {path: staged[path] for path in moved})  # Without their times.
        return bool(moved)

    def write(self, paths: list[str], *options: str) -> None:
        """Check these out anew, whatever the index remembers of the files."""
        for path in paths:
            (self._root / path).unlink(missing_ok=True)
        if paths:
            self._repo.run("checkout-index", *options, "-z", "--stdin", stdin=nul_joined(paths))

    def among(self, paths: Collection[str]) -> list[str]:
        return paths_under(self._repo, LFS, paths) if paths and self._is_installed else []

    def too_large(self, sizes: Mapping[str, int], commits: tuple[str, ...]) -> set[str]:
        """Like `too_large_files`. What goes to LFS has a limit of its own."""
        if not too_large(sizes):
            return set()
        in_lfs = {path: sizes[path] for path in self.among(sizes)}
        in_git = {path: size for path, size in sizes.items() if path not in in_lfs}
        return too_large(in_lfs, MAX_LFS_BYTES, MAX_LFS_BYTES) | too_large_files(
            self._repo, in_git, commits
        )


def _names_lfs(rules: Path) -> bool:
    return not rules.is_symlink() and rules.is_file() and b"filter=lfs" in rules.read_bytes()
