"""What differs between two trees, and carrying that difference to a third."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.git.repo import Repo
from bot.git.scratch import with_index_of

_PLAIN_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color")


@dataclass(frozen=True)
class Change:
    status: str  # A, D, M or T.
    path: str


def changes(repo: Repo, old: str, new: str) -> list[Change]:
    fields = repo.text(*_PLAIN_DIFF, "-z", "--name-status", "--no-renames", old, new).split("\0")
    return [Change(*pair) for pair in zip(fields[::2], fields[1::2], strict=False)]


def renames(repo: Repo, old: str, new: str) -> dict[str, str]:
    only = ("--name-status", "--find-renames", "--diff-filter=R")
    fields = repo.text(*_PLAIN_DIFF, "-z", *only, old, new).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def changed_paths(repo: Repo, old: str, new: str) -> set[str]:
    return {change.path for change in changes(repo, old, new)}


def edited_lines(repo: Repo, old: str, new: str) -> Iterator[tuple[str, list[bytes], list[bytes]]]:
    """Each changed file's path, removed lines and added lines. Binary files count as text."""
    listing = repo.run(*_PLAIN_DIFF, "-z", "--raw", "-p", "-U0", "--text", "--no-renames", old, new)
    raw, _, patch = listing.stdout.partition(b"\0\0")
    fields = raw.split(b"\0")
    patches = iter(patch.split(b"\ndiff --git "))
    for header, path in zip(fields[::2], fields[1::2], strict=False):
        # Git shows a change of type as a deletion and then an addition.
        sections = [next(patches) for _ in range(2 if header.endswith(b"T") else 1)]
        lines = [line for part in sections for line in part.partition(b"\n@@")[2].split(b"\n")]
        removed, added = ([line[1:] for line in lines if line[:1] == s] for s in (b"-", b"+"))
        yield os.fsdecode(path), removed, added


def make_patch(repo: Repo, old: str, new: str) -> bytes:
    """A patch that `apply_patch` can replay exactly."""
    return repo.run(*_PLAIN_DIFF, "-p", "--binary", "--no-renames", old, new).stdout


def readable_diff(repo: Repo, old: str, new: str) -> str:
    shown = repo.run(*_PLAIN_DIFF, "-p", "--find-renames", old, new)
    return shown.stdout.decode(errors="replace")


def new_content(repo: Repo, tip: str, known: Iterable[str]) -> bytes:
    """The messages and patches of the commits that only `tip` has. Binary files count as text."""
    shown = ("-p", "-m", "--text", "--no-ext-diff", "--no-textconv", "--no-show-signature")
    return repo.run("log", *shown, tip, "--not", *known, "--").stdout


def apply_patch(repo: Repo, tree: str, patch: bytes) -> str | None:
    """`tree` with the patch applied, or None if it doesn't fit. Files and index stay untouched."""
    with with_index_of(repo, tree) as aside:
        applied = aside.run("apply", "--cached", "--whitespace=nowarn", stdin=patch, ok=(0, 1))
        return None if applied.returncode else aside.text("write-tree")
