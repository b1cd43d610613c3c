"""What a test checks: its assertions, its expected values and the rows of its tables."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from bot.run.call_outs.tokens import CLOSERS, OPENERS, Source, is_string

_ASSERTS = re.compile(
    r"_?(debug_|prop_|XCT)?[aA]ssert(?!ion)\w*|refute\w*|[eE]xpect(?!ed)\w*|is_expected"
    r"|[vV]erify\w*|_?check(?!_call|_output)(_\w+|[A-Z]\w*)?|raises|warns|deprecated_call|should_panic"
    r"|(ASSERT|EXPECT|REQUIRE|CHECK|BOOST_CHECK|BOOST_REQUIRE|BOOST_TEST|TEST_ASSERT)\w*"
    r"|InlineData|TestCase|DataRow|test_case"  # A row of a table, as an attribute.
)
_ASSERTS_AFTER_ITS_SUBJECT = re.compile(r"[sS]hould([A-Z_]\w*)?|(must|wont)_\w+")
_ASSERTS_ON_T = re.compile(
    r"is|not|ok|notOk|true|false|truthy|falsy|same|like|regex|match|throws\w*|\w*[eE]quals?"
)
_FAILS = re.compile(r"(Error|Fatal)f?|Fail(Now)?")
_SHELL_ASSERTS = frozenset({"[", "test", "grep", "diff", "cmp"})
_CALLBACKS = frozenset({"done", "cb", "function"})
_NOT_A_CALL = frozenset({"def", "func", "function", "fn", "fun", "void", "class", "import"})

_EXPECTED = re.compile(r"expect|^want|golden|^exp$", re.IGNORECASE)
_TABLE = re.compile(r"(cases|tests|table|examples|scenarios|vectors|^tcs|^tts?)$", re.IGNORECASE)
_TAKES_TABLE = frozenset({"parametrize", "each", "expand", "CsvSource", "ValueSource"})
_CONSTANTS = frozenset({"True", "False", "None", "true", "false", "null", "nil"})
_CONDITIONS = frozenset({"if", "elif", "else", "unless", "case", "try"})
_REPEATS_OR_WRAPS = frozenset({"for", "foreach", "while", "with"})
_SWALLOWS_FAILURES = frozenset({"suppress", "AssertionError"})
_LOOK_AHEAD = 12  # Tokens from a name to its value's bracket, or from a line's start to its `=`.
_LONGEST_CONDITION = 100  # Tokens.
_LONGEST_TRY = 1000  # Tokens.
_DEEPEST_EXIT = 20  # Blocks.


class Check(NamedTuple):
    words: tuple[str, ...]
    is_conditional: bool  # Under an `if` or `try`, or after a `return`, it may never fail.


class _Block(NamedTuple):
    indent: int
    start: int
    is_conditional: bool  # What lies within it.


class _Exit(NamedTuple):
    depth: int  # Of the block that is left.
    end: int  # Of the statement, whose own checks are still made.


def checks_in(
    source: Source, spans: Iterable[tuple[int, int]], suffix: str, used: Set[str] = frozenset()
) -> tuple[tuple[Check, ...], tuple[Check, ...]]:
    """The checks, and the other constants.

    A constant is a check if it is an operand of one, or among the `used` words.
    """
    finder = _Finder(source, suffix)
    checks = [check for span in spans for check in finder.checks(*span)]
    named, others = operands(checks), list[Check]()
    for name, value in finder.constants:
        (checks if name in named or name in used else others).append(value)
    return tuple(checks), tuple(others)


def operands(checks: Iterable[Check]) -> set[str]:
    """The words that checks compare. Those within further brackets are mostly inputs."""
    found = set()
    for check in checks:
        depth = 0
        for word in check.words:
            depth += (word in OPENERS) - (word in CLOSERS)
            if depth <= 1:
                found.add(word)
    return found


def variable_set_at(source: Source, at: int) -> str | None:
    """As in `let mut total: u8 = 1`, `for row in` and `as file:`."""
    if source[at] in ("for", "as") and source[at + 2] in ("in", ":"):
        return source[at + 1]
    found = _assignment(source, at) if source.starts_line(at) else None
    return source[found[0]] if found else None


def _assignment(source: Source, line: int) -> tuple[int, int] | None:
    """The positions of the name and of the value."""
    if source[line] in ("assert", "return", "if", "for"):
        return None
    name = None
    for at in range(line, line + _LOOK_AHEAD):
        word = source[at]
        if word in ("(", "{", ".", "") or (at > line and source.starts_line(at)):
            break
        if word in (":", "=", ":=") and name is None:
            name = at - 1
        if word in ("=", ":=") and name is not None:
            return (name, at + 1) if source[name].isidentifier() else None
    return None


class _Finder:
    def __init__(self, source: Source, suffix: str) -> None:
        self._source, self._suffix = source, suffix
        self._blocks: list[_Block] = []  # The current line, after those that it is indented under.
        self.constants: list[tuple[str, Check]] = []

    def checks(self, at: int, end: int) -> Iterator[Check]:
        source, unread, checked = self._source, at, -1
        blocks = self._blocks = [_Block(-1, at, False)]
        leaving: _Exit | None = None
        while at < end:
            if leaving and at >= leaving.end:
                left = blocks[leaving.depth :]
                blocks[leaving.depth :] = (block._replace(is_conditional=True) for block in left)
                leaving = None
            if (indent := source.tokens[at].indent) is not None and source[at] != ".":
                self._start_line(at, indent)
            if source[at] in ("return", "continue"):
                leaving = leaving or self._exit(at, checked)
            if source[at] == ";":
                unread = at + 1
            if self._is_failure(at):
                checked = at
                yield self._condition_of_failure()
            elif spans := self._spans(at, max(blocks[-1].start, unread), end):
                is_conditional, checked = blocks[-1].is_conditional, at
                yield from (Check(tuple(source.words(*span)), is_conditional) for span in spans)
                at = unread = max(spans[-1][1], at + 1)
                continue
            at += 1

    def _start_line(self, at: int, indent: int) -> None:
        source, blocks = self._source, self._blocks
        while blocks[-1].indent > indent:
            blocks.pop()
        if blocks[-1].indent == indent:
            if source[at] in ("{", ")"):
                return  # It goes on with the line above, such as a long condition.
            blocks.pop()
        is_conditional = blocks[-1].is_conditional or self._may_hide_failures(at, indent)
        blocks.append(_Block(indent, at, is_conditional))

    def _keyword(self, line: int) -> str:
        """The `else` of `} else {`."""
        return self._source[line + (self._source[line] == "}")]

    def _may_hide_failures(self, line: int, indent: int) -> bool:
        source, keyword = self._source, self._keyword(line)
        if keyword == "with":
            return any(source[line + n] in _SWALLOWS_FAILURES for n in range(7))
        if keyword == "try":  # One that only cleans up hides nothing.
            for at in range(line + 1, min(line + _LONGEST_TRY, len(source))):
                found = source.tokens[at].indent
                if found is not None and found <= indent and source[at] != "{":
                    return "finally" not in (source[at], source[at + 1])
        return keyword in _CONDITIONS

    def _exit(self, at: int, last_check: int) -> _Exit | None:
        """Which function or loop this `return` or `continue` leaves, and so may cut short."""
        source, blocks = self._source, self._blocks
        depth = len(blocks) - 1 - (blocks[-1].start == at)
        is_conditional = self._keyword(blocks[depth].start) in _CONDITIONS
        if blocks[-1].start != at and not is_conditional:
            return None  # From a function on one line.
        # Neither `if tt.fails { require.Error(t, err); return }` nor `return done(err)` gives up.
        if is_conditional and (last_check >= blocks[depth].start or source[at + 1] in _CALLBACKS):
            return None
        passed = _CONDITIONS | _REPEATS_OR_WRAPS if source[at] == "return" else _CONDITIONS
        outermost = max(depth - _DEEPEST_EXIT, 0)
        while depth > outermost and self._keyword(blocks[depth].start) in passed:
            depth -= 1
        return _Exit(depth, source.end_of_expression(at))

    def _is_failure(self, at: int) -> bool:
        source = self._source
        if source[at] == "AssertionError":
            return source[at - 1] == "raise"
        is_go = source[at - 1] == "." and source[at - 2] in ("t", "b", "f", "tb")
        return source[at + 1] == "(" and bool(
            _FAILS.fullmatch(source[at]) if is_go else source[at] == "fail"
        )

    def _condition_of_failure(self) -> Check:
        """In `if got != want { t.Error("…") }`, the condition is what checks."""
        source, blocks = self._source, self._blocks
        is_one_line = source[blocks[-1].start] == "if" or len(blocks) < 3
        depth = len(blocks) - (1 if is_one_line else 2)
        start = at = blocks[depth].start
        while at < start + _LONGEST_CONDITION and source[at]:
            if source[at] in ("{", ":") and (is_one_line or source.starts_line(at + 1)):
                break
            at = source.after(at)
        is_conditional = blocks[max(depth - 1, 0)].is_conditional
        end = min(at, start + _LONGEST_CONDITION)
        return Check(tuple(source.words(start, end)), is_conditional)

    def _spans(self, at: int, statement: int, limit: int) -> list[tuple[int, int]]:
        """The checks that start at this token."""
        source, word = self._source, self._source[at]
        if source[statement] in ("import", "using") and source[statement + 1] != "(":
            return []  # As in `import static org.junit.Assert.assertEquals`.
        if self._is_assertion(at):
            return [(at, self._end_of_assertion(at, limit))]
        if _ASSERTS_AFTER_ITS_SUBJECT.fullmatch(word) and self._follows_subject(at):
            return [(statement, min(source.end_of_expression(at), limit))]
        if word in _TAKES_TABLE and source[at + 1] == "(":
            arguments = list(source.items(at + 2, source.after(at + 1) - 1))
            rows = arguments[word == "parametrize" :]
            return self._rows(rows[0][0]) if rows else []
        if word == "each" and is_string(source[at + 1]):
            return [(at + 1, at + 2)]
        if word in ("in", "of", "range") and source[statement] == "for":
            return self._rows(at + 1) if source[at + 1] in ("[", "(", "map", "&") else []
        if source.starts_line(at) and (assignment := _assignment(source, at)):
            return self._value(source[assignment[0]], assignment[1], limit)
        return []

    def _is_assertion(self, at: int) -> bool:
        source = self._source
        before, word, following = source[at - 1], source[at], source[at + 1]
        if self._suffix in (".sh", ".bats") and word in _SHELL_ASSERTS:
            return source.starts_line(at) and before != "@"
        if before == "." and source[at - 2] == "t" and _ASSERTS_ON_T.fullmatch(word):
            return following == "("
        if word == "expected" and source[at - 2] == "Test":  # JUnit 4's exception.
            return following == "="
        if word in ("to", "not_to"):
            return before == "." and source[at - 2] == "end"
        if word in ("require", "case"):  # Go's testify, and a row of Rust's rstest.
            return following == "." if word == "require" else before == "[" and following == "("
        if not _ASSERTS.fullmatch(word) or (before in _NOT_A_CALL and not source.starts_line(at)):
            return False
        if self._suffix == ".rs" and before == ".":
            return word.startswith("assert")  # `.expect("…")` only unwraps.
        if word == "should_panic" or following in ("(", "!"):
            return True
        if word.lstrip("_").startswith(("check", "verify", "raises", "warns", "TestCase")):
            return False
        is_statement = source.starts_line(at) or before in (":", "{", ";")
        has_argument = not source.starts_line(at + 1) and following not in ("=", ",", ":", "}")
        return following in (".", "<") or (is_statement and has_argument and following != ":=")

    def _follows_subject(self, at: int) -> bool:
        source = self._source
        is_infix = self._suffix in (".kt", ".scala") and not source.starts_line(at)
        return source[at - 1] == "." or (is_infix and source[at - 1] not in _NOT_A_CALL)

    def _end_of_assertion(self, start: int, limit: int) -> int:
        source, at = self._source, start + 1
        if self._suffix == ".py" and source[start] != "assert" and source[at] == "(":
            return min(source.after(at), limit)  # Without the `as error:` of a `with`.
        if (source[start - 1], source[start], source[at]) == (".", "expect", "("):
            # Supertest's last argument may be a callback, with checks of its own.
            end = source.after(at) - 1
            callbacks = (one for one, _ in source.items(at + 1, end) if source[one] in _CALLBACKS)
            return min(next(callbacks, end + 1) - 1, limit)
        # What follows a comma is Python's message, but an argument where calls need no brackets.
        is_spaced = self._suffix in (".rb", ".ex", ".exs", ".sh", ".bats", ".pl", ".t")
        while at < limit and not source.ends_expression(at):
            if source[at] == "," and not is_spaced:
                break
            at = source.after(at)
        return min(at, limit)

    def _value(self, name: str, start: int, limit: int) -> list[tuple[int, int]]:
        source = self._source
        is_structs = "struct" in (source[start + n] for n in range(6))
        if (is_structs or _TABLE.search(name)) and (rows := self._rows(start)):
            return rows
        if _EXPECTED.search(name) and source[start] not in ("require", "function", "chai"):
            return [(start, min(source.end_of_expression(start), limit))]
        if (end := self._end_of_literal(start, limit)) > start:
            self.constants.append((name, Check(tuple(source.words(start, end)), False)))
        return []

    def _end_of_literal(self, start: int, limit: int) -> int:
        """`start` itself, unless the value is made of strings, numbers and brackets alone."""
        source = self._source
        end = source.after(start) if source[start] != "-" else start + 2
        while source[end] == "." and source[end + 1].isdigit():
            end += 2
        if end > limit or not source.ends_expression(end):
            return start
        words = (source[at] for at in range(start, end))
        is_literal = all(not word.isidentifier() or word in _CONSTANTS for word in words)
        is_empty = source[start] in OPENERS and source[start + 1] in CLOSERS
        return end if is_literal and not is_empty else start

    def _rows(self, at: int) -> list[tuple[int, int]]:
        """The items of the list that starts about here, past a type such as `[]struct{…}`."""
        source = self._source
        for step in range(_LOOK_AHEAD):
            if step and source.ends_expression(at):
                break
            end = source.after(at)
            is_type = source[at - 1] in ("struct", "map") or end == at + 2
            if source[at] in OPENERS and not is_type:
                is_call = source[at] == "(" and source[at - 1] not in ("of", "asList", "listOf")
                is_call &= source[at - 1].isidentifier() and source[at - 1] != "in"
                return [] if is_call else list(source.items(at + 1, end - 1))
            at = end
        return []
