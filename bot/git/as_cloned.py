"""Make a worktree show a staged tree as a fresh clone would, once that tree is committed."""

import filecmp
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from bot.git.attributes import attribute_files
from bot.git.repo import Repo, nul_fields, nul_joined
from bot.git.worktree import Worktree, remove


def folders_of(repo: Repo, tree: str) -> list[str]:
    """Each ends in `/`, but for the top, which is empty."""
    return ["", *(f"{name}/" for name in nul_fields(repo, "ls-tree", "-rd", "--name-only", tree))]


@contextmanager
def head_at(worktree: Worktree, commit: str) -> Iterator[None]:
    """For a while, and without the cost of starting git twice."""
    head, backup, draft = (worktree.git_dir / n for n in ("HEAD", "gantry-head", "HEAD.lock"))
    backup.write_bytes(worktree.head_file())
    draft.write_text(f"{commit}\n")
    draft.replace(head)
    try:
        yield
    finally:
        backup.replace(head)  # This works on a full disk too.


def check_out_again(worktree: Worktree, paths: Collection[str] | None = None) -> None:
    """Give these staged files, or all, the bytes, permissions and age of a checkout.

    Git calls a file unchanged that has mode 600, or CRLF where its attributes say `eol=lf`.
    """
    root, repo = worktree.path, worktree.repo
    if paths is None:
        paths = nul_fields(repo, "ls-files")
    else:  # Since it was staged, a file may have gone, or its folder have become a link.
        real = root.resolve()
        paths = [p for p in paths if (root / p).is_file() and (root / p).resolve() == real / p]
        _make_new(worktree, paths)
    files = reset_permissions(worktree, paths)
    if not (worktree.lfs.is_used or any((root / name).exists() for name in attribute_files(files))):
        return

    # Written elsewhere and renamed, so that a crash leaves no file half written.
    remove(copies := worktree.git_dir / "checked-out")
    repo.run("checkout-index", f"--prefix={copies}/", "-z", "--stdin", stdin=nul_joined(files))
    differing = [path for path in files if not filecmp.cmp(copies / path, root / path, False)]
    for path in differing:
        (copies / path).replace(root / path)
    if differing:
        repo.run("update-index", "-z", "--stdin", stdin=nul_joined(differing))
    remove(copies)


def reset_permissions(worktree: Worktree, paths: Collection[str] | None = None) -> list[str]:
    """Of these staged files, or all, and of their folders. Returns the files that are no links."""
    files = []
    for path, mode, wanted in _modes(worktree, paths):
        if mode & 0o777 != wanted:
            (worktree.path / path).chmod(wanted)
        if stat.S_ISREG(mode):
            files.append(path)
    return files


def has_changed_permissions(worktree: Worktree) -> bool:
    return any(mode & 0o777 != wanted for _, mode, wanted in _modes(worktree, None))


def _modes(worktree: Worktree, paths: Collection[str] | None) -> Iterator[tuple[str, int, int]]:
    """Each folder and then each file, with its mode and the permissions of a checkout."""
    paths = nul_fields(worktree.repo, "ls-files") if paths is None else paths
    allowed = stat.S_IMODE((worktree.git_dir / "refs").stat().st_mode) & 0o777  # By the umask.
    parents = {PurePosixPath(parent) for parent in {path.rpartition("/")[0] for path in paths}}
    folders = {str(folder) for parent in parents for folder in (parent, *parent.parents)} - {"."}
    for path in (*sorted(folders), *paths):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if not stat.S_ISLNK(mode := os.lstat(f"{worktree.path}/{path}").st_mode):
                yield path, mode, allowed & (0o777 if mode & 0o100 or stat.S_ISDIR(mode) else 0o666)


def _make_new(worktree: Worktree, paths: Collection[str]) -> None:
    """`mv` and `cp -p` keep a file's time, so that a build takes its new content for old."""
    statuses = {file: file.lstat() for file in (worktree.path / path for path in sorted(paths))}
    if old := [file for file, s in statuses.items() if s.st_mtime_ns != s.st_ctime_ns]:
        for file in old:
            os.utime(file)
        worktree.repo.run("update-index", "-q", "--refresh", ok=(0, 1))


def unseen_by_git(worktree: Worktree, tree: str) -> list[str]:
    """What git lists neither as tracked nor as untracked: sockets, pipes and a nested `.git`."""
    return [
        folder + entry.name
        for folder in folders_of(worktree.repo, tree)
        if not worktree.submodules.holds(folder)
        for entry in os.scandir(worktree.path / folder)
        if (folder and entry.name == ".git")
        or not (entry.is_symlink() or entry.is_file() or entry.is_dir())
    ]
