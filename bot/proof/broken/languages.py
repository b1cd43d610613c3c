"""Which language reads a path. A parser is imported only when a file needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from posixpath import splitext

from bot.proof.broken import grammars, syntax
from bot.proof.broken.facts import FileFacts

Reader = Callable[[bytes], FileFacts]


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    read: Reader  # May raise `Unreadable`.
    # Languages of one family use each other's names, as C and C++ do. Data has none.
    family: str = ""


def _reader(module: str, function: str = "read") -> Reader:
    def read(content: bytes) -> FileFacts:
        reader: Reader = getattr(import_module(f"{__package__}.{module}"), function)
        return reader(content)

    return read


def _parsed(name: str, grammar: grammars.Grammar, family: str) -> Language:
    return Language(name, grammar.suffixes, partial(syntax.read, grammar), family)


LANGUAGES = (
    Language("Python", (".py", ".pyi", ".pyw"), _reader("python"), family="python"),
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
    Language("JSON", (".json", ".jsonc"), _reader("data", "read_json")),
    Language("YAML", (".yml", ".yaml"), _reader("data", "read_yaml")),
    Language("TOML", (".toml",), _reader("data", "read_toml")),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(splitext(path)[1])
