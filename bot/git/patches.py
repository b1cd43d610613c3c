"""Patches as text: make one, read its hunks, and apply it to another tree."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from bot.git.diff import FileChange, diff_trees
from bot.git.objects import ObjectReader
from bot.git.partial_index import partial_index
from bot.git.repo import Repo
from bot.git.temp_repo import temp_checkout_repo

# To diff a file takes up to thirty times its size in memory, so larger ones are never compared.
LARGE_BYTES = 2 * 2**20

_PLAIN_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color")


class HunkText(NamedTuple):
    """A hunk's lines, without its file or position."""

    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def inverse(self) -> "HunkText":
        return HunkText(self.added, self.removed)


def make_patch(repo: Repo, old: str, new: str) -> bytes:
    """A patch that `apply_patch` can replay exactly."""
    return repo.run(*_PLAIN_DIFF, "-p", "--binary", "--no-renames", old, new).stdout


def binary_diff(repo: Repo, old: str, new: str) -> bytes:
    with temp_checkout_repo(Repo(repo.git_dir)) as scratch:
        return scratch.run("diff-tree", "-r", "--patch", "--binary", old, new).stdout


def readable_diff(repo: Repo, old: str, new: str) -> str:
    """Large files are only named, like binary ones."""
    small_only = repo.with_config({"core.bigFileThreshold": str(LARGE_BYTES)})
    shown = small_only.run(*_PLAIN_DIFF, "-p", "--find-renames", old, new)
    return shown.stdout.decode(errors="replace")


def is_large(objects: ObjectReader, change: FileChange) -> bool:
    versions = filter(None, (change.old, change.new))
    return any((objects.size(version.object) or 0) > LARGE_BYTES for version in versions)


def edited_lines(repo: Repo, old: str, new: str) -> Iterator[tuple[str, list[bytes], list[bytes]]]:
    """Each changed file's path, removed lines and added lines.

    Binary files count as text, and large files are left out.
    """
    with ObjectReader(repo) as objects:
        large = [change.path for change in diff_trees(repo, old, new) if is_large(objects, change)]
    options = ("-z", "--raw", "-p", "-U0", "--text", "--no-renames")
    but_those = [f":(exclude,literal){path}" for path in large]
    magic = repo.with_env(GIT_LITERAL_PATHSPECS="0")
    listing = magic.run(*_PLAIN_DIFF, *options, old, new, "--", *but_those)
    raw, _, patch = listing.stdout.partition(b"\0\0")
    fields = raw.split(b"\0")
    patches = iter(patch.split(b"\ndiff --git "))
    for header, path in zip(fields[::2], fields[1::2], strict=False):
        # Git shows a change of type as a deletion and then an addition.
        sections = [next(patches) for _ in range(2 if header.endswith(b"T") else 1)]
        lines = [line for part in sections for line in part.partition(b"\n@@")[2].split(b"\n")]
        removed, added = ([line[1:] for line in lines if line[:1] == s] for s in (b"-", b"+"))
        yield os.fsdecode(path), removed, added


def edits_between(repo: Repo, old: str, new: str) -> list[HunkText]:
    # As text, since which files count as binary depends on a checkout's attributes.
    plain = ("--text", "--no-ext-diff", "--no-textconv", "--find-renames", "--unified=0")
    patch = repo.run("diff-tree", "-r", *plain, old, new).stdout
    return edits_in(patch.decode(errors="backslashreplace"))  # Decoded like a finding's patch.


def edits_in(patch: str) -> list[HunkText]:
    """The hunks of a unified diff."""
    edits = []
    for hunk in ("\n" + patch).split("\n@@")[1:]:
        lines = hunk.partition("\ndiff --git ")[0].split("\n")[1:]
        removed = tuple(line[1:] for line in lines if line.startswith("-"))
        added = tuple(line[1:] for line in lines if line.startswith("+"))
        edits.append(HunkText(removed, added))
    return edits


def apply_patch(repo: Repo, tree: str, patch: bytes) -> str | None:
    """`tree` with the patch applied, or None if it doesn't fit. Files and index stay untouched."""
    rows = repo.run("apply", "--numstat", "-z", stdin=patch, ok=(0, 128)).stdout.split(b"\0")[:-1]
    paths = [os.fsdecode(row.split(b"\t", 2)[2]) for row in rows]
    with partial_index(repo, tree, paths) as index:
        applied = index.repo.run("apply", "--cached", "--whitespace=nowarn", stdin=patch, ok=(0, 1))
        return None if applied.returncode else index.whole_tree()
