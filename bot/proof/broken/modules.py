"""Find Python imports that name a module, or a name in one, that the other side took away."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from posixpath import dirname, join, normpath, splitext

from bot.git.diff import FileChange
from bot.git.objects import FOLDER
from bot.proof.broken.changes import Changes
from bot.proof.broken.clues import Words, words
from bot.proof.broken.defects import Missing
from bot.proof.broken.facts import Import
from bot.proof.model import Location, Side, other_side

_SOURCE_FOLDERS = ("", "src", "lib")
_EVERYDAY_CLASSES = (
    *(("builtins", kind) for kind in ("str", "int", "dict", "list", "set")),
    *(("pathlib", "Path"), ("unittest", "TestCase"), ("argparse", "ArgumentParser")),
    *(("logging", "Logger"), ("threading", "Thread"), ("datetime", "timedelta")),
)
_IMPORT = re.compile(rb"\n[ \t]*+((?:from \S+ +)?import (?:\([^()]*|(?:.*\\\r?\n)*.*))")
_TOP_LEVEL = re.compile(rb"\n(?:(?:def|class) (\w+)|(\w+) =|from \S+ import (\w+(?:, \w+)*)(?=\n))")


def module_path(path: str) -> str:
    """`a/b` for both `a/b.py` and `a/b/__init__.py`."""
    return splitext(path)[0].removesuffix("/__init__")


def missing_imports(
    changes: Changes, had_it: Side, home: FileChange, user: FileChange, suspects: Sequence[str]
) -> Iterator[Missing]:
    """The imports by `user` that `home` satisfies in the parent `had_it`, and not in the result."""
    module = module_path(home.old_path)
    stem = module.rpartition("/")[2]
    if home.path == user.path or not home.old_path.endswith(".py"):
        return
    is_gone = home.status in "DR" and not _exists(changes, module)
    if not is_gone:
        suspects = [name for name in suspects if _may_take(user.patch, name)]
    if not suspects:
        return
    content = b"\n" + changes.content(user.new)
    reached = _reached(content, stem, user.path.startswith(f"{module}/"))
    if not (stem.encode() in reached if is_gone else _may_lack(changes, home, suspects, reached)):
        return
    facts = changes.names(user.path, user.new)
    for taken in facts.imports if facts else ():
        whole = _joined(taken)
        if is_gone:
            name = next(
                (n for n in (taken.module, whole) if _means(changes, had_it, user, n, module)), ""
            )
            is_missing = bool(name) and not (
                _has_moved(changes, had_it, name) or _is_split_off(changes, home, name)
            )
        else:
            name = taken.name
            is_missing = (
                name in suspects
                and _means(changes, had_it, user, taken.module, module)
                and _has_lost(changes, home, name)
            )
        if is_missing and not _was_broken(changes, other_side(had_it), user, taken):
            place, path = Location(user.path, taken.line), home.old_path if is_gone else home.path
            yield Missing(place, name.lstrip("."), had_it, path, is_file=is_gone)


def imported_words(content: bytes) -> Words:
    return words(b" ".join(_IMPORT.findall(b"\n" + content)))


def is_standard_member(name: str) -> bool:
    """Whether one of the standard library's everyday classes has it."""
    return any(
        hasattr(getattr(import_module(module), kind), name) for module, kind in _EVERYDAY_CLASSES
    )


def _may_take(patch: bytes, name: str) -> bool:
    word = name.encode()
    return b"import" in patch or any(t in patch for t in (b"." + word, word + b",", word + b")"))


def _reached(content: bytes, stem: str, is_inside: bool) -> Words:
    """A guess at what a file takes from a module: the words of its imports, and `stem.name`."""
    word = os.fsencode(stem)
    if word not in content and not is_inside:
        return frozenset()
    statements = [one for one in _IMPORT.findall(content) if is_inside or word in words(one)]
    text = b" ".join(statements)
    for alias in {word, *re.findall(re.escape(word) + rb" as (\w+)", text)} if statements else ():
        text += b" ".join([b"", *re.findall(re.escape(alias) + rb"\.(\w+)", content)])
    return words(text)


def _may_lack(changes: Changes, home: FileChange, names: Sequence[str], reached: Words) -> bool:
    if not (wanted := reached.intersection(name.encode() for name in names)):
        return False
    content = b"\n" + changes.content(home.new)
    return not wanted <= words(b" ".join(map(b"".join, _TOP_LEVEL.findall(content))))


def _joined(taken: Import) -> str:
    return taken.module + "." * bool(taken.name and taken.module.strip(".")) + taken.name


def _means(changes: Changes, side: Side, user: FileChange, dotted: str, module: str) -> bool:
    """Whether `dotted`, in the importing file, is the module at this path of a parent."""
    tail = dotted.lstrip(".").replace(".", "/")
    if level := len(dotted) - len(dotted.lstrip(".")):
        return normpath(join(dirname(user.path), *[".."] * (level - 1), tail)) == module
    if not f"/{module}".endswith(f"/{tail}") or tail.partition("/")[0] in sys.stdlib_module_names:
        return False
    root = module.removesuffix(tail).rstrip("/")

    def is_package(folder: str) -> bool:
        marker = join(folder, "__init__.py")
        return bool(changes.analysis.objects.file(changes.parent_trees[side], marker))

    if root and is_package(root):
        return False
    return (
        root in _SOURCE_FOLDERS
        or user.path.startswith(f"{root}/")
        or (root.endswith("/src") and is_package(join(root, tail.partition("/")[0])))
    )


def _exists(changes: Changes, module: str) -> bool:
    entry = changes.analysis.objects.entry(changes.analysis.result, module)
    if entry and entry.mode == FOLDER:
        return True
    return any(changes.in_result(module + end) for end in (".py", ".pyx", ".pyi", ".py.in", ".c"))


def _has_moved(changes: Changes, had_it: Side, dotted: str) -> bool:
    """Whether it can still be imported by this name, as after a move of the package to `src`."""
    tail = "/" + dotted.replace(".", "/")
    return not dotted.startswith(".") and any(
        (module := f"/{module_path(path)}").endswith(tail)
        and not changes.in_result(f"{module.removesuffix(tail)}/__init__.py".lstrip("/"))
        for path, change in changes.since[had_it].items()
        if change.status in "AR" and path.endswith(".py")
    )


def _is_split_off(changes: Changes, home: FileChange, dotted: str) -> bool:
    """A whole package that was deleted has often become a dependency."""
    if home.new or dotted.startswith("."):
        return False
    root = module_path(home.old_path).removesuffix(dotted.replace(".", "/"))
    package = root + dotted.partition(".")[0]
    return home.old_path.startswith(f"{package}/") and not _exists(changes, package)


def _has_lost(changes: Changes, home: FileChange, name: str) -> bool:
    module = module_path(home.old_path)
    path = next((p for p in (f"{module}/__init__.py", f"{module}.py") if changes.in_result(p)), "")
    after = path and changes.names(path, changes.in_result(path))
    if not after or after.is_open or name in after.importable:
        return False
    before = changes.names(home.old_path, home.old)
    return bool(before and name in before.importable) and not _exists(changes, f"{module}/{name}")


def _was_broken(changes: Changes, remover: Side, user: FileChange, taken: Import) -> bool:
    before = changes.names(user.old_path, changes.in_parent(remover, user.path))
    return not before or any(one[:2] == taken[:2] for one in before.imports)
