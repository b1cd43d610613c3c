"""What a language's parser tells of one file. Lines count from 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Unreadable(Exception):
    """The file is too large, too deeply nested or too slow to parse. The message says which."""


class Doubled(NamedTuple):
    """A definition, key or field that stands twice in one scope."""

    scope: str  # Names the scope alike in every version of the file, so it holds no line number.
    name: str
    lines: tuple[int, int]


class Import(NamedTuple):
    """A use of a module, or of a name in it: `from store import total`, or `store.total`."""

    module: str  # With its leading dots.
    name: str  # Empty for the module itself.
    line: int


@dataclass(frozen=True)
class FileFacts:
    """Faults need not be real: those that a parent has too cancel out."""

    syntax_errors: Sequence[int] = ()
    doubled: Sequence[Doubled] = ()
    # Names that the file defines or imports at any depth, and where first.
    bound: Mapping[str, int] = field(default_factory=dict)
    # Those that other files can use: functions, types, constants, methods and fields.
    exported: Mapping[str, int] = field(default_factory=dict)
    # Names that it uses on their own, as in `total()`, and where.
    used: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # Names that it takes from something else, as in `store.total()` or an import of `total`.
    members: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # Uses that nothing in the file binds. None where the parser doesn't follow scopes.
    undefined: Mapping[str, Sequence[int]] | None = None
    # Where modules are files: what it takes from others, and what others can take from it.
    imports: Sequence[Import] = ()
    importable: Mapping[str, int] = field(default_factory=dict)
    # In Go: what no other file of its package may declare. A method is `Store.Total`.
    in_package: Mapping[str, int] = field(default_factory=dict)
    # It may have names that it doesn't spell out, as after `import *`.
    is_open: bool = False
    # Where macros can make anything valid: the line of a bracket that has no partner, and
    # whether a macro may be all that is behind the syntax errors.
    lone_bracket: int | None = None
    may_be_misread: bool = False
