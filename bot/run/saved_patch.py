"""Saved work as a patch that applies, holds no secret, and is of bounded size.

Redacting a patch's text would break it wherever a line of context changes. So the files are
redacted, and the patch is made from those. Its opening lines name whatever is not exact.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.agents.secrets import Secrets, tokens_in
from bot.git.commits import tree_of
from bot.git.diff import FileChange, diff_trees
from bot.git.objects import SUBMODULE, ObjectReader, TreeEntry, write_blobs, write_tree
from bot.git.patches import binary_diff
from bot.git.repo import Repo
from bot.git.size_limits import object_sizes, too_large
from bot.git.temp_repo import temp_checkout_repo

# A patch or a bundle is held in memory, and is one value in the database.
MAX_FILE_BYTES = 8 * 2**20
MAX_BYTES = 16 * 2**20

_BASE = re.compile(r"base-commit: (\w+)\n")


@dataclass(frozen=True)
class SecretFinder:
    """What only looks like a token, and was pushed before, is no secret: a test's fixture, say."""

    secrets: Secrets
    pushed_tokens: frozenset[bytes]

    @classmethod
    def for_snapshot(
        cls, store: Repo, snapshot: str, pushed: Sequence[str], secrets: Secrets
    ) -> "SecretFinder":
        """Reads the pushed versions of the files in which the snapshot differs from the first."""
        paths = [change.path for change in diff_trees(store, pushed[0], snapshot)]
        tokens: set[bytes] = set()
        with ObjectReader(store) as objects:
            for commit in pushed:
                tree = tree_of(store, commit)
                for version in filter(None, (objects.file(tree, path) for path in paths)):
                    content = objects.content_within(version.object, MAX_FILE_BYTES)
                    tokens |= tokens_in(content or b"")
        return cls(secrets, frozenset(tokens))

    def finds_in(self, data: bytes) -> bool:
        return self.secrets.known_in(data) or not tokens_in(data) <= self.pushed_tokens


def make_saved_patch(
    store: Repo, base: str, snapshot: str, finder: SecretFinder, unfit: Mapping[str, str] = {}
) -> bytes:
    """`unfit` says what the snapshot itself lacks, and why."""
    with temp_checkout_repo(Repo(store.git_dir)) as scratch, ObjectReader(scratch) as objects:
        changes = diff_trees(scratch, base, snapshot)
        notes = dict.fromkeys(_too_large(scratch, changes), "left out, as it is too large")
        kept: dict[str, TreeEntry | None] = {}
        for change in (change for change in changes if change.path not in notes):
            old, new = _content(objects, change.old), _content(objects, change.new)
            safe = _redacted(old, new, finder)
            if safe is None or finder.finds_in(os.fsencode(change.path)):
                notes[change.path] = "left out, as it holds a secret"
            elif change.new and safe != new:
                notes[change.path] = "a secret in it is redacted"
                kept[change.path] = TreeEntry(change.new.mode, *write_blobs(scratch, [safe]))
            else:
                kept[change.path] = change.new
        for path in _in_the_way(kept, notes.keys() - kept.keys()):
            notes[path] = "left out, as it takes the place of a file that is"
            del kept[path]
        diff = binary_diff(scratch, base, write_tree(scratch, objects, tree_of(store, base), kept))
    notes |= {path: f"left out ({what})" for path, what in unfit.items()}
    redact = finder.secrets.redact
    lines = (f"{json.dumps(redact(path))}: {note}\n" for path, note in sorted(notes.items()))
    return f"base-commit: {base}\n{''.join(lines)}\n".encode() + diff


def base_of(patch: str) -> str | None:
    """The commit that a saved patch applies to. Those of earlier releases don't say."""
    return found[1] if (found := _BASE.match(patch)) else None


def _too_large(repo: Repo, changes: list[FileChange]) -> set[str]:
    blobs = {c.path: [version.object for version in (c.old, c.new) if version] for c in changes}
    sizes = object_sizes(repo, (blob for pair in blobs.values() for blob in pair))
    larger = {path: max(sizes.get(blob, 0) for blob in pair) for path, pair in blobs.items()}
    return too_large(larger, MAX_FILE_BYTES, MAX_BYTES)


def _content(objects: ObjectReader, version: TreeEntry | None) -> bytes:
    return objects.content(version.object) if version and version.mode != SUBMODULE else b""


def _redacted(old: bytes, new: bytes, finder: SecretFinder) -> bytes | None:
    """`new`, with its own lines redacted. None where no patch from `old` could hide a secret."""
    if finder.finds_in(old):
        return None
    if not finder.finds_in(new):
        return new
    if b"\0" in new:  # Redacting would corrupt it.
        return None
    unchanged = set(old.split(b"\n"))
    safe = b"\n".join(
        line if line in unchanged else os.fsencode(finder.secrets.redact(os.fsdecode(line)))
        for line in new.split(b"\n")
    )
    return None if finder.finds_in(safe) else safe


def _in_the_way(kept: Iterable[str], left_out: set[str]) -> list[str]:
    """Where a file became a folder or the reverse, one half can't go without the other."""
    folders = {folder for path in left_out for folder in _folders(path)}
    return [path for path in kept if path in folders or not left_out.isdisjoint(_folders(path))]


def _folders(path: str) -> Iterable[str]:
    return map(str, PurePosixPath(path).parents)
