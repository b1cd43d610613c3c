"""A throwaway repository that borrows another's objects and nothing else."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.git.repo import GitError, Repo

OLDEST_GIT = (2, 39)  # For `merge-tree --stdin`.
TEXT_LIMIT = 16 * 2**20  # Git calls a larger file binary, so it is never split into hunks.

_CONFIG = """\
[core]
repositoryFormatVersion = 1
bare = true
bigFileThreshold = {text_limit}
looseCompression = 0
fsync = none
deltaBaseCacheLimit = 16m
packedGitWindowSize = 4m
packedGitLimit = 32m
[diff]
renameLimit = 7000
[extensions]
objectFormat = {object_format}
"""


@contextmanager
def borrowing(repo: Repo) -> Iterator[Repo]:
    """A bare view of `repo`'s objects, without its config, attributes, grafts or refs.

    So no driver or filter of the repository's can run, a checkout and its bare clone give the
    same answers, and whatever git writes on the way is thrown away with the folder.
    """
    _require_recent_git(repo)
    object_format = repo.text("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory(prefix="gantry-proof-") as name:
        folder = Path(name)
        (folder / "refs").mkdir()
        (folder / "objects/info").mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/unborn\n")
        config = _CONFIG.format(text_limit=TEXT_LIMIT, object_format=object_format)
        (folder / "config").write_text(config)
        (folder / "borrowed").symlink_to((repo.common_dir / "objects").absolute())
        (folder / "objects/info/alternates").write_bytes(os.fsencode(folder / "borrowed"))
        if (repo.common_dir / "shallow").exists():
            shutil.copyfile(repo.common_dir / "shallow", folder / "shallow")
        yield Repo(folder)


def index_history(scratch: Repo, tips: Iterable[str]) -> None:
    """Write a commit graph, so that no later walk parses a commit. A failure only costs time."""
    listing = "".join(f"{tip}\n" for tip in tips).encode()
    with suppress(GitError):
        scratch.run("commit-graph", "write", "--stdin-commits", "--no-progress", stdin=listing)


def _require_recent_git(repo: Repo) -> None:
    version = repo.text("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise GitError(f"the merge proof needs git {oldest} or newer, and this is {version}")
