"""Make a worktree show a staged tree as a fresh clone would, once that tree is committed."""

import filecmp
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from bot.git.repo import Repo, nul_fields, nul_joined
from bot.git.worktree import Worktree, remove


def folders_of(repo: Repo, tree: str) -> list[str]:
    """Each ends in `/`, but for the top, which is empty."""
    return ["", *(f"{name}/" for name in nul_fields(repo, "ls-tree", "-rd", "--name-only", tree))]


def attribute_files(paths: Collection[str]) -> set[str]:
    """Every place where a `.gitattributes` would apply to one of `paths`."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    return {str(folder / ".gitattributes") for folder in folders}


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
    """Give these staged files, or all, the bytes and permissions that a checkout gives them.

    Git calls a file unchanged that has mode 600, or CRLF where its attributes say `eol=lf`.
    """
    root, repo = worktree.path, worktree.repo
    if paths is None:
        paths = nul_fields(repo, "ls-files")
    else:  # Since it was staged, a file may have gone, or its folder have become a link.
        real = root.resolve()
        paths = [p for p in paths if (root / p).is_file() and (root / p).resolve() == real / p]
    allowed = stat.S_IMODE((worktree.git_dir / "refs").stat().st_mode) & 0o777  # By the umask.
    files = []
    for path in paths:
        if stat.S_ISREG(mode := os.lstat(file := f"{root}/{path}").st_mode):
            files.append(path)
            if stat.S_IMODE(mode) != (wanted := allowed & (0o777 if mode & 0o100 else 0o666)):
                os.chmod(file, wanted)  # noqa: PTH101
    if not any((root / name).exists() for name in attribute_files(files)):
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


def unseen_by_git(worktree: Worktree, tree: str) -> list[str]:
    """What git lists neither as tracked nor as untracked: sockets, pipes and a nested `.git`."""
    return [
        folder + entry.name
        for folder in folders_of(worktree.repo, tree)
        for entry in os.scandir(worktree.path / folder)
        if (folder and entry.name == ".git")
        or not (entry.is_symlink() or entry.is_file() or entry.is_dir())
    ]
