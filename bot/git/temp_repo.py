"""Throwaway git directories that borrow a repository's objects, and throwaway indexes.

None of the repository's hooks, filters or drivers can run in such a directory, and what git
writes there vanishes with it.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from bot.git.repo import OLDEST_GIT, STREAMING, GitError, Repo, git_version
from bot.git.user import reading_settings

TEXT_LIMIT = 16 * 2**20  # Git calls a larger file binary, so it is never split into hunks.

_PROOF_CONFIG = f"""\
[core]
bare = true
bigFileThreshold = {TEXT_LIMIT}
looseCompression = 0
fsync = none
deltaBaseCacheLimit = 16m
packedGitWindowSize = 4m
packedGitLimit = 32m
[diff]
renameLimit = 7000
"""
_CHECKOUT_CONFIG = "[core]\nsafecrlf = false\n" + "".join(
    f"{key.removeprefix('core.')} = {value}\n" for key, value in STREAMING.items()
)


@contextmanager
def objects_only_repo(repo: Repo) -> Iterator[Repo]:
    """A bare view of `repo`'s objects, without its config, attributes, grafts or refs.

    So a checkout and its bare clone give the same answers.
    """
    _require_recent_git(os.environ.get("PATH"))
    with _temp_git_dir(repo, _PROOF_CONFIG) as folder:
        if (repo.common_dir / "shallow").exists():
            shutil.copyfile(repo.common_dir / "shallow", folder / "shallow")
        yield Repo(folder)


@contextmanager
def temp_checkout_repo(repo: Repo, *, keep_objects: bool = False) -> Iterator[Repo]:
    """`repo`'s files and ignore rules, with an empty index and no refs.

    With `keep_objects`, new objects go to `repo` itself.
    """
    with _temp_git_dir(repo, _CHECKOUT_CONFIG) as folder:
        # A file that doesn't fit its declared encoding would make git give up.
        attributes = _read(repo.common_dir / "info/attributes") + b"\n* -working-tree-encoding\n"
        (folder / "info/attributes").write_bytes(attributes)
        (folder / "info/exclude").write_bytes(_read(repo.common_dir / "info/exclude"))
        scratch = Repo(folder, repo.work_tree or folder, reading_settings(repo))
        objects = str(repo.common_dir / "objects")
        yield scratch.with_env(GIT_OBJECT_DIRECTORY=objects) if keep_objects else scratch


@contextmanager
def temp_index(repo: Repo, tree: str) -> Iterator[Repo]:
    """`repo` with a throwaway index that holds `tree`."""
    with tempfile.TemporaryDirectory(dir=repo.git_dir) as folder:
        with_index = repo.with_env(GIT_INDEX_FILE=f"{folder}/index")
        with_index.run("read-tree", tree)
        yield with_index


def copy_index(source: Repo, scratch: Repo) -> None:
    """Times are copied too: git trusts an entry only if it is older than its index."""
    for file in (source.git_dir / "index", *source.git_dir.glob("sharedindex.*")):
        shutil.copy2(file, scratch.git_dir)


@contextmanager
def _temp_git_dir(repo: Repo, config: str) -> Iterator[Path]:
    object_format = repo.text("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory(prefix="gantry-") as name:
        folder = Path(name)
        for part in ("refs", "info", "objects/info"):
            (folder / part).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/unborn\n")
        (folder / "config").write_text(
            f"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {object_format}\n"
            + config
        )
        # Through a link, since a line of `alternates` can't hold every name of a folder.
        (folder / "borrowed").symlink_to((repo.common_dir / "objects").absolute())
        (folder / "objects/info/alternates").write_bytes(os.fsencode(folder / "borrowed"))
        yield folder


@cache
def _require_recent_git(_path: str | None) -> None:
    """Once for each PATH."""
    if (version := git_version()) < OLDEST_GIT:
        oldest, found = (".".join(map(str, each)) for each in (OLDEST_GIT, version))
        raise GitError(
            f"the merge proof needs git {oldest} or newer, and this is git version {found}"
        )


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
