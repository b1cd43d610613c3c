"""Choose which of an earlier gate's ignored output the next gate may build on.

Whatever stays must be what the gate would make anyway. A test database or a generated module may
come from any file, so it stays only while nothing that the gate read has changed.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.git.diff import FileChange
from bot.run.inputs import Inputs, is_manifest

_CACHE_TAG = "/CACHEDIR.TAG"  # Cargo, mypy, ruff and others mark caches that they check themselves.
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")  # util.h goes into more objects than util.o.
# Python takes an edit for none if it keeps the file's size and falls in the same second.
_NEVER_BY_NAME = frozenset({"__pycache__", "node_modules", "site-packages"})


@dataclass(frozen=True)
class Reuse:
    files: frozenset[str] = frozenset()
    only_caches: bool = True
    edited_inputs: frozenset[str] = frozenset()

    def is_in_doubt(self, now: Inputs, *, passed: bool) -> bool:
        """Whether the gate that just built on these files must run again, without them."""
        if not passed:
            return not self.only_caches
        return bool(self.files) and now.opened is not None and not self.edited_inputs <= now.opened


def reusable(output: Collection[str], earlier: Inputs, tree: str) -> Reuse:
    """Of the files in `output`, those that are safe for a gate on `tree`."""
    changes = earlier.changed_in(tree)
    if any(change.status not in "AM" or is_manifest(change.path) for change in changes):
        return Reuse()
    folders = tuple(path.removesuffix(_CACHE_TAG[1:]) for path in output if _is_tag(path))
    caches = {path for path in output if path.startswith(folders)}
    if earlier.opened is None:
        return Reuse(frozenset(caches))
    others = _still_compiled(output, earlier.opened, changes) if changes else set(output)
    edited = frozenset(change.path for change in changes) & earlier.opened
    return Reuse(frozenset(caches | others), others <= caches, edited)


def _still_compiled(
    output: Collection[str], read: Collection[str], changes: list[FileChange]
) -> set[str]:
    """Files such as build/util.o whose source, util.c, is unchanged; if only sources changed."""
    compiled = [path for path in output if _NEVER_BY_NAME.isdisjoint(path.split("/"))]
    stems = set(map(_stem, compiled)) - {""}
    sources = {
        path
        for path in set(read).difference(output)
        if _stem(path) in stems and not path.endswith(_HEADERS)
    }
    suffixes = {PurePosixPath(path).suffix for path in sources}
    if not all(
        change.path in sources if change.old else PurePosixPath(change.path).suffix in suffixes
        for change in changes
    ):
        return set()
    unchanged = set(map(_stem, sources)) - {_stem(change.path) for change in changes}
    return {path for path in compiled if _stem(path) in unchanged}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _is_tag(path: str) -> bool:
    return path.endswith(_CACHE_TAG)
