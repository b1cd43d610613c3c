"""Keep released names working after a move or a rename. Nothing else in Gantry uses them.

`aliases.py` is the table, and says how to add a row. An import hook serves it lazily, with a
DeprecationWarning. Where a name's calls changed, its row leads into `adapters`.
"""

import inspect
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from bot._compat.aliases import ALIASES

# By module, and then by "" for the whole module, "name" or "Class.member".
_ROWS: dict[str, dict[str, str]] = defaultdict(dict)
for _old, _new in ALIASES.items():
    _module, _, _name = _old.partition(":")
    _ROWS[f"bot.{_module}"][_name] = _new


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _ROWS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
            return spec
        return ModuleSpec(name, _RemovedModuleLoader(name, __file__), is_package=True)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_aliases(module)


class _RemovedModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _add_aliases(module)


def _add_aliases(module: ModuleType) -> None:
    rows = _ROWS[module.__name__]
    vars(module)["__getattr__"] = partial(_look_up, module, rows)
    for old, new in rows.items():
        class_name, _, member = old.partition(".")
        cls = vars(module).get(class_name)
        if new.startswith("("):
            setattr(cls, member, _with_old_keywords(getattr(cls, member), new))
        elif member:
            setattr(cls, member, _Member(old, new))


def _look_up(module: ModuleType, rows: dict[str, str], name: str) -> Any:
    moved_to = import_module(f"bot.{rows['']}") if "" in rows else None
    if name == "__all__":  # For `from ... import *`.
        names = dict.fromkeys([*vars(module), *(vars(moved_to) if moved_to else ()), *rows])
        return [each for each in names if each.isidentifier() and not each.startswith("_")]
    if name not in rows and f"{module.__name__}.{name}" in _ROWS:
        return import_module(f"{module.__name__}.{name}")  # Not a new module of the same name.
    if name in rows:
        new = rows[name]
    elif moved_to and not name.startswith("__") and hasattr(moved_to, name):
        new = f"{rows['']}:{name}"
    else:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
    _warn(f"{module.__name__}.{name}")
    return _resolve(new)


class _Member:
    """A class's old member: another of its members, or a function from elsewhere."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new

    def __get__(self, instance: object, owner: type) -> Any:
        if ":" in self._new:
            found = _resolve(self._new).__get__(instance, owner)
        elif instance is None:
            found = getattr(owner, self._new, self)  # A field has no value on its class.
        else:
            found = getattr(instance, self._new)
        if instance is not None:  # Libraries look at every member of a class.
            _warn(self._old)
        return found

    def __set__(self, instance: object, value: object) -> None:
        setattr(instance, self._new, value)


@cache
def _resolve(target: str) -> Any:
    place, _, keywords = target.partition("(")
    module, _, path = place.partition(":")
    found: Any = import_module(f"bot.{module}")
    for name in path.split("."):
        found = getattr(found, name)
    return _with_old_keywords(found, keywords) if keywords else found


def _with_old_keywords(function: Callable[..., Any], listed: str) -> Callable[..., Any]:
    """`listed` is such as "(track=file, rivals=counterparts)"."""
    new_names = dict(pair.split("=") for pair in listed.strip("()").split(", "))
    old_names = {new: old for old, new in new_names.items()}

    @wraps(function)
    def renaming(*args: Any, **keywords: Any) -> Any:
        for old in new_names.keys() & keywords.keys():
            keywords[new_names[old]] = keywords.pop(old)
        return function(*args, **keywords)

    signature = inspect.signature(function)
    parameters = [
        p.replace(name=old_names.get(p.name, p.name)) for p in signature.parameters.values()
    ]
    vars(renaming)["__signature__"] = signature.replace(parameters=parameters)
    return renaming


def _warn(old: str) -> None:
    message = f"{old} is an old name. bot/_compat/aliases.py says where it leads."
    warnings.warn(message, DeprecationWarning, stacklevel=3)
