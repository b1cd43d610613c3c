"""Choose which of an earlier gate's ignored output the next gate may build on.

Whatever stays must be what the gate would make anyway. A test database or a generated module may
come from any file, so it stays only while nothing that the gate read has changed.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.git.diff import FileChange
from bot.run.inputs import Inputs, is_manifest

_CACHE_TAG = "CACHEDIR.TAG"  # Cargo, mypy, ruff and others mark caches that they check themselves.
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")  # util.h goes into more objects than util.o.
_C_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_WORD, _C_NAME = re.compile(r"\w+"), re.compile(r"\b\w++\.(?:c|cc|cpp|cxx)\b")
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
        if now.opened is None:
            return bool(self.edited_inputs) and not self.only_caches
        return bool(self.files) and not self.edited_inputs <= now.opened


def reusable(output: Collection[str], earlier: Inputs, tree: str) -> Reuse:
    """Of the files in `output`, those that are safe for a gate on `tree`."""
    changes = earlier.changed_in(tree)
    if any(change.status not in "AM" or is_manifest(change.path) for change in changes):
        return Reuse()
    caches = _tagged_caches(output)
    if earlier.opened is None:
        return Reuse(frozenset(caches))
    others = _still_compiled(output, earlier, changes) if changes else set(output)
    changed = frozenset(change.path for change in changes)
    if others <= caches:
        return Reuse(frozenset(caches), edited_inputs=changed & earlier.opened)
    return Reuse(frozenset(caches | others), only_caches=False, edited_inputs=changed)


def _tagged_caches(output: Collection[str]) -> set[str]:
    def folders_with(name: str) -> tuple[str, ...]:
        return tuple(path.removesuffix(name) for path in output if path.endswith(f"/{name}"))

    # A virtual environment has the tag too, but nothing checks what it holds.
    tagged, installed = folders_with(_CACHE_TAG), folders_with("pyvenv.cfg")
    caches = [top for top in tagged if not any(env.startswith(top) for env in installed)]
    return {path for path in output if path.startswith(tuple(caches))}


def _still_compiled(
    output: Collection[str], earlier: Inputs, changes: list[FileChange]
) -> set[str]:
    """Files such as build/util.o whose source, util.c, is unchanged; if only sources changed."""
    compiled = [path for path in output if _NEVER_BY_NAME.isdisjoint(path.split("/"))]
    endings = defaultdict(set)
    for path in compiled:
        endings[_stem(path)].add(_ending(path))
    suffixes = {PurePosixPath(change.path).suffix for change in changes}
    sources = {
        path
        for path in set(earlier.opened or ()).difference(output)
        if _stem(path) and _stem(path) in endings and PurePosixPath(path).suffix in suffixes
    }
    stems, changed = set(map(_stem, sources)), {change.path for change in changes}
    if (
        len(stems) < 2  # Output of one name alone may be a bundle.
        or any(path.endswith(_HEADERS) for path in (*changed, *compiled))
        or suffixes != {PurePosixPath(path).suffix for path in sources}
        or any(change.old and change.path not in sources for change in changes)
    ):
        return set()
    # Each source has an object, while the program, app.exe, is made from them all.
    of_each = set.intersection(*(endings[stem] for stem in stems)) - {""}
    current = stems - set(map(_stem, _with_dependents(changed, earlier)))
    return {path for path in compiled if _stem(path) in current and _ending(path) in of_each}


def _with_dependents(changed: set[str], earlier: Inputs) -> set[str]:
    """Also each file that names one of these, as App.java names Util, and so on from there."""
    naming, found = defaultdict(set), set(changed)
    for path, text in earlier.texts():
        if text is None:
            found.add(path)
        for word in {*_WORD.findall(text or ""), *_C_NAME.findall(text or "")}:
            naming[word].add(path)
    waiting = list(found)
    while waiting:
        name = PurePosixPath(waiting.pop()).name
        # Including util.h makes nothing depend on util.c.
        words = (_C_NAME if name.endswith(_C_SOURCES) else _WORD).findall(name)
        waiting += (new := naming[words[0]] - found if words else set())
        found |= new
    return found


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _ending(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[2]
