"""A throwaway git directory over a checkout: its files and objects, and none of its programs."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bot.git.repo import Repo
from bot.git.user import reading_settings

GITLINK = "160000"


class Version(NamedTuple):
    """What a tree holds at a path."""

    mode: str
    id: str


Changes = Mapping[str, Version | None]  # None is a deletion.


@contextmanager
def scratch_repo(repo: Repo, *, keep_objects: bool = False) -> Iterator[Repo]:
    """`repo` with an empty index and no refs, filters or drivers.

    New objects vanish with it, unless `keep_objects`.
    """
    with tempfile.TemporaryDirectory(prefix="gantry-") as name:
        folder = Path(name)
        for part in ("refs", "info", "objects/info"):
            (folder / part).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/none\n")
        (folder / "config").write_text(
            "[core]\nrepositoryFormatVersion = 1\nsafecrlf = false\n"
            f"[extensions]\nobjectFormat = {repo.text('rev-parse', '--show-object-format')}\n"
        )
        # A file that doesn't fit its declared encoding would make git give up.
        attributes = _read(repo.common_dir / "info/attributes") + b"\n* -working-tree-encoding\n"
        (folder / "info/attributes").write_bytes(attributes)
        (folder / "info/exclude").write_bytes(_read(repo.common_dir / "info/exclude"))
        objects = repo.common_dir / "objects"
        (folder / "objects/info/alternates").write_bytes(os.fsencode(objects))
        scratch = Repo(folder, repo.work_tree or folder, reading_settings(repo))
        yield scratch.with_env(GIT_OBJECT_DIRECTORY=str(objects)) if keep_objects else scratch


@contextmanager
def with_index_of(repo: Repo, tree: str) -> Iterator[Repo]:
    """`repo` with a throwaway index that holds `tree`."""
    with tempfile.TemporaryDirectory(dir=repo.git_dir) as folder:
        aside = repo.with_env(GIT_INDEX_FILE=f"{folder}/index")
        aside.run("read-tree", tree)
        yield aside


def copy_index(source: Repo, scratch: Repo) -> None:
    """Times are copied too: git trusts an entry only if it is older than its index."""
    for file in (source.git_dir / "index", *source.git_dir.glob("sharedindex.*")):
        shutil.copy2(file, scratch.git_dir)


def empty_tree(repo: Repo) -> str:
    return repo.text("hash-object", "-w", "-t", "tree", "--stdin")


def changes_between(repo: Repo, old: str, new: str) -> dict[str, Version | None]:
    return raw_changes(repo, "diff-tree", "-r", old, new)


def renames_between(repo: Repo, old: str, new: str) -> dict[str, str]:
    """New names by old names. Empty files all look alike, so they are never paired."""
    wanted = ("-r", "--name-status", "--find-renames", "--no-rename-empty", "--diff-filter=R")
    fields = names(repo, "diff-tree", *wanted, old, new)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def raw_changes(repo: Repo, command: str, *args: str) -> dict[str, Version | None]:
    """The new side of a diff command, without unmerged paths."""
    # To learn whether a submodule is dirty, git would run itself under the submodule's config.
    fields = names(repo, command, "--raw", "--no-renames", "--ignore-submodules=dirty", *args)
    changes: dict[str, Version | None] = {}
    for header, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, status = header.split()
        if status != "U":
            changes[path] = None if status == "D" else Version(mode, blob)
    return changes


def versions_in(repo: Repo, tree: str) -> dict[str, Version]:
    entries = (line.split("\t", 1) for line in names(repo, "ls-tree", "-r", tree))
    return {path: Version(*header.split()[::2]) for header, path in entries}


def content_of(repo: Repo, version: Version) -> bytes:
    return repo.run("cat-file", "blob", version.id).stdout


def tree_with(scratch: Repo, tree: str, *layers: Changes) -> str:
    """`tree` with each layer laid over the one before. The scratch index is left holding it."""
    scratch.run("read-tree", tree)
    absent = Version("0", "0" * len(tree))
    lines = (
        f"{' '.join(version or absent)}\t{path}"
        for layer in layers
        for path, version in layer.items()
    )
    scratch.run("update-index", "-z", "--index-info", stdin=joined(lines))
    return scratch.text("write-tree", "--missing-ok")


def names(repo: Repo, command: str, *args: str) -> list[str]:
    """The fields of a command that takes `-z`."""
    return repo.text(command, "-z", *args).split("\0")[:-1]


def joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
