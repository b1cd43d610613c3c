"""Look inside the conflicts of a merge, and settle single files."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bot.git.objects import TreeEntry
from bot.git.partial_index import set_entries
from bot.git.repo import Repo, nul_fields, nul_joined

# Longer than any underline that a file of its own would have.
_SIZE = 199
_REGION = re.compile(
    rb"^<{%d} .*?\n(.*?)^\|{%d} .*?\n(.*?)^={%d}\r?\n(.*?)^>{%d} .*?\n" % ((_SIZE,) * 4),
    re.MULTILINE | re.DOTALL,
)
_LABEL = re.compile(rb"(<{7}|>{7}) .*")


class Unmerged(NamedTuple):
    """A conflicted file's versions. One that a side lacks is None."""

    base: TreeEntry | None
    ours: TreeEntry | None
    theirs: TreeEntry | None


class Conflict(NamedTuple):
    ours: bytes
    base: bytes
    theirs: bytes


def unmerged(repo: Repo) -> dict[str, Unmerged]:
    stages: defaultdict[str, dict[str, TreeEntry]] = defaultdict(dict)
    for row in nul_fields(repo, "ls-files", "--unmerged"):
        header, path = row.split("\t", 1)
        mode, object_id, stage = header.split()
        stages[path][stage] = TreeEntry(mode, object_id)
    return {path: Unmerged(*map(found.get, "123")) for path, found in stages.items()}


def merge_texts(
    repo: Repo, base: bytes, ours: bytes, theirs: bytes
) -> list[bytes | Conflict] | None:
    """The merged text, with each conflict in its place. None where it isn't text."""
    with tempfile.TemporaryDirectory(prefix="gantry-merge-") as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(content)
        options = ("--stdout", "--diff3", f"--marker-size={_SIZE}")
        merged = repo.run("merge-file", *options, *map(str, files), ok=(*range(128), 255))
    if merged.returncode == 255:
        return None
    first, *rest = _REGION.split(merged.stdout)
    parts: list[bytes | Conflict] = [first]
    for start in range(0, len(rest), 4):
        parts += [Conflict(*rest[start : start + 3]), rest[start + 3]]
    return parts


def between_markers(content: bytes) -> bytes:
    """A conflicted file's conflicts alone, which stay the same while the rest of it changes."""
    kept, is_inside = [], False
    for line in content.split(b"\n"):
        if label := _LABEL.fullmatch(line):
            is_inside = label[1].startswith(b"<")
        elif is_inside:
            kept.append(line)
    return b"\n".join(kept)


def settle(repo: Repo, entries: Mapping[str, TreeEntry]) -> None:
    """End the conflicts of these files with these versions, in the index and on disk."""
    if entries:
        set_entries(repo, entries)
        repo.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=nul_joined(entries))
