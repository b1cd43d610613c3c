"""The tests in a source file, and what each of them checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.run.call_outs.checks import Check, checks_in, operands, variable_set_at
from bot.run.call_outs.tokens import CLOSERS, SUFFIXES, Source, is_string

_TEST_FOLDER = re.compile(r"(^|/)(tests?|specs?|e2e|__tests__|([^/]*\.)?\w*Tests?)/")
_TEST_NAME = re.compile(
    r"^test_|[._-](test|spec)s?\.\w+$|Tests?\.\w+$|^tests?\.(py|rs|[jt]s)$|_unittest\.\w+$"
    r"|\.cy\.[jt]sx?$|(Spec|[a-z]IT)\.(java|kt|scala|groovy)$|\.bats$"
)

_DEFINES = frozenset({"def", "func", "function", "void"})
# Where a function is a test by how its name starts.
_BY_NAME: dict[str, str | tuple[str, ...]] = {
    **dict.fromkeys((".py", ".rb", ".php", ".swift", ".java", ".sh", ".c"), "test"),
    ".go": ("Test", "Fuzz"),
}
_ATTRIBUTES = frozenset(
    {"test", "rstest", "test_case", "Test", "ParameterizedTest", "RepeatedTest", "TestFactory"}
    | {"Fact", "Theory", "TestMethod", "DataTestMethod", "TestCase", "TestCaseSource"}
)
_CALLS = frozenset(
    {"it", "fit", "xit", "test", "xtest", "specify", "scenario", "testWidgets", "It", "TEST_CASE"}
)
_MACROS = frozenset({"TEST", "TEST_F", "TEST_P", "TYPED_TEST", "BOOST_AUTO_TEST_CASE"})
_LOOK_AHEAD = 100  # Tokens from a test's attribute to its name.


@dataclass(frozen=True, eq=False)
class Test:
    path: str
    name: str  # Empty for what lies outside all tests, such as helpers and shared tables.
    checks: tuple[Check, ...]
    constants: tuple[Check, ...] = ()  # Values that no check uses.
    body: str = ""  # The same after it is reformatted, or it or its variables are renamed.
    words: frozenset[str] = frozenset()


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.search(PurePosixPath(path).name))


def is_test_file(path: str) -> bool:
    return is_named_as_test(path) or bool(_TEST_FOLDER.search(path))


def may_hold_tests(path: str) -> bool:
    suffix = _suffix(path)
    return suffix == ".rs" or (suffix in SUFFIXES and is_test_file(path))


def tests_in(path: str, text: str) -> list[Test]:
    """The last one has no name, and holds the checks that lie outside the others."""
    if not is_test_file(path):  # Rust keeps tests below the code, whose own assertions are none.
        first = re.search(r"^[ \t]*#\[[^\]\n]{0,80}\btest\b", text, re.MULTILINE)
        text = text[first.start() :] if first else ""
    source, suffix = Source(text, _suffix(path)), _suffix(path)
    tests, between, previous = [], [], 0
    for start, name_at, end in _find_tests(source, suffix):
        between.append((previous, start))
        words = source.words(start, name_at) + source.words(name_at + 1, end)
        found = checks_in(source, [(start, end)], suffix)
        body = _with_variables_numbered(source, name_at, end, words)
        name = source[name_at].removeprefix('"') or "?"
        tests.append(Test(path, name, *found, body, frozenset(words)))
        previous = end
    used = operands(check for test in tests for check in test.checks)
    shared = checks_in(source, [*between, (previous, len(source))], suffix, used)
    return [*tests, Test(path, "", *shared)]


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _find_tests(source: Source, suffix: str) -> Iterator[tuple[int, int, int]]:
    """Where each starts, has its name and ends. A test within a test is part of it."""
    at = line = 0
    decorated: int | None = None
    other_class: int | None = None  # The indent of a Python class that no runner collects.
    while at < len(source):
        if (indent := source.tokens[at].indent) is not None:
            line = at
            if other_class is not None and indent <= other_class:
                other_class = None
            if suffix == ".py" and source[at] == "class" and _is_plain_class(source, at):
                other_class = indent if other_class is None else other_class
        start = line if decorated is None else decorated
        if other_class is None and (name_at := _name_of_test(source, at, line, suffix)):
            end = _end_of_test(source, line, name_at)
            if "fixture" not in source.words(start, line):
                yield start, name_at, end
            at, line, decorated = end, end, None
        elif at == line and source[at] in ("@", "#", "["):
            decorated, at = start, at + 1
        elif decorated is not None and source[line] in ("@", "#", "["):
            # A decorator's arguments may take many lines.
            at = source.after(at) if source[at] == "(" else at + 1
        else:
            at += 1
            decorated = None if source.starts_line(at) else decorated


def _is_plain_class(source: Source, at: int) -> bool:
    return source[at + 2] == ":" and not re.search("(?<!^_)Test|Mixin|Base", source[at + 1])


def _name_of_test(source: Source, at: int, line: int, suffix: str) -> int | None:
    """Where the name is, if this token shows that a test is being defined."""
    word, before = source[at], source[at - 1]
    if word in _CALLS and (before != "." or source[at - 2] in ("Deno", "t")):
        if title := _title(source, at + 1):
            return title
    elif word in _MACROS and at == line and source[at + 1] == "(":
        return source.after(at + 1) - 2
    if word in _ATTRIBUTES and before in ("@", "[", "::") and source[line] in ("@", "#", "["):
        return _next_function(source, line)
    if suffix in _BY_NAME and word.startswith(_BY_NAME[suffix]):
        is_go_method = source[line] == "func" and before == ")" and source[at + 1] == "("
        is_shell = at == line and [source[at + n] for n in (1, 2, 3)] == ["(", ")", "{"]
        if before in _DEFINES or is_go_method or is_shell:
            return at
    return None


def _title(source: Source, at: int) -> int | None:
    """As in `it "adds"`, `it("adds"` and `it.only.each(rows)("adds"`."""
    while source[at] == "." and source[at + 1] not in ("describe", "step", "use", "extend"):
        takes_table = source[at + 1] in ("each", "for", "skipIf", "runIf")
        at = source.after(at + 2) if takes_table else at + 2
    at += source[at] == "("
    return at if is_string(source[at]) else None


def _next_function(source: Source, at: int) -> int | None:
    for _ in range(_LOOK_AHEAD):
        is_name = source[at].isidentifier() or source[at] == "`"
        if is_name and source[at + 1] == "(" and source[at - 1] not in ("@", "."):
            return at - 1 if source[at] == "`" else at
        at = source.after(at)
    return None


def _end_of_test(source: Source, line: int, name_at: int) -> int:
    """At the first line that is indented no further, and neither opens nor closes its body."""
    indent = source.tokens[line].indent or 0
    for at in range(name_at + 1, len(source)):
        text, found = source.tokens[at]
        is_own = found == indent and (text in CLOSERS or text in ("{", "end"))
        if found is not None and found <= indent and not is_own:
            return at
    return len(source)


def _with_variables_numbered(source: Source, start: int, end: int, words: list[str]) -> str:
    names = dict.fromkeys(filter(None, (variable_set_at(source, at) for at in range(start, end))))
    numbers = {name: f"\0{number}" for number, name in enumerate(names)}
    return " ".join(
        word if before == "." else numbers.get(word, word)
        for before, word in zip(["", *words], words, strict=False)
    )
