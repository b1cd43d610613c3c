"""How much of what an agent leaves may go into git, and what is staged in place of the rest."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.git.diff import FileChange
from bot.git.objects import SUBMODULE, SYMLINK, TreeEntry
from bot.git.repo import Repo, c_quoted, newline_joined, nul_fields

MAX_NEW_FILE_BYTES = 100 * 2**20  # GitHub takes no larger file either.
MAX_CHANGE_BYTES = 250 * 2**20
MAX_LFS_BYTES = 2 * 2**30  # What each of GitHub's plans takes as one file.
LIMITS = f"at most {MAX_NEW_FILE_BYTES >> 20} MiB a file, and {MAX_CHANGE_BYTES >> 20} MiB in all"

_CUTOFFS = (2**20, 2**16, 2**12)
_PLACEHOLDER = b"a file that was too large to stage"
_PLACEHOLDER_IDS = {
    hashlib.new(name, b"blob %d\0%s" % (len(_PLACEHOLDER), _PLACEHOLDER)).hexdigest()
    for name in ("sha1", "sha256")
}


def too_large(
    sizes: Mapping[str, int], each: int = MAX_NEW_FILE_BYTES, in_all: int = MAX_CHANGE_BYTES
) -> set[str]:
    """What to leave out so that the rest is within both limits.

    Files of like size share one fate. Of thirty 50 MiB dumps and some source, only the source is
    kept, and not five of the dumps as well.
    """
    fitting = (
        cutoff
        for cutoff in (each, *(cutoff for cutoff in _CUTOFFS if cutoff < each))
        if sum(size for size in sizes.values() if size <= cutoff) <= in_all
    )
    cutoff = next(fitting, 0)
    return {name for name, size in sizes.items() if size > cutoff}


def too_large_files(repo: Repo, sizes: Mapping[str, int], commits: Iterable[str]) -> set[str]:
    """`too_large` for files of the working tree, going by what they would add to `commits`.

    A file that was only moved adds nothing. One that was over the limit already adds its growth.
    """
    if not too_large(sizes):
        return set()
    added, blobs = dict(sizes), {}
    for row in (row for commit in commits for row in nul_fields(repo, "ls-tree", "-rl", commit)):
        details, _, path = row.partition("\t")
        *_, blob, size = details.split()
        if size.isdigit():
            blobs[blob] = int(size)
            if path in sizes and blobs[blob] > MAX_NEW_FILE_BYTES:
                added[path] = min(added[path], max(sizes[path] - blobs[blob], 0))
    root, known_sizes = Path(repo.work_tree or ""), set(blobs.values())
    alike = [p for p in sizes if sizes[p] in known_sizes and not (root / p).is_symlink()]
    ids = repo.text("hash-object", "--stdin-paths", stdin=newline_joined(map(c_quoted, alike)))
    added |= {path: 0 for path, blob in zip(alike, ids.split(), strict=True) if blob in blobs}
    return too_large(added)


def object_sizes(repo: Repo, objects: Iterable[str]) -> dict[str, int]:
    """Without those that `repo` lacks."""
    if not (names := newline_joined(objects)):
        return {}
    listing = repo.text("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=names)
    rows = map(str.split, listing.splitlines())
    return {name: int(size) for name, size in rows if size.isdigit()}


def write_placeholder(repo: Repo) -> TreeEntry:
    """It is a link, since git tells a link from a file without reading the file."""
    return TreeEntry(SYMLINK, repo.text("hash-object", "-w", "--stdin", stdin=_PLACEHOLDER))


def edited_submodule(id_length: int) -> str:
    """What is staged as the commit of a submodule whose files are those of no commit."""
    return "ed" * (id_length // 2)


def is_placeholder(version: TreeEntry | None) -> bool:
    if version and version.mode == SUBMODULE:
        return version.object == edited_submodule(len(version.object))
    return version is not None and version.mode == SYMLINK and version.object in _PLACEHOLDER_IDS


def left_out(changes: Iterable[FileChange]) -> list[str]:
    """The paths with a placeholder. A tree with any of them must not be committed."""
    return [change.path for change in changes if is_placeholder(change.new)]
