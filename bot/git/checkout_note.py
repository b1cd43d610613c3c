"""A note of the checkout in progress, so that a half-written tree is never taken for work."""

import fcntl
import filecmp
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from bot.git.diff import changed_paths
from bot.git.repo import Repo, nul_fields, nul_joined
from bot.git.temp_repo import temp_index

_NAME = "gantry-checkout"


class Checkout(NamedTuple):
    tree: str
    paths: Sequence[str] | None = None  # Or else all of them.
    moves_head: bool = False
    merging: str | None = None  # The commit whose merge this undoes.


@contextmanager
def noted(git_dir: Path, checkout: Checkout) -> Iterator[IO[bytes]]:
    """The note stays if the checkout fails or is killed.

    Give the locked file to git as its standard input. A git that outlives this process then holds
    the lock until it has stopped writing.
    """
    draft = git_dir / f"{_NAME}.new"
    with draft.open("w+b") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.write(json.dumps(checkout).encode())
        note.flush()
        draft.replace(git_dir / _NAME)
        yield note
    (git_dir / _NAME).unlink()


def unfinished_checkout(git_dir: Path) -> Checkout | None:
    """Waits for a git that is still at it."""
    with suppress(FileNotFoundError), (git_dir / _NAME).open("rb") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        with suppress(ValueError, TypeError):  # Emptied by a power cut. Then all is saved.
            return Checkout(*json.load(note))
    return None


def with_later_edits(repo: Repo, checkout: Checkout) -> str | None:
    """The checkout's tree with the files that others wrote after it began, if there are any."""
    root, began = Path(repo.work_tree or ""), (repo.git_dir / _NAME).stat().st_mtime_ns
    merged = changed_paths(repo, checkout.tree, checkout.merging) if checkout.merging else set()

    def is_later(path: str) -> bool:
        if path in merged or not ((file := root / path).is_symlink() or file.is_file()):
            return False
        return max(file.lstat().st_ctime_ns, file.lstat().st_mtime_ns) > began

    with temp_index(repo, checkout.tree) as index:
        new = nul_fields(index, "ls-files", "--others", "--exclude-standard")
        modified = filter(is_later, nul_fields(index, "ls-files", "--modified"))
        edits = [*filter(is_later, new), *(p for p in modified if not _is_cut_off(index, root, p))]
        if not edits:
            return None
        index.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_joined(edits))
        return index.text("write-tree")


def _is_cut_off(index: Repo, root: Path, path: str) -> bool:
    """Whether the file holds the start of what a checkout writes there, and nothing else."""
    if (file := root / path).is_symlink():
        return False
    with tempfile.NamedTemporaryFile(dir=index.git_dir) as whole:
        index.run("cat-file", "--filters", f":0:{path}", stdout=whole.file)
        os.truncate(whole.name, min(file.stat().st_size, Path(whole.name).stat().st_size))
        return filecmp.cmp(whole.name, file, shallow=False)
