"""Which language reads a path. A parser is imported only when a file needs it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from posixpath import splitext

from bot.proof.broken import data, grammars, python, syntax
from bot.proof.broken.facts import FileFacts

Reader = Callable[[bytes], FileFacts]


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    read: Reader  # For `in_child`. May raise `Unreadable`.
    # Languages of one family use each other's names, as C and C++ do. Data has none.
    family: str = ""
    # A quicker `read` that finds names and no faults.
    read_names: Reader | None = None


def _parsed(name: str, grammar: grammars.Grammar, family: str) -> Language:
    return Language(name, grammar.suffixes, partial(syntax.read, grammar), family)


LANGUAGES = (
    Language("Python", (".py", ".pyi", ".pyw"), python.read, "python", python.read_names),
    _parsed("JavaScript", grammars.JAVASCRIPT, "javascript"),
    _parsed("TypeScript", grammars.TYPESCRIPT, "javascript"),
    _parsed("TSX", grammars.TSX, "javascript"),
    _parsed("Go", grammars.GO, "go"),
    _parsed("Rust", grammars.RUST, "rust"),
    _parsed("Java", grammars.JAVA, "java"),
    _parsed("C", grammars.C, "c"),
    _parsed("C++", grammars.CPP, "c"),
    _parsed("C#", grammars.C_SHARP, "c#"),
    _parsed("Ruby", grammars.RUBY, "ruby"),
    Language("JSON", (".json",), data.read_json),
    Language("JSON with comments", (".jsonc",), data.read_jsonc),
    Language("YAML", (".yml", ".yaml"), data.read_yaml),
    Language("TOML", (".toml",), data.read_toml),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_JSON_WITH_COMMENTS = re.compile(
    r"(?:^|/)(?:(?:[tj]sconfig|\.eslintrc|\.?devcontainer|deno|turbo)[^/]*|\.vscode/[^/]+)\.json$"
)
# Source code that no parser here reads. Prose, images and the like can't be broken.
_OTHER_SOURCE = frozenset(
    """.astro .bash .bat .bzl .clj .cljs .cmake .coffee .cr .css .cu .dart .el .elm .erl .ex .exs
    .f90 .fs .gradle .graphql .groovy .hcl .hrl .hs .jl .json5 .kt .kts .less .lisp .lua .m .ml .mli
    .mm .nim .nix .php .pl .pm .proto .ps1 .pxd .pyx .r .sass .scala .scm .scss .sh .sol .sql
    .svelte .swift .tcl .tf .vb .vue .zig .zsh""".split()  # noqa: SIM905
)


def language_of(path: str) -> Language | None:
    suffix = path[path.rfind(".") :]
    if suffix == ".json" and _JSON_WITH_COMMENTS.search(path):
        suffix = ".jsonc"
    return _BY_SUFFIX.get(suffix)


def lacks_parser(path: str) -> bool:
    """Whether it is source code in a language that can't be checked."""
    return not language_of(path) and splitext(path)[1].lower() in _OTHER_SOURCE
